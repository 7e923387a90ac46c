package steps

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// This file has the steps that give a 3.10 node another build, forward or back.

// No DaemonSet replaces a pod by itself from here on, so each node meets the image in its own turn.
var daemonSetImages = Step{Name: "daemonset-images", Title: "Set the sync and network DaemonSets' image, and let their pods wait for each node's turn", ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		var pauses, images []change.Change
		for _, set := range in.NodeSets() {
			ref := kube.DaemonSets.Ref(set.Metadata.Namespace, set.Metadata.Name)
			if set.Spec.UpdateStrategy.Type != "OnDelete" {
				pauses = append(pauses, updateStrategy(ref, "OnDelete"))
			}
			if use := in.SetImage(set); use.Now != use.Wanted {
				images = append(images, change.SetDaemonImage{Ref: ref, Image: use.Wanted})
			}
		}
		if len(images) == 0 {
			return nil, nil
		}
		return append(pauses, images...), nil
	},
}

func updateStrategy(ref kube.Ref, strategy string) change.Change {
	patch := `{"spec":{"updateStrategy":{"type":"` + strategy + `"}}}`
	return change.MergeObject{Ref: ref, Patch: []byte(patch), Edits: []string{"set the update strategy to " + strategy}}
}

// releaseDaemonSets has to wait for a run that leaves no node behind.
func releaseDaemonSets(c *facts.Cluster, chosen func(*facts.Host) bool) Step {
	last := len(c.Hosts) == len(c.Settings.Hosts) && !slices.ContainsFunc(c.Left(), func(h *facts.Host) bool { return !chosen(h) })
	return Step{Name: "release-daemonsets", Title: "Give the DaemonSets their update strategy back", ReadsAPI: true,
		Changes: func(in Input) (changes []change.Change, _ error) {
			pausing := slices.ContainsFunc(in.NodeSets(), func(set kube.DaemonSet) bool { use := in.SetImage(set); return use.Now != use.Wanted })
			for _, set := range in.NodeSets() {
				if last && slices.Contains(in.Update.Rolling, set.Metadata.Name) && (pausing || set.Spec.UpdateStrategy.Type == "OnDelete") {
					changes = append(changes, updateStrategy(kube.DaemonSets.Ref(set.Metadata.Namespace, set.Metadata.Name), "RollingUpdate"))
				}
			}
			return changes, nil
		},
	}
}

const (
	proveBuildName  = "restart-kubelet"
	proveReturnName = "restart-old-kubelet"
)

// nodeDue holds until the node has proven its build. An open turn alone may have only its last hooks left.
func (in Input) nodeDue() bool {
	h, proof := in.Host, proveBuildName
	if in.Update.Back {
		proof = proveReturnName
	}
	proven := in.Journal.Has(journal.StepDone, proof, h.Name) && h.Units[h.NodeUnit()].Running()
	return !in.NodeDone(h) || in.InTurn && !proven
}

// A rollback's turn has the same name, so that it takes up the node which the update left out of service.
var drainForBuild = Step{Name: "drain-for-update", Title: drain.Title, ReadsAPI: true, Hook: settings.NodePreDrainHook,
	Urgent: func(h *facts.Host) bool { return !h.Units[h.NodeUnit()].Running() },
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		if !in.nodeDue() {
			return nil, nil
		}
		// A cleaned yum cache or the kubelet's image collection may have undone the downloads.
		var changes []change.Change
		if in.Updating() {
			changes = downloadNodePackages(in)
		}
		var images change.PullImages
		for _, set := range in.NodeSets() {
			images = append(images, in.SetImage(set).Wanted)
		}
		changes = slices.Concat(changes, []change.Change{slices.Compact(images)}, pullBuildImages(in, "pod"))
		switch {
		case in.SingleNode():
			return changes, nil
		case h.Master && !h.Units[h.NodeUnit()].Running():
			return append(changes, change.Cordon{}), nil
		case in.Update.Back:
			return append(changes, cordonAndDrain(in)...), nil
		}
		return append(changes, withPreDrainHook(in, cordonAndDrain(in))...), nil
	},
}

var replaceBuild = Step{Name: "replace-build", Title: "Replace the node's packages, and its sync and network pods", ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		if !in.nodeDue() {
			return nil, nil
		}
		var changes []change.Change
		if (h.Master || h.Etcd) && in.Updating() {
			changes = append(changes, change.AwaitPeers{})
		}
		changes = append(changes, change.RenewNodePods{}, change.Unit{Verb: "stop", Name: h.NodeUnit()})
		switch {
		case in.Update.Back:
			// A transaction that was cut short can leave a package in two versions, of which only one is seen.
			return append(changes, oldBuild(in, func(name string, p host.Package) bool {
				return !slices.Contains(h.Excluders, name) && (h.Packages[name] != p || in.Inspection().Stores(name, p))
			})...), nil
		case !in.HasWantedPackages(h):
			return append(changes, installNodePackages(in)), nil
		}
		return changes, nil
	},
}

// oldBuild installs those of the product's stored packages that pass a test.
func oldBuild(in Input, test func(string, host.Package) bool) []change.Change {
	packages := in.Inspection().Before.Where(func(name string, p host.Package) bool {
		return strings.HasPrefix(name, in.Settings.Prefix) && in.Host.Packages[name].Installed() && test(name, p)
	})
	if len(packages) == 0 {
		return nil
	}
	return []change.Change{change.ReturnPackages{Install: packages}}
}

var returnExcluders = Step{Name: "return-excluders", Title: "Install the previous excluders again",
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		return oldBuild(in, func(name string, p host.Package) bool {
			return slices.Contains(h.Excluders, name) && h.Packages[name] != p
		}), nil
	},
}

var (
	proveBuild  = proveStep(proveBuildName)
	proveReturn = proveStep(proveReturnName)
)

func proveStep(name string) Step {
	return Step{Name: name, Title: "Start the kubelet, and prove the node", Recorded: true, ReadsAPI: true,
		Changes: func(in Input) ([]change.Change, error) {
			if !in.nodeDue() {
				return nil, nil
			}
			start := change.Unit{Verb: "start", Name: in.Host.NodeUnit(), Background: true}
			return []change.Change{change.Exec("systemctl", "daemon-reload"), start, change.ProveNode{}}, nil
		},
	}
}

// Returns reports whether the rollback of an update has anything left to do on a node.
func Returns(c *facts.Cluster, h *facts.Host) bool {
	return !c.Done(h) || c.PartWay(h) || slices.ContainsFunc(h.Excluders, func(name string) bool {
		before := c.Inspections[h.Name].Before[name]
		return before.Installed() && before != h.Packages[name]
	})
}
