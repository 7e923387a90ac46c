package change

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// This file carries a Node across a change of its external ID, a field that the API does not let anyone edit. The kubelet
// would delete the Node and register a bare one, open to pods. So okdup creates a full copy itself, while the kubelet
// is stopped. If the kubelet still picks another ID, the waits copy the old Node's settings onto its bare one.

// SaveNode puts a copy of the host's Node and HostSubnet into the journal, unless that has one.
type SaveNode struct{}

func (SaveNode) Describe() Description {
	return Description{Action: "save", Target: "the Node and its HostSubnet in the journal"}
}

func (SaveNode) Apply(ctx context.Context, env *Env) error {
	if env.Journal.SavedNode(env.nodeName()) != nil {
		return nil
	}
	return env.saveNode(ctx)
}

// RemakeNode replaces the host's Node with a copy that has the ID which the kubelet of a release will look for.
type RemakeNode struct{ Release *release.Release }

func (c RemakeNode) Describe() Description {
	return Description{Action: "replace", Target: "the Node with a copy, if " + c.Release.Name + " gives its machine another ID"}
}

func (c RemakeNode) Apply(ctx context.Context, env *Env) error {
	if err := (SaveNode{}).Apply(ctx, env); err != nil {
		return err
	}
	id := c.externalID(env)
	// A running kubelet has already accepted or replaced the Node.
	if id != "" && !env.Host.Units[env.Host.NodeUnit()].Running() {
		if err := env.deleteNodeUnless(ctx, id); err != nil {
			return err
		}
	}
	if err := env.createSavedNode(ctx, id); err != nil {
		return err
	}
	return env.Await(ctx, func(ctx context.Context) error { return env.mendNode(ctx, c.Release) })
}

// externalID is empty if it is not known.
func (c RemakeNode) externalID(env *Env) string {
	if c.Release != release.Oldest {
		return env.Host.NewExternalID()
	}
	if first := env.Journal.FirstSavedNode(env.nodeName()); first != nil {
		return first.ExternalID
	}
	return ""
}

// RestoreNode ends what SaveNode began, once the kubelet of a release has registered.
type RestoreNode struct{ Release *release.Release }

func (RestoreNode) Describe() Description {
	return Description{Action: "restore", Target: "the labels, annotations, taints, cordon and egress IPs that a new Node lacks"}
}

func (c RestoreNode) Apply(ctx context.Context, env *Env) error {
	if err := env.Await(ctx, func(ctx context.Context) error { return env.mendNode(ctx, c.Release) }); err != nil {
		return err
	}
	return env.Journal.Record(ctx, journal.Entry{Event: journal.NodeRestored, Host: env.nodeName()})
}

func (e *Env) saveNode(ctx context.Context) error {
	var saved *kube.NodeCopy
	err := e.request(ctx, func(ctx context.Context, api *kube.Client) (err error) {
		saved, err = api.CopyNode(ctx, e.nodeName())
		return err
	})
	// A snapshot may lack the Node. Its kubelet then registers it.
	if kube.HasStatus(err, http.StatusNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	objects, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	node := &journal.SavedNode{ExternalID: saved.Node.Spec.ExternalID, Objects: string(objects)}
	return e.Journal.Record(ctx, journal.Entry{Event: journal.NodeSaved, Host: e.nodeName(), Node: node})
}

// savedNode is the journal's current copy of the Node, or nil.
func (e *Env) savedNode() (*kube.NodeCopy, error) {
	return e.readCopy(e.Journal.SavedNode(e.nodeName()))
}

func (e *Env) readCopy(entry *journal.SavedNode) (saved *kube.NodeCopy, err error) {
	if entry == nil {
		return nil, nil
	}
	if err := json.Unmarshal([]byte(entry.Objects), &saved); err != nil {
		return nil, fmt.Errorf("the journal's copy of the Node %s: %w", e.nodeName(), err)
	}
	return saved, nil
}

func (e *Env) findNode(ctx context.Context) (node *kube.Node, err error) {
	err = e.request(ctx, func(ctx context.Context, api *kube.Client) error {
		node, err = kube.Find[kube.Node](ctx, api, kube.Nodes.Ref("", e.nodeName()).Path())
		return err
	})
	return node, err
}

// deleteNodeUnless saves and deletes the host's Node, unless it has the external ID already.
func (e *Env) deleteNodeUnless(ctx context.Context, id string) error {
	node, err := e.findNode(ctx)
	if err != nil || node == nil || node.Spec.ExternalID == id {
		return err
	}
	// Mend the Node and save it again: the copy may be days old, and the Node may be a new one that lacks some of its settings.
	if err := e.Await(ctx, func(ctx context.Context) error { return e.mendNode(ctx, release.Oldest) }); err != nil {
		return err
	}
	if err := e.saveNode(ctx); err != nil {
		return err
	}
	return e.request(ctx, func(ctx context.Context, api *kube.Client) error {
		return api.Delete(ctx, kube.Nodes.Ref("", e.nodeName()).Path(), kube.DeleteOptions{Only: kube.Preconditions{UID: node.Metadata.UID}})
	})
}

// createSavedNode does nothing if the Node exists, or was not saved. Without an ID, the Node gets the one that it had.
func (e *Env) createSavedNode(ctx context.Context, id string) error {
	saved, err := e.savedNode()
	if saved == nil {
		return err
	}
	if entry := e.Journal.FirstSavedNode(e.nodeName()); entry.ExternalID == id {
		first, err := e.readCopy(entry)
		if err != nil {
			return err
		}
		saved.TakeMachineOf(first)
	}
	return e.request(ctx, func(ctx context.Context, api *kube.Client) error {
		err := saved.Create(ctx, api, e.Host.RunsOn().Cloud, cmp.Or(id, saved.Node.Spec.ExternalID))
		if kube.HasStatus(err, http.StatusConflict) {
			return nil
		}
		return err
	})
}

// mendNode tries once to give a new Node the settings of the saved one. own is the release that the node is to run.
func (e *Env) mendNode(ctx context.Context, own *release.Release) error {
	saved, err := e.savedNode()
	if saved == nil {
		return err
	}
	if own != release.Oldest {
		delete(saved.Node.Metadata.Labels, templates.HoldLabel)
	}
	return saved.Mend(ctx, e.Observer.API)
}
