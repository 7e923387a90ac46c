package operation

import (
	"maps"
	"slices"

	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// rollout brings the nodes to their groups' configuration in the inventory.
func rollout(c *facts.Cluster, r Request) *Operation {
	op := forward(target.Present(c).On(c), r)
	op.Document.Rollout = true
	op.Wording = Wording{
		Title: "Change of the node groups", Undo: undoRollout,
		Complete: "Every node is on its group's configuration.", Incomplete: "The rollout is not complete yet.",
	}
	op.Stages = rolloutStages
	// A configuration that one node fails on must reach no other.
	op.Rules.StopsAtFirstFailure = true
	op.Diffs, op.WholeDiffs = changesOtherwise, true
	op.Baseline = EarlierBaseline
	op.Gate = []checks.Check{checks.Stragglers}
	op.Checks = slices.Concat(op.Checks, checks.Regrouping, checks.NothingInstalled)
	// Only an update mends mixed builds, and that has to wait until the rollout has ended.
	op.Prove, op.Verify = proveArrived(checks.Aspects), verifyWith(aspectsSinceUpdates)
	op.WaysBack = func(*target.View, facts.Outage) []WayBack {
		return []WayBack{{Purpose: "To go back to the previous node configuration instead"}}
	}
	op.Record.Name = journal.Rollout.Name(c.Settings.Release.Name)
	op.Record.Notes = rolloutNotes
	return op
}

func rolloutStages(v *target.View, chosen func(*facts.Host) bool) []steps.Stage {
	plan := steps.PlanRollout(v, chosen)
	stages := []steps.Stage{
		steps.OnCluster(steps.Prepare, steps.SnapshotEtcd),
		steps.AllAtOnce(steps.Prepare, "archive-config", steps.EveryNode, steps.ArchiveBeforeMove),
		steps.AllAtOnce(steps.Prepare, "try-ansible", steps.Workers, steps.TryAnsibleBeforeMove),
		steps.OnCluster(steps.Prepare, plan.TryConfigs()),
		steps.OnCluster(steps.Prepare, steps.QuietGroups),
		steps.OnCluster(steps.Prepare, plan.Publish()),
		steps.OnCluster(steps.ControlPlane, steps.MissingDaemonSets),
		steps.OnCluster(steps.ControlPlane, steps.IfExamplesAsked(steps.SaveTemplates)),
		steps.OnCluster(steps.ControlPlane, steps.IfExamplesAsked(steps.LoadTemplates)),
		steps.RenewNetworkTurn(steps.ControlPlane, steps.Masters),
		steps.RenewNetworkTurn(steps.Nodes, steps.Workers),
	}
	return append(stages, plan.Moving(v)...)
}

const undoRollout = `Before any other change, okdup takes an etcd snapshot and verifies its checksum. A node that fails on its new
configuration gets its old one back, and the run stops there.

A run that stops is finished by running ` + "`okdup apply`" + ` again. ` + "`okdup rollback`" + ` returns the previous configuration, taints and
labels from any point, at the same pace. It leaves etcd alone, and may drain the nodes again.
`

// aspectsSinceUpdates expects one build from a cluster's first update on.
func aspectsSinceUpdates(v *target.View) []checks.Aspect {
	if len(v.Journal.History().Of(journal.Update)) > 0 {
		return buildAspects(v)
	}
	return append(checks.Aspects(v), checks.OneImage)
}

// changesOtherwise picks the nodes whose change the diff of their group does not show.
func changesOtherwise(v *target.View, h *facts.Host) bool {
	group, defined := v.GroupOf(h)
	if !defined || v.API == nil || !v.NeedsConfig(h, group) {
		return false
	}
	return h.ConfigMapName() != group.Name || !h.Runs(v.API.ConfigMaps[group.Name])
}

// rolloutNotes saves what a rollback goes back to. The inventory may change between two runs, so each adds what is new.
func rolloutNotes(v *target.View) (notes []journal.Entry) {
	if v.Journal.Rollback() != nil {
		notes = append(notes, journal.Entry{Event: journal.RollbackGivenUp})
	}
	saved := v.Journal.SavedGroups()
	// An earlier okdup saved nothing before its moves, and half a way back is worse than none.
	if v.API == nil || saved.Empty() && steps.MovesBegun(v.Journal) {
		return notes
	}
	news := journal.SavedGroups{ConfigMaps: map[string]journal.SavedGroup{}, Hosts: map[string]string{}, Marks: map[string]journal.SavedMarks{}}
	for _, h := range v.Nodes() {
		if was := h.LastGoodGroup(); saved.Hosts[h.Name] == "" && was != "" && was != v.GroupName(h.Host) {
			news.Hosts[h.Name] = was
			keepGroup(v, was, "", saved, news)
		}
		if _, known := saved.Marks[h.Name]; !known && steps.PendingMarks(v, h).Needed {
			news.Marks[h.Name] = journal.SavedMarks(facts.OwnMarks(v.NodeOf(h)))
		}
	}
	for _, group := range v.Groups() {
		if digest := steps.DataDigest(group.Data); digest != steps.DataDigest(v.API.ConfigMaps[group.Name].Data) {
			keepGroup(v, group.Name, digest, saved, news)
		}
	}
	if !news.Empty() {
		notes = append(notes, journal.Entry{Event: journal.GroupsSaved, Groups: &news})
	}
	return notes
}

// keepGroup adds a group that exists to the news, unless it is saved with that digest, which may be empty.
func keepGroup(v *target.View, name, digest string, saved, news journal.SavedGroups) {
	live, exists := v.API.ConfigMaps[name]
	group, known := saved.ConfigMaps[name]
	if !exists || known && (digest == "" || slices.Contains(group.Written, digest)) {
		return
	}
	// Somebody has edited it between two runs. The rollout keeps that edit, so what it writes is not its own to undo.
	if known && !holdsKnown(live.Data, group) {
		return
	}
	if !known {
		group = journal.SavedGroup{Data: live.Data, Record: facts.RecordOf(live)}
	}
	if digest != "" {
		group.Written = append(slices.Clone(group.Written), digest)
	}
	news.ConfigMaps[name] = group
}

// holdsKnown reports whether a ConfigMap's data is what the rollout found or wrote.
func holdsKnown(data map[string]string, group journal.SavedGroup) bool {
	return maps.Equal(data, group.Data) || slices.Contains(group.Written, steps.DataDigest(data))
}
