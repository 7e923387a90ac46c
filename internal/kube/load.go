package kube

import (
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/okdup/okdup/internal/memo"
)

// amounts is so much of a node, in thousandths of a core, of a byte and of a pod.
type amounts [3]int64

var amountNames = [len(amounts{})]string{"cpu", "memory", "pods"}

func thousandths(quantity string) (int64, bool) {
	parsed, err := resource.ParseQuantity(quantity)
	return parsed.MilliValue(), err == nil
}

func requested(pod *Pod) amounts { return requests.Of(pod.Spec.PodSpec) }

var requests = memo.New(requestsOf)

func requestsOf(spec *PodSpec) amounts {
	sum := amounts{2: 1000}
	for i, name := range amountNames[:2] {
		for _, container := range spec.Containers {
			amount, _ := thousandths(container.Resources.Requests[name]) // with none, it takes nothing
			sum[i] += amount
		}
		// Init containers run one at a time, before the others.
		for _, container := range spec.InitContainers {
			amount, _ := thousandths(container.Resources.Requests[name])
			sum[i] = max(sum[i], amount)
		}
	}
	return sum
}

// load is what a node's pods leave of it.
type load struct {
	free amounts
	// picky lists those of the pods that can clash with a newcomer which is not picky itself.
	pods, picky []*Pod
}

func loadOf(node *Node, pods []*Pod) load {
	var l load
	for i, name := range amountNames {
		var limited bool
		if l.free[i], limited = thousandths(node.Status.Allocatable[name]); !limited {
			l.free[i] = math.MaxInt64
		}
	}
	for _, pod := range pods {
		l.add(pod, requested(pod))
	}
	return l
}

func (l *load) add(pod *Pod, wanted amounts) {
	for i, amount := range wanted {
		l.free[i] -= amount
	}
	if l.pods = append(l.pods, pod); picky(pod) {
		l.picky = append(l.picky, pod)
	}
}

func (l *load) clone() *load { return &load{l.free, slices.Clip(l.pods), slices.Clip(l.picky)} }

func picky(pod *Pod) bool {
	return len(pod.Spec.Affinity.PodAntiAffinity.Required) > 0 || len(hostPorts(pod)) > 0
}

func (l *load) fits(pod *Pod, wanted amounts) bool {
	for i, amount := range wanted {
		if amount > 0 && amount > l.free[i] {
			return false
		}
	}
	neighbours := l.picky
	if picky(pod) {
		neighbours = l.pods
	}
	return !slices.ContainsFunc(neighbours, func(other *Pod) bool { return clash(pod, other) })
}
