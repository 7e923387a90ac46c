package facts

import "context"

// SCCsNow compares the stock security context constraints again.
func (o *Observer) SCCsNow(ctx context.Context, c *Cluster) SCCs { return o.compareSCCs(ctx, c) }
