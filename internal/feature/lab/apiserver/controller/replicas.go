package controller

import (
	"errors"
	"slices"
	"time"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

// failureDelay keeps a kubelet that rejects every pod from spinning with the controller that replaces them.
const failureDelay = time.Second

// replicaController keeps ReplicaSets and ReplicationControllers at their size.
func replicaController(m *Manager) controller {
	jobs := map[*api.Resource]*job{}
	for _, r := range []*api.Resource{api.ReplicaSets, api.ReplicationControllers} {
		jobs[r] = m.jobOn(r, func(set api.Object) error { return m.syncReplicas(r, set) })
	}
	return func(event api.Event) {
		if j := jobs[event.Resource]; j != nil && generation(event.Object) != generation(event.Old) {
			m.enqueue(j.on(event.Object))
		} else if event.Resource == api.Pods {
			for r, j := range jobs {
				if kind, name, _ := event.Object.Controller(); kind == r.Kind && event.Object.Finished() {
					m.enqueueAfter(failureDelay, task{job: j, namespace: event.Object.Namespace(), name: name})
				} else {
					m.enqueueOwner(j, r, event)
				}
			}
		}
	}
}

func (m *Manager) syncReplicas(r *api.Resource, set api.Object) error {
	pods, err := m.claim(set, api.Pods)
	if err != nil {
		return err
	}
	pods = slices.DeleteFunc(pods, func(pod api.Object) bool { return !active(pod) })
	size := len(pods)
	for ; size < replicas(set); size++ {
		if err = m.createPod(set, podFrom(set)); err != nil {
			break
		}
	}
	slices.SortStableFunc(pods, func(a, b api.Object) int { return progress(a) - progress(b) })
	for ; size > replicas(set) && err == nil; size-- {
		err, pods = m.delete(api.Pods, pods[0]), pods[1:]
	}
	ready := count(pods, healthy)
	return errors.Join(err, m.updateStatus(r, set, func(current api.Object) {
		current.Set(size, "status", "replicas")
		setCounts(current, map[string]int{"fullyLabeledReplicas": size, "readyReplicas": ready, "availableReplicas": ready, "observedGeneration": generation(set)})
		if err != nil {
			current.SetCondition("ReplicaFailure", "True", "FailedCreate", err.Error())
		} else {
			current.Remove("status", "conditions")
		}
	}))
}

// progress orders pods so that those with least to lose are deleted first.
func progress(pod api.Object) int {
	switch {
	case pod.Ready():
		return 3
	case pod.Str("status", "phase") == "Running":
		return 2
	case pod.Str("spec", "nodeName") != "":
		return 1
	}
	return 0
}
