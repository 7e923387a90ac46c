package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// DeleteNodePods deletes the pods that some DaemonSets have on the host's node, at once: its
// kubelet is stopped, and would never confirm the deletion.
type DeleteNodePods struct{ Sets []kube.Ref }

func (c DeleteNodePods) Describe() Description {
	description := Description{Action: "delete", Target: "the node's pods of"}
	for _, set := range c.Sets {
		description.Edits = append(description.Edits, set.String())
	}
	return description
}

func (c DeleteNodePods) Apply(ctx context.Context, env *Env) error {
	options := kube.DeleteOptions{GracePeriodSeconds: new(0)}
	return env.request(ctx, func(ctx context.Context, api *kube.Client) error {
		pods, err := kube.List[kube.Pod](ctx, api, kube.Pods.In(""), kube.OnNode(env.nodeName()))
		for _, pod := range pods {
			if err == nil && pod.BelongsTo(c.Sets...) {
				err = api.Delete(ctx, kube.Pods.Ref(pod.Metadata.Namespace, pod.Metadata.Name).Path(), options)
			}
		}
		return err
	})
}

// HoldNode makes the host's Node as it was before its turn.
type HoldNode struct{}

func (HoldNode) Describe() Description {
	return Description{Action: "label", Target: "the node with " + templates.HoldLabel}
}

func (HoldNode) Apply(ctx context.Context, env *Env) error {
	// A checksum that stayed would pass for the sync pod's work when the node is upgraded again.
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:"true"},"annotations":{%q:null}}}`, templates.HoldLabel, facts.ChecksumAnnotation)
	return MergeObject{Ref: kube.Nodes.Ref("", env.nodeName()), Patch: patch}.Apply(ctx, env)
}

// ClearUpgrade takes out of a snapshot from mid-upgrade what would harm 3.9 nodes.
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
				path := kube.Pods.Ref(pod.Metadata.Namespace, pod.Metadata.Name).Path()
				failures = append(failures, api.Delete(ctx, path, kube.DeleteOptions{GracePeriodSeconds: new(0)}), fmt.Errorf("pod %s is still there", pod.Metadata.ID()))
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
	return waitFor("until the node reports that it is Ready at " + settings.FromKubernetes)
}

func (AwaitOldNode) Apply(ctx context.Context, env *Env) error {
	var pulse heartbeat
	err := env.Await(ctx, func(ctx context.Context) error {
		if err := env.mendNode(ctx, settings.From); err != nil {
			return err
		}
		var node kube.Node
		if err := env.Observer.API.Get(ctx, kube.Nodes.Ref("", env.nodeName()).Path(), &node); err != nil {
			return err
		}
		if err := cmp.Or(pulse.fresh(&node), facts.OldNodeWorks(&node)); err != nil || !env.Host.Storage() {
			return err
		}
		pods, err := kube.List[kube.Pod](ctx, env.Observer.API, kube.Pods.In(""), kube.OnNode(env.nodeName()))
		for _, pod := range pods {
			if pod.Controller().Kind == "DaemonSet" && !pod.Ready() {
				return fmt.Errorf("pod %s is %s", pod.Metadata.ID(), pod.State())
			}
		}
		return err
	})
	return env.withLog(ctx, err, host.UnitLog(env.Host.NodeUnit()))
}
