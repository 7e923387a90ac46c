package bundles

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
)

func (o *operator) holdsCluster(b *bundle) bool { return b.maximum != 0 && b.maximum < o.target }

// afterHolds follows a bundle through the catalogs at which its maximum, and its successors', stop the cluster.
// It returns the first bundle that lets the cluster reach the target, or the one that is stuck.
func (o *operator) afterHolds(channel string, b *bundle) *bundle {
	for o.holdsCluster(b) {
		next := o.graph(channel, b.maximum).end(b)
		if next.maximum != 0 && next.maximum <= b.maximum {
			return next
		}
		b = next
	}
	return b
}

// checkHold finds a maximum that no update lifts in time.
func (o *operator) checkHold(channel string, b *bundle) {
	stuck := o.afterHolds(channel, b)
	if !o.holdsCluster(stuck) {
		return
	}
	// Older bundles that lead to the same one give the same finding, which is shown once.
	fix := fmt.Sprintf("publish an update of it with a higher maximum in the catalog of %s", stuck.maximum)
	if next := o.graph(channel, o.target).next(stuck); next != nil && !next.catalogs.holds(stuck.maximum) && next.catalogs.from > stuck.maximum {
		fix = fmt.Sprintf("in %s, set %s: %q", next.at.catalogs.file, rangeKey, span{stuck.maximum, next.catalogs.to})
	}
	o.add("bundle-blocks-update", diag.Error, stuck.at.maximum,
		fmt.Sprintf("%s keeps the cluster at %s, where channel %s has no update that lifts its %s", stuck.name, stuck.maximum, channel, maximumKey), fix)
}

func (o *operator) reportStranded(channel string, b *bundle, mend *Edge) {
	g := o.graph(channel, o.target)
	cause := "nothing in channel " + channel + " updates it"
	if end := g.end(b); len(g.entries) == 0 {
		cause = "the catalog has no channel " + channel
	} else if end != b {
		cause = fmt.Sprintf("in channel %s its updates end at %s, short of the head", channel, end.name)
	}
	severity, message := diag.Error, fmt.Sprintf("an installed %s is stranded on %s: %s", b.name, o.target, cause)
	fixes := o.waysOn(channel, b, mend)
	if freed := o.afterHolds(channel, b); o.holdsCluster(freed) {
		message += fmt.Sprintf("; and %s keeps the cluster at %s", maximumKey, freed.maximum)
	} else if freed != b && !g.strands(freed) {
		// No cluster can get into this state, so the publisher has done enough.
		severity, message = diag.Warning, message+fmt.Sprintf("; but its %s keeps the cluster at %s until it is updated", maximumKey, b.maximum)
		fixes = slices.Insert(fixes, 0, fmt.Sprintf("on %s, let it update to %s", b.maximum, o.graph(channel, b.maximum).end(b).name))
	}
	o.add("bundle-stranded", severity, b.at.name, message, strings.Join(fixes, "\nor "))
}

// waysOn lists the edges and annotations that would each give a stranded bundle an update.
func (o *operator) waysOn(channel string, b *bundle, mend *Edge) (ways []string) {
	if mend != nil {
		ways = append(ways, map[string]string{
			edgeReplaces:  fmt.Sprintf("in %s, set spec.replaces: %s", mend.To, mend.From),
			edgeSkips:     fmt.Sprintf("in %s, add %s to spec.skips", mend.To, mend.From),
			edgeSkipRange: fmt.Sprintf("in %s, let the annotation olm.skipRange hold %s", mend.To, b.version),
		}[mend.Type])
	}
	// A cluster that the bundle holds back must find the other channel in its own catalog.
	catalog := o.target
	if o.holdsCluster(b) {
		catalog = b.maximum
	}
	for _, other := range o.channels {
		g := o.graph(other, catalog)
		if next := g.next(b); other != channel && next != nil && !g.strands(b) {
			ways = append(ways, fmt.Sprintf("on %s, change the Subscription to channel %s, where it updates to %s", catalog, other, next.name))
			if mend == nil {
				ways = append(ways, fmt.Sprintf("add %s to the %schannels.v1 of %s", channel, bundleKeys, next.name))
			}
			break
		}
	}
	if mend != nil {
		return ways
	}
	// The channel has nothing newer in this catalog. It may have in others.
	for _, newer := range slices.Backward(o.members(channel)) {
		removal := newer.firstRemoval()
		if newer.catalogs.holds(o.target) || o.holdsCluster(newer) || removal != nil && removal.In <= o.target || newer.version.LT(b.version) {
			continue
		}
		wider := span{min(newer.catalogs.from, o.target), newer.catalogs.to}
		if wider.to != 0 {
			wider.to = max(wider.to, o.target)
		}
		way := fmt.Sprintf("if %s runs on %s, set its %s: %q", newer.name, o.target, rangeKey, wider)
		if newer != b && newer.edge(b) == "" {
			way += ", and add " + b.name + " to its spec.skips"
		}
		ways = append(ways, way)
		break
	}
	if len(ways) == 0 {
		ways = append(ways, fmt.Sprintf("publish a newer bundle in channel %s for %s, whose olm.skipRange holds %s", channel, o.target, b.version))
	}
	return ways
}
