package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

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
type Taint struct {
	Key       string `json:"key"`
	Value     string `json:"value,omitempty"`
	Effect    string `json:"effect"`
	TimeAdded string `json:"timeAdded,omitempty"`
}

// Toleration is a pod's toleration.
type Toleration struct {
	Key, Operator, Value, Effect string
	// TolerationSeconds is nil for no limit.
	TolerationSeconds *int64
}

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

	// mu guards what is worked out on first use.
	mu sync.Mutex
	// loads is in the order of nodes.
	loads []load
	// admitting lists the indexes of the nodes in service that a way of choosing nodes admits.
	admitting map[string][]int
	// bySpec spares siblings the spelling of their way.
	bySpec map[*PodSpec][]int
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
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.loads == nil {
		p.weigh()
	}
	var leaving, stranded []*Pod
	for _, node := range nodes {
		leaving = append(leaving, p.onNode[node]...)
	}
	fuller := map[int]*load{}
	for _, pod := range leaving {
		if !pod.Drains() {
			continue
		}
		candidates, wanted := p.nodesFor(pod.Spec.PodSpec), requested(pod)
		at := slices.IndexFunc(candidates, func(i int) bool {
			return cmp.Or(fuller[i], &p.loads[i]).fits(pod, wanted) && !slices.Contains(nodes, p.nodes[i].Metadata.Name)
		})
		if at < 0 {
			stranded = append(stranded, pod)
			continue
		}
		i := candidates[at]
		if fuller[i] == nil {
			fuller[i] = p.loads[i].clone()
		}
		fuller[i].add(pod, wanted)
	}
	return stranded
}

func (p *Placement) weigh() {
	p.admitting, p.bySpec = map[string][]int{}, map[*PodSpec][]int{}
	for i := range p.nodes {
		p.loads = append(p.loads, loadOf(&p.nodes[i], p.onNode[p.nodes[i].Metadata.Name]))
	}
}

// Shortfalls says what the node lacks for all of these pods together, as in "150m of CPU". It is empty if they fit.
func Shortfalls(node *Node, pods []*Pod) (lacking []string) {
	free := loadOf(node, pods).free
	if cpu := -free[0]; cpu > 0 {
		lacking = append(lacking, fmt.Sprintf("%dm of CPU", cpu))
	}
	const mebibyte = 1000 << 20
	if memory := -free[1]; memory > 0 {
		lacking = append(lacking, fmt.Sprintf("%dMi of memory", (memory+mebibyte-1)/mebibyte))
	}
	if count := -free[2] / 1000; count > 0 {
		lacking = append(lacking, fmt.Sprintf("room for %d of the pods", count))
	}
	return lacking
}

func (p *Placement) nodesFor(spec *PodSpec) []int {
	if admitted, known := p.bySpec[spec]; known {
		return admitted
	}
	way := spec.NodeChoice()
	if spec.Affinity.NodeAffinity.Required != nil {
		way += " required"
	}
	for _, t := range spec.Tolerations {
		way += fmt.Sprintf(" %q", []string{t.Key, t.Operator, t.Value, t.Effect})
	}
	admitted, known := p.admitting[way]
	if !known {
		for i := range p.nodes {
			if node := &p.nodes[i]; node.Ready() && !node.Spec.Unschedulable && spec.Allows(node) {
				admitted = append(admitted, i)
			}
		}
		p.admitting[way] = admitted
	}
	p.bySpec[spec] = admitted
	return admitted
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
