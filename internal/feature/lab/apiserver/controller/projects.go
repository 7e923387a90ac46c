package controller

import (
	"slices"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

const originFinalizer = "openshift.io/origin"

// finalizerController takes OpenShift's finalizer from every Namespace, whether or not it is being deleted.
func finalizerController(m *Manager) controller {
	remove := m.jobOn(api.Namespaces, func(namespace api.Object) error {
		return m.update(api.Namespaces, namespace, func(o api.Object) {
			others := slices.DeleteFunc(o.Strings("spec", "finalizers"), func(name string) bool { return name == originFinalizer })
			o.Set(others, "spec", "finalizers")
		})
	})
	return func(event api.Event) {
		if event.Resource == api.Namespaces && slices.Contains(event.Object.Strings("spec", "finalizers"), originFinalizer) {
			m.enqueue(remove.on(event.Object))
		}
	}
}
