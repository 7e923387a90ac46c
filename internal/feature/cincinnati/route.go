package cincinnati

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
)

// Update is one edge of a graph.
type Update struct {
	From        string  `json:"from"`
	Version     string  `json:"version"`
	Image       string  `json:"image"`
	Notes       string  `json:"notes,omitempty"`
	Recommended Verdict `json:"recommended"`
	Risks       []Risk  `json:"risks,omitempty"`
}

// Answer is a release's direct updates or, if To is set, the steps of the way there.
type Answer struct {
	APIVersion string        `json:"apiVersion"`
	Kind       string        `json:"kind"`
	From       string        `json:"from"`
	To         string        `json:"to,omitempty"`
	Updates    []Update      `json:"updates"`
	Findings   diag.Findings `json:"findings"`
}

// Updates lists what a cluster at a version is offered, newest first. Its error is a diag.Findings.
func (g *Graph) Updates(from string) (*Answer, error) {
	if err := g.lacks(&from).Err(); err != nil {
		return nil, err
	}
	answer := &Answer{APIVersion: diag.APIVersion, Kind: "GraphUpdates", From: from, Updates: append([]Update{}, g.direct(from)...), Findings: diag.Findings{}}
	dropped := g.releases[from].dropped
	for _, target := range slices.Sorted(maps.Keys(dropped)) {
		answer.Findings = append(answer.Findings, diag.Finding{
			Check: "graph", Severity: diag.Warning, Fix: "tell whoever keeps the graph",
			Message: fmt.Sprintf("the update to %s %s, so a cluster does not offer it", target, dropped[target]),
		})
	}
	return answer, nil
}

// Path finds the shortest way of recommended updates. Without one, the answer has an error among its
// findings, and the least risky way if there is any.
func (g *Graph) Path(from, to string) (*Answer, error) {
	if err := slices.Concat(g.lacks(&from), g.lacks(&to)).Err(); err != nil {
		return nil, err
	}
	answer := &Answer{APIVersion: diag.APIVersion, Kind: "GraphPath", From: from, To: to, Updates: []Update{}, Findings: diag.Findings{}}
	costs := g.costsTo(to)
	whole, reachable := costs[from]
	for at := from; reachable && at != to; {
		updates := g.direct(at)
		next := updates[slices.IndexFunc(updates, func(u Update) bool {
			rest, leadsThere := costs[u.Version]
			return leadsThere && rest.plus(u) == costs[at]
		})]
		answer.Updates, at = append(answer.Updates, next), next.Version
	}
	fault := diag.Finding{Check: "update-path", Severity: diag.Error}
	switch {
	case !reachable:
		fault.Message, fault.Fix = fmt.Sprintf("no updates lead from %s to %s", from, to), "choose another version, or the graph of another channel; no update leads back"
	case whole[0]+whole[1] > 0:
		fault.Message, fault.Fix = fmt.Sprintf("every way from %s to %s has known issues; this one has the fewest", from, to), "see whether they concern your cluster, or wait for a release that mends them"
	default:
		return answer, nil
	}
	answer.Findings = append(answer.Findings, fault)
	return answer, nil
}

// cost counts, in order of weight: updates that harm every cluster, updates that may harm this one, and all updates.
type cost [3]int

func (c cost) plus(u Update) cost {
	switch c[2]++; u.Recommended {
	case No:
		c[0]++
	case Unknown:
		c[1]++
	}
	return c
}

// costsTo has the cheapest way from each release that has one. It follows edges alone: OKD's versions do not sort in their order.
func (g *Graph) costsTo(target string) map[string]cost {
	into := map[string][]Update{}
	for _, r := range g.releases {
		for to, update := range r.updates {
			into[to] = append(into[to], update)
		}
	}
	costs := map[string]cost{target: {}}
	for queue := []string{target}; len(queue) > 0; queue = queue[1:] {
		for _, update := range into[queue[0]] {
			offer := costs[queue[0]].plus(update)
			if known, reached := costs[update.From]; !reached || slices.Compare(offer[:], known[:]) < 0 {
				costs[update.From], queue = offer, append(queue, update.From)
			}
		}
	}
	return costs
}

// lacks drops a leading v from the version, and refuses one that the graph does not have.
func (g *Graph) lacks(name *string) diag.Findings {
	if g.releases[*name] == nil {
		*name = strings.TrimPrefix(*name, "v")
	}
	if g.releases[*name] != nil {
		return nil
	}
	fault := diag.Finding{Check: "graph-version", Severity: diag.Error, File: g.source, Message: fmt.Sprintf("the graph has no version %q", *name)}
	all := slices.SortedFunc(maps.Keys(g.releases), g.newestFirst)
	alike := slices.DeleteFunc(slices.Clone(all), func(known string) bool {
		return !strings.HasPrefix(known, *name+".") && !strings.HasPrefix(known, *name+"-")
	})
	switch {
	case len(all) == 0:
		fault.Fix = "the graph is empty; check the channel's name"
	case len(alike) > 0:
		fault.Fix = "give it in full, such as " + alike[0]
	case strings.HasPrefix(*name, "3."):
		fault.Fix = "no update leads from 3.x to 4: workloads move to a new cluster. For updates within 3.x: okdup updates -i hosts"
	default:
		fault.Fix = fmt.Sprintf("its versions go from %s to %s; others are in other channels", all[len(all)-1], all[0])
	}
	return diag.Findings{fault}
}
