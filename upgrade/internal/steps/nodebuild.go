package steps

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// This file gives a node another build, of its own release or the next, forward or back.

const (
	// An update and its rollback share this id, so that the rollback resumes the turn of a node that the update left down.
	nodeBuildID = "drain-for-update"

	proveNewName = "restart-kubelet"
	proveOldName = "restart-old-kubelet"
)

// NewBuildTurn is the stage in which each node gets the target's build.
func NewBuildTurn(phase Phase, pace Pace, on func(*facts.Host) bool) Stage {
	due := buildDue(proveNewName)
	turn := NodeTurn(If(due, drainForNewBuild), change.ProveNode{}, replacing(due, installNewBuild, proveNewName)...)
	return Stage{ID: nodeBuildID, Phase: phase, Pace: pace, On: on, Steps: turn, Urgent: kubeletStopped, NeedsAPI: true}
}

// OldBuildTurn is the stage in which each node gets its stored packages back.
func OldBuildTurn(pace Pace, on func(*facts.Host) bool) Stage {
	due := buildDue(proveOldName)
	draining := If(due, drainForOldBuild)
	turn := slices.Concat(
		[]Step{afterStorageHealthy(draining)},
		replacing(due, installOldBuild, proveOldName),
		[]Step{uncordon, AwaitHeal, awaitEvicted(draining)},
	)
	return Stage{ID: nodeBuildID, Phase: Rollback, Pace: pace, On: on, Steps: turn, Urgent: kubeletStopped, NeedsAPI: true}
}

// replacing is the work on a drained node, from the stop of its kubelet to its proof.
func replacing(due func(Input) bool, install Step, proof string) []Step {
	settling := If(func(in Input) bool { return due(in) || in.InTurn }, settleConfig)
	return append(When(due, install, presetConfig, replaceCRIO, proveBuild(proof)), settling)
}

// ProvedOldBuild reports whether OldBuildTurn has seen a host's node work on its old build.
func ProvedOldBuild(log journal.State, host string) bool {
	return log.Has(journal.StepDone, proveOldName, host)
}

func kubeletStopped(h *facts.Host) bool { return !h.Units[h.NodeUnit()].Running() }

// buildDue returns a test that is true until the step named proof has seen the node work on its build.
// An open turn is not enough to tell, since it may have only its last hooks left.
func buildDue(proof string) func(Input) bool {
	return func(in Input) bool {
		proven := in.Journal.Has(journal.StepDone, proof, in.Host.Name) && !kubeletStopped(in.Host)
		return !in.NodeDone(in.Host) || in.InTurn && !proven
	}
}

// DownloadBuild fetches the new build.
var DownloadBuild = Download(func(in Input) []change.Change {
	return append(DownloadNodePackages(in, newerCRIO(in)), PullImages(in)...)
})

var drainForNewBuild = Step{Name: nodeBuildID, Title: "Cordon and drain the node", ReadsAPI: true, Hook: settings.NodePreDrainHook,
	Changes: func(in Input) ([]change.Change, error) {
		// A cleaned yum cache may have undone the download.
		return append(DownloadNodePackages(in, newerCRIO(in)), drainForBuild(in, true)...), nil
	},
}

var drainForOldBuild = Step{Name: nodeBuildID, Title: drainForNewBuild.Title, ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) { return drainForBuild(in, false), nil },
}

// drainForBuild pulls the images again before the drain, since the kubelet's garbage collection may have removed them.
func drainForBuild(in Input, hook bool) []change.Change {
	var images change.PullImages
	for _, set := range in.NodeSets() {
		images = append(images, in.DaemonSetImage(set).Wanted)
	}
	stopped := in.Host.Master && kubeletStopped(in.Host)
	evacuation := in.Evacuate(Evacuation{Hook: hook && !stopped, MayBeDead: in.InTurn, CordonOnly: stopped})
	return slices.Concat([]change.Change{slices.Compact(images)}, PullBuildImages(in, "pod"), evacuation)
}

var installNewBuild = Step{Name: "replace-build", Title: "Replace the node's packages, and its sync and network pods", ReadsAPI: true,
	Changes: func(in Input) (changes []change.Change, _ error) {
		h := in.Host
		if h.Master || h.Etcd {
			changes = append(changes, change.AwaitPeers{})
		}
		changes = append(changes, stopForBuild(h)...)
		if !in.HasPackages(h) {
			changes = append(changes, InstallNodePackages(in))
		}
		return changes, nil
	},
}

var installOldBuild = Step{Name: installNewBuild.Name, Title: installNewBuild.Title, ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		var changes []change.Change
		if len(awaitStaticPods(in)) > 0 {
			changes = append(changes, change.AwaitPeers{})
		}
		return slices.Concat(changes, stopForBuild(h), installStored(oldNodePackages(in))), nil
	},
}

func oldNodePackages(in Input) host.Packages {
	h := in.Host
	inspection := in.Inspection()
	// A transaction that was cut short can leave a package in two versions, of which only one is seen.
	return inspection.Before.Where(func(name string, p host.Package) bool {
		own := strings.HasPrefix(name, in.Settings.Prefix) && h.Packages[name].Installed() && !slices.Contains(h.Excluders, name)
		return own && (h.Packages[name] != p || inspection.Stores(name, p))
	})
}

func stopForBuild(h *facts.Host) []change.Change {
	return []change.Change{change.RenewNodePods{}, change.Unit{Verb: "stop", Name: h.NodeUnit()}}
}

func installStored(packages host.Packages) []change.Change {
	if len(packages) == 0 {
		return nil
	}
	return []change.Change{change.ReturnPackages{Install: packages}}
}

// ReturnExcluders ends a rollback, since the excluders changed first.
var ReturnExcluders = Step{Name: "return-excluders", Title: "Install the previous excluders again",
	Changes: func(in Input) ([]change.Change, error) { return installStored(NewerExcluders(in.View, in.Host)), nil },
}

// NewerExcluders has the stored build of each excluder that the operation has replaced.
func NewerExcluders(v *target.View, h *facts.Host) host.Packages {
	return v.Inspections[h.Name].Before.Where(func(name string, before host.Package) bool {
		return slices.Contains(h.Excluders, name) && h.Packages[name].Installed() && h.Packages[name] != before
	})
}

func proveBuild(name string) Step {
	return Step{Name: name, Title: "Start the kubelet, and prove the node", Recorded: true, ReadsAPI: true,
		Changes: func(in Input) ([]change.Change, error) {
			start := change.Unit{Verb: "start", Name: in.Host.NodeUnit(), Background: true}
			changes := []change.Change{change.Exec("systemctl", "daemon-reload"), start, change.ProveNode{}}
			return append(changes, awaitStaticPods(in)...), nil
		},
	}
}
