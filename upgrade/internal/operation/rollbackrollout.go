package operation

import (
	"fmt"
	"maps"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/engine"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// rollbackRollout is a rollout of the node groups as the journal saved them.
func rollbackRollout(c *facts.Cluster, r Request) (*Operation, diag.Findings) {
	saved := c.Journal.SavedGroups()
	switch {
	case saved.Empty():
		return nil, refusal(rollbackTarget,
			"the journal has no earlier node configuration for "+c.Journal.Operation()+": it changed none, or an earlier okdup made it",
			"to undo a change of the node groups, put the inventory back as it was, and plan and apply; to undo an upgrade or update, add --to")
	case r.Snapshot != "":
		return nil, refusal(rollbackTarget, "a rollout is taken back without restoring etcd, so --snapshot would have no effect", "leave it out")
	case c.API == nil:
		return nil, diag.Findings{checks.APIUnread(c, "a rollout can only be taken back while the API answers", "repair the masters first")}.Block()
	}
	back := target.Present(c)
	back.Regrouping = earlierGroups(c, saved)
	op := &Operation{
		View: back.On(c), Options: r.Options, Chosen: r.limitedFollower, Cures: true,
		Document: Document{Rollout: true},
		Wording: Wording{
			Headline:   "Back to the node configuration of before " + c.Journal.Operation() + ". etcd is not restored.",
			Complete:   "Every node is back on its previous configuration. Put the inventory back too, or the next apply repeats the change.",
			Incomplete: "Not every node is back on its previous configuration yet.",
		},
		Stages: rollbackRolloutStages,
		Rules:  engine.Rules{StopsAtFirstFailure: true},
		Checks: slices.Concat(checks.Regrouping, []checks.Check{editedSince(saved), checks.ForeignMarks, checks.Listed(unlistedMoved), hooksDoNotRun, selectorIgnored}),
		Record: Record{Notes: rollbackBegun},
		Prove:  proveChosen(func(v *target.View) []checks.Aspect { return []checks.Aspect{checks.NodesWork(v.Release)} }),
	}
	op.Pending = func(v *target.View) bool { return !op.workLeft(v) }
	op.End = func(v *target.View) Ending {
		return endWithUnlisted(v.AllRead() && !op.workLeft(v), unlistedMoved(v).Nodes)
	}
	return op, nil
}

// unlistedMoved counts no such host as back: only the host itself tells which configuration it has.
func unlistedMoved(v *target.View) checks.Unlisted {
	return checks.FindUnlisted(v.Cluster, func(journal.State, string) bool { return false }, nil)
}

func rollbackRolloutStages(v *target.View, chosen func(*facts.Host) bool) []steps.Stage {
	plan := steps.PlanRollout(v, chosen)
	return append([]steps.Stage{
		steps.OnCluster(steps.Rollback, steps.SnapshotEtcd),
		steps.OnCluster(steps.Rollback, steps.QuietGroups),
		steps.OnCluster(steps.Rollback, plan.Publish()),
	}, plan.MovingBack(v)...)
}

// earlierGroups leaves every group and host that the rollout did not change as it is now, whatever the inventory says.
func earlierGroups(c *facts.Cluster, saved journal.SavedGroups) *target.Regrouping {
	groups, members := map[string]nodegroup.ConfigMap{}, map[string]string{}
	for _, h := range c.Settings.Hosts {
		members[h.Name] = h.Group
	}
	for _, h := range c.Nodes() {
		members[h.Name] = h.LastGoodGroup()
	}
	maps.Copy(members, saved.Hosts)
	for _, name := range members {
		if live, exists := c.API.ConfigMaps[name]; exists {
			groups[name] = nodegroup.ConfigMap{Name: name, Data: live.Data, Record: facts.RecordOf(live)}
		}
	}
	for name, group := range saved.ConfigMaps {
		groups[name] = nodegroup.ConfigMap{Name: name, Data: group.Data, Record: group.Record}
	}
	regrouping := &target.Regrouping{Members: members, Marks: map[string]nodegroup.Marks{}}
	for name, marks := range saved.Marks {
		regrouping.Marks[name] = nodegroup.Marks(marks)
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		regrouping.Groups = append(regrouping.Groups, groups[name])
	}
	return regrouping
}

// editedSince finds the ConfigMaps that hold something which neither the rollout found nor wrote.
func editedSince(saved journal.SavedGroups) checks.Check {
	return func(c *checks.Checker) {
		for _, name := range slices.Sorted(maps.Keys(saved.ConfigMaps)) {
			live, exists := c.API.ConfigMaps[name]
			if exists && !holdsKnown(live.Data, saved.ConfigMaps[name]) {
				c.Refuse(checks.GroupDrift, nil, fmt.Sprintf("the ConfigMap %s was edited since the rollout, and the rollback would overwrite that", name),
					"copy out what you need, and go on with --skip-check "+checks.GroupDrift)
			}
		}
	}
}
