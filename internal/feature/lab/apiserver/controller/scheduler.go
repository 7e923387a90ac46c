package controller

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

// nodeLoad is a node and what its pods take of it.
type nodeLoad struct {
	name        string
	node        api.Object // nil while only its pods are known
	allocatable amounts    // zero sets no limit
	used        amounts
	ports       map[int]int
	owners      map[string]int
}

func (n *nodeLoad) account(pod api.Object, sign int) {
	for i, amount := range requestsOf(pod.Map("spec")) {
		n.used[i] += int64(sign) * amount
	}
	for _, port := range hostPorts(pod.Map("spec")) {
		n.ports[port] += sign
	}
	_, _, owner := pod.Controller()
	if n.owners[owner] += sign; n.owners[owner] == 0 {
		delete(n.owners, owner)
	}
}

type podScheduler struct {
	*Manager
	schedule *job
	nodes    map[string]*nodeLoad
	placed   map[string]api.Object // by uid, the pods that the loads count
	waiting  map[task]bool
}

func scheduler(m *Manager) controller {
	s := &podScheduler{Manager: m, nodes: map[string]*nodeLoad{}, placed: map[string]api.Object{}, waiting: map[task]bool{}}
	s.schedule = m.jobOn(api.Pods, s.schedulePod)
	return s.observe
}

func (s *podScheduler) load(node string) *nodeLoad {
	if s.nodes[node] == nil {
		s.nodes[node] = &nodeLoad{name: node, ports: map[int]int{}, owners: map[string]int{}}
	}
	return s.nodes[node]
}

func (s *podScheduler) observe(event api.Event) {
	object := event.Object
	switch {
	case event.Resource == api.Nodes && placementChanged(event):
		load := s.load(object.Name())
		load.node, load.allocatable = nil, amounts{}
		if event.Type != api.Deleted {
			load.node = object
			load.allocatable.add(object.Map("status", "allocatable"))
		}
		s.retry()
	case event.Resource == api.Pods:
		node, counted := object.Str("spec", "nodeName"), s.placed[object.UID()]
		gone := event.Type == api.Deleted || object.Finished()
		switch {
		case gone && counted != nil:
			s.load(counted.Str("spec", "nodeName")).account(counted, -1)
			delete(s.placed, object.UID())
			s.retry()
		case gone:
			delete(s.waiting, s.schedule.on(object))
		case node != "" && counted == nil:
			s.load(node).account(object, +1)
			s.placed[object.UID()] = object
		case node == "" && event.Type == api.Added:
			s.enqueue(s.schedule.on(object))
		}
	}
}

func (s *podScheduler) retry() {
	for t := range s.waiting {
		s.enqueue(t)
	}
	clear(s.waiting)
}

// schedulePod spreads the pods of one owner, and otherwise picks the node with fewest pods.
func (s *podScheduler) schedulePod(pod api.Object) error {
	if pod.Str("spec", "nodeName") != "" || pod.Str("spec", "schedulerName") != "default-scheduler" {
		return nil
	}
	_, _, owner := pod.Controller()
	objection := s.objectionsTo(pod)
	objections := map[string]int{}
	var best *nodeLoad
	for _, load := range s.nodes {
		if load.node == nil || best != nil &&
			cmp.Or(cmp.Compare(load.owners[owner], best.owners[owner]), cmp.Compare(load.used[2], best.used[2]), cmp.Compare(load.name, best.name)) > 0 {
			continue
		}
		if reason := objection(load); reason != "" {
			objections[reason]++
		} else {
			best = load
		}
	}
	if best != nil {
		_, err := s.client.UpdateSubresource(api.Pods, pod.Namespace(), pod.Name(), "binding", func(pod api.Object) {
			pod.Set(best.name, "spec", "nodeName")
		})
		return unlessGone(err)
	}
	s.waiting[s.schedule.on(pod)] = true
	var reasons []string
	total := 0
	for _, reason := range slices.Sorted(maps.Keys(objections)) {
		reasons = append(reasons, fmt.Sprintf("%d %s", objections[reason], reason))
		total += objections[reason]
	}
	return s.updateStatus(api.Pods, pod, func(pod api.Object) {
		pod.SetCondition("PodScheduled", "False", "Unschedulable", fmt.Sprintf("0/%d nodes are available: %s.", total, strings.Join(reasons, ", ")))
	})
}

// objectionsTo returns a function that says why a node cannot take the pod, or "".
func (s *podScheduler) objectionsTo(pod api.Object) func(*nodeLoad) string {
	spec := pod.Map("spec")
	matches, requests, ports, avoided := nodeMatcher(spec), requestsOf(spec), hostPorts(spec), s.avoidedBy(pod)
	return func(load *nodeLoad) string {
		switch node := load.node; {
		case !node.Ready():
			return "NodeNotReady"
		case node.Bool("spec", "unschedulable"):
			return "NodeUnschedulable"
		case !matches(node):
			return "MatchNodeSelector"
		case !tolerates(spec, node, "NoSchedule") || !tolerates(spec, node, "NoExecute"):
			return "PodToleratesNodeTaints"
		case slices.ContainsFunc(ports, func(port int) bool { return load.ports[port] > 0 }):
			return "PodFitsHostPorts"
		case slices.ContainsFunc(avoided, func(domain map[string]string) bool { return hasLabels(node, domain) }):
			return "MatchInterPodAffinity"
		}
		for i, name := range amountNames {
			if load.allocatable[i] > 0 && requests[i] > 0 && load.used[i]+requests[i] > load.allocatable[i] {
				return "Insufficient " + name
			}
		}
		return ""
	}
}

// avoidedBy returns the node labels that the pod's own required anti-affinity keeps it from.
func (s *podScheduler) avoidedBy(pod api.Object) []map[string]string {
	var domains []map[string]string
	for _, term := range pod.List("spec", "affinity", "podAntiAffinity", required) {
		selector, err := api.ParseSelector(term.Map("labelSelector"))
		if err != nil {
			continue
		}
		key := term.Str("topologyKey")
		for _, other := range s.store.List(api.Pods, pod.Namespace()) {
			if s.placed[other.UID()] != nil && selector.Matches(other.LabelSet()) {
				domains = append(domains, map[string]string{key: s.load(other.Str("spec", "nodeName")).node.LabelSet().Get(key)})
			}
		}
	}
	return domains
}
