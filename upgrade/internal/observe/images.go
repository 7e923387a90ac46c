package observe

import (
	"context"
	"errors"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// WithTags adds the digests that the registries have for some images. The first master that has skopeo asks.
func (o *Observer) WithTags(ctx context.Context, c *facts.Cluster, images []string) *facts.Cluster {
	if len(images) == 0 {
		return c
	}
	next := *c
	for _, h := range c.Masters() {
		next.Tags.Published, next.Tags.Err = host.AskDigests(ctx, o.Conns[h.Name], images)
		if !errors.Is(next.Tags.Err, host.ErrNoSkopeo) {
			break
		}
	}
	return &next
}

// imageIDs asks only where pods of one name report different images, and then one host for each.
// An image whose host does not answer counts as another.
func (o *Observer) imageIDs(ctx context.Context, c *facts.Cluster) map[string]string {
	ids := map[string]string{}
	for _, runs := range c.ImagesRun() {
		for _, run := range runs {
			h := c.HostOf(run.Pods[0])
			if len(runs) == 1 || run.Pullable() == "" || h == nil {
				continue
			}
			if id, err := h.RunsOn().Runtime.ImageID(ctx, o.Conns[h.Name], run.Pullable()); err == nil {
				ids[run.Hash()] = id
			}
		}
	}
	return ids
}
