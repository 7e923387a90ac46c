package steps

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// NodeGroups creates the groups' missing ConfigMaps, and rewrites each existing one unless leaves returns true for it.
func NodeGroups(title string, leaves func(in Input, live kube.ConfigMap, group nodegroup.ConfigMap) bool) Step {
	return Step{Name: "node-groups", Title: title, ReadsAPI: true,
		Changes: func(in Input) ([]change.Change, error) {
			var changes []change.Change
			for _, group := range in.Groups() {
				live, exists := in.API.ConfigMaps[group.Name]
				write := mergeGroup(live, group)
				switch {
				case !exists:
					changes = append(changes, change.CreateObject{Ref: write.Ref, JSON: write.Patch, Content: groupObject(group, nil)})
				case !leaves(in, live, group):
					changes = append(changes, write)
				}
			}
			return changes, nil
		},
	}
}

// QuietGroups writes the ConfigMaps whose change restarts no node. The others wait for the end of the rollout.
var QuietGroups = NodeGroups("Bring the groups' ConfigMaps up to date, where that restarts no node",
	func(in Input, live kube.ConfigMap, group nodegroup.ConfigMap) bool {
		return in.Staged(group) || maps.Equal(live.Data, group.Data) && facts.RecordOf(live) == group.Record
	})

// DataDigest tells one content of a ConfigMap from another.
func DataDigest(data map[string]string) string {
	content, _ := json.Marshal(data) // a map of strings
	return change.Digest(content)
}

// groupObject is a group's ConfigMap as JSON. metadata is added to its name and namespace.
func groupObject(group nodegroup.ConfigMap, metadata map[string]any) []byte {
	whole := map[string]any{"name": group.Name, "namespace": nodegroup.Namespace}
	maps.Copy(whole, metadata)
	object, _ := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": whole, "data": group.Data}) // nothing but strings
	return object
}

func mergeGroup(live kube.ConfigMap, group nodegroup.ConfigMap) change.MergeObject {
	metadata := map[string]any{"annotations": map[string]string{nodegroup.RecordAnnotation: group.Record}}
	if live.Metadata.ResourceVersion != "" {
		metadata["resourceVersion"] = live.Metadata.ResourceVersion
	}
	merge := change.MergeObject{Ref: kube.ConfigMaps.Ref(nodegroup.Namespace, group.Name), Patch: groupObject(group, metadata)}
	if maps.Equal(live.Data, group.Data) {
		merge.Edits = []string{"note which values the inventory gives, which restarts nothing"}
		return merge
	}
	for _, file := range slices.Sorted(maps.Keys(group.Data)) {
		merge.Edits = append(merge.Edits, file+" "+change.Digest([]byte(group.Data[file])))
	}
	return merge
}
