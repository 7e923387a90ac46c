package checks

import (
	"errors"
	"fmt"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// Readable reports what could not be read. No waiver applies, since nothing can be planned for a
// host that is not known.
func Readable(c *facts.Cluster) diag.Findings {
	j := &judge{Input: Input{Cluster: c}}
	for _, h := range c.Hosts {
		j.readable(h)
	}
	if c.JournalErr != nil {
		j.refuse("journal", nil, c.JournalErr.Error(), "use the okdup that wrote "+journal.Path+", or a newer one")
	}
	return j.findings
}

func (j *judge) readable(h *facts.Host) {
	if failure, ok := errors.AsType[*remote.ConnectionError](h.Err); ok {
		j.refuse("connection", h, fmt.Sprintf("%s: %s", failure.Problem, failure.Cause), failure.Fix)
	} else if h.Err != nil {
		j.refuse("connection", h, "the host could not be read: "+h.Err.Error(), "make sure that it runs CentOS or RHEL 7, with bash, rpm and systemd")
	} else if err := h.Unreadable(); err != nil {
		j.refuse("host-config", h, err.Error(), "restore the file, or correct the host's groups in the inventory")
	}
}
