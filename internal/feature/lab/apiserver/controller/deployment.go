package controller

import (
	"errors"
	"fmt"
	"strconv"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

const (
	podTemplateHash    = "pod-template-hash"
	revisionAnnotation = "deployment.kubernetes.io/revision"
)

func deploymentController(m *Manager) controller {
	sync := m.jobOn(api.Deployments, m.syncDeployment)
	return rolloutController(m, sync, api.Deployments, api.ReplicaSets)
}

// rolloutController runs sync for a change to a workload, its sets, or the last moment of one of their pods.
func rolloutController(m *Manager, sync *job, workloads, sets *api.Resource) controller {
	return func(event api.Event) {
		switch event.Resource {
		case workloads:
			m.enqueue(sync.on(event.Object))
		case sets:
			m.enqueueOwner(sync, workloads, event)
		case api.Pods:
			// From a real API server, the news of a set's status may overtake that of the pod which changed it.
			if kind, name, _ := event.Object.Controller(); kind == sets.Kind && (event.Type == api.Deleted || m.config.OnlyOpenShift) {
				m.enqueueOwner(sync, workloads, api.Event{Object: m.store.Get(sets, event.Object.Namespace(), name)})
			}
		}
	}
}

func (m *Manager) syncDeployment(deployment api.Object) error {
	sets, err := m.claim(deployment, api.ReplicaSets)
	if err != nil || deployment.Bool("spec", "paused") {
		return err
	}
	r := &rollout{desired: replicas(deployment)}
	r.limit(deployment.Map("spec", "strategy", "rollingUpdate"))
	hash, number := templateHash(deployment), 1
	for _, set := range sets {
		if set.LabelSet().Get(podTemplateHash) == hash {
			r.current = m.revisionOf(set)
			continue
		}
		r.older = append(r.older, m.revisionOf(set))
		older, _ := strconv.Atoi(set.Annotation(revisionAnnotation)) // a set with no number counts as the oldest
		number = max(number, older+1)
	}
	if r.current == nil {
		set, err := m.client.Create(replicaSetFrom(deployment, hash))
		if err != nil {
			return err
		}
		r.current = m.revisionOf(set)
	}
	if own, _ := strconv.Atoi(r.current.object.Annotation(revisionAnnotation)); own < number {
		stamp := func(object api.Object) {
			object.Set(strconv.Itoa(number), "metadata", "annotations", revisionAnnotation)
		}
		if err := errors.Join(m.update(api.ReplicaSets, r.current.object, stamp), m.update(api.Deployments, deployment, stamp)); err != nil {
			return err
		}
	}
	r.step()
	if err := m.resize(api.ReplicaSets, r); err != nil {
		return err
	}
	return m.updateStatus(api.Deployments, deployment, func(current api.Object) {
		setCounts(current, r.counts())
		current.Set(generation(deployment), "status", "observedGeneration")
		if r.ready() >= r.desired-r.unavailable {
			current.SetCondition("Available", "True", "MinimumReplicasAvailable", "Deployment has minimum availability.")
		} else {
			current.SetCondition("Available", "False", "MinimumReplicasUnavailable", "Deployment does not have minimum availability.")
		}
		done := fmt.Sprintf("ReplicaSet %q has successfully progressed.", r.current.object.Name())
		if r.complete() {
			current.SetCondition("Progressing", "True", "NewReplicaSetAvailable", done)
		} else if current.Condition("Progressing").Str("message") != done {
			current.SetCondition("Progressing", "True", "ReplicaSetUpdated", fmt.Sprintf("ReplicaSet %q is progressing.", r.current.object.Name()))
		}
	})
}

func replicaSetFrom(deployment api.Object, hash string) api.Object {
	set := api.Object{
		"apiVersion": api.ReplicaSets.Versions[0], "kind": api.ReplicaSets.Kind,
		"metadata": api.Object{"name": deployment.Name() + "-" + hash, "namespace": deployment.Namespace(),
			"ownerReferences": []api.Object{ownerReference(deployment)}},
		"spec": api.Object{"replicas": 0, "selector": deployment.Get("spec", "selector"), "template": deployment.Get("spec", "template")},
	}.Clone()
	set.Set(hash, "spec", "selector", "matchLabels", podTemplateHash)
	set.Set(hash, "spec", "template", "metadata", "labels", podTemplateHash)
	return set
}
