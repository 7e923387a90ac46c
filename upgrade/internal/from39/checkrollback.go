package from39

import (
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// originalsKept finds the files that a rollback of the upgrade has to put back, and could not.
func originalsKept(c *checks.Checker, severity diag.Severity, check string, h *facts.Host) {
	inspection, folder := c.Inspections[h.Name], host.NewWorkspace(nil, c.Journal.Operation()).Dir
	// A conversion records the network's file before it makes the node follow a group.
	unrecorded := inspection.Before != nil && h.ConfigMapName() != "" && !slices.Contains(inspection.Touched, facts.CNIConfig)
	switch {
	case len(inspection.Lost) > 0:
		c.Add(severity, check, h, "a rollback needs the originals of these files, which the host no longer has: "+checks.Few(inspection.Lost),
			"copy them from the host's archive in the backups to the same paths under "+folder+"/originals")
	case len(inspection.Altered) > 0:
		c.Add(severity, check, h, "a rollback needs the originals of these files, which are no longer as they were kept: "+checks.Few(inspection.Altered),
			"copy them from the host's archive in the backups to the same paths under "+folder+"/originals; to go on with them as they are, remove the file .sums there")
	case unrecorded:
		c.Add(severity, check, h, "a rollback needs the list of the files that the upgrade changed, which the host no longer has whole",
			"restore "+folder+"/originals.list from your own backups")
	}
}

func restorable(c *checks.Checker) {
	restore := c.Restore
	if !c.Impact.Restores {
		return
	}
	c.Warn(checks.Outage, nil, "the API is down, and the pods on every converted node are stopped, until etcd is restored and each node has started again", "plan for the outage")
	for _, h := range c.Nodes() {
		if !c.Chosen(h) && !Untouched(h) {
			c.Warn("left-out", h, "the node stays at "+release.V310.Name+", where it has no network once etcd is restored; okdup cordons it, and its pods are out of service",
				"roll it back as soon as you can, or delete its pods so that they start elsewhere")
		}
	}
	if !restore.BeforeMasters {
		c.Refuse("rollback-snapshot", nil, "the snapshot is from after a master had changed, and may hold objects that "+release.V39.Name+" cannot read",
			"choose an earlier one, or take the risk with --skip-check rollback-snapshot")
	}
}

func verifyOldMasters(c *checks.Checker) {
	for _, h := range c.Masters() {
		fix := "read the log: journalctl -u " + h.APIUnit() + " -u " + h.ControllersUnit()
		switch err := h.ControlPlane.APIErr; {
		case c.LockedOutOf(h):
		case err != nil:
			c.Refuse("", h, "the API is not ready: "+err.Error(), fix)
		case release.Of(h.ControlPlane.Version) != release.V39:
			c.Refuse("", h, "the API answers as "+h.ControlPlane.Version, fix)
		case h.Units[h.ControllersUnit()].Active != "active":
			c.Refuse("", h, "the controllers are not running", fix)
		}
	}
}

func verifyNoDaemonSets(c *checks.Checker) {
	for _, set := range facts.NodeDaemonSets {
		if _, exists := c.API.DaemonSets[set.Name]; exists {
			c.Refuse("", nil, "the cluster still has "+set.String(), "see whether etcd runs on the restored data: journalctl -u etcd")
		}
	}
}

func verifyOldNodes(c *checks.Checker) {
	for _, h := range c.ChosenNodes() {
		fix := "read the node's log: journalctl -u " + h.NodeUnit()
		if outdated := steps.Outdated(h, c.Inspections[h.Name]); len(outdated) > 0 || !Untouched(h) {
			c.Refuse("", h, "the host does not have all of its old packages and files", "run 'okdup rollback' again")
		} else if node := c.NodeOf(h); node == nil {
			c.Refuse("", h, "the cluster has no Node named "+h.Kubelet.NodeName, fix)
		} else if err := h.NodeWorks(node, nil, facts.Working{Release: release.V39}); err != nil {
			c.Refuse("", h, err.Error(), fix)
		}
	}
}

// DowngradeGate finds what would keep a host from going back.
var DowngradeGate = []checks.Check{checks.JoinedSince, checks.Blocking(returnable), checks.StoredPackages}

// DowngradeChecks find what else the operator must know.
var DowngradeChecks = []checks.Check{restorable}

func returnable(c *checks.Checker) {
	for _, h := range c.ChosenNodes() {
		if c.BuiltSince(h) {
			continue
		}
		if leftWithoutOkdup(c, h) {
			c.Refuse("rollback-origin", h, "the host had left 3.9 before this upgrade began, so okdup has none of its old files and packages",
				"finish the upgrade with 'okdup apply', or downgrade by hand from your own backups")
		}
		originalsKept(c, diag.Error, "rollback-originals", h)
	}
	if c.Restore == nil && c.API == nil && slices.ContainsFunc(c.ChosenNodes(), func(h *facts.Host) bool { return !Untouched(h) }) {
		c.Report(checks.APIUnread(c.Cluster, "a worker can only go back on its own while the API answers", "repair the masters, or roll back the whole cluster"))
	}
}

// OldAspects judge the chosen nodes, and the control plane if it went back too.
func OldAspects(whole bool) []checks.Aspect {
	nodes := checks.Aspect{
		Name: "nodes", Claim: "every node that went back is Ready at 1.9, with its old packages", ReadsAPI: true, Check: verifyOldNodes,
		Count: checks.CountNodes("nodes went back, and are Ready at 1.9 with their old packages", (*checks.Checker).ChosenNodes),
	}
	if !whole {
		return []checks.Aspect{nodes}
	}
	return []checks.Aspect{
		checks.EtcdHealthy,
		{Name: "masters", Claim: "every master's own API answers as 3.9, and its services run", Check: verifyOldMasters, Count: checks.CountMasters},
		{Name: "daemonsets", Claim: "the sync and network DaemonSets are gone", ReadsAPI: true, Check: verifyNoDaemonSets},
		nodes,
	}
}
