package checks

import (
	"fmt"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// NotAtLast refuses, on a 3.11 cluster, a command that belongs to the upgrade. cluster may be nil.
func NotAtLast(cluster *facts.Cluster, what string) diag.Findings {
	if cluster == nil || !cluster.AtLast() {
		return nil
	}
	return diag.Findings{{
		Check: "release", Severity: diag.Error, Message: fmt.Sprintf("the cluster runs %s, and %s", settings.Last, what),
		Fix: "on " + settings.Last + " okdup changes node groups, with diff, plan and apply, and can verify and back up the cluster",
	}}
}

// Stragglers finds the hosts that openshift-ansible has yet to bring to 3.11.
func Stragglers(cluster *facts.Cluster) (findings diag.Findings) {
	for _, h := range cluster.Nodes() {
		if cluster.AtLast() && !h.Converted() {
			findings = append(findings, diag.Finding{
				Check: "release", Severity: diag.Error, Host: h.Name, Fix: finishLast,
				Message: fmt.Sprintf("the cluster runs %s, and the host, with %s %s, is not a complete node of it", settings.Last, h.NodeUnit(), h.NodeVersion()),
			})
		}
	}
	return findings
}

const finishLast = "finish the upgrade with openshift-ansible " + settings.Last + "; okdup does not do that upgrade"

// finish says how to complete what is at the wrong release.
func (j *judge) finish() string {
	if j.AtLast() {
		return finishLast
	}
	return finish
}
