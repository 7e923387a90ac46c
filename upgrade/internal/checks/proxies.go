package checks

import (
	"fmt"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// ProxiedProbes finds the masters in service whose pods live only as long as a proxy relays their probes.
func ProxiedProbes(c *facts.Cluster) diag.Findings {
	j := &judge{Input: Input{Cluster: c}}
	for _, h := range c.Masters() {
		// An interrupted turn writes the manifests again.
		if targets := c.ProxiedProbes(h); len(targets) > 0 && h.MasterConverted() && !c.PartWay(h) {
			j.warn("proxied-probes", h, "the kubelet probes the master's pods through its proxy, and kills them whenever that fails", exemptFromProxy(h, targets))
		}
	}
	return j.findings
}

func proxiedProbes(j *judge) {
	j.findings = append(j.findings, ProxiedProbes(j.Cluster)...)
	for _, h := range j.masters {
		if targets := j.ProxiedProbes(h); len(targets) > 0 {
			j.hinder("proxied-probes", h, "the API does not listen on loopback, so the kubelet would probe its pod through the proxy, and kill it", exemptFromProxy(h, targets))
		}
	}
}

func exemptFromProxy(h *facts.Host, targets []string) string {
	return fmt.Sprintf("add %s to NO_PROXY in %s, and restart %s", strings.Join(targets, ","), facts.Sysconfig(h.NodeUnit()), h.NodeUnit())
}
