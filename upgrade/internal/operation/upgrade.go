package operation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/from39"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// upgrade takes a cluster with node groups to the release that its settings are read for, from the one before.
func upgrade(c *facts.Cluster, r Request) *Operation {
	v := upgradeTarget(c).On(c)
	opening := c.Journal.Opening()
	if c.Journal.Span().Kind() != journal.Upgrade {
		opening = upgradeOpening(v)
	}
	m := move{From: opening.From, To: opening.To, Images: *opening.Images}
	v.Priorities = priorities(m, criticalClass)

	op := forward(v, r)
	op.Document.Release = v.Release.Name
	op.Wording = upgradeWording(v.Release)
	op.Stages = func(v *target.View, chosen func(*facts.Host) bool) []steps.Stage {
		return upgradeStages(v, chosen, m.Rolling)
	}
	op.Diffs, op.WholeDiffs = changesOtherwise, true
	op.Gate = []checks.Check{checks.NoReleaseSkipped}
	op.Checks = slices.Concat(op.Checks, checks.Install, checks.Regrouping, checks.NewRelease, checks.NextRelease)
	op.Prove, op.Verify = proveArrived(buildAspects), verifyWith(buildAspects)
	op.Progress = upgradeProgress(v)
	op.WaysBack = func(v *target.View, _ facts.Outage) []WayBack {
		return []WayBack{{Purpose: "To go back to " + v.Leaves.Name + " instead", Flags: []string{"--to", v.Leaves.Name}}}
	}
	op.Record = Record{Name: journal.Upgrade.Name(v.Release.Name), Opening: opening, Notes: rolloutNotes, ArchivesAll: true}
	closesWithBuild(op)
	return op
}

// upgradeStages keep the order of openshift-ansible's playbooks, except that the DaemonSets wait for the API, which would drop their priority.
func upgradeStages(v *target.View, chosen func(*facts.Host) bool, rolling []string) []steps.Stage {
	groups := steps.PlanRollout(v, chosen)
	stages := []steps.Stage{
		steps.OnCluster(steps.Prepare, steps.SnapshotEtcd),
		steps.OnCluster(steps.Prepare, steps.SaveBaseline),
		steps.AllAtOnce(steps.Prepare, "archive-config", steps.EveryHost, steps.ArchiveConfig),
		steps.AllAtOnce(steps.Prepare, "try-ansible", steps.EveryNode, steps.TryAnsible),
		supplyStage,
		steps.OnCluster(steps.Prepare, groups.TryConfigs()),
		steps.AllAtOnce(steps.Prepare, "try-next-master", steps.Masters, steps.TryMasterInImage),

		steps.OnCluster(steps.ControlPlane, steps.MigrateBefore((*target.View).MasterDone)),
		steps.ReviveMasters(steps.ControlPlane),
		steps.NextReleaseMasterTurn,
		steps.OnCluster(steps.ControlPlane, steps.PrepareDaemonSets("prepare-daemonsets")),
		steps.OnCluster(steps.ControlPlane, steps.DaemonSetImages),
		steps.OnCluster(steps.ControlPlane, steps.QuietGroups),
		steps.OnCluster(steps.ControlPlane, groups.PublishFor(steps.Masters)),
		steps.NewBuildTurn(steps.ControlPlane, steps.OneByOne, steps.Masters),
		steps.OnCluster(steps.ControlPlane, steps.ReconcileSCCs),
		steps.OnCluster(steps.ControlPlane, steps.MigrateAfter),
		steps.OnCluster(steps.ControlPlane, steps.WebConsole),
		steps.OnCluster(steps.ControlPlane, steps.Routers),
		steps.OnCluster(steps.ControlPlane, steps.Registry),
		steps.OnCluster(steps.ControlPlane, steps.CatalogImages),

		steps.OnCluster(steps.Nodes, groups.PublishFor(steps.Workers)),
		steps.NewBuildTurn(steps.Nodes, steps.Rolling, steps.Workers),
	}
	stages = append(stages, groups.MovingTheRest(v, steps.Nodes)...)
	return append(stages, steps.OnCluster(steps.Nodes, steps.ReleaseDaemonSets(v, chosen, rolling)))
}

var supplyStage = steps.AllAtOnce(steps.Prepare, "repositories", steps.EveryNode,
	steps.Repositories, steps.KeepPackages, steps.Excluders, steps.RegistryLogin, steps.DownloadBuild)

// upgradeTarget gives the other hosts a master's build, once one has the release's packages.
func upgradeTarget(c *facts.Cluster) target.Target {
	s := c.Settings
	t := target.Target{
		Release: s.Release, Leaves: s.Release.Previous(), Installs: true, Packages: s.PackageVersion,
		Format: s.CarriedFormat(c.LiveImageFormat()), Build: s.Builds.Asked,
	}
	if t.Build != "" {
		t.Packages, t.Tag = release.PackagePattern(t.Build), tagOf(c, t.Build)
	}
	// A run goes on as the operation began, whatever its flags.
	if c.Journal.Span().Kind() == journal.Upgrade {
		opening := c.Journal.Opening()
		t.Tag = opening.Images.Tag
		if s.Release.HasBuild(opening.To) {
			t.Build, t.Packages = opening.To, release.PackagePattern(opening.To)
		}
	}
	for _, h := range c.Masters() {
		if h.HasPackagesOf(s.Release) {
			t.Build = h.Build()
			break
		}
	}
	late := c.Journal.WasClosed()
	if late {
		t.Packages, t.Tag = release.PackagePattern(t.Build), cmp.Or(target.NewerLiveTag(c), t.Tag)
	}
	t.Goal = nextRelease{late: late}
	return t
}

// criticalClass keeps the scheduler from preempting the pods that a node cannot do without.
const criticalClass = "system-node-critical"

func upgradeOpening(v *target.View) journal.Entry {
	images := journal.Images{Tag: v.Images().Tag, Before: replacedImages(v), Rolling: selfRolling(v.Cluster)}
	for _, h := range v.Masters() {
		for _, manifest := range facts.MasterManifests {
			if use := v.ManifestImage(h, manifest); use.Outdated() && !strings.Contains(string(h.Files[manifest].Content), "priorityClassName") {
				images.Prioritised = append(images.Prioritised, use.Place)
			}
		}
	}
	for _, set := range v.NodeSets() {
		// The API allows the class only in the system's own projects.
		if set.Spec.Template.Spec.PriorityClassName == "" && strings.HasPrefix(set.Metadata.Namespace, "openshift-") {
			images.Prioritised = append(images.Prioritised, v.DaemonSetImage(set).Place)
		}
	}
	return journal.Entry{From: release.VersionOf(v.OldestBuild()), To: cmp.Or(v.Settings.Builds.Asked, v.Release.Name), Images: &images}
}

func priorities(m move, class string) map[string]string {
	classes := map[string]string{}
	for _, place := range m.Prioritised {
		classes[place] = class
	}
	return classes
}

// nextRelease is an upgrade's Goal. It judges by the hosts alone, so it also counts what openshift-ansible has upgraded.
type nextRelease struct {
	target.Stay
	// late is true if the upgrade was finished before, and only a worker is left that it did not know of.
	late bool
}

func (nextRelease) NodeArrived(v *target.View, h *facts.Host) bool {
	return newBuild{}.NodeArrived(v, h) && !v.UpgradesCRIO(h)
}

func (nextRelease) MasterArrived(v *target.View, h *facts.Host) bool {
	return newBuild{}.MasterArrived(v, h)
}

func (nextRelease) AsFound(v *target.View, h *facts.Host) bool {
	return newBuild{}.AsFound(v, h)
}

func (nextRelease) MastersAsFound(v *target.View) bool { return len(v.Journal.Begun()) == 0 }

func (g nextRelease) ImageFor(_, now, stock string) string {
	if g.late {
		return now
	}
	return stock
}

func upgradeWording(to *release.Release) Wording {
	from := to.Previous()
	return Wording{
		Title: "Upgrade to OKD " + to.Name, Headline: fmt.Sprintf("Upgrade from %s to %s", from, to),
		Undo: fmt.Sprintf(`Before any other change, okdup takes an etcd snapshot and verifies its checksum, archives each host's
configuration, and stores the %[1]s packages on each node.

A run that stops is finished by running `+"`okdup apply`"+` again. `+"`okdup rollback --to %[1]s`"+` returns %[1]s from any point, at the same pace.
It leaves etcd alone, and first lists the fields that only %[2]s knows. It drains each node again, which ends its pods and deletes their emptyDir data.
`, from, to),
		Old: from.Name, New: to.Name,
		Complete: "The cluster is at " + to.Name + ".", Incomplete: "The upgrade is not complete yet.",
	}
}

func upgradeProgress(v *target.View) Progress {
	goal := v.Release
	if v.Journal.Rollback() != nil {
		goal = v.Leaves
	}
	if !v.Journal.Open() && v.RunningRelease() != v.Release {
		return Progress{}
	}
	return Progress{Goal: goal.Name, Arrived: func(h *facts.Host) bool { return h.HasPackagesOf(goal) }}
}

// upgradePending reports whether a cluster with no operation open has hosts that are a release behind its settings.
func upgradePending(c *facts.Cluster) bool {
	own := c.Settings.Release
	return own != release.Default && slices.ContainsFunc(c.Nodes(), func(h *facts.Host) bool {
		oldAPI := h.Master && release.Of(h.APIVersion()) == own.Previous()
		return oldAPI || !h.HasPackagesOf(own)
	})
}

// ahead is an upgrade while another operation has still to go before it. Only its downloads can be worked out yet.
func ahead(r Request) *Operation {
	op := upgrade(r.Next, r)
	op.Gate, op.Checks = nil, slices.Concat(checks.Ahead, checks.NextRelease)
	op.Stages = fixed([]steps.Stage{supplyStage})
	return op
}

// Outline is the upgrade to a release as far as an inventory alone tells.
func Outline(to *release.Release) ([]steps.Stage, Wording) {
	if to == release.Default {
		return from39.Upgrade, conversionWording
	}
	return upgradeStages(target.Target{Goal: nextRelease{}}.On(&facts.Cluster{Settings: &settings.Settings{}}), everyHost, nil), upgradeWording(to)
}
