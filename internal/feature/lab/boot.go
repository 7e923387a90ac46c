package lab

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/install"
)

// bootLimit is far more than a boot needs. It is there so that one that cannot finish says why.
func (l *Lab) bootLimit() time.Duration {
	return 90*time.Second + time.Duration(len(l.cluster.Hosts))*time.Second/2
}

// boot starts etcd and the hosts' plain services, then the masters, then the nodes, then the workloads.
func (l *Lab) boot(ctx context.Context, installer *install.Installer, units map[string][]string) error {
	ctx, cancel := context.WithTimeout(ctx, l.bootLimit())
	defer cancel()
	stageOf := func(unit string) int {
		switch prefix := l.cluster.Product.Prefix; {
		case strings.HasPrefix(unit, prefix+"-node"):
			return 2
		case strings.HasPrefix(unit, prefix+"-master"):
			return 1
		}
		return 0
	}
	for stage := range 3 {
		group, ctx := errgroup.WithContext(ctx)
		// More at once would only run into each other's time limits.
		group.SetLimit(64)
		for name, m := range l.machines {
			group.Go(func() error {
				for _, unit := range units[name] {
					if stageOf(unit) != stage {
						continue
					}
					if err := m.Systemd.Start(ctx, unit); err != nil {
						return fmt.Errorf("the lab could not start %s on %s: %w\n%s", unit, name, err, m.Systemd.Journal(unit))
					}
				}
				return nil
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	if err := l.await(ctx, l.nodeNotReady); err != nil {
		return err
	}
	if l.cluster.Bootstrapped() {
		if err := l.await(ctx, l.workloadNotReady); err != nil {
			return err
		}
		if err := installer.ShareBootstrapToken(l.store, l.machines); err != nil {
			return err
		}
	}
	if err := installer.Workloads(l.store); err != nil {
		return err
	}
	if err := l.await(ctx, l.workloadNotReady); err != nil || l.options.PodsPerNode == 0 {
		return err
	}
	if err := installer.Tenants(ctx, l.store, l.options.PodsPerNode); err != nil {
		return err
	}
	return l.await(ctx, l.workloadNotReady)
}

// await returns once pending names nothing.
func (l *Lab) await(ctx context.Context, pending func() string) error {
	ticker := time.NewTicker(5*time.Millisecond + time.Duration(len(l.cluster.Hosts))*time.Millisecond/4)
	defer ticker.Stop()
	for {
		what := pending()
		if what == "" {
			return nil
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return fmt.Errorf("the lab did not become ready, and was waiting for %s: %w", what, ctx.Err())
		}
	}
}

func (l *Lab) nodeNotReady() string {
	for _, h := range l.cluster.Nodes() {
		node := l.store.Get(apiserver.Nodes, "", h.NodeName)
		if !node.Ready() {
			return "node " + h.NodeName
		}
		// A sync pod annotates its node after it has restarted the kubelet.
		if l.cluster.Bootstrapped() && (node.Annotation("node.openshift.io/md5sum") == "" || !l.machines[h.Name].Systemd.Active(l.cluster.Product.Prefix+"-node.service")) {
			return "the sync pod of " + h.NodeName
		}
	}
	return ""
}

func (l *Lab) workloadNotReady() string {
	if !l.plane.Settle() {
		return "the controllers"
	}
	revision := l.store.News()
	for _, resource := range []*apiserver.Resource{apiserver.Deployments, apiserver.DeploymentConfigs} {
		for _, o := range l.store.List(resource, "") {
			if o.Int("status", "availableReplicas") < o.Int("spec", "replicas") && !l.unschedulable(o.Namespace()) {
				return o.Kind() + " " + o.Key()
			}
		}
	}
	for _, pod := range l.store.List(apiserver.Pods, "") {
		// On a 3.9 node, 3.10's network pods give up waiting and start again, for ever.
		restless := pod.Namespace() == "openshift-sdn" && !l.cluster.Bootstrapped() || pod.Terminating() && len(pod.Strings("metadata", "finalizers")) > 0
		if pod.Str("spec", "nodeName") != "" && (!pod.Ready() || pod.Terminating()) && !restless {
			return "pod " + pod.Key()
		}
	}
	if !l.plane.Settle() || l.store.News() != revision {
		return "the controllers"
	}
	return ""
}

// unschedulable says whether a pod in the namespace fits on no node, as under a very low max-pods.
func (l *Lab) unschedulable(namespace string) bool {
	for _, pod := range l.store.List(apiserver.Pods, namespace) {
		if pod.Condition("PodScheduled").Str("status") == "False" {
			return true
		}
	}
	return false
}
