package change

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/okdup/okdup/internal/kube"
)

// CreateObject creates an object, unless there is one of its name.
type CreateObject struct {
	Ref  kube.Ref
	JSON json.RawMessage
	// Content, if set, is the object without okdup's own notes, and is what a plan approves.
	Content []byte
}

func (c CreateObject) Describe() Description {
	if c.Content == nil {
		c.Content = c.JSON
	}
	return Description{Action: "create", Target: c.Ref.String(), Edits: []string{Digest(c.Content)}}
}

func (c CreateObject) Apply(ctx context.Context, env *Env) error {
	return env.request(ctx, func(ctx context.Context, api *kube.Client) error {
		err := api.Create(ctx, c.Ref.Resource.In(c.Ref.Namespace), c.JSON)
		if kube.HasStatus(err, http.StatusConflict) {
			return nil
		}
		return err
	})
}

// ReplaceObject overwrites an object. Its JSON carries the resourceVersion that was observed.
type ReplaceObject struct {
	Ref   kube.Ref
	JSON  json.RawMessage
	Edits []string
}

func (c ReplaceObject) Describe() Description {
	return Description{Action: "replace", Target: c.Ref.String(), Edits: c.Edits}
}

func (c ReplaceObject) Apply(ctx context.Context, env *Env) error {
	return env.request(ctx, func(ctx context.Context, api *kube.Client) error { return api.Replace(ctx, c.Ref.Path(), c.JSON) })
}

// MergeObject applies a JSON merge patch.
type MergeObject struct {
	Ref   kube.Ref
	Patch json.RawMessage
	Edits []string
}

func (c MergeObject) Describe() Description {
	return Description{Action: "update", Target: c.Ref.String(), Edits: c.Edits}
}

func (c MergeObject) Apply(ctx context.Context, env *Env) error {
	return env.request(ctx, func(ctx context.Context, api *kube.Client) error { return api.Merge(ctx, c.Ref.Path(), c.Patch) })
}

// PatchObject applies a JSON patch, which can change one element of a list and leave the rest.
type PatchObject struct {
	Ref   kube.Ref
	Ops   []kube.PatchOp
	Edits []string
}

func (c PatchObject) Describe() Description {
	return Description{Action: "update", Target: c.Ref.String(), Edits: c.Edits}
}

func (c PatchObject) Apply(ctx context.Context, env *Env) error {
	// Not repeated: a patch that appends to a list would append again.
	return env.Observer.API.Patch(ctx, c.Ref.Path(), c.Ops)
}
