package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/poll"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/observe"
)

// preDrainError is the failure of a wait that comes before a drain. It stops the run as a failed drain would.
type preDrainError struct {
	error
	// untouched is set if the node is as it was before its turn, which then ends.
	untouched bool
}

func (e preDrainError) Unwrap() error { return e.error }

func (e preDrainError) Is(target error) bool {
	return target == ErrDrain || target == ErrBackInService && e.untouched
}

func (e *Env) untouched() bool {
	return e.nodeIntact() && !e.Journal.Has(journal.Cordoned, "", e.nodeName()) && e.Journal.Rollback() == nil
}

// beforeDrain wraps the error of a wait that comes before a drain.
func (e *Env) beforeDrain(err error) error {
	if err == nil {
		return nil
	}
	untouched := e.untouched()
	if untouched && e.Journal.Has(journal.ReturnBegun, "", e.Host.Name) {
		err = errors.Join(err, e.Journal.Record(context.Background(), journal.Entry{Event: journal.ReturnGivenUp, Host: e.Host.Name}))
	}
	return preDrainError{err, untouched}
}

// AwaitHeal waits until every GlusterFS volume has all its bricks, and nothing to heal.
type AwaitHeal struct {
	Timeout time.Duration
	// Leaving is set before the host's bricks go. Otherwise they are coming back.
	Leaving bool
	// Optional goes on when the time is up.
	Optional bool
}

func (AwaitHeal) Describe() Description { return waitFor("until every GlusterFS volume is healed") }

func (c AwaitHeal) Apply(ctx context.Context, env *Env) error {
	watch := env.Observer.WatchHeals()
	err := env.untilDrainBy(c.Leaving && env.untouched(), c.Timeout, func(timeout time.Duration) error {
		return env.await(ctx, timeout, func(ctx context.Context) error { return c.healed(ctx, env, watch) })
	})
	if c.Optional && errors.Is(err, poll.ErrGaveUp) && !errors.Is(err, ErrLate) {
		env.Emit(diag.Notice, "going on, as --skip-check allows, although okdup "+err.Error())
		return nil
	}
	if c.Leaving {
		return env.beforeDrain(err)
	}
	return err
}

func (c AwaitHeal) healed(ctx context.Context, env *Env, watch *observe.HealWatch) error {
	pods, err := env.Observer.API.CachedPods(ctx, kube.Labelled(facts.GlusterLabel))
	if err != nil {
		return err
	}
	for _, pod := range kube.NewPlacement(nil, pods).PodsOn(env.nodeName()) {
		if !c.Leaving && !pod.Ready() {
			return facts.UnreadyPod{Pod: pod}
		}
	}
	var fault error
	for _, pool := range observe.Pools(env.Cluster.Cluster, pods) {
		health := watch.Ask(ctx, pool)
		// With the host's kubelet stopped there may be no pod to ask, until the host is back.
		if health.Err == nil || !c.Leaving || env.nodeIntact() {
			fault = cmp.Or(fault, health.Fault())
		}
	}
	return fault
}

// AwaitDatabases waits until Elasticsearch and Cassandra have their members back, and no other drain is
// about to take one away.
type AwaitDatabases struct {
	Members []facts.DatabaseMember
	Timeout time.Duration
}

func (AwaitDatabases) Describe() Description {
	return waitFor("until the Elasticsearch and Cassandra pods are ready")
}

func (c AwaitDatabases) Apply(ctx context.Context, env *Env) error {
	// The pods that an interrupted drain evicted may be waiting for this very node.
	if env.Journal.Has(journal.Cordoned, "", env.nodeName()) {
		return nil
	}
	admit := func(ctx context.Context) error {
		env.evictions.Lock()
		defer env.evictions.Unlock()
		err := c.membersReady(ctx, env)
		if err == nil {
			env.admitted.Store(env.Host.Name, true)
		}
		return err
	}
	err := env.untilDrainBy(env.untouched(), c.Timeout, func(timeout time.Duration) error { return env.await(ctx, timeout, admit) })
	return env.beforeDrain(err)
}

func (c AwaitDatabases) membersReady(ctx context.Context, env *Env) error {
	pods := map[string][]kube.Pod{}
	for _, member := range c.Members {
		var controller *kube.Workload
		var err error
		namespace := member.Ref.Namespace
		if _, listed := pods[namespace]; !listed {
			pods[namespace], err = kube.List[kube.Pod](ctx, env.Observer.API, kube.Pods.In(namespace), nil)
		}
		ready := member.Ready(pods[namespace])
		// It may have been scaled down or deleted on purpose.
		if err == nil && ready < member.Wanted {
			controller, err = kube.Find[kube.Workload](ctx, env.Observer.API, member.Ref.Path())
		}
		if err != nil {
			return err
		}
		lacking := controller != nil && ready < controller.Spec.Replicas
		for i := range pods[namespace] {
			pod := &pods[namespace][i]
			switch {
			case !member.Owns(pod):
			case lacking && !pod.Ready():
				return fmt.Errorf("%s is not whole: %w", member.Store, facts.UnreadyPod{Pod: pod})
			case pod.Ready() && env.beingDrained(pod.Spec.NodeName):
				return fmt.Errorf("%s is about to lose pod %s to the drain of %s", member.Store, pod.Metadata.ID(), pod.Spec.NodeName)
			}
		}
		if lacking {
			return fmt.Errorf("%s is not whole: %s has no pod", member.Store, member.Ref)
		}
	}
	return nil
}

// beingDrained reports whether another node is in a turn that has got past AwaitDatabases.
func (e *Env) beingDrained(node string) bool {
	return node != e.nodeName() && slices.ContainsFunc(e.Cluster.Nodes(), func(h *facts.Host) bool {
		if h.Kubelet.NodeName != node || !h.Worker() || !e.Journal.InAnyTurn(h.Name) {
			return false
		}
		_, admitted := e.admitted.Load(h.Name)
		return admitted || e.Journal.Has(journal.Cordoned, "", node)
	})
}
