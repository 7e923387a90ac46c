package change

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/poll"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// MarkNode gives the host's Node its taints and labels, and notes there which are okdup's. It is one write, worked out
// from the Node as it is by then, and fails sooner than end a pod.
type MarkNode struct {
	nodegroup.Marking
	// Planned is the edit as the facts stood.
	Planned nodegroup.MarkEdit
}

func (c MarkNode) Describe() Description {
	description := Description{Action: "update", Target: "the Node's taints and labels, and its note of which are okdup's"}
	for _, mark := range c.Planned.Put.Spelled() {
		description.Edits = append(description.Edits, "set the "+mark)
	}
	for _, mark := range c.Planned.Removed.Spelled() {
		description.Edits = append(description.Edits, "remove the "+mark)
	}
	return description
}

func (c MarkNode) Apply(ctx context.Context, env *Env) error {
	return env.Await(ctx, func(ctx context.Context) error {
		err := c.try(ctx, env)
		// Each heartbeat of the kubelet can cause a conflict.
		if err == nil || kube.Transient(err) || kube.HasStatus(err, http.StatusConflict) {
			return err
		}
		return poll.Permanent(err)
	})
}

func (c MarkNode) try(ctx context.Context, env *Env) error {
	pods, err := env.nodePods(ctx)
	if err != nil {
		return err
	}
	node := &kube.Node{}
	if err := env.Observer.API.Get(ctx, kube.Nodes.Ref("", env.nodeName()).Path(), node); err != nil {
		return err
	}
	edit, err := facts.MarkEditOf(node, c.Marking)
	if err != nil || !edit.Needed {
		return err
	}
	marked := facts.Marked(node, edit)
	var expelled []string
	for _, pod := range pods {
		if pod.ExpelledBy(node, marked) {
			expelled = append(expelled, pod.Metadata.ID())
		}
	}
	if len(expelled) > 0 {
		return fmt.Errorf("the Node keeps its taints and labels, since the new ones would end these pods; move them, and run again: %s", strings.Join(expelled, ", "))
	}
	var note *string
	if !edit.Own.Empty() {
		note = new(edit.Own.Note())
	}
	return env.Observer.API.EditNode(ctx, node, marked, nodegroup.MarksAnnotation, note)
}
