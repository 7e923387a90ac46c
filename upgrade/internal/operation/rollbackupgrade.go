package operation

import (
	"cmp"
	"maps"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// rollbackUpgrade returns the previous release from any point. It is an update's rollback, with the node groups
// going back too. etcd keeps its data, which the older release serves.
func rollbackUpgrade(c *facts.Cluster, r Request) (*Operation, diag.Findings) {
	op, refused := rollbackBuilds(c, r, "an upgrade to "+c.Journal.Span().Release().Name)
	m, v := openMove(c.Journal), op.View
	v.Leaves, v.Priorities = c.Journal.Span().Release(), priorities(m, "")
	v.Goal = oldRelease{oldBuild{newBuild{move: m}}}
	v.Format = m.Before[v.FormatImage(v.FirstMaster()).Place]
	v.Tag = ""
	if before := release.TagOf(c.NameOf(m.Before[v.ManifestImage(v.FirstMaster(), facts.APIManifest).Place])); release.Of(before) == v.Release {
		v.Tag = before
	}
	var misfits diag.Findings
	if c.API != nil {
		v.Regrouping, misfits = groupsForRelease(c)
	}
	op.Document = Document{}
	op.Wording = Wording{
		Headline: "Back from " + v.Leaves.Name + " to " + v.Release.Name + ". etcd is not restored, and keeps what was written since.",
		Old:      v.Leaves.Name, New: v.Release.Name,
		Complete:   "The cluster is back at " + v.Release.Name + ".",
		Incomplete: "Not every host is at " + v.Release.Name + " yet.",
	}
	if c.Settings.Wanted == v.Leaves {
		op.Wording.Complete += " Put the inventory's pins back too, or the next apply upgrades it again."
	}
	op.Stages = func(v *target.View, chosen func(*facts.Host) bool) []steps.Stage {
		return rollbackUpgradeStages(v, chosen, m.Rolling)
	}
	op.Checks = slices.Concat(op.Checks, checks.Regrouping, []checks.Check{checks.NoKubeletAhead, func(c *checks.Checker) { c.Report(misfits...) }})
	op.Gate = append(op.Gate, checks.JoinedSince)
	op.DropsNewerFields = true
	return op, refused
}

// The API goes back last, since no kubelet may be newer. The rest goes in reverse, and so begins where the upgrade stopped.
func rollbackUpgradeStages(v *target.View, chosen func(*facts.Host) bool, rolling []string) []steps.Stage {
	groups := steps.PlanRollout(v, chosen)
	nodes := []steps.Stage{
		steps.OnCluster(steps.Rollback, steps.SnapshotEtcd),
		steps.ArchiveBeforeReturn,
		steps.ReviveMasters(steps.Rollback),
		steps.RescueMasterTurn,
		steps.OnCluster(steps.Rollback, steps.PrepareDaemonSets("return-daemonsets")),
		steps.OnCluster(steps.Rollback, steps.DaemonSetImages),
		steps.OnCluster(steps.Rollback, steps.QuietGroups),
		steps.OnCluster(steps.Rollback, groups.Publish()),
		steps.OldBuildTurn(steps.Rolling, steps.Workers),
		steps.OldBuildTurn(steps.OneByOne, steps.Masters),
	}
	rest := []steps.Stage{
		steps.OnCluster(steps.Rollback, steps.ConfirmDroppedFields),
		steps.LastMasterTurn,
		// Their deployer pods have the image that the masters name.
		steps.OnCluster(steps.Rollback, steps.CatalogImages),
		steps.OnCluster(steps.Rollback, steps.Registry),
		steps.OnCluster(steps.Rollback, steps.Routers),
		steps.OnCluster(steps.Rollback, steps.WebConsole),
		steps.AllAtOnce(steps.Rollback, "return-excluders", steps.EveryNode, steps.ReturnExcluders, steps.DropRepository),
		steps.OnCluster(steps.Rollback, steps.ReleaseDaemonSets(v, chosen, rolling)),
	}
	return slices.Concat(nodes, groups.MovingTheRest(v, steps.Rollback), rest)
}

// oldRelease is the Goal of an upgrade's rollback.
type oldRelease struct{ oldBuild }

func (oldRelease) NodeConfigs(v *target.View, h *facts.Host) []target.NodeConfig {
	return target.Stay{}.NodeConfigs(v, h)
}

// groupsForRelease is the node groups as the upgrade found them. One that has changed since keeps that change, in the older release's words.
func groupsForRelease(c *facts.Cluster) (*target.Regrouping, diag.Findings) {
	saved := c.Journal.SavedGroups()
	upgraded := maps.Clone(saved.ConfigMaps)
	for name, group := range saved.ConfigMaps {
		if live, exists := c.API.ConfigMaps[name]; exists && !holdsKnown(live.Data, group) {
			delete(saved.ConfigMaps, name)
		}
	}
	rolledOut := len(c.Journal.History().After(c.Journal.Operation()).Of(journal.Rollout).Standing()) > 0
	if rolledOut {
		saved.Hosts = nil
	}
	regrouping := earlierGroups(c, saved)
	var misfits diag.Findings
	for i, group := range regrouping.Groups {
		_, asFound := saved.ConfigMaps[group.Name]
		_, changed := upgraded[group.Name]
		if asFound || !changed && !rolledOut {
			continue
		}
		data, findings := nodegroup.CarryTo(c.Settings.Release, group.Data)
		regrouping.Groups[i].Data = data
		for _, f := range findings {
			f.Message = "the ConfigMap " + group.Name + ": " + f.Message
			f.Fix = cmp.Or(f.Fix, "take that out of the group first")
			misfits = append(misfits, f)
		}
	}
	return regrouping, misfits
}
