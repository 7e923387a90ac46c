package change

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// HoldNode puts the hold label back on the host's Node and removes the sync pod's checksum, as before its turn.
type HoldNode struct{}

func (HoldNode) Describe() Description {
	return Description{Action: "label", Target: "the node with " + templates.HoldLabel}
}

func (HoldNode) Apply(ctx context.Context, env *Env) error {
	// A checksum that stayed would pass for the sync pod's work when the node is upgraded again.
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:"true"},"annotations":{%q:null}}}`, templates.HoldLabel, facts.ChecksumAnnotation)
	return unlessGone(MergeObject{Ref: kube.Nodes.Ref("", env.nodeName()), Patch: patch}.Apply(ctx, env))
}

// ClearUpgrade follows the restore of a snapshot from mid-upgrade. It removes what that holds that would harm 3.9 nodes.
type ClearUpgrade struct{ Cordoned []string }

func (c ClearUpgrade) Describe() Description {
	return Description{Action: "delete", Target: "the sync and network DaemonSets, their pods, and okdup's labels and cordons"}
}

func (c ClearUpgrade) Apply(ctx context.Context, env *Env) error {
	return env.Await(ctx, func(ctx context.Context) error {
		api := env.Observer.API
		var failures []error
		for _, set := range facts.NodeDaemonSets {
			failures = append(failures, api.Delete(ctx, set.Path(), kube.DeleteOptions{PropagationPolicy: "Background"}))
		}
		nodes, nodesErr := kube.List[kube.Node](ctx, api, kube.Nodes.In(""), nil)
		for _, node := range nodes {
			if _, held := node.Metadata.Labels[templates.HoldLabel]; held {
				failures = append(failures, api.SetNodeLabel(ctx, node.Metadata.Name, templates.HoldLabel, nil))
			}
			if node.Spec.Unschedulable && slices.Contains(c.Cordoned, node.Metadata.Name) {
				failures = append(failures, api.SetUnschedulable(ctx, node.Metadata.Name, false))
			}
		}
		pods, podsErr := kube.List[kube.Pod](ctx, api, kube.Pods.In(""), nil)
		for _, pod := range pods {
			if pod.BelongsTo(facts.NodeDaemonSets...) {
				failures = append(failures, api.DeletePod(ctx, &pod, new(0)))
				// Fail this round in any case, so that the next confirms that the pod is gone.
				failures = append(failures, fmt.Errorf("pod %s is still there", pod.Metadata.ID()))
			}
		}
		return errors.Join(append(failures, nodesErr, podsErr)...)
	})
}

// AwaitEtcd waits until every member is healthy.
type AwaitEtcd struct{}

func (AwaitEtcd) Describe() Description { return waitFor("until every etcd member is healthy") }

func (AwaitEtcd) Apply(ctx context.Context, env *Env) error {
	culprit := *env
	err := env.Await(ctx, func(ctx context.Context) error {
		for _, h := range env.Cluster.Members() {
			if _, err := etcd.Probe(ctx, env.Observer.EtcdAccess(h)); err != nil {
				culprit.Host = h
				return fmt.Errorf("etcd on %s: %w", h.Name, err)
			}
		}
		return nil
	})
	return culprit.withLog(ctx, err, host.UnitLog(culprit.Host.EtcdUnit()))
}

// AwaitOldNode waits until the kubelet that has just started reports Ready at 3.9, and its storage pods are ready.
type AwaitOldNode struct{}

func (AwaitOldNode) Describe() Description {
	return waitFor("until the node reports that it is Ready at " + release.Oldest.Kubernetes)
}

func (AwaitOldNode) Apply(ctx context.Context, env *Env) error {
	p := &proof{env: env, want: facts.Working{Release: release.Oldest}, heartbeats: sinceRestart}
	err := env.Await(ctx, func(ctx context.Context) error {
		if err := env.mendNode(ctx, release.Oldest); err != nil {
			return err
		}
		if err := p.check(ctx); err != nil || !env.Host.Storage() {
			return err
		}
		pods, err := env.nodePods(ctx)
		for _, pod := range pods {
			if pod.Controller().Kind == "DaemonSet" && !pod.Ready() {
				return facts.UnreadyPod{Pod: pod}
			}
		}
		return err
	})
	return env.withLog(ctx, err, host.UnitLog(env.Host.NodeUnit()))
}
