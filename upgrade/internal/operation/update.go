package operation

import (
	"slices"

	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// update takes a cluster to a newer build of its release.
func update(c *facts.Cluster, r Request, m move) *Operation {
	op := forward(m.target(c).On(c), r)
	op.Document = Document{From: m.From, To: m.To}
	op.Wording = Wording{
		Title: "Update from " + m.From + " to " + m.To, Headline: "Update from " + m.From + " to " + m.To, Undo: undoUpdate,
		Old: m.From, New: m.To,
		Complete: "Every host runs " + m.To + ".", Incomplete: "Not every host is at " + m.To + " yet.",
	}
	op.Stages = func(v *target.View, chosen func(*facts.Host) bool) []steps.Stage {
		return updateStages(steps.ReleaseDaemonSets(v, chosen, m.Rolling))
	}
	op.Checks = slices.Concat(op.Checks, checks.Install, checks.NewBuild)
	op.Prove, op.Verify = proveArrived(buildAspects), proveChosen(buildAspects)
	op.Progress = m.progress(c.Journal)
	op.WaysBack = func(v *target.View, _ facts.Outage) []WayBack {
		return []WayBack{{Purpose: "To go back to " + m.From + " instead", Flags: rollbackFlags(v.Cluster)}}
	}
	op.Record.Name = journal.Update.Name(release.VersionOf(m.To))
	op.Record.Opening = journal.Entry{From: m.From, To: m.To, Images: &m.Images}
	op.Record.ArchivesAll = true
	return op
}

// updateStages keep the order of openshift-ansible's playbooks.
func updateStages(releaseDaemonSets steps.Step) []steps.Stage {
	return []steps.Stage{
		steps.OnCluster(steps.Prepare, steps.SnapshotEtcd),
		steps.OnCluster(steps.Prepare, steps.SaveBaseline),
		steps.AllAtOnce(steps.Prepare, "archive-config", steps.EveryHost, steps.ArchiveConfig),
		steps.AllAtOnce(steps.Prepare, "try-ansible", steps.EveryNode, steps.TryAnsible),
		steps.AllAtOnce(steps.Prepare, "keep-packages", steps.EveryNode,
			steps.KeepBuild, steps.Repositories, steps.KeepBuildFromMirror, steps.Excluders, steps.RegistryLogin, steps.DownloadBuild),

		steps.OnCluster(steps.ControlPlane, steps.DaemonSetImages),
		steps.NewBuildTurn(steps.ControlPlane, steps.OneByOne, steps.Masters),
		steps.OnCluster(steps.ControlPlane, steps.MigrateBefore((*target.View).MasterDone)),
		steps.NewMasterImagesTurn,
		steps.OnCluster(steps.ControlPlane, steps.ReconcileSCCs),
		steps.OnCluster(steps.ControlPlane, steps.MigrateAfter),
		steps.OnCluster(steps.ControlPlane, steps.WebConsole),
		steps.OnCluster(steps.ControlPlane, steps.Routers),
		steps.OnCluster(steps.ControlPlane, steps.Registry),
		steps.OnCluster(steps.ControlPlane, steps.IfExamplesAsked(steps.SaveTemplates)),
		steps.OnCluster(steps.ControlPlane, steps.IfExamplesAsked(steps.LoadTemplates)),
		steps.OnCluster(steps.ControlPlane, steps.CatalogImages),

		steps.NewBuildTurn(steps.Nodes, steps.Rolling, steps.Workers),
		steps.OnCluster(steps.Nodes, releaseDaemonSets),
	}
}

const undoUpdate = `Before any other change, okdup takes an etcd snapshot and verifies its checksum, archives each host's
configuration, and stores the present packages on each node.

A run that stops is finished by running ` + "`okdup apply`" + ` again. ` + "`okdup rollback`" + ` returns the present build from any point,
at the same pace. It leaves etcd alone. It drains each node again, which ends its pods and deletes their emptyDir data.
`

func buildAspects(v *target.View) []checks.Aspect {
	return append(checks.Aspects(v), checks.OneBuild, checks.OneImage)
}

func proveChosen(aspects func(*target.View) []checks.Aspect) func(checks.Input) []checks.Result {
	return func(in checks.Input) []checks.Result { return in.Verify(aspects(in.View)) }
}

// newBuild is an update's Goal.
type newBuild struct {
	target.Stay
	move
}

func (m move) target(c *facts.Cluster) target.Target {
	return target.Target{
		Goal: newBuild{move: m}, Release: c.Settings.Release, Installs: true, Exact: true,
		Packages: release.PackagePattern(m.To), Build: m.To, Tag: m.Tag, Renews: m.Renews, Digests: m.Digests,
	}
}

func (g newBuild) PackagesArrived(v *target.View, h *facts.Host) bool {
	return !slices.ContainsFunc(v.Release.NodePackages, func(suffix string) bool { return !facts.AtBuild(h.Package(suffix), g.To) })
}

func (newBuild) NodeArrived(v *target.View, h *facts.Host) bool {
	return v.HasPackages(h) && !h.KubeletStale() && len(v.OldNodePods(h)) == 0
}

func (newBuild) MasterArrived(v *target.View, h *facts.Host) bool {
	return !slices.ContainsFunc(v.MasterImages(h), target.ImageUse.Outdated)
}

func (newBuild) AsFound(v *target.View, h *facts.Host) bool { return h.Node && !v.NodeDone(h) }

func (newBuild) MastersAsFound(v *target.View) bool { return len(v.Journal.Begun()) == 0 }

func (g newBuild) Adopts(place, now string) bool { return now != "" && g.Before[place] == now }

// An update leaves each node on the configuration that it has.
func (newBuild) NodeConfigs(_ *target.View, h *facts.Host) []target.NodeConfig {
	return []target.NodeConfig{{Content: string(h.Files[h.Kubelet.ConfigPath].Content)}}
}

func (g newBuild) NodeVersion(*target.View, *facts.Host) string { return release.VersionOf(g.To) }

// progress needs only a light look at the hosts. Where only the images change, nothing but the journal tells.
func (m move) progress(log journal.State) Progress {
	goal := m.To
	if log.Rollback() != nil {
		goal = m.From
	}
	return Progress{Goal: goal, Arrived: func(h *facts.Host) bool {
		return facts.AtBuild(h.Package("-node"), goal) && (m.From != m.To || log.EverInTurn(h.Name))
	}}
}
