package controller

import (
	"slices"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

// garbageCollector deletes objects whose owners have all gone, and the pods of deleted nodes.
func garbageCollector(m *Manager) controller {
	collect := map[*api.Resource]*job{}
	for _, r := range api.Resources() {
		collect[r] = m.jobOn(r, func(object api.Object) error {
			if m.abandoned(object) {
				return m.delete(r, object)
			}
			return nil
		})
	}
	stranded := m.jobOn(api.Pods, func(pod api.Object) error {
		return unlessGone(m.client.Delete(api.Pods, pod.Namespace(), pod.Name(), api.DeleteOptions{Now: true}))
	})
	return func(event api.Event) {
		switch {
		case event.Type == api.Added && m.abandoned(event.Object):
			m.enqueue(collect[event.Resource].on(event.Object))
		case event.Type == api.Deleted:
			for r, j := range collect {
				for _, dependent := range m.store.Owned(r, event.Object.UID()) {
					m.enqueue(j.on(dependent))
				}
			}
			if event.Resource == api.Nodes {
				for _, pod := range m.store.PodsOn(event.Object.Name()) {
					m.enqueue(stranded.on(pod))
				}
			}
		}
	}
}

func (m *Manager) abandoned(object api.Object) bool {
	owners := object.List("metadata", "ownerReferences")
	return len(owners) > 0 && !slices.ContainsFunc(owners, func(owner api.Object) bool {
		r, namespace := api.OwnerResource(owner.Kind()), object.Namespace()
		if r == nil {
			return true
		} else if !r.Namespaced {
			namespace = ""
		}
		return m.store.Get(r, namespace, owner.Str("name")).UID() == owner.Str("uid")
	})
}
