package controller

import (
	"errors"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

// revision is one ReplicaSet or ReplicationController of a rollout, with its pods counted.
type revision struct {
	object                  api.Object
	size                    int // wanted
	present, running, ready int
}

func (m *Manager) revisionOf(set api.Object) *revision {
	pods := m.store.Owned(api.Pods, set.UID())
	return &revision{set, replicas(set), count(pods, func(pod api.Object) bool { return !pod.Finished() }), count(pods, active), count(pods, healthy)}
}

// available leaves out ready pods that are about to be scaled away.
func (r *revision) available() int { return min(r.ready, r.size) }

// rollout moves pods from older revisions to the current one.
type rollout struct {
	current            *revision
	older              []*revision
	desired            int
	surge, unavailable int
	recreate           bool
}

// limit reads maxSurge and maxUnavailable, which validation has checked. With none, pods are recreated.
func (r *rollout) limit(rolling api.Object) {
	r.recreate = rolling == nil
	r.surge, _ = api.Scale(rolling["maxSurge"], r.desired, true)
	r.unavailable, _ = api.Scale(rolling["maxUnavailable"], r.desired, false)
	if r.surge == 0 && !r.recreate {
		r.unavailable = max(r.unavailable, 1)
	}
}

func (r *rollout) sum(measure func(*revision) int) int {
	total := measure(r.current)
	for _, old := range r.older {
		total += measure(old)
	}
	return total
}

func (r *rollout) running() int { return r.sum(func(v *revision) int { return v.running }) }

func (r *rollout) ready() int { return r.sum(func(v *revision) int { return v.ready }) }

func (r *rollout) complete() bool {
	return r.running() == r.desired && r.current.available() == r.desired && r.sum(func(v *revision) int { return v.size }) == r.desired
}

// step sets each revision's size to the next that the limits allow.
func (r *rollout) step() {
	if r.recreate {
		for _, old := range r.older {
			old.size = 0
		}
		if r.sum(func(v *revision) int { return v.present }) == r.current.present {
			r.current.size = r.desired
		}
		return
	}
	total := r.sum(func(v *revision) int { return v.size })
	grown := min(r.desired, r.current.size+max(0, r.desired+r.surge-total))
	total += grown - r.current.size
	r.current.size = grown

	floor := r.desired - r.unavailable
	spare := total - floor - (r.current.size - r.current.available())
	for _, old := range r.older {
		unready := max(0, min(spare, old.size-old.available()))
		old.size, spare = old.size-unready, spare-unready
	}
	spare = r.sum((*revision).available) - floor
	for _, old := range r.older {
		surplus := max(0, min(spare, old.size))
		old.size, spare = old.size-surplus, spare-surplus
	}
}

func (m *Manager) resize(resource *api.Resource, r *rollout) error {
	var err error
	for _, v := range append([]*revision{r.current}, r.older...) {
		if v.size != replicas(v.object) {
			err = errors.Join(err, m.update(resource, v.object, func(set api.Object) { set.Set(v.size, "spec", "replicas") }))
		}
	}
	return err
}

func (r *rollout) counts() map[string]int {
	return map[string]int{"replicas": r.running(), "updatedReplicas": r.current.running, "readyReplicas": r.ready(),
		"availableReplicas": r.ready(), "unavailableReplicas": max(0, r.desired-r.ready())}
}
