package steps

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// PrepareDaemonSets makes the edits beside the image that a change of release needs. It goes before DaemonSetImages,
// so that a pod with the new image has them too. name is what the journal knows it by.
func PrepareDaemonSets(name string) Step {
	return Step{Name: name, Title: "Make the sync and network DaemonSets fit for the release", Recorded: true, ReadsAPI: true,
		Changes: func(in Input) (changes []change.Change, _ error) {
			if in.StepDone {
				return nil, nil
			}
			for _, set := range in.NodeSets() {
				edits, err := fitForRelease(in, set)
				if err != nil {
					return nil, err
				}
				if len(edits) > 0 && set.Spec.UpdateStrategy.Type != "OnDelete" {
					changes = append(changes, updateStrategy(set.Ref(), "OnDelete"))
				}
				changes = append(changes, edits...)
			}
			return changes, nil
		},
	}
}

func fitForRelease(in Input, set kube.DaemonSet) (changes []change.Change, _ error) {
	use := in.DaemonSetImage(set)
	if class, changed := in.Priorities[use.Place]; changed && set.Spec.Template.Spec.PriorityClassName != class {
		patch := fmt.Sprintf(`{"spec":{"template":{"spec":{"priorityClassName":%q}}}}`, class)
		changes = append(changes, change.MergeObject{Ref: set.Ref(), Patch: []byte(patch), Edits: []string{priorityEdit(class)}})
	}
	// The script works at both releases, so a rollback leaves it.
	if set.Ref() != facts.NodeDaemonSets[0] || !use.Outdated() || !in.Release.After(in.Leaves) {
		return changes, nil
	}
	patch, err := syncScript(in, set)
	return append(changes, patch), err
}

// syncSpec is the part of okdup's sync pod that its script depends on.
type syncSpec struct {
	Containers []struct {
		Command      []string
		Env          []json.RawMessage
		VolumeMounts []syncMount
	}
	Volumes []struct {
		Name     string
		HostPath json.RawMessage
	}
}

type syncMount struct {
	Name      string `json:"name"`
	MountPath string `json:"mountPath"`
	ReadOnly  bool   `json:"readOnly,omitempty"`
}

// syncScript replaces the script, which at 3.10 calls a command that 3.11 lacks. It adds what okdup's script needs
// of variables and mounts, and keeps the rest of the pod.
func syncScript(in Input, set kube.DaemonSet) (change.Change, error) {
	own, err := ownSyncSpec(in)
	if err != nil {
		return nil, err
	}
	live := set.Spec.Template.Spec
	if len(live.Containers) == 0 || len(live.Containers[0].Env) == 0 || len(live.Containers[0].VolumeMounts) == 0 {
		return nil, fmt.Errorf("%s is neither openshift-ansible's nor okdup's", set.Ref())
	}
	container := own.Containers[0]
	ops := []kube.PatchOp{
		{Op: "test", Path: FirstContainer + "/name", Value: live.Containers[0].Name},
		{Op: "add", Path: FirstContainer + "/command", Value: container.Command},
	}
	for _, variable := range container.Env {
		var named struct{ Name string }
		if err := json.Unmarshal(variable, &named); err != nil {
			return nil, err
		}
		if !live.SetsVariable(named.Name) {
			ops = append(ops, kube.PatchOp{Op: "add", Path: FirstContainer + "/env/-", Value: variable})
		}
	}
	ops = append(ops, mountOps(live.Containers[0], own)...)
	return change.PatchObject{Ref: set.Ref(), Ops: ops, Edits: []string{"replace the script with okdup's, and give it the mounts that it needs"}}, nil
}

func mountOps(live kube.Container, own syncSpec) (ops []kube.PatchOp) {
	needed := own.Containers[0].VolumeMounts
	mounted := map[string]bool{}
	for i, mount := range slices.Backward(live.VolumeMounts) {
		at := path.Clean(mount.MountPath)
		mounted[at] = true
		// A mount of the sysconfig file alone would go on showing the old one after it is replaced.
		if strings.HasPrefix(at, facts.Sysconfig("")) {
			ops = append(ops, kube.PatchOp{Op: "remove", Path: fmt.Sprint(FirstContainer, "/volumeMounts/", i)})
		}
	}
	for _, volume := range own.Volumes {
		mount := needed[slices.IndexFunc(needed, func(m syncMount) bool { return m.Name == volume.Name })]
		if mounted[mount.MountPath] {
			continue
		}
		mount.Name = "okdup-" + mount.Name
		added := struct {
			Name     string          `json:"name"`
			HostPath json.RawMessage `json:"hostPath"`
		}{mount.Name, volume.HostPath}
		ops = append(ops,
			kube.PatchOp{Op: "add", Path: PodTemplate + "/volumes/-", Value: added},
			kube.PatchOp{Op: "add", Path: FirstContainer + "/volumeMounts/-", Value: mount})
	}
	return ops
}

func ownSyncSpec(in Input) (syncSpec, error) {
	objects, err := templates.Sync(templates.DaemonSetOptions{Product: in.Settings.Product, Image: in.Images().Node})
	if err != nil {
		return syncSpec{}, err
	}
	var set struct {
		Spec struct{ Template struct{ Spec syncSpec } }
	}
	err = json.Unmarshal(objects[len(objects)-1].JSON, &set)
	return set.Spec.Template.Spec, err
}
