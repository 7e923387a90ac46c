package controller

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

const required = "requiredDuringSchedulingIgnoredDuringExecution"

// placementChanged reports whether a node changed in a way that bears on which pods it may run.
func placementChanged(event api.Event) bool {
	differs := func(path ...string) bool {
		return !reflect.DeepEqual(event.Old.Get(path...), event.Object.Get(path...))
	}
	return event.Type != api.Modified || event.Old.Ready() != event.Object.Ready() ||
		differs("spec") || differs("metadata", "labels") || differs("status", "allocatable")
}

func hasLabels(node api.Object, wanted map[string]string) bool {
	for key, value := range wanted {
		if own, found := node.LabelSet().Lookup(key); !found || own != value {
			return false
		}
	}
	return true
}

// nodeMatcher tests nodes against a pod's node selector and required node affinity.
func nodeMatcher(spec api.Object) func(node api.Object) bool {
	wanted := spec.StringMap("nodeSelector")
	affinity := spec.Map("affinity", "nodeAffinity", required)
	var terms []labels.Selector
	for _, term := range affinity.List("nodeSelectorTerms") {
		if selector, err := api.ParseSelector(term); err == nil {
			terms = append(terms, selector)
		}
	}
	return func(node api.Object) bool {
		return hasLabels(node, wanted) &&
			(affinity == nil || slices.ContainsFunc(terms, func(term labels.Selector) bool { return term.Matches(node.LabelSet()) }))
	}
}

// tolerates reports whether a pod puts up with all of a node's taints that have an effect.
func tolerates(spec, node api.Object, effect string) bool {
	for _, taint := range node.List("spec", "taints") {
		if taint.Str("effect") == effect && !slices.ContainsFunc(spec.List("tolerations"), func(toleration api.Object) bool {
			agrees := func(field string) bool {
				return toleration.Str(field) == "" || toleration.Str(field) == taint.Str(field)
			}
			return agrees("key") && agrees("effect") && (toleration.Str("operator") == "Exists" || toleration.Str("value") == taint.Str("value"))
		}) {
			return false
		}
	}
	return true
}

func hostPorts(spec api.Object) []int {
	var ports []int
	for _, container := range spec.List("containers") {
		for _, port := range container.List("ports") {
			if number := port.Int("hostPort"); number != 0 {
				ports = append(ports, number)
			}
		}
	}
	return ports
}

// amounts is so much of a node, in thousandths of a core, a byte and a pod.
type amounts [3]int64

var amountNames = [len(amounts{})]string{"cpu", "memory", "pods"}

func (a *amounts) add(list api.Object) {
	for i, name := range amountNames {
		if list[name] == nil {
			continue
		}
		if quantity, err := resource.ParseQuantity(fmt.Sprint(list[name])); err == nil {
			a[i] += quantity.MilliValue()
		}
	}
}

func requestsOf(spec api.Object) amounts {
	total := amounts{2: 1000}
	for _, container := range spec.List("containers") {
		total.add(container.Map("resources", "requests"))
	}
	return total
}

// hasRoom reports whether a node's unfinished pods leave what another one requests.
func (m *Manager) hasRoom(node string, spec api.Object) bool {
	var free amounts
	free.add(m.store.Get(api.Nodes, "", node).Map("status", "allocatable"))
	for i, wanted := range requestsOf(spec) {
		if wanted == 0 || free[i] == 0 {
			continue
		}
		for _, pod := range m.store.PodsOn(node) {
			if !pod.Finished() {
				free[i] -= requestsOf(pod.Map("spec"))[i]
			}
		}
		if wanted > free[i] {
			return false
		}
	}
	return true
}
