package change

import (
	"context"
	"net/http"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// HoldNodes keeps the 3.10 DaemonSets off the named nodes.
type HoldNodes []string

func (c HoldNodes) Describe() Description {
	return Description{Action: "label", Target: release.Oldest.Name + " nodes with " + templates.HoldLabel, Edits: c}
}

func (c HoldNodes) Apply(ctx context.Context, env *Env) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(env.Observer.Forks, kube.RequestsAtOnce))
	for _, node := range c {
		group.Go(func() error {
			return env.request(ctx, func(ctx context.Context, api *kube.Client) error {
				return unlessGone(api.SetNodeLabel(ctx, node, templates.HoldLabel, new("true")))
			})
		})
	}
	return group.Wait()
}

// ReleaseNode lets the 3.10 DaemonSets onto the host's node.
type ReleaseNode struct{}

func (ReleaseNode) Describe() Description {
	return Description{Action: "unlabel", Target: "the node's " + templates.HoldLabel}
}

func (ReleaseNode) Apply(ctx context.Context, env *Env) error {
	return env.request(ctx, func(ctx context.Context, api *kube.Client) error {
		return unlessGone(api.SetNodeLabel(ctx, env.nodeName(), templates.HoldLabel, nil))
	})
}

// Cordon makes the host's node unschedulable, noting first that it was okdup that did.
type Cordon struct{}

func (Cordon) Describe() Description { return Description{Action: "cordon", Target: "the node"} }

func (Cordon) Apply(ctx context.Context, env *Env) error {
	// An earlier run may have been killed after RemakeNode deleted the Node, and before it created the new one.
	if err := env.createSavedNode(ctx, ""); err != nil {
		return err
	}
	if err := env.noteAhead(ctx); err != nil {
		return err
	}
	return CordonNode(env.nodeName()).Apply(ctx, env)
}

// CordonNode is Cordon for a node that is named.
type CordonNode string

func (c CordonNode) Describe() Description { return Description{Action: "cordon", Target: string(c)} }

func (c CordonNode) Apply(ctx context.Context, env *Env) error {
	name := string(c)
	var node kube.Node
	err := env.request(ctx, func(ctx context.Context, api *kube.Client) error {
		return api.Get(ctx, kube.Nodes.Ref("", name).Path(), &node)
	})
	if err != nil || node.Spec.Unschedulable {
		return unlessGone(err)
	}
	if err := env.Journal.Record(ctx, journal.Entry{Event: journal.Cordoned, Host: name}); err != nil {
		return err
	}
	return env.request(ctx, func(ctx context.Context, api *kube.Client) error { return api.SetUnschedulable(ctx, name, true) })
}

// Uncordon undoes Cordon, and leaves alone a node that somebody else cordoned.
type Uncordon struct{}

func (Uncordon) Describe() Description {
	return Description{Action: "uncordon", Target: "the node, if okdup cordoned it"}
}

func (Uncordon) Apply(ctx context.Context, env *Env) error {
	name := env.nodeName()
	if !env.Journal.Has(journal.Cordoned, "", name) {
		env.Emit(diag.Notice, "okdup did not cordon this node, so it does not uncordon it")
		return nil
	}
	if err := env.request(ctx, func(ctx context.Context, api *kube.Client) error {
		return unlessGone(api.SetUnschedulable(ctx, name, false))
	}); err != nil {
		return err
	}
	return env.Journal.Record(ctx, journal.Entry{Event: journal.Uncordoned, Host: name})
}

// unlessGone ignores the error for a Node that was deleted, or that a restored snapshot lacks.
// Such a Node has no pods, and its kubelet registers it again.
func unlessGone(err error) error {
	if kube.HasStatus(err, http.StatusNotFound) {
		return nil
	}
	return err
}
