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

// CountNodes counts the judged nodes of which an Aspect has found nothing. some follows "3 of 9".
func CountNodes(some string, judged func(*Checker) []*facts.Host) func(*Checker) Count {
	return func(c *Checker) Count { return Count{passed(judged(c), c.findings), c.allNodes(), some} }
}

// CountMasters is the same for the masters.
func CountMasters(c *Checker) Count {
	return Count{passed(c.Masters(), c.findings), c.listed(func(h *settings.Host) bool { return h.Master }), "masters' own APIs answer"}
}

func countMembers(c *Checker) Count {
	return Count{passed(c.Members(), c.findings), c.listed(func(h *settings.Host) bool { return h.Etcd }), "etcd members are healthy"}
}
