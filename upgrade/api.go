package upgrade

import (
	"context"

	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/observe"
)

// APIReader reads the cluster's API as its administrator, and cannot write.
type APIReader interface {
	// Get decodes the JSON at a path, such as /api/v1/nodes.
	Get(ctx context.Context, path string, into any) error
}

// API connects to the control plane alone. It fails with diag.Findings if no master's API answers.
// The reader works until Close.
func (c *Client) API(ctx context.Context) (APIReader, error) {
	s := c.newSession(false)
	q, api, err := s.quick(ctx, observe.NoWorkers)
	if err != nil {
		return nil, err
	}
	if q.API == nil {
		return nil, s.applyWaivers(append(checks.Unread(q), checks.APIUnread(q.Cluster, "the API cannot be read", "see why with: okdup status")).Block())
	}
	return api, nil
}
