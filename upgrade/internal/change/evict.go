package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/poll"
)

// evictions are those of one drain.
type evictions struct {
	Drain
	env *Env
	// budgets are read once. The API still enforces one that is added later.
	budgets []kube.DisruptionBudget
	read    bool
}

// round tries once to evict each pod. It returns nil only when there are no pods left.
func (e *evictions) round(ctx context.Context, pods []kube.Pod) (err error) {
	for i := range pods {
		if e.spares(&pods[i]) {
			return poll.Permanent(fmt.Errorf("pod %s has no controller to recreate it; move it, or plan with --force-drain", pods[i].Metadata.ID()))
		}
	}
	if len(pods) > 0 && !e.read {
		if e.budgets, err = kube.List[kube.DisruptionBudget](ctx, e.env.Observer.API, kube.DisruptionBudgets.In(""), nil); err != nil {
			return err
		}
		e.read = true
	}
	if err := e.env.noteWorkloads(ctx, pods); err != nil {
		return err
	}
	// Check the data in each round, since a pod goes on writing while its budget blocks the eviction.
	leaving := slices.DeleteFunc(slices.Clone(pods), func(pod kube.Pod) bool { return pod.Deploys() && !e.Force })
	if err := e.Expendable.guard(ctx, e.env, leaving); err != nil {
		return err
	}
	refusals := make([]error, len(pods))
	var group errgroup.Group
	group.SetLimit(kube.RequestsAtOnce)
	for i := range pods {
		pod := &pods[i]
		if pod.Deploys() && !e.Force {
			refusals[i] = errors.New("it is carrying out a rollout, which has to end first")
		} else if pod.Metadata.DeletionTimestamp == "" {
			group.Go(func() error {
				refusals[i] = e.evict(ctx, pod)
				return nil
			})
		}
	}
	_ = group.Wait() // each refusal is noted
	return outstanding(pods, refusals)
}

func outstanding(pods []kube.Pod, refusals []error) error {
	var blocked, leaving []string
	for i, err := range refusals {
		if err != nil {
			blocked = append(blocked, fmt.Sprintf("pod %s cannot be evicted: %v", pods[i].Metadata.ID(), err))
		} else {
			leaving = append(leaving, pods[i].Metadata.ID())
		}
	}
	if len(blocked) > 0 {
		return errors.New(strings.Join(blocked, "; "))
	}
	if len(leaving) > 0 {
		return fmt.Errorf("still terminating: %s", strings.Join(leaving, ", "))
	}
	return nil
}

func (e *evictions) evict(ctx context.Context, pod *kube.Pod) error {
	api := e.env.Observer.API
	if e.MayBeDead && !pod.Ready() {
		// Delete it instead: an unready pod adds nothing to its budget, which would still refuse the eviction.
		return api.DeletePod(ctx, pod, nil)
	}
	owner := kube.DeploymentConfigs.Ref(pod.Metadata.Namespace, pod.Metadata.Labels["deploymentconfig"])
	redundant := slices.Contains(e.Redundant, owner) && pod.Ready()
	budgeted := slices.ContainsFunc(e.budgets, func(b kube.DisruptionBudget) bool { return b.Covers(pod) })
	if redundant || budgeted {
		e.env.evictions.Lock()
		defer e.env.evictions.Unlock()
	}
	if redundant {
		siblings, err := kube.List[kube.Pod](ctx, api, kube.Pods.In(owner.Namespace), kube.Labelled("deploymentconfig="+owner.Name))
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(siblings, func(other kube.Pod) bool { return other.Ready() && other.Metadata.UID != pod.Metadata.UID }) {
			return fmt.Errorf("it is the last ready pod of %s", owner)
		}
	}
	if budgeted {
		if err := api.Spare(ctx, pod); err != nil {
			return err
		}
	}
	err := api.Evict(ctx, pod)
	if refusal, ok := errors.AsType[*kube.StatusError](err); ok {
		return errors.New(refusal.Message)
	}
	return err
}
