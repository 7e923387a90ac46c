package controller

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

const (
	templateGeneration = "pod-template-generation"
	revisionHash       = "controller-revision-hash"
)

// daemonSets binds its pods itself, as in 1.9, so neither a cordon nor a node
// that is not ready keeps them away. It works node by node, and adds up after.
type daemonSets struct {
	*Manager
	onAllNodes, onNode, summary *job
	placements                  map[string]map[string]placement // by DaemonSet's uid, then by node
	counted                     map[string]int                  // by uid, the generation that placements describes
}

// placement is the state of one DaemonSet on one node.
type placement struct {
	wanted   bool
	pod      api.Object // nil if there is none
	ready    bool
	updated  bool
	failedAt time.Time
}

func daemonSetController(m *Manager) controller {
	c := &daemonSets{Manager: m, placements: map[string]map[string]placement{}, counted: map[string]int{}}
	c.onAllNodes = m.jobOn(api.DaemonSets, c.syncAllNodes)
	c.summary = m.jobOn(api.DaemonSets, c.summarize)
	c.onNode = &job{func(t task) error {
		if set := m.store.Get(api.DaemonSets, t.namespace, t.name); set != nil {
			return c.syncNode(set, t.node)
		}
		return nil
	}}
	return c.observe
}

func (c *daemonSets) observe(event api.Event) {
	object := event.Object
	switch event.Resource {
	case api.DaemonSets:
		if event.Type == api.Deleted {
			delete(c.placements, object.UID())
			delete(c.counted, object.UID())
		} else if generation(object) != generation(event.Old) {
			c.enqueue(c.onAllNodes.on(object))
		}
	case api.Namespaces:
		for _, set := range c.store.List(api.DaemonSets, object.Name()) {
			c.enqueue(c.onAllNodes.on(set))
		}
	case api.Nodes:
		if placementChanged(event) {
			for _, set := range c.store.List(api.DaemonSets, "") {
				c.enqueue(task{c.onNode, set.Namespace(), set.Name(), object.Name()})
			}
		}
	case api.Pods:
		if kind, name, _ := object.Controller(); kind == api.DaemonSets.Kind {
			c.enqueue(task{c.onNode, object.Namespace(), name, object.Str("spec", "nodeName")})
		}
	}
}

// syncAllNodes visits every node before it returns, so that no summary shows a new generation half counted.
func (c *daemonSets) syncAllNodes(set api.Object) error {
	_, err := c.claim(set, api.Pods)
	for _, node := range c.store.List(api.Nodes, "") {
		err = errors.Join(err, c.syncNode(set, node.Name()))
	}
	c.enqueue(c.summary.on(set))
	c.counted[set.UID()] = generation(set)
	return err
}

// suits tells whether a node should get a pod, and whether one that it has may stay.
func (c *daemonSets) suits(set, node api.Object) (start, stay bool) {
	spec := set.Map("spec", "template", "spec")
	project, err := api.ProjectSelector(c.store.Get(api.Namespaces, "", set.Namespace()), c.config.DefaultNodeSelector)
	if node == nil || err != nil || !hasLabels(node, project) || !nodeMatcher(spec)(node) {
		return false, false
	}
	stay = tolerates(spec, node, "NoExecute")
	return stay && tolerates(spec, node, "NoSchedule"), stay
}

func (c *daemonSets) syncNode(set api.Object, node string) error {
	if c.placements[set.UID()] == nil {
		c.placements[set.UID()] = map[string]placement{}
	}
	placements := c.placements[set.UID()]
	start, stay := c.suits(set, c.store.Get(api.Nodes, "", node))
	p := placement{wanted: start, failedAt: placements[node].failedAt}
	wanted := strconv.Itoa(set.Int("spec", "templateGeneration"))
	var err error
	for _, pod := range c.store.PodsOn(node) {
		if _, _, owner := pod.Controller(); owner != set.UID() {
			continue
		}
		if pod.Finished() {
			p.failedAt = time.Now()
		}
		if !pod.Terminating() && (!stay || pod.Finished() || p.pod != nil && !p.pod.Terminating()) {
			err = errors.Join(err, c.delete(api.Pods, pod))
			continue
		}
		// A terminating pod holds its place: its successor starts only when it has gone.
		if p.pod == nil || p.pod.Terminating() {
			p.pod, p.ready = pod, pod.Ready()
			p.updated = pod.LabelSet().Get(templateGeneration) == wanted || pod.LabelSet().Get(revisionHash) == templateHash(set)
		}
	}
	if wait := failureDelay - time.Since(p.failedAt); start && p.pod == nil && wait > 0 {
		c.enqueueAfter(wait, task{c.onNode, set.Namespace(), set.Name(), node})
	} else if start && p.pod == nil && c.config.DaemonsMustFit && !c.hasRoom(node, set.Map("spec", "template", "spec")) {
		c.enqueueAfter(failureDelay, task{c.onNode, set.Namespace(), set.Name(), node})
	} else if start && p.pod == nil {
		pod := podFrom(set)
		pod.Set(node, "spec", "nodeName")
		pod.Set(wanted, "metadata", "labels", templateGeneration)
		pod.Set(templateHash(set), "metadata", "labels", revisionHash)
		err = errors.Join(err, c.createPod(set, pod))
	}
	if placements[node] = p; !start && p.pod == nil {
		delete(placements, node)
	}
	c.enqueue(c.summary.on(set))
	return err
}

func (c *daemonSets) summarize(set api.Object) error {
	if c.counted[set.UID()] != generation(set) {
		return nil
	}
	var desired, scheduled, misscheduled, ready, updated int
	for _, p := range c.placements[set.UID()] {
		if !p.wanted {
			misscheduled++
			continue
		}
		desired++
		if p.pod != nil {
			scheduled++
		}
		if p.ready {
			ready++
		}
		if p.updated {
			updated++
		}
	}
	err := c.updateStatus(api.DaemonSets, set, func(current api.Object) {
		current.Set(api.Object{"desiredNumberScheduled": desired, "currentNumberScheduled": scheduled,
			"numberMisscheduled": misscheduled, "numberReady": ready}, "status")
		setCounts(current, map[string]int{"numberAvailable": ready, "numberUnavailable": desired - ready,
			"updatedNumberScheduled": updated, "observedGeneration": generation(set)})
	})
	if updated < scheduled && set.Str("spec", "updateStrategy", "type") == "RollingUpdate" {
		err = errors.Join(err, c.roll(set, desired))
	}
	return err
}

// roll deletes outdated pods: any that is not ready, and ready ones as far as maxUnavailable allows.
func (c *daemonSets) roll(set api.Object, desired int) error {
	allowance, err := api.Scale(set.Get("spec", "updateStrategy", "rollingUpdate", "maxUnavailable"), desired, true)
	placements := c.placements[set.UID()]
	for _, p := range placements {
		if p.wanted && (!p.ready || p.pod.Terminating()) {
			allowance--
		}
	}
	for _, node := range slices.Sorted(maps.Keys(placements)) {
		p := placements[node]
		if p.pod == nil || p.updated || p.pod.Terminating() || p.ready && allowance <= 0 {
			continue
		}
		if p.ready {
			allowance--
		}
		err = errors.Join(err, c.delete(api.Pods, p.pod), c.syncNode(set, node))
	}
	return err
}
