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
	// chain follows replaces down from the newest head, and place is each one's index in it.
	chain []*bundle
	place map[string]int
	// Of the chain's entries that are not skipped, namedBy has the first to replace or skip each name,
	// and ranged all that have a skipRange.
	namedBy map[string]int
	ranged  []int
	// ends remembers the answers of end.
	ends map[*bundle]*bundle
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
	g.followChain()
	return g
}

// followChain works out the chain and its indexes from the edges as they are now.
func (g *graph) followChain() {
	size := len(g.chain)
	g.chain, g.ranged = nil, nil
	g.place, g.namedBy, g.ends = make(map[string]int, size), make(map[string]int, size), make(map[*bundle]*bundle, size)
	for b := g.head(); b != nil; b = g.byName[b.replaces] {
		if _, looped := g.place[b.name]; looped {
			break
		}
		g.place[b.name] = len(g.chain)
		g.chain = append(g.chain, b)
	}
	for i, b := range slices.Backward(g.chain) {
		if g.skipped[b.name] {
			continue
		}
		g.namedBy[b.replaces] = i
		for _, name := range b.skips {
			g.namedBy[name] = i
		}
		if b.skipRange != nil {
			g.ranged = append(g.ranged, i)
		}
	}
	slices.Reverse(g.ranged)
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
	var nearest *bundle
	limit, onChain := g.place[installed.name]
	if !onChain {
		limit = len(g.chain)
	}
	if i, named := g.namedBy[installed.name]; named && i < limit {
		nearest, limit = g.chain[i], i
	}
	for _, i := range g.ranged {
		if i >= limit {
			break
		}
		if g.chain[i].skipRange(installed.version) {
			return g.chain[i]
		}
	}
	return nearest
}

// end is where the updates of an installed bundle stop.
func (g *graph) end(installed *bundle) *bundle {
	end, known := g.ends[installed]
	if known {
		return end
	}
	end = installed
	if next := g.next(installed); next != nil {
		end = g.end(next)
	}
	g.ends[installed] = end
	return end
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
		for _, b := range slices.Backward(trial.chain) {
			if b.version.GT(old.version) && !trial.skipped[b.name] && !trial.strands(b) {
				successor = b
				break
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
			trial.skipped[old.name] = true
		}
		mends[old.name] = mend
		// The head is not stranded, so no mend takes its place away.
		trial.followChain()
	}
	return mends
}
