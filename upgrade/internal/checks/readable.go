package checks

import (
	"errors"
	"fmt"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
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
		return
	}
	if h.Err != nil {
		j.refuse("connection", h, "the host could not be read: "+h.Err.Error(), "make sure that it runs CentOS or RHEL 7, with bash, rpm and systemd")
		return
	}
	unreadable := func(path, group string, cause error) {
		j.refuse("host-config", h, fmt.Sprintf("%s: %v", path, cause), "restore the file, or take the host out of ["+group+"] if it does not belong there")
	}
	if h.Master && h.ControlPlane.ConfigErr != nil {
		unreadable(facts.MasterConfig, "masters", h.ControlPlane.ConfigErr)
	}
	if h.Node && h.Kubelet.ConfigErr != nil {
		unreadable(h.Kubelet.ConfigPath, "nodes", h.Kubelet.ConfigErr)
	}
	if h.Etcd && h.Files[facts.EtcdConfig].Kind != host.Regular {
		unreadable(facts.EtcdConfig, "etcd", errors.New("there is no such file"))
	}
	if h.Master && !h.Node {
		j.refuse("host-groups", h, "the master is not in [nodes], but 3.10 runs the control plane as pods of its node", "list it under [nodes] too")
	}
}
