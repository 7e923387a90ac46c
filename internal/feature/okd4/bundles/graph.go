package bundles

import (
	"slices"
)

// graph is one channel in one release's catalog.
type graph struct {
	// entries go from the oldest to the newest. They are copies, whose edges are the catalog's.
	entries []*bundle
	byName  map[string]*bundle
	skipped map[string]bool
	// heads are the entries that none replaces or skips. A sound channel has one.
	heads []*bundle
	// chain follows replaces down from the newest head.
	chain []*bundle
}

// newGraph takes the entries in the order of their versions.
func newGraph(entries []*bundle, mode string) *graph {
	g := &graph{byName: map[string]*bundle{}, skipped: map[string]bool{}}
	replaced := map[string]bool{}
	for i, original := range entries {
		b := new(*original)
		if mode == semverMode {
			if b.replaces = ""; i > 0 {
				b.replaces = entries[i-1].name
			}
		} else {
			for _, name := range b.skips {
				g.skipped[name] = true
			}
		}
		g.entries, g.byName[b.name], replaced[b.replaces] = append(g.entries, b), b, true
	}
	for _, b := range g.entries {
		if !replaced[b.name] && !g.skipped[b.name] {
			g.heads = append(g.heads, b)
		}
	}
	for b := g.head(); b != nil && !slices.Contains(g.chain, b); b = g.byName[b.replaces] {
		g.chain = append(g.chain, b)
	}
	return g
}

func (g *graph) head() *bundle {
	if len(g.heads) == 0 {
		return nil
	}
	return g.heads[len(g.heads)-1]
}

// edge says how b updates an installed bundle, or is empty.
func (b *bundle) edge(installed *bundle) string {
	switch {
	case b.name == installed.name:
		return ""
	case b.replaces == installed.name:
		return edgeReplaces
	case slices.Contains(b.skips, installed.name):
		return edgeSkips
	case b.skipRange != nil && b.skipRange(installed.version):
		return edgeSkipRange
	}
	return ""
}

// next is the update that OLM picks: the one nearest the head that is not skipped. It never goes down the chain.
func (g *graph) next(installed *bundle) *bundle {
	for _, b := range g.chain {
		if b.name == installed.name {
			break
		}
		if !g.skipped[b.name] && b.edge(installed) != "" {
			return b
		}
	}
	return nil
}

// end is where the updates of an installed bundle stop.
func (g *graph) end(installed *bundle) *bundle {
	for next := installed; next != nil; next = g.next(installed) {
		installed = next
	}
	return installed
}

func (g *graph) strands(installed *bundle) bool {
	return g.head() == nil || g.end(installed).name != g.head().name
}

// cycle names the entries of a loop of replaces, or is nil.
func (g *graph) cycle() []string {
	cleared := map[string]bool{}
	for _, b := range g.entries {
		var path []string
		for ; b != nil && !cleared[b.name]; b = g.byName[b.replaces] {
			if i := slices.Index(path, b.name); i >= 0 {
				return append(path[i:], b.name)
			}
			path = append(path, b.name)
		}
		for _, name := range path {
			cleared[name] = true
		}
	}
	return nil
}

// unreachable lists what opm validate calls stranded: neither skipped, nor on the chain before its first skipped entry.
func (g *graph) unreachable() []*bundle {
	reached := g.chain
	if i := slices.IndexFunc(reached, func(b *bundle) bool { return g.skipped[b.name] }); i >= 0 {
		reached = reached[:i]
	}
	return slices.DeleteFunc(slices.Clone(g.entries), func(b *bundle) bool { return g.skipped[b.name] || slices.Contains(reached, b) })
}

// mends finds an edge for each stranded bundle, such that all of them can be added together. It tries
// each on a copy, from the newest down, since one edge often brings older versions along.
func (g *graph) mends(stranded []*bundle, mode string) map[string]*Edge {
	mends := map[string]*Edge{}
	trial := newGraph(g.entries, mode)
	for _, old := range slices.Backward(stranded) {
		if !trial.strands(old) {
			for b := trial.next(old); b != nil && mends[old.name] == nil; b = trial.next(b) {
				mends[old.name] = mends[b.name]
			}
			continue
		}
		var successor *bundle
		for _, b := range trial.chain {
			if b.version.GT(old.version) && !trial.skipped[b.name] && !trial.strands(b) {
				successor = b
			}
		}
		if successor == nil {
			continue
		}
		mend := &Edge{From: old.name, To: successor.name, Type: edgeSkips}
		switch {
		case mode == semverMode:
			// Only the annotation is sure to outlive a graph that is made from the versions.
			mend.Type, successor.skips = edgeSkipRange, append(slices.Clone(successor.skips), old.name)
		case successor.replaces == "" && trial.byName[old.name] != nil && !trial.skipped[old.name]:
			mend.Type, successor.replaces = edgeReplaces, old.name
		default:
			successor.skips = append(slices.Clone(successor.skips), old.name)
		}
		mends[old.name], trial = mend, newGraph(trial.entries, mode)
	}
	return mends
}
