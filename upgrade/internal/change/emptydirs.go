package change

import (
	"context"
	"fmt"
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/poll"
)

// Expendable names the workloads whose emptyDir data the operator has agreed to lose.
type Expendable []string

// guard returns a permanent error if one of the pods has emptyDir data that is not expendable.
func (x Expendable) guard(ctx context.Context, env *Env, pods []kube.Pod) error {
	return refuseLoss(env.Observer.WithData(ctx, env.Cluster.Cluster, x.others(pods)))
}

// guardMemory is guard for what the host's reboot would empty.
func (x Expendable) guardMemory(ctx context.Context, env *Env) error {
	if !env.Host.Node {
		return nil
	}
	return env.Await(ctx, func(ctx context.Context) error {
		pods, err := env.Observer.API.PodsOn(ctx, env.nodeName())
		if err != nil {
			return err
		}
		return refuseLoss(env.Observer.WithDataInMemory(ctx, env.Cluster.Cluster, x.others(pods)))
	})
}

// others picks the pods whose data is not expendable.
func (x Expendable) others(pods []kube.Pod) []*kube.Pod {
	var guarded []*kube.Pod
	for i := range pods {
		if !slices.Contains(x, pods[i].Workload().String()) {
			guarded = append(guarded, &pods[i])
		}
	}
	return guarded
}

func refuseLoss(filled []*kube.Pod, err error) error {
	if err != nil || len(filled) == 0 {
		return err
	}
	return poll.Permanent(fmt.Errorf("pod %s has data in an emptyDir, and the plan does not give up that of %s; "+
		"move the data, or give --delete-emptydir-data to a new plan or to the rollback",
		filled[0].Metadata.ID(), filled[0].Workload()))
}

// CheckEmptyDirs comes before a workload's rollout, and fails if that would delete data which is not expendable.
type CheckEmptyDirs struct {
	Ref        kube.Ref
	Expendable Expendable
}

func (c CheckEmptyDirs) Describe() Description {
	return waitFor("for a look into the emptyDir volumes of " + c.Ref.String())
}

func (c CheckEmptyDirs) Apply(ctx context.Context, env *Env) error {
	return env.Await(ctx, func(ctx context.Context) error {
		pods, err := kube.List[kube.Pod](ctx, env.Observer.API, kube.Pods.In(c.Ref.Namespace), nil)
		if err != nil {
			return err
		}
		pods = slices.DeleteFunc(pods, func(pod kube.Pod) bool { return pod.Workload() != c.Ref.Workload() })
		return c.Expendable.guard(ctx, env, pods)
	})
}
