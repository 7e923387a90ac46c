package steps

import (
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// CatalogImages changes only the images, for a catalog and brokers that are already converted to their release.
var CatalogImages = Step{Name: "catalog-images", Title: "Update the service catalog and its brokers, where they are deployed", ReadsAPI: true,
	Changes: func(in Input) (changes []change.Change, _ error) {
		for _, part := range in.CatalogParts() {
			if part.Left != "" || !part.Outdated() && !in.InTurn {
				continue
			}
			if part.Outdated() {
				changes = append(changes, ImagePatch(part))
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
