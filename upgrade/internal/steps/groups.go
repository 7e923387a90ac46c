package steps

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

var nodeGroups = Step{Name: "node-groups", Title: "Create the node groups' ConfigMaps", ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		var changes []change.Change
		for _, group := range in.Groups {
			live, exists := in.API.ConfigMaps[group.Name]
			same := maps.Equal(live.Data, group.Data)
			// An upgrade leaves a ConfigMap that is right, and a rollout writes those that nodes follow.
			if exists && (same && (in.Upgrading() || live.Metadata.Annotations[nodegroup.RecordAnnotation] == group.Record) || !in.Upgrading() && in.Staged(group)) {
				continue
			}
			if update := updateGroup(live, group); exists {
				changes = append(changes, update)
			} else {
				changes = append(changes, change.CreateObject{Ref: update.Ref, JSON: update.Patch, Content: groupObject(group, nil)})
			}
		}
		return changes, nil
	},
}

var quietGroups = Step{Name: nodeGroups.Name, Title: "Bring the groups' ConfigMaps up to date, where that restarts no node", ReadsAPI: true, Changes: nodeGroups.Changes}

// groupObject takes what its metadata needs beside the name.
func groupObject(group nodegroup.ConfigMap, metadata map[string]any) []byte {
	whole := map[string]any{"name": group.Name, "namespace": nodegroup.Namespace}
	maps.Copy(whole, metadata)
	object, _ := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": whole, "data": group.Data}) // nothing but strings
	return object
}

func updateGroup(live kube.ConfigMap, group nodegroup.ConfigMap) change.MergeObject {
	metadata := map[string]any{"annotations": map[string]string{nodegroup.RecordAnnotation: group.Record}}
	if live.Metadata.ResourceVersion != "" {
		metadata["resourceVersion"] = live.Metadata.ResourceVersion
	}
	update := change.MergeObject{Ref: kube.ConfigMaps.Ref(nodegroup.Namespace, group.Name), Patch: groupObject(group, metadata)}
	if maps.Equal(live.Data, group.Data) {
		update.Edits = []string{"note which values the inventory gives, which restarts nothing"}
		return update
	}
	for _, file := range slices.Sorted(maps.Keys(group.Data)) {
		update.Edits = append(update.Edits, file+" "+change.Digest([]byte(group.Data[file])))
	}
	return update
}

var holdNodes = Step{Name: "hold-nodes", Title: "Keep 3.10's pods off each node until its turn", ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		begun := map[string]bool{}
		for _, h := range in.Nodes() {
			begun[h.Kubelet.NodeName] = h.Follows() != ""
		}
		var names change.HoldNodes
		// Nodes that the inventory lacks are held too.
		for _, node := range in.API.Nodes {
			_, held := node.Metadata.Labels[templates.HoldLabel]
			if !held && !node.Runs(settings.Kubernetes) && !begun[node.Metadata.Name] {
				names = append(names, node.Metadata.Name)
			}
		}
		if len(names) == 0 {
			return nil, nil
		}
		return []change.Change{names}, nil
	},
}

var daemonSets = Step{Name: "daemonsets", Title: "Deploy the sync and network DaemonSets", ReadsAPI: true,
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
		options := templates.DaemonSetOptions{Product: in.Settings.Product, Image: in.Images().Node, DNSDomain: in.Live().DNSDomain, ExternalOVS: in.FirstMaster().ExternalOVS}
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
			changes = append(changes, deploy(object)...)
		}
		return changes, err
	},
}

func deploy(object templates.Object) []change.Change {
	ref := kube.ResourceOf(object.APIVersion, object.Kind, strings.ToLower(object.Kind)+"s").Ref(object.Namespace, object.Name)
	changes := []change.Change{change.CreateObject{Ref: ref, JSON: object.JSON}}
	switch object.Kind {
	case "Namespace":
		// The namespace may be there already, and the default selector would keep the pods off most nodes.
		patch := `{"metadata":{"annotations":{"openshift.io/node-selector":""}}}`
		return append(changes, change.MergeObject{Ref: ref, Patch: []byte(patch), Edits: []string{"set an empty node selector"}})
	case "ServiceAccount":
		user := "system:serviceaccount:" + object.Namespace + ":" + object.Name
		return append(changes, change.Command{Args: facts.OC("adm", "policy", "add-scc-to-user", "privileged", user), Tries: apiTries})
	}
	return changes
}
