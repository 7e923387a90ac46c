package checks

import (
	"fmt"
	"strings"

	"github.com/okdup/okdup/upgrade/internal/facts"
)

// probesInService finds the masters whose pods live only as long as a proxy relays their probes.
func probesInService(c *Checker) {
	for _, h := range c.Masters() {
		// An interrupted turn writes the manifests again.
		if targets := c.ProxiedProbes(h); len(targets) > 0 && h.MasterConverted() && !c.PartWay(h) {
			c.Warn("proxied-probes", h, "the kubelet probes the master's pods through its proxy, and kills them whenever that fails", exemptFromProxy(h, targets))
		}
	}
}

// probesThroughProxy finds those that would get such pods.
func probesThroughProxy(c *Checker) {
	for _, h := range c.Starting {
		if targets := c.ProxiedProbes(h); len(targets) > 0 && !h.MasterConverted() {
			c.RefuseUnlessResuming("proxied-probes", h, "the API does not listen on loopback, so the kubelet would probe its pod through the proxy, and kill it", exemptFromProxy(h, targets))
		}
	}
}

func exemptFromProxy(h *facts.Host, targets []string) string {
	return fmt.Sprintf("add %s to NO_PROXY in %s, and restart %s", strings.Join(targets, ","), facts.Sysconfig(h.NodeUnit()), h.NodeUnit())
}
