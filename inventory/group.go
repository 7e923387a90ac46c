package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
)

const (
	groupAll       = "all"
	groupUngrouped = "ungrouped"

	maxHosts  = 50_000
	maxGroups = 100_000
	// maxWork bounds the memberships and copied variables that a small file can multiply into.
	maxWork = 3_000_000
)

type group struct {
	name string
	at   Position
	// index is the group's place in Inventory.groups.
	index int
	// declared is set by a section of hosts or children; a :vars section is not enough.
	declared bool
	// early is set if it was not declared by the end of the file that first names it.
	early             bool
	parents, children []*group
	// hosts are listed in the group itself, and members also through its descendants.
	hosts, members  []*Host
	depth, priority int
	// inline comes from the inventory files, and files from the group_vars of each of Inventory.varsDirs.
	inline scope
	files  []scope
}

// lineage is what hosts that are listed in the same groups share.
type lineage struct {
	// groups holds those groups and their ancestors, weakest first.
	groups []*group
}

func (l *loader) group(name string, at Position) *group {
	g := l.groupByName[name]
	if g == nil {
		g = &group{name: name, at: at, index: len(l.groups), priority: 1, inline: scope{}}
		l.groupByName[name], l.groups = g, append(l.groups, g)
	}
	return g
}

func (l *loader) spend(work int, at Position) error {
	if l.work += work; l.work > maxWork || len(l.groups) > maxGroups {
		return refusal(checkLimit, at, "the inventory has too many groups, or repeats its hosts in too many of them", "Keep only this cluster's groups in the file.")
	}
	return nil
}

// link is one line of a :children section.
type link struct {
	parent, child *group
	at            Position
}

// arrangeGroups links the groups, ranks them, and works out who is in each.
func (l *loader) arrangeGroups(links []link) error {
	all, ungrouped := l.groupByName[groupAll], l.groupByName[groupUngrouped]
	links = append(links, link{parent: all, child: ungrouped})
	linked := map[[2]*group]Position{}
	connect := func(k link) {
		if _, ok := linked[[2]*group{k.parent, k.child}]; !ok {
			linked[[2]*group{k.parent, k.child}] = k.at
			k.parent.children, k.child.parents = append(k.parent.children, k.child), append(k.child.parents, k.parent)
		}
	}
	for _, k := range links {
		if k.child == all {
			return refusal(checkSyntax, k.at, "the group all holds every group, so it cannot be a child", "Remove this line.")
		}
		connect(k)
	}
	for _, g := range l.groups {
		if g != all && len(g.parents) == 0 {
			connect(link{parent: all, child: g, at: g.at})
		}
	}
	if err := l.rankGroups(linked); err != nil {
		return err
	}
	l.settleUngrouped(all, ungrouped)
	if err := l.assignLineages(all); err != nil {
		return err
	}
	return l.gatherMembers(all)
}

// rankGroups sets each depth to the longest path from "all", and refuses a loop.
func (l *loader) rankGroups(linked map[[2]*group]Position) error {
	const visiting = -1
	tooDeep := func(g *group) error {
		return refusal(checkLimit, g.at, fmt.Sprintf("groups are nested more than %d deep", pyvalue.MaxDepth), "Nest fewer groups as children.")
	}
	var rank func(g *group, nesting int) error
	rank = func(g *group, nesting int) error {
		if g.depth > 0 || g.name == groupAll {
			return nil
		}
		g.depth = visiting
		depth := 0
		for _, parent := range g.parents {
			switch {
			case parent.depth == visiting:
				return refusal(checkSyntax, linked[[2]*group{parent, g}],
					fmt.Sprintf("making %s a child of %s forms a loop of groups", g.name, parent.name), "Remove one line of the loop.")
			case nesting > pyvalue.MaxDepth:
				return tooDeep(g)
			}
			if err := rank(parent, nesting+1); err != nil {
				return err
			}
			depth = max(depth, parent.depth+1)
		}
		if g.depth = depth; depth > pyvalue.MaxDepth {
			return tooDeep(g)
		}
		return nil
	}
	for _, g := range l.groups {
		if err := rank(g, 0); err != nil {
			return err
		}
	}
	return nil
}

// settleUngrouped leaves in "ungrouped" exactly the hosts that have no group of their own.
func (l *loader) settleUngrouped(all, ungrouped *group) {
	ungrouped.hosts = nil
	for _, h := range l.hosts {
		if h.listedIn = slices.DeleteFunc(h.listedIn, func(g *group) bool { return g == all || g == ungrouped }); len(h.listedIn) == 0 {
			h.listedIn, ungrouped.hosts = []*group{ungrouped}, append(ungrouped.hosts, h)
		}
	}
}

// reachable returns start and the groups that next leads to from there, nearest first, and
// the number of links that it followed.
func reachable(start []*group, next func(*group) []*group) (found []*group, steps int) {
	found, seen := slices.Clone(start), map[*group]bool{}
	for _, g := range start {
		seen[g] = true
	}
	for i := 0; i < len(found); i++ {
		for _, g := range next(found[i]) {
			if steps++; !seen[g] {
				seen[g], found = true, append(found, g)
			}
		}
	}
	return found, steps
}

func (l *loader) assignLineages(all *group) error {
	shared := map[string]*lineage{}
	var key []byte
	for _, h := range l.hosts {
		key = key[:0]
		for _, g := range h.listedIn {
			key = append(strconv.AppendInt(key, int64(g.index), 36), ' ')
		}
		if h.lineage = shared[string(key)]; h.lineage != nil {
			continue
		}
		groups, steps := reachable(append([]*group{all}, h.listedIn...), func(g *group) []*group { return g.parents })
		slices.SortFunc(groups, func(a, b *group) int {
			return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.priority, b.priority), strings.Compare(a.name, b.name))
		})
		h.lineage = &lineage{groups}
		shared[string(key)] = h.lineage
		if err := l.spend(steps, h.Position); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) gatherMembers(all *group) error {
	lastGroup := make(map[*Host]*group, len(l.hosts))
	for _, g := range l.groups {
		if g.members = g.hosts; g == all || len(g.children) == 0 {
			continue
		}
		g.members = nil
		descendants, steps := reachable(g.children, func(g *group) []*group { return g.children })
		l.work += steps
		for _, source := range append(descendants, g) {
			for _, h := range source.hosts {
				if lastGroup[h] != g {
					lastGroup[h], g.members = g, append(g.members, h)
				}
			}
			if err := l.spend(len(source.hosts), g.at); err != nil {
				return err
			}
		}
	}
	all.members = l.hosts
	return nil
}

func hostNames(hosts []*Host) []string {
	names := make([]string, len(hosts))
	for i, h := range hosts {
		names[i] = h.Name
	}
	return names
}

// listGroups builds the variable "groups".
func (inv *Inventory) listGroups() Value {
	entries := make([]pyvalue.Entry, len(inv.groups))
	for i, g := range inv.groups {
		entries[i] = pyvalue.Entry{Key: pyvalue.NewString(g.name), Value: pyvalue.NewStrings(hostNames(g.members))}
	}
	return pyvalue.NewDict(entries...)
}
