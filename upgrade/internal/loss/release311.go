package loss

import (
	"maps"
	"slices"
)

// This file has what 3.11's servers write by themselves. It stays in etcd when the cluster goes back to 3.10.

// grantedBy311 lists, by role, what its API adds rules about.
var grantedBy311 = map[string][]string{
	"system:discovery":    {"/healthz", "/openapi", "/openapi/*"},
	"system:image-pruner": {"images", "imagestreams"},
	"system:node":         {"configmaps", "persistentvolumeclaims/status", "pods/status", "secrets"},
	"system:node-proxier": {"events", "nodes"},
	"system:registry":     {"imagestreams"},
}

func addedBy311(o *object) bool {
	switch o.ID {
	case ID{Kind: "PriorityClass", Name: "system-cluster-critical"}, ID{Kind: "PriorityClass", Name: "system-node-critical"}:
		return sameNotes(o, &object{})
	case ID{"ServiceAccount", "kube-system", "horizontal-pod-autoscaler"}:
		forgetGeneratedSecrets(o)
		return same(o.body, tree{}) && sameNotes(o, &object{})
	}
	return false
}

func forget311(before, after *object) {
	switch after.Kind {
	case "ClusterRole":
		const label = "kubernetes.io/bootstrapping"
		if !before.labelled(label) && after.meta.Labels[label] == "rbac-defaults" {
			delete(after.meta.Labels, label)
		}
		// Its rules have moved to system:openshift:aggregate-to-cluster-reader.
		if after.Name == "cluster-reader" && before.body["aggregationRule"] == nil && len(selectorsOf(after)) == readerSelectors {
			before.body["aggregationRule"] = after.body["aggregationRule"]
		}
	case "Namespace":
		forgetOriginFinalizer(before)
		forgetOriginFinalizer(after)
	case Constraints:
		forgetDefault(before, after, "allowPrivilegeEscalation", true)
		if after.Name == "privileged" {
			forgetDefault(before, after, "allowedUnsafeSysctls", []any{"*"})
		}
	case "CustomResourceDefinition":
		forgetDefault(before, after, "spec.versions", []any{tree{"name": text(before.body, "spec.version"), "served": true, "storage": true}})
		if columns := children(after.body, "spec.additionalPrinterColumns"); len(columns) == 1 && isAgeColumn(columns[0]) {
			remove(after.body, "spec.additionalPrinterColumns")
		}
	}
}

// forgetOriginFinalizer hides what the controllers take from every project. They sort the other finalizers as they do.
func forgetOriginFinalizer(project *object) {
	if spec := child(project.body, "spec"); spec != nil {
		others := slices.DeleteFunc(texts(spec, "finalizers"), func(name string) bool { return name == "openshift.io/origin" })
		spec["finalizers"] = slices.Sorted(slices.Values(others))
	}
}

// readerSelectors counts the stock selectors of cluster-reader: its own label, and that of view.
const readerSelectors = 2

func selectorsOf(role *object) []any { return list(role.body, "aggregationRule.clusterRoleSelectors") }

func isAgeColumn(column tree) bool {
	column = maps.Clone(column)
	remove(column, "description")
	return same(column, tree{"name": "Age", "type": "date", "JSONPath": ".metadata.creationTimestamp"})
}
