package steps

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// DaemonSetImages first switches the DaemonSets to OnDelete, so that each node gets the new image only in its own turn.
var DaemonSetImages = Step{Name: "daemonset-images",
	Title: "Set the sync and network DaemonSets' image, and let their pods wait for each node's turn", ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		var pauses, images []change.Change
		for _, set := range in.NodeSets() {
			ref := set.Ref()
			if set.Spec.UpdateStrategy.Type != "OnDelete" {
				pauses = append(pauses, updateStrategy(ref, "OnDelete"))
			}
			if use := in.DaemonSetImage(set); use.Outdated() {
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

// ReleaseDaemonSets switches the DaemonSets named in rolling back to RollingUpdate. It does so only in a run
// that leaves no node behind, since they would otherwise replace that node's pods without a drain.
func ReleaseDaemonSets(c *target.View, chosen func(*facts.Host) bool, rolling []string) Step {
	lastRun := c.AllRead() && !slices.ContainsFunc(c.Left(), func(h *facts.Host) bool { return !chosen(h) })
	return Step{Name: "release-daemonsets", Title: "Give the DaemonSets their update strategy back", ReadsAPI: true,
		Changes: func(in Input) (changes []change.Change, _ error) {
			pausing := slices.ContainsFunc(in.NodeSets(), func(set kube.DaemonSet) bool { return in.DaemonSetImage(set).Outdated() })
			for _, set := range in.NodeSets() {
				paused := pausing || set.Spec.UpdateStrategy.Type == "OnDelete"
				if lastRun && paused && slices.Contains(rolling, set.Metadata.Name) {
					changes = append(changes, updateStrategy(set.Ref(), "RollingUpdate"))
				}
			}
			return changes, nil
		},
	}
}

// DaemonSets creates the missing DaemonSets, and switches the SDN's existing ones to OnDelete.
var DaemonSets = Step{Name: "daemonsets", Title: "Deploy the sync and network DaemonSets", ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		var changes []change.Change
		missing := false
		for _, ref := range in.FirstMaster().DaemonSets() {
			set, exists := in.API.DaemonSets[ref.Name]
			missing = missing || !exists
			// A rolling update would take the network from nodes that are not drained.
			if exists && ref.Namespace == facts.SDNNamespace && set.Spec.UpdateStrategy.Type != "OnDelete" {
				patch := `{"spec":{"updateStrategy":{"type":"OnDelete","rollingUpdate":null}}}`
				changes = append(changes, change.MergeObject{Ref: ref, Patch: []byte(patch), Edits: []string{"set the update strategy to OnDelete"}})
			}
		}
		if !missing {
			return changes, nil
		}
		options := templates.DaemonSetOptions{
			Product: in.Settings.Product, Image: in.Images().Node,
			DNSDomain: in.Live().DNSDomain, ExternalOVS: in.FirstMaster().ExternalOVS,
		}
		sync, err := templates.Sync(options)
		if err != nil {
			return nil, err
		}
		// 3.10's node is only a kubelet, so beside another network the service proxy and DNS need a pod.
		networkObjects := templates.ProxyAndDNS
		if in.FirstMaster().SDN() {
			networkObjects = templates.SDN
		}
		network, err := networkObjects(options)
		for _, object := range slices.Concat(sync, network) {
			changes = append(changes, Deploy(object)...)
		}
		return changes, err
	},
}

// Deploy creates an object. A Namespace also gets an empty node selector, and a ServiceAccount the privileged SCC.
func Deploy(object templates.Object) []change.Change {
	ref := kube.ResourceOf(object.APIVersion, object.Kind, strings.ToLower(object.Kind)+"s").Ref(object.Namespace, object.Name)
	changes := []change.Change{change.CreateObject{Ref: ref, JSON: object.JSON}}
	switch object.Kind {
	case "Namespace":
		// The namespace may be there already, and the default selector would keep the pods off most nodes.
		patch := `{"metadata":{"annotations":{"openshift.io/node-selector":""}}}`
		return append(changes, change.MergeObject{Ref: ref, Patch: []byte(patch), Edits: []string{"set an empty node selector"}})
	case "ServiceAccount":
		user := "system:serviceaccount:" + object.Namespace + ":" + object.Name
		return append(changes, change.Command{Args: facts.OC("adm", "policy", "add-scc-to-user", "privileged", user), Tries: APITries})
	}
	return changes
}

// MissingDaemonSets is DaemonSets, but does nothing if they all exist, whatever their update strategy.
var MissingDaemonSets = Step{Name: DaemonSets.Name, Title: DaemonSets.Title, ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		for _, ref := range in.FirstMaster().DaemonSets() {
			if _, exists := in.API.DaemonSets[ref.Name]; !exists {
				return DaemonSets.Changes(in)
			}
		}
		return nil, nil
	},
}
