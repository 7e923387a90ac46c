package operation

import (
	"cmp"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// rollbackUpdate returns the previous build from any point. etcd keeps its data: every build of a release reads the same.
func rollbackUpdate(c *facts.Cluster, r Request) (*Operation, diag.Findings) {
	return rollbackBuilds(c, r, "an update")
}

// rollbackBuilds returns the packages and images that the journal's operation replaced. what names that in a refusal.
func rollbackBuilds(c *facts.Cluster, r Request, what string) (*Operation, diag.Findings) {
	m := openMove(c.Journal)
	back := m.target(c)
	back.Goal, back.Build, back.Packages = oldBuild{newBuild{move: m}}, "", release.PackagePattern(m.From)
	back.Digests = nil
	unlisted := func(v *target.View) checks.Unlisted { return checks.FindUnlisted(v.Cluster, steps.ProvedOldBuild, nil) }
	op := &Operation{
		View: back.On(c), Options: r.Options, Chosen: r.limitedFollower, Cures: true,
		Document: Document{From: m.To, To: m.From},
		Wording: Wording{
			Headline: "Back from " + m.To + " to " + m.From + ". etcd is not restored, and keeps what was written since.",
			Old:      m.To, New: m.From,
			Complete: "The cluster is back at " + m.From + ".", Incomplete: "Not every host is at " + m.From + " yet.",
		},
		Stages: func(v *target.View, chosen func(*facts.Host) bool) []steps.Stage {
			return rollbackUpdateStages(steps.ReleaseDaemonSets(v, chosen, m.Rolling))
		},
		Checks:      []checks.Check{checks.OldBuildStored(m.From), checks.StoredPackages, checks.Listed(unlisted), hooksDoNotRun, selectorIgnored},
		Record:      Record{Notes: rollbackBegun, ArchivesAll: true},
		Pending:     always,
		Prove:       proveChosen(oldBuildAspects),
		End:         func(v *target.View) Ending { return endWithUnlisted(!leavesNewBuild(v, r), unlisted(v).Nodes) },
		CanLeaveOut: r.reachesMasters(c),
	}
	var refused diag.Findings
	if r.Snapshot != "" {
		refused = refusal(rollbackTarget, what+" is taken back without restoring etcd, so --snapshot would have no effect", "leave it out")
	}
	if slices.ContainsFunc(c.Masters(), func(h *facts.Host) bool { return !r.limited(h) }) {
		refused = append(refused, refusal("order", what+" is taken back as a whole, since the nodes share their DaemonSets",
			"leave --limit out, or leave out only workers, with --limit 'all:!HOST'")...)
	}
	return op, refused
}

// The API comes first, since all else needs it. The rest goes back in reverse, and so begins where an update stopped.
func rollbackUpdateStages(releaseDaemonSets steps.Step) []steps.Stage {
	return []steps.Stage{
		steps.OnCluster(steps.Rollback, steps.SnapshotEtcd),
		steps.ArchiveBeforeReturn,
		steps.OldMasterImagesTurn,
		steps.OnCluster(steps.Rollback, steps.DaemonSetImages),
		steps.OldBuildTurn(steps.Rolling, steps.Workers),
		steps.OnCluster(steps.Rollback, steps.CatalogImages),
		steps.OnCluster(steps.Rollback, steps.Registry),
		steps.OnCluster(steps.Rollback, steps.Routers),
		steps.OnCluster(steps.Rollback, steps.WebConsole),
		steps.OldBuildTurn(steps.OneByOne, steps.Masters),
		steps.AllAtOnce(steps.Rollback, "return-excluders", steps.EveryNode, steps.ReturnExcluders),
		steps.OnCluster(steps.Rollback, releaseDaemonSets),
	}
}

// oldBuildAspects do not ask for one image under each name, which the cluster may not have had.
func oldBuildAspects(v *target.View) []checks.Aspect {
	return append(checks.Aspects(v), checks.OneBuild)
}

// oldBuild is the Goal of an update's rollback: each host and image as the update found it, which need not have been alike.
type oldBuild struct{ newBuild }

func (oldBuild) PackagesArrived(v *target.View, h *facts.Host) bool {
	before := v.Inspections[h.Name].Before
	return before == nil || !slices.ContainsFunc(v.Release.NodePackages, func(suffix string) bool {
		return h.Package(suffix) != before[v.Settings.Prefix+suffix]
	})
}

func (g oldBuild) ImageFor(place, now, _ string) string {
	return cmp.Or(g.OldDigests[g.Before[place]], g.Before[place], now)
}

func (g oldBuild) Adopts(place, _ string) bool { return g.Before[place] != "" }

func (oldBuild) NodeVersion(v *target.View, h *facts.Host) string {
	return cmp.Or(v.Inspections[h.Name].Before[h.NodeUnit()], h.Package("-node")).Version
}

// leavesNewBuild reports whether a node that the request does not reach may still have the newer build.
func leavesNewBuild(v *target.View, r Request) bool {
	return slices.ContainsFunc(v.Settings.Hosts, func(listed *settings.Host) bool {
		if !listed.Node || r.reaches(listed) {
			return false
		}
		h := v.Host(listed.Name)
		return h == nil || !v.Done(h) || v.PartWay(h) || len(steps.NewerExcluders(v, h)) > 0
	})
}

func missedByUpdateRollback(c *facts.Cluster, h *facts.Host) bool {
	log := c.Journal
	return h.Node && log.EverInTurn(h.Name) && !steps.ProvedOldBuild(log, h.Name) && release.CompareBuilds(h.Build(), log.Opening().From) > 0
}
