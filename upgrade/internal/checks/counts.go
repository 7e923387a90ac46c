package checks

import (
	"fmt"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Count says of how many hosts a claim is known to hold. Total is 0 for a claim about the cluster.
type Count struct {
	Passed, Total int
	// Some follows "3 of 9", in the place of a claim about all of them.
	Some string
}

// Worded is the claim with its count. It says "every" only if that is true, or is what has failed.
func (r Result) Worded() string {
	switch count := r.Count; {
	case count.Total == 0:
		return r.Claim
	case count.Passed < count.Total && r.Findings.Err() == nil:
		return fmt.Sprintf("%d of %d %s", count.Passed, count.Total, count.Some)
	default:
		return fmt.Sprintf("%s (%d of %d)", r.Claim, count.Passed, count.Total)
	}
}

func (j *judge) count(aspect string) Count {
	release := j.Settings.Release
	masters := j.listed(func(h *settings.Host) bool { return h.Master })
	nodes := func(some string) Count { return Count{passed(j.expected(), j.findings), j.allNodes(), some} }
	switch aspect {
	case "etcd":
		members := j.listed(func(h *settings.Host) bool { return h.Etcd })
		return Count{passed(j.Members(), j.findings), members, "etcd members are healthy"}
	case "masters":
		return Count{passed(j.Masters(), j.findings), masters, "masters' own APIs answer"}
	case "packages":
		return nodes("nodes have " + release + "'s packages, and their excluders are on")
	case "nodes":
		return nodes("nodes are Ready at " + settings.KubernetesOf(release) + " on their group's configuration, with their sync and network pods")
	case "network-pods":
		return nodes("nodes run no sdn or ovs pod with an older image than its DaemonSet")
	case Build:
		return nodes("nodes run one build: their packages, kubelet, static pods, and sync and network pods")
	}
	return Count{}
}

// countReturned counts anew the nodes of a rollback, which may leave the masters out.
func (in Input) countReturned(results []Result) []Result {
	returned := in.Where(func(h *facts.Host) bool { return h.Node && in.Chosen(h) })
	for i, result := range results {
		if result.Name == "nodes" {
			some := "nodes went back, and are Ready at " + settings.FromKubernetes + " with their old packages"
			results[i].Count = Count{passed(returned, result.Findings), in.allNodes(), some}
		}
	}
	return results
}

// listed counts in the inventory, since the facts leave out the hosts that could not be read.
func (in Input) listed(test func(*settings.Host) bool) int {
	n := 0
	for _, h := range in.Settings.Hosts {
		if test(h) {
			n++
		}
	}
	return n
}

// allNodes also counts the Nodes that the inventory lacks.
func (in Input) allNodes() int {
	n := in.listed(func(h *settings.Host) bool { return h.Node })
	if in.API != nil {
		n = max(n, len(in.API.Nodes))
	}
	return n
}

// passed counts the hosts without an error. An error about no host leaves all of them in doubt.
func passed(judged []*facts.Host, findings diag.Findings) int {
	failed := map[string]bool{}
	for _, f := range findings {
		if f.Severity == diag.Error {
			failed[f.Host] = true
		}
	}
	n := 0
	for _, h := range judged {
		if !failed[h.Name] && !failed[""] {
			n++
		}
	}
	return n
}
