package inventory

import "slices"

// sameBut compares the hosts, their groups, their order and their variables.
func sameBut(touched touches, a, b *Inventory) bool {
	differs := func(g *group) bool {
		other := b.groupByName[g.name]
		return other == nil || !slices.EqualFunc(g.members, other.members, func(x, y *Host) bool { return x.Name == y.Name })
	}
	if len(a.groups) != len(b.groups) || slices.ContainsFunc(a.groups, differs) {
		return false
	}
	return slices.EqualFunc(a.hosts, b.hosts, newComparison(touched).same)
}

// sameVariables compares the hosts and their variables, whatever groups they are in.
func sameVariables(a, b *Inventory) bool {
	c := newComparison(only())
	return len(a.hosts) == len(b.hosts) && !slices.ContainsFunc(a.hosts, func(x *Host) bool {
		y := b.hostsByName[x.Name]
		return y == nil || !c.same(x, y)
	})
}

// comparison compares the hosts of two inventories, and what they have from their groups only once.
type comparison struct {
	touched touches
	// inherited holds the variables that differ for hosts that have none of their own.
	inherited map[[2]*lineage][]string
}

func newComparison(touched touches) comparison {
	return comparison{touched, map[[2]*lineage][]string{}}
}

func (c comparison) same(x, y *Host) bool {
	lineages := [2]*lineage{x.lineage, y.lineage}
	inherited, known := c.inherited[lineages]
	if !known {
		bareX, bareY := x.bare(), y.bare()
		inherited = differing(bareX, bareY, slices.Concat(slices.Collect(bareX.scopes()), slices.Collect(bareY.scopes())))
		c.inherited[lineages] = inherited
	}
	own := differing(x, y, []scope{x.files, x.inlineScope(), y.files, y.inlineScope()})
	// The host may override what differs in its groups.
	isChanged := func(name string) bool { return !c.touched(x.Name, name) && !sameValue(x, y, name) }
	return x.Name == y.Name && !slices.ContainsFunc(inherited, isChanged) && !slices.ContainsFunc(own, isChanged)
}

// differing lists the variables of the scopes that the two hosts do not have alike.
func differing(x, y *Host, scopes []scope) (names []string) {
	for _, s := range scopes {
		for name := range s {
			if !sameValue(x, y, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func sameValue(x, y *Host, name string) bool {
	ofX, ofY := x.find(name), y.find(name)
	if ofX == nil || ofY == nil {
		return ofX == ofY
	}
	a, b := x.stored(ofX), y.stored(ofY)
	// NaN is not equal to itself.
	return a.Equal(b) || a.Repr() == b.Repr()
}
