package bundles

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/okd4/release"
)

// operator is one package's bundles, from the oldest to the newest.
type operator struct {
	*checker
	mode     string
	bundles  []*bundle
	channels []string
	graphs   map[channelIn]*graph
}

type channelIn struct {
	channel string
	catalog release.Release
}

func (c *checker) checkPackage(bundles []*bundle, mode string) Package {
	p := Package{Name: bundles[0].pkg, UpdateGraph: mode, Channels: []Channel{}}
	if mode == "" {
		return p
	}
	slices.SortFunc(bundles, func(a, b *bundle) int { return cmp.Or(a.version.Compare(b.version), cmp.Compare(a.name, b.name)) })
	o := &operator{checker: c, mode: mode, bundles: bundles, graphs: map[channelIn]*graph{}}
	for _, b := range bundles {
		o.channels = append(o.channels, b.channels...)
	}
	slices.Sort(o.channels)
	o.channels = slices.Compact(o.channels)
	for _, name := range o.channels {
		p.Channels = append(p.Channels, o.checkChannel(name))
	}
	o.checkDefaultChannel()
	return p
}

func (o *operator) members(channel string) []*bundle {
	return slices.DeleteFunc(slices.Clone(o.bundles), func(b *bundle) bool { return !slices.Contains(b.channels, channel) })
}

func (o *operator) graph(channel string, catalog release.Release) *graph {
	key := channelIn{channel, catalog}
	if o.graphs[key] == nil {
		o.graphs[key] = newGraph(slices.DeleteFunc(o.members(channel), func(b *bundle) bool { return !b.catalogs.holds(catalog) }), o.mode)
	}
	return o.graphs[key]
}

// checkDefaultChannel goes by the newest bundle that names one, as a catalog does.
func (o *operator) checkDefaultChannel() {
	published := false
	for _, b := range slices.Backward(o.bundles) {
		if !b.catalogs.holds(o.target) {
			continue
		}
		if published = true; b.defaultChannel == "" {
			continue
		}
		if len(o.graph(b.defaultChannel, o.target).entries) == 0 {
			o.add("bundle-channel", diag.Error, b.at.defaultChannel, fmt.Sprintf("the default channel %s has no bundle in the catalog of %s", b.defaultChannel, o.target),
				"name one that has, such as "+b.channels[0])
		}
		return
	}
	if newest := o.bundles[len(o.bundles)-1]; !published {
		o.add("bundle-channel", diag.Warning, newest.at.catalogs, fmt.Sprintf("the catalog of %s has no bundle of %s", o.target, newest.pkg), "publish one whose "+rangeKey+" includes "+o.target.String())
	}
}

func (o *operator) checkChannel(name string) Channel {
	g, members := o.graph(name, o.target), o.members(name)
	channel := Channel{Name: name, Edges: []Edge{}}
	sound := o.checkShape(name, g)
	if sound && g.head() != nil {
		channel.Head = g.head().name
	}
	// A bundle that only later catalogs hold cannot be installed yet.
	installable := func(b *bundle) bool { return sound && b.catalogs.from <= o.target }
	stranded := slices.DeleteFunc(slices.Clone(members), func(b *bundle) bool { return !installable(b) || !g.strands(b) })
	mends := g.mends(stranded, o.mode)
	for _, b := range members {
		v := Version{
			Name: b.name, Version: b.version.String(), Catalogs: b.catalogsText, MaxOpenShiftVersion: b.maximum.String(),
			InCatalog: g.byName[b.name] != nil, Stranded: slices.Contains(stranded, b), Mend: mends[b.name],
		}
		if next := g.next(b); next != nil && installable(b) {
			v.UpdatesTo = next.name
		}
		if v.Stranded {
			o.reportStranded(name, b, v.Mend)
		} else if installable(b) {
			o.checkHold(name, b)
		}
		channel.Versions = append(channel.Versions, v)
	}
	for _, b := range g.entries {
		o.checkEdges(name, g, b)
		channel.Edges = append(channel.Edges, o.edgesTo(b, members)...)
	}
	if sound && len(g.heads) == 1 {
		for _, b := range g.unreachable() {
			if !g.strands(b) {
				o.add("bundle-graph", diag.Error, b.at.name,
					fmt.Sprintf("in channel %s of %s, %s is neither skipped nor on the head's chain of replaces, so opm refuses the catalog", name, o.target, b.name),
					"add it to the spec.skips of "+g.head().name)
			}
		}
	}
	return channel
}

// edgesTo includes those from bundles of other channels, and from names that no bundle here has.
func (o *operator) edgesTo(b *bundle, members []*bundle) (edges []Edge) {
	if b.replaces != "" {
		edges = append(edges, Edge{b.replaces, b.name, edgeReplaces})
	}
	for _, name := range b.skips {
		edges = append(edges, Edge{name, b.name, edgeSkips})
	}
	for _, old := range members {
		if b.edge(old) == edgeSkipRange {
			edges = append(edges, Edge{old.name, b.name, edgeSkipRange})
		}
	}
	return edges
}

// checkShape is false if the graph loops, so that nothing can be said about updates.
func (o *operator) checkShape(channel string, g *graph) bool {
	where := fmt.Sprintf("channel %s of %s", channel, o.target)
	if cycle := g.cycle(); cycle != nil {
		o.add("bundle-graph", diag.Error, g.byName[cycle[0]].at.replaces, where+" has a cycle: "+strings.Join(cycle, " replaces "), "let each bundle replace only an older one")
		return false
	}
	switch {
	case len(g.entries) > 0 && len(g.heads) == 0:
		o.add("bundle-graph", diag.Error, g.entries[len(g.entries)-1].at.name, where+" has no head: every bundle is replaced or skipped", "let each bundle replace or skip only older ones")
		return false
	case len(g.heads) > 1:
		var names []string
		for _, b := range g.heads {
			names = append(names, b.name)
		}
		o.add("bundle-heads", diag.Error, g.head().at.name, fmt.Sprintf("%s has %d heads, and may have one: %s", where, len(names), strings.Join(names, ", ")),
			"name each but the newest in a newer bundle's spec.replaces or spec.skips; olm.skipRange does not count")
	}
	return true
}

func (o *operator) checkEdges(channel string, g *graph, b *bundle) {
	if o.mode == semverMode {
		return
	}
	if b.skipRange != nil && b.replaces == "" {
		severity := diag.Info
		if slices.ContainsFunc(g.entries, func(old *bundle) bool { return b.edge(old) == edgeSkipRange }) {
			severity = diag.Warning
		}
		o.add("bundle-skip-range", severity, b.at.skipRange, b.name+" has olm.skipRange and no spec.replaces, which prunes any older bundles from channel "+channel,
			"to keep them installable, name the last of them in spec.replaces")
	}
	if b.replaces == "" || g.byName[b.replaces] != nil {
		return
	}
	const effect = "; an installed one still updates, but the publishing pipeline refuses this"
	fix := "name it in spec.skips, or cover it with olm.skipRange, in place of spec.replaces"
	switch i := slices.IndexFunc(o.bundles, func(old *bundle) bool { return old.name == b.replaces }); {
	case i < 0:
		o.add("bundle-replaces", diag.Warning, b.at.replaces, fmt.Sprintf("%s replaces %s, which is not among these bundles", b.name, b.replaces), "check the name; if that bundle is gone, "+fix)
	case !o.bundles[i].catalogs.holds(o.target):
		o.add("bundle-replaces", diag.Warning, b.at.replaces,
			fmt.Sprintf("%s replaces %s, which is published for %s and so not in the catalog of %s%s", b.name, b.replaces, o.bundles[i].catalogsText, o.target, effect), fix)
	default:
		o.add("bundle-replaces", diag.Info, b.at.replaces, fmt.Sprintf("%s replaces %s, which is in another channel: %s", b.name, b.replaces, strings.Join(o.bundles[i].channels, ", ")),
			"to take that update, change the Subscription's channel")
	}
}
