// Package cincinnati reads the update graphs of OKD 4 and OpenShift 4, and finds ways through them.
package cincinnati

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/okdup/okdup/diag"
)

// Graph holds the releases of one channel, and the updates between them.
type Graph struct {
	source   string
	releases map[string]*release
}

type release struct {
	name, image, notes string
	version            *version.Version
	// updates is keyed by the version that each leads to.
	updates map[string]Update
	// dropped has the reason for each conditional update that a cluster does not offer, by its target.
	dropped map[string]string
}

// document is a graph as it is served. Edges hold indexes of nodes, and conditional edges hold versions.
type document struct {
	Nodes []struct {
		Version, Payload string
		Metadata         struct{ URL string }
	}
	Edges            [][]*int
	ConditionalEdges []struct {
		Edges []struct{ From, To string }
		Risks []declaredRisk
	}
	// Kind and Value are all that a server's refusal has.
	Kind, Value string
}

// Parse names source in its error, which is a diag.Findings.
func Parse(source string, content []byte) (*Graph, error) {
	var doc document
	g := &Graph{source: source, releases: map[string]*release{}}
	err := json.Unmarshal(content, &doc)
	if err == nil {
		err = g.build(doc)
	}
	if err == nil {
		return g, nil
	}
	fault := diag.Finding{Check: "graph", Severity: diag.Error, File: source, Message: err.Error(), Fix: "give the JSON that an update service answers, with nodes and edges"}
	lineAt := func(offset int64) int {
		return 1 + bytes.Count(content[:min(max(offset-1, 0), int64(len(content)))], []byte("\n"))
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		fault.Line, fault.Message = lineAt(syntax.Offset), "it is not JSON: "+err.Error()
	} else if misfit, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		fault.Line, fault.Message = lineAt(misfit.Offset), fmt.Sprintf("%s cannot hold a JSON %s", cmp.Or(misfit.Field, "a graph"), misfit.Value)
	}
	return nil, diag.Findings{fault}
}

func (g *Graph) build(doc document) error {
	switch {
	case doc.Nodes == nil && doc.Value != "":
		return fmt.Errorf("it is a server's refusal, not a graph: %s: %s", doc.Kind, doc.Value)
	case doc.Nodes == nil:
		return errors.New("it has no list of nodes")
	}
	for i, node := range doc.Nodes {
		parsed, err := version.ParseSemantic(node.Version)
		if err != nil {
			return fmt.Errorf("node %d has %q, which is no semantic version", i, node.Version)
		} else if g.releases[node.Version] != nil {
			return fmt.Errorf("node %d repeats the version %s", i, node.Version)
		}
		g.releases[node.Version] = &release{name: node.Version, image: node.Payload, notes: node.Metadata.URL, version: parsed, updates: map[string]Update{}, dropped: map[string]string{}}
	}
	for i, edge := range doc.Edges {
		if len(edge) != 2 || slices.ContainsFunc(edge, func(index *int) bool { return index == nil || *index < 0 || *index >= len(doc.Nodes) }) {
			return fmt.Errorf("edge %d is not a pair of indexes of the %d nodes", i, len(doc.Nodes))
		}
		g.link(doc.Nodes[*edge[0]].Version, doc.Nodes[*edge[1]].Version, Yes, nil)
	}
	return g.addConditional(doc)
}

func (g *Graph) addConditional(doc document) error {
	listed := map[[2]string]int{}
	for i, group := range doc.ConditionalEdges {
		verdict, risks := weigh(group.Risks)
		for _, edge := range group.Edges {
			from := g.releases[edge.From]
			if from == nil || g.releases[edge.To] == nil {
				return fmt.Errorf("conditional edge %d leads from %q to %q, and no node has one of these", i, edge.From, edge.To)
			}
			pair := [2]string{edge.From, edge.To}
			// A cluster drops the undecidable ones before it counts, and a plain edge yields even to those.
			if !undecidable(risks) {
				listed[pair]++
			}
			switch {
			case listed[pair] == 0:
				from.drop(edge.To, "has a risk without a rule that a cluster knows")
			case listed[pair] > 1:
				from.drop(edge.To, "is among the conditional edges twice")
			case !undecidable(risks):
				delete(from.dropped, edge.To)
				g.link(edge.From, edge.To, verdict, risks)
			}
		}
	}
	return nil
}

func (r *release) drop(target, reason string) {
	delete(r.updates, target)
	r.dropped[target] = reason
}

func (g *Graph) link(from, to string, verdict Verdict, risks []Risk) {
	if target := g.releases[to]; from != to {
		g.releases[from].updates[to] = Update{From: from, Version: to, Image: target.image, Notes: target.notes, Recommended: verdict, Risks: risks}
	}
}

func (g *Graph) newestFirst(a, b string) int {
	switch first, second := g.releases[a].version, g.releases[b].version; {
	case second.LessThan(first):
		return -1
	case first.LessThan(second):
		return 1
	}
	return cmp.Compare(b, a)
}

// direct lists a release's updates, newest first.
func (g *Graph) direct(from string) []Update {
	return slices.SortedFunc(maps.Values(g.releases[from].updates), func(a, b Update) int { return g.newestFirst(a.Version, b.Version) })
}
