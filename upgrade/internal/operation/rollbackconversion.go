package operation

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/engine"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/from39"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// rollbackConversion takes the cluster back to the oldest release from any point, and restores etcd if a master has changed.
// With a limit that names no master, it returns those workers and leaves etcd alone.
func rollbackConversion(c *facts.Cluster, r Request) (*Operation, diag.Findings) {
	whole := r.reachesMasters(c)
	op := &Operation{
		View: from39.Target(c).On(c), Options: r.Options, Chosen: r.limited, Cures: true,
		Document: Document{Snapshots: c.Journal.Snapshots()},
		Wording: Wording{
			Old: release.Oldest.Name, New: release.Default.Name,
			Complete:   "The cluster is back at " + release.Oldest.Name + ".",
			Incomplete: "The hosts that you named are back at " + release.Oldest.Name + ".",
		},
		Stages: fixed(from39.Downgrade(nil)),
		Rules:  engine.Rules{WithoutAPI: true},
		Gate:   from39.DowngradeGate,
		Checks: slices.Concat(from39.DowngradeChecks, []checks.Check{hooksDoNotRun, selectorIgnored, rolloutsSince}),
		Record: Record{ArchivesAll: true},
		Prove:  func(in checks.Input) []checks.Result { return in.Verify(from39.OldAspects(whole)) },
	}
	if r.PaceGiven {
		op.Checks = append(op.Checks, paceIgnored)
	}
	if refused := refuseLimit(c, r); refused != nil {
		return op, refused
	}
	if !whole {
		returnWorkers(op, r)
		return op, nil
	}
	return op, returnCluster(op, r)
}

func returnWorkers(op *Operation, r Request) {
	returning := func(v *target.View) []string {
		return slices.DeleteFunc(v.Journal.Hosts(journal.ReturnBegun), func(name string) bool { return !r.Limit[name] })
	}
	op.Record.HostNote = journal.ReturnBegun
	op.Pending = func(v *target.View) bool { return len(returning(v)) > 0 }
	op.End = func(v *target.View) (ending Ending) {
		for _, name := range returning(v) {
			ending.Entries = append(ending.Entries, journal.Entry{Event: journal.Returned, Host: name})
		}
		return ending
	}
}

func returnCluster(op *Operation, r Request) diag.Findings {
	snapshot, refused := chooseSnapshot(op.View, r.Snapshot)
	if snapshot == nil {
		op.Record.Notes = rollbackBegun
	} else {
		op.Options.Restore = &steps.Restore{Backup: *snapshot}
		op.Rules.LeftStopped = func(log journal.State, h *facts.Host) bool {
			return from39.Committed(log) && !from39.Restarted(log, h.Name)
		}
	}
	unlisted := unlistedUpgraded(op.View)
	var leftOut []string
	for _, h := range op.View.Nodes() {
		if !r.limited(h) && !from39.Untouched(h) {
			leftOut = append(leftOut, h.Kubelet.NodeName)
		}
	}
	stages := from39.Downgrade(append(leftOut, unlisted.Cordon...))
	if removed := removedNodes(op.View.Cluster); snapshot != nil && len(removed) > 0 {
		stages = append(stages, steps.OnCluster(steps.Rollback, steps.DeleteRemovedNodes(removed)))
	}
	op.Stages = fixed(stages)
	op.Checks = append(op.Checks, checks.Listed(unlistedUpgraded))
	op.CanLeaveOut, op.Pending = true, always
	op.End = func(v *target.View) Ending {
		leavesOut := slices.ContainsFunc(v.Settings.Hosts, func(h *settings.Host) bool {
			return h.Node && !r.reaches(h) && !from39.Restarted(v.Journal, h.Name)
		})
		// The snapshot may have brought back a Node that the API did not have, or could not be asked for.
		names := slices.Concat(unlisted.Nodes, unlistedUpgraded(v).Nodes)
		slices.Sort(names)
		return endWithUnlisted(!leavesOut, slices.Compact(names))
	}
	return refused
}

func removedNodes(c *facts.Cluster) (names []string) {
	for _, h := range c.Outside {
		if h.Standing() == facts.Removed {
			names = append(names, h.Kubelet.NodeName)
		}
	}
	return names
}

func unlistedUpgraded(v *target.View) checks.Unlisted {
	return checks.FindUnlisted(v.Cluster, from39.Restarted, func(node *kube.Node) bool {
		return node.Status.NodeInfo.KubeletVersion != "" && !node.Runs(release.Oldest.Kubernetes)
	})
}

func refuseLimit(c *facts.Cluster, r Request) diag.Findings {
	whole, begun := r.reachesMasters(c), c.Journal.Rollback() != nil
	partOfControlPlane := slices.ContainsFunc(c.Settings.Hosts, func(h *settings.Host) bool { return (h.Master || h.Etcd) && !r.reaches(h) })
	switch {
	case whole && partOfControlPlane:
		return refusal("order", "--limit names only a part of the control plane, which can only go back as one", "name every master and etcd member, or only workers")
	case whole && !begun && len(r.AccidentalMasters) > 0:
		return refusal("order",
			"--limit takes in the masters without naming them ("+strings.Join(r.AccidentalMasters, ", ")+"), and the masters go back by restoring etcd",
			"for the workers alone, exclude the masters, as in --limit 'nodes:!masters'; for the whole cluster, leave --limit out")
	case whole:
		return nil
	case !slices.ContainsFunc(c.Nodes(), r.limited):
		return refusal("order", "--limit names no node", "name a worker, or leave --limit out")
	case begun:
		return refusal("order", "a rollback of the whole cluster is under way", "finish it without --limit, or leave hosts out with --limit 'all:!HOST'")
	case r.Snapshot != "":
		return refusal("order", "a worker goes back without etcd, so --snapshot would have no effect", "leave out one of --limit and --snapshot")
	}
	return nil
}

// chooseSnapshot takes the named one, or else the last from before any master changed. It is nil if etcd can stay as it is.
func chooseSnapshot(v *target.View, name string) (*journal.Backup, diag.Findings) {
	const check = "rollback-snapshot"
	all, begun := v.Journal.Snapshots(), v.Journal.Rollback()
	var chosen *journal.Backup
	for i := range all {
		if name == "" && all[i].BeforeMasters || name != "" && all[i].Path == filepath.Base(name) {
			chosen = &all[i]
		}
	}
	switch {
	case len(all) == 0:
		return nil, refusal(check, "the upgrade "+v.Journal.Operation()+" has no snapshot to go back to",
			"if it stopped before its first snapshot, it has changed nothing; otherwise finish it with 'okdup apply'")
	case name != "" && chosen == nil:
		return nil, refusal(check, "the upgrade has no snapshot named "+name, "name one of those listed")
	case name != "" && from39.Committed(v.Journal) && chosen.Path != begun.Backup.Path:
		return nil, refusal(check, "the rollback that is under way restores "+begun.Backup.Path, "finish it without --snapshot")
	case name == "" && begun != nil:
		return begun.Backup, nil
	case name == "" && v.MastersUntouched():
		return nil, nil
	case chosen == nil:
		return nil, refusal(check, "the upgrade has no snapshot from before a master changed", "finish it with 'okdup apply', or name a later one with --snapshot")
	}
	return chosen, nil
}

// rolloutsSince warns an operator who may have meant to undo a rollout.
func rolloutsSince(c *checks.Checker) {
	if len(c.Journal.History().After(c.Journal.Operation()).Of(journal.Rollout).Standing()) > 0 {
		c.Warn(rollbackTarget, nil, "this undoes the upgrade from "+release.Oldest.Name+", and not just the later change of the node groups",
			"to undo only that change, leave --to out")
	}
}

func paceIgnored(c *checks.Checker) {
	c.Warn(checks.NoEffect, nil, "--max-unavailable has no effect: an upgrade is taken back on all hosts together, or on one worker at a time", "leave it out")
}
