package facts

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
)

// EvictedFile lists the workloads that a node's drains evicted, so that a resumed run still waits for them.
// It is on the node because a large cluster's lists would bloat the journal, which every master holds.
const EvictedFile = host.StateDir + "/evicted"

// Evicted maps workloads to how many ready pods each had before a drain.
type Evicted map[kube.Ref]int

// EvictedRef is a workload's key in Evicted. It has an API path only if kube.Replicated knows the workload's kind.
func EvictedRef(workload kube.WorkloadName) kube.Ref {
	resource, replicated := kube.Replicated(workload.Kind)
	if !replicated {
		resource = kube.Resource{Kind: workload.Kind}
	}
	return resource.Ref(workload.Namespace, workload.Name)
}

// Lines is what an operation appends to the EvictedFile. It begins a new line, since the last append may have been cut short.
func (e Evicted) Lines(operation string) []byte {
	lines := []byte("\n")
	for ref, ready := range e {
		lines = fmt.Appendln(lines, operation, ref.Resource.Kind, ref.Namespace, ref.Name, ready)
	}
	return lines
}

// Evicted is what the host's drains have noted in an operation.
func (h *Host) Evicted(operation string) Evicted {
	return parseEvicted(string(h.Files[EvictedFile].Content), operation)
}

func parseEvicted(text, operation string) Evicted {
	evicted := Evicted{}
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) != 5 || words[0] != operation {
			continue
		}
		if ready, err := strconv.Atoi(words[4]); err == nil {
			ref := EvictedRef(kube.WorkloadName{Kind: words[1], Namespace: words[2], Name: words[3]})
			evicted[ref] = max(evicted[ref], ready)
		}
	}
	return evicted
}
