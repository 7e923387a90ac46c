package kube

import (
	"context"
	"time"
)

func (r SigningRequest) meta() Meta { return r.Metadata }

// OpenRequests lists the certificate requests that are pending or still unsigned, by name. The API cannot select those,
// and each converted node adds two to the list. So all callers share one list and one watch, and the answer may lag by a moment.
func (c *Client) OpenRequests(ctx context.Context) ([]SigningRequest, error) {
	select {
	case c.watching <- struct{}{}:
		defer func() { <-c.watching }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if !c.requests.current() {
		all, version, err := listAt[SigningRequest](ctx, c, SigningRequests.In(""), nil)
		if err != nil {
			return nil, err
		}
		c.requests = newMirror(all, version, func(r *SigningRequest) bool { return r.Pending() || r.Unsigned() })
		// A short list is cheap to read again.
		life := min(3*time.Second+time.Duration(len(all))*10*time.Millisecond, 45*time.Second)
		c.requests.watch(ctx, c, SigningRequests.In(""), nil, life)
	}
	open, _ := c.requests.list()
	return open, nil
}
