package upgrade

import (
	"context"
	"errors"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/observe"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// OpenGathering is Open for a command that connects. If the inventory's templates need gathered facts, such as
// ansible_processor_vcpus, it reads those from the hosts first. Otherwise it connects to nothing yet.
func OpenGathering(ctx context.Context, options Options) (*Client, error) {
	c, err := load(&options)
	if err != nil {
		return nil, err
	}
	c.opened, err = c.read(options, nodegroup.ReleaseOf(c.inventory))
	if c.inventory.WantsFacts() && !c.unreachable {
		err = c.readWithFacts(ctx, options)
	}
	if err != nil {
		if c.pool != nil {
			c.Close()
		}
		return nil, err
	}
	return c.ready()
}

// readWithFacts gathers the hosts' facts, and reads the inventory again.
func (c *Client) readWithFacts(ctx context.Context, options Options) error {
	flags, err := options.connection()
	if err != nil {
		return err
	}
	own := nodegroup.ReleaseOf(c.inventory)
	// The hosts are listed even while the groups cannot be read.
	listing, faults := settings.Read(c.inventory, flags, own)
	if listing == nil {
		return c.inventory.Conceal(faults)
	}
	if err := c.connect(options, listing.Listed); err != nil {
		return err
	}
	observer := &observe.Observer{Conns: c.conns, Forks: c.forks}
	gathered, unread := observer.Gather(ctx, listing.Listed)
	if err := ctx.Err(); err != nil {
		return err
	}
	c.inventory.SetFacts(gathered)
	c.opened, err = c.read(options, own)
	// With no host to ask, the cause is the connection and not the template.
	if refused, is := errors.AsType[diag.Findings](err); is && len(gathered) == 0 {
		cause := diag.Finding{
			Check: nodegroup.CheckFacts, Severity: diag.Error, Host: listing.Listed[0].Name,
			Message: c.secrets.Redact("no host's facts could be gathered: " + unread[listing.Listed[0].Name].Error()), Fix: "check that the hosts can be reached with ssh",
		}
		return append(diag.Findings{cause}, refused...)
	}
	return err
}
