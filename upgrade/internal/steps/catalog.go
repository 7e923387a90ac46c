package steps

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// CatalogImages changes the images of a catalog and brokers that are converted already, and what another release needs changed with them.
var CatalogImages = Step{Name: "catalog-images", Title: "Update the service catalog and its brokers, where they are deployed", ReadsAPI: true,
	Changes: func(in Input) (changes []change.Change, _ error) {
		for _, part := range in.CatalogParts() {
			if part.Left != "" || !part.Outdated() && !in.InTurn {
				continue
			}
			if part.Ref == facts.AnsibleBroker {
				changes = append(changes, repointBroker(in, part)...)
			}
			if part.Ref == facts.CatalogAPI && part.Outdated() && in.Leaves != nil && in.Release.After(in.Leaves) {
				changes = append(changes, projectBrokerRights...)
			}
			if part.Outdated() {
				changes = append(changes, withRenamedPlugin(in, part, ImagePatch(part)))
			}
			if part.Ref == facts.AnsibleBroker {
				changes = append(changes, RollOutBroker(part)...)
			} else {
				changes = append(changes, change.AwaitDaemonSet{Ref: part.Ref})
			}
		}
		return changes, nil
	},
}

// ImagePatch sets a part's image, and has its DaemonSet replace the pods.
func ImagePatch(part target.CatalogPart) change.PatchObject {
	patch := change.PatchObject{Ref: part.Ref, Ops: []kube.PatchOp{{Op: "test", Path: FirstContainer + "/image", Value: part.Image()}}}
	if part.Outdated() {
		patch.Ops = append(patch.Ops, kube.PatchOp{Op: "add", Path: FirstContainer + "/image", Value: part.Target})
		patch.Edits = append(patch.Edits, "set the image to "+part.Target)
	}
	if part.OnDelete {
		patch.Ops = append(patch.Ops, kube.PatchOp{Op: "add", Path: "/spec/updateStrategy", Value: map[string]string{"type": "RollingUpdate"}})
		patch.Edits = append(patch.Edits, "set the update strategy to RollingUpdate")
	}
	return patch
}

// RollOutBroker deploys the Ansible broker after a patch, unless a trigger does that, and waits for it.
func RollOutBroker(broker target.CatalogPart) (changes []change.Change) {
	image := broker.Image()
	if broker.Outdated() {
		image = broker.Target
		if !slices.Contains(broker.Spec.Triggers, kube.Trigger{Type: "ConfigChange"}) {
			changes = append(changes, change.Exec(facts.OC("rollout", "latest", "dc/"+broker.Ref.Name, "-n", broker.Ref.Namespace)...))
		}
	}
	return append(changes, change.AwaitRollout{Ref: broker.Ref, Image: image})
}

// repointBroker goes before the broker's image changes. So a rollback also has to follow a run that stopped between the two.
func repointBroker(in Input, broker target.CatalogPart) []change.Change {
	if in.Leaves == nil || in.Release.After(in.Leaves) && !broker.Outdated() {
		return nil
	}
	path := in.Release.BrokerPath
	rule := change.Rule{NonResourceURLs: []string{path, path + "/*"}, Verbs: []string{"get", "post", "put", "patch", "delete"}}
	return []change.Change{change.GrantRule{Role: "asb-access", Rule: rule}, change.RepointBroker{From: in.Leaves.BrokerPath, To: path}}
}

// withRenamedPlugin adds to the catalog API's patch the one name of an admission plug-in that both releases know.
func withRenamedPlugin(in Input, part target.CatalogPart, patch change.PatchObject) change.PatchObject {
	const old, renamed = "KubernetesNamespaceLifecycle", "NamespaceLifecycle"
	for i, arg := range part.Container.Args {
		if in.Leaves != nil && part.Ref == facts.CatalogAPI && strings.Contains(arg, old) {
			at := fmt.Sprint(FirstContainer, "/args/", i)
			patch.Ops = append(patch.Ops, kube.PatchOp{Op: "test", Path: at, Value: arg}, kube.PatchOp{Op: "replace", Path: at, Value: strings.ReplaceAll(arg, old, renamed)})
			patch.Edits = append(patch.Edits, "rename the plug-in "+old+" to "+renamed)
		}
	}
	return patch
}

// projectBrokerRights let the catalog's controller watch the brokers that a project can have from 3.11 on.
var projectBrokerRights = []change.Change{
	catalogRight([]string{"servicebrokers/status", "serviceclasses/status", "serviceplans/status"}, "update"),
	catalogRight([]string{"servicebrokers"}, "list", "get", "watch"),
	catalogRight([]string{"serviceclasses", "serviceplans"}, "create", "delete", "get", "list", "patch", "update", "watch"),
}

func catalogRight(resources []string, verbs ...string) change.Change {
	return change.GrantRule{Role: "service-catalog-controller", Rule: change.Rule{APIGroups: []string{"servicecatalog.k8s.io"}, Resources: resources, Verbs: verbs}}
}
