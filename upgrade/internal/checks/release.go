package checks

import (
	"fmt"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// NotInstallable refuses a command that installs something, on a release of which okdup installs nothing. cluster may be nil.
func NotInstallable(cluster *facts.Cluster, what string) diag.Findings {
	if cluster == nil || cluster.Settings.Release.Installable {
		return nil
	}
	own := cluster.Settings.Release
	return diag.Findings{{
		Check: "release", Severity: diag.Error, Blocking: true, Message: fmt.Sprintf("the cluster runs %s, and %s", own, what),
		Fix: "on " + own.Name + " okdup changes node groups, with diff, plan and apply, and can verify and back up the cluster",
	}}
}

// Stragglers finds the hosts that openshift-ansible has yet to bring to such a release.
func Stragglers(c *Checker) {
	for _, h := range c.Nodes() {
		if !c.Release.Installable && (!h.Converted() || !h.HasPackagesOf(c.Release)) {
			message := fmt.Sprintf("the cluster runs %s, and the host, with %s %s, is not a complete node of it", c.Release, h.NodeUnit(), h.NodeVersion())
			c.Block("release", h, message, c.finish())
		}
	}
}

// finish says how to complete what is at the wrong release.
func (c *Checker) finish() string {
	if !c.Release.Installable {
		return "finish the upgrade with openshift-ansible " + c.Release.Name + "; okdup does not do that upgrade"
	}
	return finish
}
