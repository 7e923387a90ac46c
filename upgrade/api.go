package upgrade

import (
	"context"

	"github.com/okdup/okdup/upgrade/internal/checks"
)

// APIReader reads the cluster's API as its administrator, and cannot write.
type APIReader interface {
	// Get decodes the JSON at a path, such as /api/v1/nodes.
	Get(ctx context.Context, path string, into any) error
}

// API connects to the control plane alone. It fails with diag.Findings if no master's API answers.
// The reader works until Close.
func (c *Client) API(ctx context.Context) (APIReader, error) {
	if c.unreachable {
		return nil, c.conclude(c.findings, notConnected)
	}
	g, err := c.observer.GlanceAtControlPlane(ctx)
	if err != nil {
		return nil, err
	}
	if g.API == nil {
		return nil, c.conclude(nil, append(checks.Unread(g), checks.APIUnread(g.Cluster, "the API cannot be read", "see why with: okdup status")))
	}
	return g.Client, nil
}
