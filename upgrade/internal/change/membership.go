package change

import (
	"context"
	"fmt"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// This file takes a host into the cluster, and out of it.

// IssueCredentials gives a new node a bootstrap identity of its own: a fresh key, with a certificate for that node alone.
// AdmitNode approves only requests that were filed with it, and no host gets the token that all nodes share.
type IssueCredentials struct{ Endpoint kube.Endpoint }

func (IssueCredentials) Describe() Description {
	return Description{Action: "write", Target: facts.BootstrapKubeconfig, Edits: []string{"a new key, with a certificate for this node alone"}}
}

func (c IssueCredentials) Apply(ctx context.Context, env *Env) error {
	credentials, err := kube.NewNodeCredentials(env.nodeName())
	if err != nil {
		return err
	}
	write := WriteFile{Path: facts.BootstrapKubeconfig, Mode: 0o600}
	err = env.Await(ctx, func(ctx context.Context) (err error) {
		write.Content, err = credentials.Obtain(ctx, env.Observer.API, c.Endpoint)
		return err
	})
	if err != nil {
		return err
	}
	return Batched([]Change{write})[0].Apply(ctx, env)
}

// AdmitNewNode is AdmitNode for a host that was no node when the plan was made. The checks of a node's start cannot judge that, and it has its own.
type AdmitNewNode struct{ AdmitNode }

// PullNewImages is PullImages for such a host, which has no way yet to ask a registry.
type PullNewImages struct{ PullImages }

// OpenNode lets pods onto a node that registered as unschedulable.
type OpenNode struct{}

func (OpenNode) Describe() Description {
	return Description{Action: "uncordon", Target: "the new node"}
}

func (OpenNode) Apply(ctx context.Context, env *Env) error {
	return env.request(ctx, func(ctx context.Context, api *kube.Client) error {
		return api.SetUnschedulable(ctx, env.nodeName(), false)
	})
}

// ClearNode takes from the host's Node what its lost machine left: the pods, which a new kubelet would start at once, and the sync pod's checksum.
type ClearNode struct{}

func (ClearNode) Describe() Description {
	return Description{Action: "delete", Target: "the pods that were on the lost machine"}
}

func (ClearNode) Apply(ctx context.Context, env *Env) error {
	if err := env.ensureSilent(ctx, env.nodeName()); err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:null}}}`, facts.ChecksumAnnotation)
	if err := (MergeObject{Ref: kube.Nodes.Ref("", env.nodeName()), Patch: patch}).Apply(ctx, env); err != nil {
		return unlessGone(err)
	}
	return env.deleteNodePods(ctx, func(*kube.Pod) bool { return true }, new(0))
}

// ensureSilent fails if a Node's kubelet has come back since the plan was made.
func (e *Env) ensureSilent(ctx context.Context, name string) error {
	return e.request(ctx, func(ctx context.Context, api *kube.Client) error {
		node, err := kube.Find[kube.Node](ctx, api, kube.Nodes.Ref("", name).Path())
		if node != nil && facts.Reports(node) {
			return fmt.Errorf("a kubelet reports as %s again, so its machine is not lost", name)
		}
		return err
	})
}

// TakeCredentials deletes a stopped node's keys and kubeconfigs for good.
type TakeCredentials struct{}

func (TakeCredentials) Describe() Description {
	return Description{Action: "delete", Target: "the keys, certificates and kubeconfigs in " + facts.NodeDir + ", and okdup's copies of them on the host"}
}

func (TakeCredentials) Apply(ctx context.Context, env *Env) error {
	return env.run(ctx, host.RetireNode(facts.NodeDir), 1)
}

// StopNodePods stops what a drain leaves on a stopped node: the DaemonSets' containers, which have credentials too.
type StopNodePods struct{}

func (StopNodePods) Describe() Description {
	return Description{Action: "stop", Target: "the containers that are left on the node"}
}

func (StopNodePods) Apply(ctx context.Context, env *Env) error {
	return env.run(ctx, env.Host.RunsOn().Runtime.Stop(""), 1)
}

// DeleteNode deletes a Node, and with it its HostSubnet and whatever pods it still has.
type DeleteNode struct {
	Name string
	// Lost is set if okdup could not stop its kubelet.
	Lost bool
}

func (c DeleteNode) Describe() Description {
	return Description{Action: "delete", Target: "the Node " + c.Name}
}

func (c DeleteNode) Apply(ctx context.Context, env *Env) error {
	if c.Lost {
		if err := env.ensureSilent(ctx, c.Name); err != nil {
			return err
		}
	}
	return env.request(ctx, func(ctx context.Context, api *kube.Client) error {
		return api.Delete(ctx, kube.Nodes.Ref("", c.Name).Path(), kube.DeleteOptions{})
	})
}

// Note records in the journal that something is done on the host.
type Note struct{ Name string }

func (Note) Describe() Description { return waitFor("until the journal has noted that") }

func (c Note) Apply(ctx context.Context, env *Env) error {
	return env.Journal.Record(context.WithoutCancel(ctx), journal.Entry{Event: journal.StepDone, Name: c.Name, Host: env.Host.Name})
}
