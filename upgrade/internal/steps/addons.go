package steps

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// These steps give each kind of add-on the target's image, and wait until it has rolled out.
var (
	WebConsole = addOnStep("web-console", "Update the web console", facts.Console)
	Routers    = addOnStep("routers", "Update the routers", facts.Router)
	Registry   = addOnStep("registry", "Update the registry", facts.Registry)
)

// addOnStep changes the image and nothing else, so that an operator's edits survive.
func addOnStep(name, title, kind string) Step {
	return Step{Name: name, Title: title, ReadsAPI: true, Changes: func(in Input) ([]change.Change, error) {
		var changes []change.Change
		for _, addOn := range in.AddOns() {
			outdated := addOn.Image() != addOn.Target
			if addOn.Kind != kind || !addOn.Updated() {
				continue
			}
			if !outdated && !in.InTurn {
				continue
			}
			if outdated && len(addOn.Spec.Template.Spec.EmptyDirs()) > 0 {
				changes = append(changes, change.CheckEmptyDirs{Ref: addOn.Ref, Expendable: in.Expendable})
			}
			if outdated {
				changes = append(changes, updateImage(addOn)...)
			}
			// Without room for every replica the deployment never completes, so there is no wait. The checks warn of that.
			if in.Room(addOn.AddOn) == addOn.Spec.Replicas {
				changes = append(changes, change.AwaitRollout{Ref: addOn.Ref, Image: addOn.Target})
			}
		}
		return changes, nil
	}}
}

func updateImage(addOn target.AddOn) []change.Change {
	patch := change.PatchObject{
		Ref: addOn.Ref,
		Ops: []kube.PatchOp{
			{Op: "test", Path: FirstContainer + "/image", Value: addOn.Image()},
			{Op: "replace", Path: FirstContainer + "/image", Value: addOn.Target},
		},
		Edits: []string{"set the image to " + addOn.Target},
	}
	var changes []change.Change
	for i, variable := range slices.Backward(addOn.Spec.Template.Spec.Containers[0].Env) {
		if addOn.Kind == facts.Registry && slices.Contains(facts.LegacyRegistryEnv, variable.Name) {
			path := fmt.Sprintf("%s/env/%d", FirstContainer, i)
			patch.Ops = append(patch.Ops, kube.PatchOp{Op: "test", Path: path + "/name", Value: variable.Name}, kube.PatchOp{Op: "remove", Path: path})
			patch.Edits = append(patch.Edits, "remove the variable "+variable.Name)
			grant := facts.OC("adm", "policy", "add-cluster-role-to-user", "system:registry", "system:serviceaccount:default:registry")
			changes = []change.Change{change.Command{Args: grant, Tries: APITries}}
		}
	}
	// A new pod on another node would wait for the disk, and the old pod for the new one.
	if addOn.Disk != nil && addOn.Disk.Surges {
		const rolling = "/spec/strategy/rollingParams"
		patch.Ops = append(patch.Ops,
			kube.PatchOp{Op: "add", Path: rolling + "/maxSurge", Value: 0},
			kube.PatchOp{Op: "add", Path: rolling + "/maxUnavailable", Value: "100%"})
		patch.Edits = append(patch.Edits, "set maxSurge to 0 and maxUnavailable to 100%, so that the old pod gives up its disk first")
	}
	changes = append(changes, patch)
	triggered := slices.ContainsFunc(addOn.Spec.Triggers, func(trigger kube.Trigger) bool { return trigger.Type == "ConfigChange" })
	if addOn.Ref.Resource == kube.DeploymentConfigs && !triggered {
		changes = append(changes, change.Exec(facts.OC("rollout", "latest", "dc/"+addOn.Ref.Name, "-n", addOn.Ref.Namespace)...))
	}
	return changes
}

// The paths of a JSON patch.
const (
	PodTemplate    = "/spec/template/spec"
	FirstContainer = PodTemplate + "/containers/0"
)
