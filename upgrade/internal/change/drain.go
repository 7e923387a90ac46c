package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/poll"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

var (
	// ErrDrain is wrapped by every error of a drain. It stops the run, however many failures the inventory tolerates.
	ErrDrain = errors.New("the drain did not finish")
	// ErrLate is wrapped too if the drain gave up at Env.DrainBy.
	ErrLate = errors.New("no time would have been left for the node's turn")
	// ErrBackInService is wrapped too if the node is as it was before its turn.
	ErrBackInService = errors.New("the node is back in service")
)

// Drain evicts the pods on the host's node, within their budgets, and waits until they are gone.
type Drain struct {
	Timeout time.Duration
	// Force also evicts pods that nothing would recreate.
	Force bool
	// OnlyMovable leaves the pods that fit nowhere else.
	OnlyMovable bool
	// MayBeDead does not wait for pods that a silent kubelet can never finish, nor for the budgets
	// of those that are out of service already.
	MayBeDead bool
	// Redundant names the DeploymentConfigs whose last ready pod must not be evicted.
	Redundant []kube.Ref
	// Expendable is the only emptyDir data that may be deleted.
	Expendable Expendable

	// repeated is set if an earlier drain of this turn has found the node empty.
	repeated bool
}

func (c Drain) Describe() Description {
	description := Description{Action: ActionDrain, Target: "the node by eviction"}
	if c.OnlyMovable {
		description.Target = "the pods that fit on another node"
	}
	if c.Force {
		description.Edits = []string{"pods without a controller are deleted for good"}
	}
	return description
}

func (c Drain) Apply(ctx context.Context, env *Env) error {
	err := env.untilDrainBy(env.nodeIntact(), c.Timeout, func(timeout time.Duration) error {
		c.Timeout = timeout
		return c.drain(ctx, env)
	})
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%w: %w", ErrDrain, err)
	if !env.nodeIntact() {
		return err
	}
	// The node still works, so put it back into service.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	stuck := Uncordon{}.Apply(ctx, env)
	if stuck == nil && env.Journal.Has(journal.ReturnBegun, "", env.Host.Name) {
		stuck = env.Journal.Record(ctx, journal.Entry{Event: journal.ReturnGivenUp, Host: env.Host.Name})
	}
	return errors.Join(err, cmp.Or(stuck, ErrBackInService))
}

// Redrain repeats a drain, in case somebody has uncordoned the node since. It describes itself as a wait, which needs
// no approval, because the plan already holds the first drain.
type Redrain struct {
	Drain Drain
	// GivesBack uncordons the node if the drain fails. It is set only while the node is as it was before its turn.
	GivesBack bool
}

func (Redrain) Describe() Description {
	return waitFor("until the node is drained again, if somebody has uncordoned it")
}

func (c Redrain) Apply(ctx context.Context, env *Env) error {
	c.Drain.repeated = true
	if c.GivesBack {
		return c.Drain.Apply(ctx, env)
	}
	if err := c.Drain.drain(ctx, env); err != nil {
		return fmt.Errorf("%w: %w", ErrDrain, err)
	}
	return nil
}

// untilDrainBy shortens a wait so that it ends at DrainBy, but only if the node could then be returned to service.
func (e *Env) untilDrainBy(returnable bool, timeout time.Duration, wait func(timeout time.Duration) error) error {
	left := time.Until(e.DrainBy)
	if !returnable || e.DrainBy.IsZero() || left >= timeout {
		return wait(timeout)
	}
	err := wait(max(left.Round(time.Second), time.Second))
	if errors.Is(err, poll.ErrGaveUp) {
		return fmt.Errorf("%w: %w", ErrLate, err)
	}
	return err
}

// nodeIntact reports whether the kubelet runs, and the node is not in the middle of its conversion.
func (e *Env) nodeIntact() bool {
	return e.Host.Units[e.Host.NodeUnit()].Running() && !e.Host.NodeHalfway()
}

func (c Drain) drain(ctx context.Context, env *Env) error {
	staying := map[string]bool{}
	if c.OnlyMovable {
		if err := env.request(ctx, func(ctx context.Context, api *kube.Client) error { return c.findStaying(ctx, env, staying) }); err != nil {
			return err
		}
	}
	api, name := env.Observer.API, env.nodeName()
	evictions := &evictions{Drain: c, env: env}
	// cordoned is a version of the Node from which on it has taken no pods. Only a list that has come so far shows it empty.
	cordoned := ""
	if c.repeated {
		// The first drain has shown that, so any version will do.
		cordoned = "0"
	}
	return env.await(ctx, c.Timeout, func(ctx context.Context) error {
		var node kube.Node
		if err := api.Get(ctx, kube.Nodes.Ref("", name).Path(), &node); err != nil {
			return unlessGone(err)
		}
		if !node.Spec.Unschedulable {
			env.Emit(diag.Notice, "somebody has uncordoned the node, so it is cordoned and drained again")
			if err := CordonNode(name).Apply(context.WithoutCancel(ctx), env); err != nil {
				return poll.Permanent(err)
			}
			cordoned = ""
			if err := api.Get(ctx, kube.Nodes.Ref("", name).Path(), &node); err != nil {
				return unlessGone(err)
			}
		}
		cordoned = cmp.Or(cordoned, node.Metadata.ResourceVersion)
		dead := c.MayBeDead && !env.Host.KubeletAlive(&node)
		stays := func(pod kube.Pod) bool {
			neverEnds := dead && pod.Metadata.DeletionTimestamp != ""
			return !pod.Drains() || staying[pod.Metadata.UID] || neverEnds
		}
		pods, err := api.PodsOn(ctx, name)
		leaving := slices.DeleteFunc(pods, stays)
		if err == nil && len(leaving) == 0 {
			pods, err = api.PodsOnSince(ctx, name, cordoned)
			leaving = slices.DeleteFunc(pods, stays)
		}
		if err != nil {
			return err
		}
		return evictions.round(ctx, leaving)
	})
}

// findStaying weighs the room on every node, and so reads all pods. Only masters are drained this way.
func (c Drain) findStaying(ctx context.Context, env *Env, staying map[string]bool) error {
	nodes, err := kube.List[kube.Node](ctx, env.Observer.API, kube.Nodes.In(""), nil)
	if err != nil {
		return err
	}
	pods, err := kube.List[kube.Pod](ctx, env.Observer.API, kube.Pods.In(""), nil)
	if err != nil {
		return err
	}
	placement := kube.NewPlacement(nodes, pods)
	stranded := placement.Stranded(env.nodeName())
	var names []string
	for _, pod := range placement.PodsOn(env.nodeName()) {
		if slices.Contains(stranded, pod) || c.spares(pod) {
			staying[pod.Metadata.UID] = true
			names = append(names, pod.Metadata.ID())
		}
	}
	if len(names) > 0 {
		env.Emit(diag.Notice, "these pods cannot move, and stay: "+strings.Join(names, ", "))
	}
	return nil
}

// spares reports whether the drain must not evict a pod: nothing would recreate it, and Force is not set.
func (c Drain) spares(pod *kube.Pod) bool {
	return !c.Force && pod.Drains() && pod.Controller().Kind == "" && !pod.Deploys() && pod.Metadata.DeletionTimestamp == ""
}
