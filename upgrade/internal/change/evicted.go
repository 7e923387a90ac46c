package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/poll"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// EvictedWaiver is the name by which --skip-check lets a run go on without the workloads that it evicted.
const EvictedWaiver = "evicted-workloads"

// ErrWorkloads is wrapped by the error of AwaitEvicted. It stops the run, however many failures the inventory tolerates.
var ErrWorkloads = errors.New("what the drain evicted is not ready again")

// noteAhead runs noteWorkloads before a worker is cordoned, to keep its time out of service short.
// On a master some pods stay, so that is left to the drain, which knows which.
func (e *Env) noteAhead(ctx context.Context) error {
	if !e.Host.Worker() {
		return nil
	}
	return e.Await(ctx, func(ctx context.Context) error {
		pods, err := e.Observer.API.PodsOn(ctx, e.nodeName())
		if err != nil {
			return err
		}
		return e.noteWorkloads(ctx, pods)
	})
}

// noteWorkloads writes down, before the pods are evicted, how many ready ones their workloads have. A pod that
// is not ready takes nothing from its workload.
func (e *Env) noteWorkloads(ctx context.Context, pods []kube.Pod) error {
	fresh := facts.Evicted{}
	for i := range pods {
		ref := facts.EvictedRef(pods[i].Workload())
		replaceable := pods[i].Drains() && pods[i].Controller().Kind != ""
		if replaceable && pods[i].Ready() && !slices.Contains(e.noted, ref) {
			fresh[ref] = 0
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	workloads, err := e.findWorkloads(ctx, fresh)
	if err != nil {
		return err
	}
	for ref, workload := range workloads {
		// The controller may not yet have counted the pod that is ready here.
		fresh[ref] = max(workload.Status.ReadyReplicas, 1)
	}
	conn := e.Observer.Conns[e.Host.Name]
	if err := host.Append(context.WithoutCancel(ctx), conn, facts.EvictedFile, fresh.Lines(e.Journal.Operation())); err != nil {
		return poll.Permanent(err)
	}
	e.noted = slices.AppendSeq(e.noted, maps.Keys(fresh))
	return nil
}

// findWorkloads reads the evicted workloads, and leaves out those that have been deleted.
func (e *Env) findWorkloads(ctx context.Context, evicted facts.Evicted) (map[kube.Ref]*kube.Workload, error) {
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(kube.RequestsAtOnce)
	workloads := map[kube.Ref]*kube.Workload{}
	for ref := range evicted {
		group.Go(func() error {
			workload, err := e.findWorkload(ctx, ref)
			mu.Lock()
			defer mu.Unlock()
			if workload != nil {
				workloads[ref] = workload
			}
			return err
		})
	}
	return workloads, group.Wait()
}

// findWorkload reads a workload's counts of replicas. For a controller that has none, such as a Job or an operator, it
// counts the pods that have not ended, so a pod that is never replaced holds nothing up.
func (e *Env) findWorkload(ctx context.Context, ref kube.Ref) (*kube.Workload, error) {
	if _, replicated := kube.Replicated(ref.Resource.Kind); replicated {
		return kube.Find[kube.Workload](ctx, e.Observer.API, ref.Path())
	}
	pods, err := kube.List[kube.Pod](ctx, e.Observer.API, kube.Pods.In(ref.Namespace), nil)
	if err != nil {
		return nil, err
	}
	var workload kube.Workload
	for _, pod := range pods {
		if pod.Workload() != ref.Workload() || pod.Finished() || pod.Metadata.DeletionTimestamp != "" {
			continue
		}
		workload.Spec.Replicas++
		if pod.Ready() {
			workload.Status.ReadyReplicas++
		}
	}
	return &workload, nil
}

// AwaitEvicted waits until each workload that the node's drain evicted has as many ready pods as before, or as it now wants.
type AwaitEvicted struct {
	Evicted facts.Evicted
	// Optional goes on when the time is up.
	Optional bool
}

func (AwaitEvicted) Describe() Description {
	return waitFor("until the evicted workloads are ready again")
}

func (c AwaitEvicted) Apply(ctx context.Context, env *Env) error {
	awaited := maps.Clone(c.Evicted)
	err := env.Await(ctx, func(ctx context.Context) error { return env.dropRecovered(ctx, awaited) })
	gaveUp := errors.Is(err, poll.ErrGaveUp)
	switch {
	case gaveUp && c.Optional:
		env.Emit(diag.Notice, "going on, although okdup "+err.Error())
	case gaveUp:
		return fmt.Errorf("%w: %w\nrepair it or scale it down, or go on without it with --skip-check %s", ErrWorkloads, err, EvictedWaiver)
	case err != nil:
		return err
	}
	return env.run(context.WithoutCancel(ctx), host.Command("rm", "-f", "--", facts.EvictedFile), 1)
}

// dropRecovered removes the workloads that are ready again from awaited. Its error names the first that is not.
func (e *Env) dropRecovered(ctx context.Context, awaited facts.Evicted) error {
	workloads, err := e.findWorkloads(ctx, awaited)
	if err != nil {
		return err
	}
	maps.DeleteFunc(awaited, func(ref kube.Ref, before int) bool {
		workload := workloads[ref]
		return workload == nil || workload.Status.ReadyReplicas >= min(before, workload.Spec.Replicas)
	})
	for _, ref := range slices.SortedFunc(maps.Keys(awaited), func(a, b kube.Ref) int { return cmp.Compare(a.String(), b.String()) }) {
		if err := e.whyLacking(ctx, ref, workloads[ref].Status.ReadyReplicas, min(awaited[ref], workloads[ref].Spec.Replicas)); err != nil {
			return err
		}
		delete(awaited, ref)
	}
	return nil
}

// whyLacking explains a workload's missing pods. It returns nil if they may only be waiting for a cordoned node
// that this turn cannot bring back.
func (e *Env) whyLacking(ctx context.Context, ref kube.Ref, ready, wanted int) error {
	lack := fmt.Errorf("%s has %d of %d pods ready", ref, ready, wanted)
	unscheduled, err := kube.List[kube.Pod](ctx, e.Observer.API, kube.Pods.In(ref.Namespace), kube.OnNode(""))
	if err != nil {
		return err
	}
	unscheduled = slices.DeleteFunc(unscheduled, func(pod kube.Pod) bool {
		return pod.Workload() != ref.Workload() || pod.Status.Conditions.Get("PodScheduled").Status != "False"
	})
	if len(unscheduled) == 0 {
		return lack
	}
	away, err := e.nodesAway(ctx)
	if err != nil {
		return err
	}
	if ready+len(unscheduled) >= wanted && slices.ContainsFunc(away, unscheduled[0].Spec.Allows) {
		e.Emit(diag.Notice, lack.Error()+", and may have to wait for a node that is cordoned")
		return nil
	}
	return fmt.Errorf("%w: %w", lack, facts.UnreadyPod{Pod: &unscheduled[0]})
}

// nodesAway lists the host's own node if somebody else keeps it cordoned, and those that an earlier run
// left cordoned, whose turn may only come after this one.
func (e *Env) nodesAway(ctx context.Context) ([]*kube.Node, error) {
	var own kube.Node
	if err := e.Observer.API.Get(ctx, kube.Nodes.Ref("", e.nodeName()).Path(), &own); err != nil {
		return nil, err
	}
	var away []*kube.Node
	if own.Spec.Unschedulable {
		away = append(away, &own)
	}
	for _, h := range e.Cluster.Nodes() {
		// These facts are from before the stage began.
		node := e.Cluster.NodeOf(h)
		if node != nil && node.Spec.Unschedulable && e.Journal.Has(journal.Cordoned, "", node.Metadata.Name) {
			away = append(away, node)
		}
	}
	return away, nil
}
