package controller

import (
	"fmt"
	"hash/fnv"
	"slices"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

func ownerReference(owner api.Object) api.Object {
	return api.Object{"apiVersion": owner.Str("apiVersion"), "kind": owner.Kind(), "name": owner.Name(), "uid": owner.UID(),
		"controller": true, "blockOwnerDeletion": true}
}

func templateHash(workload api.Object) string {
	hash := fnv.New32a()
	hash.Write(workload.Map("spec", "template").JSON())
	return fmt.Sprint(hash.Sum32())
}

func podFrom(owner api.Object) api.Object {
	pod := owner.Map("spec", "template").Clone()
	pod["apiVersion"], pod["kind"] = "v1", "Pod"
	pod.Remove("metadata", "name")
	pod.Set(owner.Name()+"-", "metadata", "generateName")
	pod.Set(owner.Namespace(), "metadata", "namespace")
	pod.Set([]api.Object{ownerReference(owner)}, "metadata", "ownerReferences")
	return pod
}

// createPod leaves an event when the pod is refused, since nothing else would tell a person why.
func (m *Manager) createPod(owner, pod api.Object) error {
	if owner.Kind() == api.DaemonSets.Kind && m.config.DaemonSetVersion != "" {
		pod.List("metadata", "ownerReferences")[0].Set(m.config.DaemonSetVersion, "apiVersion")
	}
	_, err := m.client.Create(pod)
	if err != nil {
		// One event for each owner is enough, so a second is refused for its name.
		_, _ = m.client.Create(api.Object{
			"apiVersion": "v1", "kind": "Event", "type": "Warning", "reason": "FailedCreate", "message": "Error creating: " + err.Error(),
			"metadata":       api.Object{"namespace": owner.Namespace(), "name": owner.Name() + "." + templateHash(owner)},
			"involvedObject": api.Object{"kind": owner.Kind(), "namespace": owner.Namespace(), "name": owner.Name(), "uid": owner.UID()},
		})
	}
	return err
}

func active(pod api.Object) bool { return !pod.Terminating() && !pod.Finished() }

func healthy(pod api.Object) bool { return active(pod) && pod.Ready() }

func count(objects []api.Object, test func(api.Object) bool) int {
	total := 0
	for _, object := range objects {
		if test(object) {
			total++
		}
	}
	return total
}

func generation(object api.Object) int { return object.Int("metadata", "generation") }

func replicas(object api.Object) int { return object.Int("spec", "replicas") }

// setCounts leaves out the zeros, as the API does.
func setCounts(object api.Object, counts map[string]int) {
	for field, value := range counts {
		if object.Set(value, "status", field); value == 0 {
			object.Remove("status", field)
		}
	}
}

// claim returns a workload's dependents. It lets go of those that its selector
// no longer matches and, when its spec is new, adopts matching ones with no owner.
func (m *Manager) claim(owner api.Object, r *api.Resource) ([]api.Object, error) {
	selector, err := api.WorkloadSelector(owner)
	if err != nil {
		return nil, err
	}
	candidates := m.store.Owned(r, owner.UID())
	if owner.Int("status", "observedGeneration") < generation(owner) {
		candidates = m.store.List(r, owner.Namespace())
	}
	var claimed []api.Object
	for _, candidate := range candidates {
		_, _, uid := candidate.Controller()
		if uid != "" && uid != owner.UID() {
			continue
		}
		matches := selector.Matches(candidate.LabelSet())
		if matches {
			claimed = append(claimed, candidate)
		}
		if matches == (uid != "") {
			continue
		}
		err := m.update(r, candidate, func(dependent api.Object) {
			owners := slices.DeleteFunc(dependent.List("metadata", "ownerReferences"), func(o api.Object) bool { return o.Str("uid") == owner.UID() })
			if matches {
				owners = append(owners, ownerReference(owner))
			}
			dependent.Set(owners, "metadata", "ownerReferences")
		})
		if err != nil {
			return nil, err
		}
	}
	return claimed, nil
}
