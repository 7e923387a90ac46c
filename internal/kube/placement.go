package kube

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// Selector is a label selector.
type Selector struct {
	MatchLabels      map[string]string
	MatchExpressions []Requirement
}

// Requirement is one expression of a label or node selector.
type Requirement struct {
	Key, Operator string
	Values        []string
}

var operators = map[string]selection.Operator{
	"In": selection.In, "NotIn": selection.NotIn,
	"Exists": selection.Exists, "DoesNotExist": selection.DoesNotExist,
	"Gt": selection.GreaterThan, "Lt": selection.LessThan,
}

// Matches applies the server's own rules.
func (s Selector) Matches(set map[string]string) bool {
	for _, expression := range s.MatchExpressions {
		requirement, err := labels.NewRequirement(expression.Key, operators[expression.Operator], expression.Values)
		if err != nil || !requirement.Matches(labels.Set(set)) {
			return false
		}
	}
	return labels.SelectorFromValidatedSet(s.MatchLabels).Matches(labels.Set(set))
}

// Taint is a node's taint.
type Taint struct{ Key, Value, Effect string }

// Toleration is a pod's toleration.
type Toleration struct{ Key, Operator, Value, Effect string }

func (t Toleration) tolerates(taint Taint) bool {
	return (t.Effect == "" || t.Effect == taint.Effect) && (t.Key == "" || t.Key == taint.Key) &&
		(t.Operator == "Exists" || t.Value == taint.Value)
}

// Allows reports whether the pod's selector, node affinity and tolerations admit the node.
func (s PodSpec) Allows(node *Node) bool {
	for _, taint := range node.Spec.Taints {
		tolerated := slices.ContainsFunc(s.Tolerations, func(t Toleration) bool { return t.tolerates(taint) })
		if !tolerated && taint.Effect != "PreferNoSchedule" {
			return false
		}
	}
	return s.Chooses(node.Metadata.Labels)
}

// NodeChoice spells out the pod's selector and node affinity. It is empty if the pod has neither.
func (s PodSpec) NodeChoice() string {
	var terms []string
	if required := s.Affinity.NodeAffinity.Required; required != nil {
		for _, term := range required.NodeSelectorTerms {
			var parts []string
			for _, expression := range term.MatchExpressions {
				parts = append(parts, strings.TrimSpace(expression.Key+" "+expression.Operator+" "+strings.Join(expression.Values, "|")))
			}
			terms = append(terms, "("+strings.Join(parts, ", ")+")")
		}
	}
	return strings.TrimSpace(labels.Set(s.NodeSelector).String() + " " + strings.Join(terms, " or "))
}

// Chooses reports whether the pod's selector and node affinity admit a node with these labels.
func (s PodSpec) Chooses(nodeLabels map[string]string) bool {
	if !(Selector{MatchLabels: s.NodeSelector}).Matches(nodeLabels) {
		return false
	}
	required := s.Affinity.NodeAffinity.Required
	if required == nil {
		return true
	}
	for _, term := range required.NodeSelectorTerms {
		// Unlike an empty label selector, an empty term matches nothing.
		if len(term.MatchExpressions) > 0 && (Selector{MatchExpressions: term.MatchExpressions}).Matches(nodeLabels) {
			return true
		}
	}
	return false
}

// Placement predicts where the scheduler could put pods. It knows selectors, node affinity, taints,
// host ports, CPU, memory and pod counts, and required anti-affinity on one node; not volumes.
type Placement struct {
	nodes  []Node
	onNode map[string][]*Pod
}

// NewPlacement indexes the running pods by node.
func NewPlacement(nodes []Node, pods []Pod) *Placement {
	p := &Placement{nodes: nodes, onNode: map[string][]*Pod{}}
	for i := range pods {
		if pod := &pods[i]; !pod.Finished() {
			p.onNode[pod.Spec.NodeName] = append(p.onNode[pod.Spec.NodeName], pod)
		}
	}
	return p
}

// PodsOn lists a node's unfinished pods.
func (p *Placement) PodsOn(node string) []*Pod { return p.onNode[node] }

// Stranded lists the pods that a drain of the nodes, all at once, would leave with nowhere to go.
func (p *Placement) Stranded(nodes ...string) []*Pod {
	var leaving, stranded []*Pod
	moved, out := map[string][]*Pod{}, map[string]bool{}
	for _, node := range nodes {
		leaving, out[node] = append(leaving, p.onNode[node]...), true
	}
	for _, pod := range leaving {
		if !pod.Drains() {
			continue
		}
		i := slices.IndexFunc(p.nodes, func(other Node) bool {
			name := other.Metadata.Name
			return !out[name] && other.Ready() && !other.Spec.Unschedulable && pod.Spec.Allows(&other) &&
				fits(pod, &other, slices.Concat(p.onNode[name], moved[name]))
		})
		if i < 0 {
			stranded = append(stranded, pod)
			continue
		}
		name := p.nodes[i].Metadata.Name
		moved[name] = append(moved[name], pod)
	}
	return stranded
}

func fits(pod *Pod, node *Node, neighbours []*Pod) bool {
	if slices.ContainsFunc(neighbours, func(other *Pod) bool { return clash(pod, other) }) {
		return false
	}
	if most, err := resource.ParseQuantity(node.Status.Allocatable["pods"]); err == nil && most.CmpInt64(int64(len(neighbours))) <= 0 {
		return false
	}
	for _, name := range []string{"cpu", "memory"} {
		free, err := resource.ParseQuantity(node.Status.Allocatable[name])
		wanted := requested(pod, name)
		if err != nil || wanted.IsZero() {
			continue
		}
		for _, other := range neighbours {
			free.Sub(requested(other, name))
		}
		if free.Cmp(wanted) < 0 {
			return false
		}
	}
	return true
}

func requested(pod *Pod, name string) resource.Quantity {
	var sum resource.Quantity
	for _, container := range pod.Spec.Containers {
		if quantity, err := resource.ParseQuantity(container.Resources.Requests[name]); err == nil {
			sum.Add(quantity)
		}
	}
	// Init containers run one at a time, before the others.
	for _, container := range pod.Spec.InitContainers {
		if quantity, err := resource.ParseQuantity(container.Resources.Requests[name]); err == nil && quantity.Cmp(sum) > 0 {
			sum = quantity
		}
	}
	return sum
}

func clash(pod, other *Pod) bool {
	taken := hostPorts(other)
	return shuns(pod, other) || shuns(other, pod) || slices.ContainsFunc(hostPorts(pod), func(port Port) bool { return slices.Contains(taken, port) })
}

func shuns(pod, other *Pod) bool {
	for _, term := range pod.Spec.Affinity.PodAntiAffinity.Required {
		namespaces := term.Namespaces
		if len(namespaces) == 0 {
			namespaces = []string{pod.Metadata.Namespace}
		}
		if term.LabelSelector != nil && slices.Contains(namespaces, other.Metadata.Namespace) && term.LabelSelector.Matches(other.Metadata.Labels) {
			return true
		}
	}
	return false
}

func hostPorts(pod *Pod) []Port {
	var ports []Port
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if port.HostPort != 0 {
				ports = append(ports, Port{port.HostPort, cmp.Or(port.Protocol, "TCP")})
			}
		}
	}
	return ports
}
