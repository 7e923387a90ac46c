package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// BeforeRollback finds what would keep a host from going back, which no waiver can mend, and what
// else the operator must know. restore is nil if etcd is left alone.
func BeforeRollback(in Input, restore *steps.Restore) (waivable, firm diag.Findings) {
	j := &judge{Input: in}
	for _, h := range j.Nodes() {
		if j.Chosen(h) {
			j.returnable(h)
		}
	}
	if restore == nil && j.API == nil && slices.ContainsFunc(j.Nodes(), func(h *facts.Host) bool { return j.Chosen(h) && !h.Untouched() }) {
		j.apiUnread("a worker can only go back on its own while the API answers", "repair the masters, or roll back the whole cluster")
	}
	firm, j.findings = j.findings, nil
	if restore == nil {
		if j.API != nil {
			j.drained = j.Where(func(h *facts.Host) bool { return h.Worker() && j.Chosen(h) && !h.Untouched() })
			j.run([]func(*judge){barePods, budgets, room})
		}
	} else if steps.Restored(j.Cluster) < len(j.Members()) {
		j.restorable(restore)
	}
	return j.findings, firm
}

func (j *judge) returnable(h *facts.Host) {
	if j.leftWithoutOkdup(h) {
		j.refuse("rollback-origin", h, "the host had left "+settings.From+" before this upgrade began, so okdup has none of its old files and packages",
			"finish the upgrade with 'okdup apply', or downgrade by hand from your own backups")
	}
	j.originalsKept(diag.Error, "rollback-originals", h)
	j.packagesStored(h)
}

// originalsKept finds the files that a rollback of the upgrade has to put back, and could not.
func (j *judge) originalsKept(severity diag.Severity, check string, h *facts.Host) {
	inspection, folder := j.Inspections[h.Name], host.NewWorkspace(nil, j.Journal.Operation()).Dir
	// A conversion records the network's file before it makes the node follow a group.
	unrecorded := inspection.Before != nil && h.Follows() != "" && !slices.Contains(inspection.Touched, facts.CNIConfig)
	switch {
	case len(inspection.Lost) > 0:
		j.add(severity, check, h, "a rollback needs the originals of these files, which the host no longer has: "+few(inspection.Lost),
			"copy them from the host's archive in the backups to the same paths under "+folder+"/originals")
	case len(inspection.Altered) > 0:
		j.add(severity, check, h, "a rollback needs the originals of these files, which are no longer as they were kept: "+few(inspection.Altered),
			"copy them from the host's archive in the backups to the same paths under "+folder+"/originals; to go on with them as they are, remove the file .sums there")
	case unrecorded:
		j.add(severity, check, h, "a rollback needs the list of the files that the upgrade changed, which the host no longer has whole",
			"restore "+folder+"/originals.list from your own backups")
	}
}

func (j *judge) packagesStored(h *facts.Host) {
	inspection := j.Inspections[h.Name]
	if j.Update != nil && inspection.Before == nil && j.Journal.EverInTurn(h.Name) && settings.CompareBuilds(h.Build(), j.Update.From) > 0 {
		j.refuse("rollback-packages", h, "the host no longer has the list of the packages that the update replaced",
			"restore "+host.NewWorkspace(nil, j.Journal.Operation()).PackageDir()+" from your own backups, or from a host that had the same packages")
	}
	if missing := inspection.Unstored(steps.Outdated(h, inspection)); len(missing) > 0 {
		j.refuse("rollback-packages", h, "these packages were not stored on the host: "+few(missing.Builds()), j.storeByHand())
	}
}

func (j *judge) restorable(restore *steps.Restore) {
	j.warn(Outage, nil, "the API is down, and the pods on every converted node are stopped, until etcd is restored and each node has started again", "plan for the outage")
	for _, h := range j.Nodes() {
		if !j.Chosen(h) && !h.Untouched() {
			j.warn("left-out", h, "the node stays at "+settings.To+", where it has no network once etcd is restored; okdup cordons it, and its pods are out of service",
				"roll it back as soon as you can, or delete its pods so that they start elsewhere")
		}
	}
	if !restore.BeforeMasters {
		j.refuse("rollback-snapshot", nil, "the snapshot is from after a master had changed, and may hold objects that "+settings.From+" cannot read",
			"choose an earlier one, or take the risk with --skip-check rollback-snapshot")
	}
	for _, h := range j.Members() {
		if members := h.Member.Status.Members; h.Member.Err == nil && members != len(j.Members()) {
			j.refuse("etcd-members", h, fmt.Sprintf("etcd has %d members, and only the %d in [etcd] would be restored", members, len(j.Members())), "list every member under [etcd]")
		}
		// The snapshot's copy and the restored data may share a file system.
		if inspection := j.Inspections[h.Name]; min(inspection.Free, inspection.DataFree) < 2*restore.Size+originalRoom {
			j.refuse("disk-space", h, fmt.Sprintf("the restore needs %s in %s and in %s", size(2*restore.Size+originalRoom), host.StateDir, h.Member.DataDir()), "make room on the host")
		}
	}
}

// UnfinishedRollback keeps an upgrade from building on hosts that are half way back.
func UnfinishedRollback(c *facts.Cluster) diag.Findings {
	j := &judge{}
	if c.Journal.Rollback() != nil {
		j.refuse("rollback", nil, "a rollback of "+c.Journal.Operation()+" was begun and is not finished", "finish it first: okdup rollback")
	} else if returning := c.Journal.Hosts(journal.ReturnBegun); len(returning) > 0 {
		j.refuse("rollback", nil, "a rollback of "+few(returning)+" was begun and is not finished", "finish it first: okdup rollback --limit "+strings.Join(returning, ","))
	}
	return j.findings
}

// AfterRollback judges the chosen nodes, and the control plane if it went back too.
func AfterRollback(in Input, whole bool) []Result {
	aspects := []aspect{{"nodes", "every node that went back is Ready at " + settings.FromKubernetes + ", with its old packages", true, verifyOldNodes}}
	if whole {
		aspects = slices.Concat([]aspect{
			{"etcd", "every etcd member is healthy", false, verifyEtcd},
			{"masters", "every master's own API answers as " + settings.From + ", and its services run", false, verifyOldMasters},
			{"daemonsets", "the sync and network DaemonSets are gone", true, verifyNoDaemonSets},
		}, aspects)
	}
	return in.countReturned(in.verify(aspects))
}

func verifyOldMasters(j *judge) {
	for _, h := range j.Masters() {
		fix := "read the log: journalctl -u " + h.APIUnit() + " -u " + h.ControllersUnit()
		switch err := h.ControlPlane.APIErr; {
		case j.lockedOutOf(h):
		case err != nil:
			j.refuse("", h, "the API is not ready: "+err.Error(), fix)
		case !facts.IsRelease(h.ControlPlane.Version, settings.From):
			j.refuse("", h, "the API answers as "+h.ControlPlane.Version, fix)
		case h.Units[h.ControllersUnit()].Active != "active":
			j.refuse("", h, "the controllers are not running", fix)
		}
	}
}

func verifyNoDaemonSets(j *judge) {
	for _, set := range facts.NodeDaemonSets {
		if _, exists := j.API.DaemonSets[set.Name]; exists {
			j.refuse("", nil, "the cluster still has "+set.String(), "see whether etcd runs on the restored data: journalctl -u etcd")
		}
	}
}

func verifyOldNodes(j *judge) {
	for _, h := range j.Where(func(h *facts.Host) bool { return h.Node && j.Chosen(h) }) {
		fix := "read the node's log: journalctl -u " + h.NodeUnit()
		if outdated := steps.Outdated(h, j.Inspections[h.Name]); len(outdated) > 0 || !h.Untouched() {
			j.refuse("", h, "the host does not have all of its old packages and files", "run 'okdup rollback' again")
		} else if node := j.NodeOf(h); node == nil {
			j.refuse("", h, "the cluster has no Node named "+h.Kubelet.NodeName, fix)
		} else if err := facts.OldNodeWorks(node); err != nil {
			j.refuse("", h, err.Error(), fix)
		}
	}
}
