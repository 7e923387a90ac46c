package checks

import (
	"errors"
	"fmt"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Readable reports what could not be read. No waiver applies, since nothing can be planned for a
// host that is not known.
func Readable(cluster *facts.Cluster) diag.Findings {
	c := &Checker{}
	for _, h := range cluster.Hosts {
		c.readable(h)
	}
	damage, _ := errors.AsType[diag.Findings](cluster.JournalErr)
	return append(c.findings, damage...).Block()
}

// Inspected is Readable for the inspections.
func Inspected(c *Checker) {
	for _, h := range c.Hosts {
		if err := c.Inspections[h.Name].Err; err != nil {
			c.Block("host-config", h, "okdup's own folder could not be read: "+err.Error(), "look at "+host.StateDir+" on the host")
		}
	}
}

func (c *Checker) readable(h *facts.Host) {
	if failure, ok := errors.AsType[*remote.ConnectionError](h.Err); ok {
		c.Refuse("connection", h, fmt.Sprintf("%s: %s", failure.Problem, failure.Cause), failure.Fix+ifLost(h, failure))
	} else if errors.Is(h.Err, facts.ErrNoMaster) {
		c.Refuse("host-config", h, h.Err.Error(), "check the inventory; okdup rebuilds a master only while another survives")
	} else if h.Err != nil {
		c.Refuse("connection", h, "the host could not be read: "+h.Err.Error(), "make sure that it runs CentOS or RHEL 7, with bash, rpm and systemd")
	} else if err := h.Unreadable(); err != nil {
		c.Refuse("host-config", h, err.Error(), "restore the file, or correct the host's groups in the inventory")
	}
}

func ifLost(h *facts.Host, failure *remote.ConnectionError) string {
	if h.PlainWorker() || !failure.Silent() {
		return ""
	}
	return "; if the machine is lost, install a bare one under its name, or leave it out of the inventory until you can"
}
