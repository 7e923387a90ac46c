package upgrade

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// controlPlaneGroups are the groups that nobody names without meaning the masters.
var controlPlaneGroups = []string{"all", "OSEv3", "masters", "etcd"}

// accidentalMasters lists the masters that --limit takes in only through a glob, or a group of nodes.
func (r *rollback) accidentalMasters() (names []string) {
	if r.limit == nil {
		return nil
	}
	terms, _ := r.inventory.Terms(r.options.Limit) // a pattern that cannot be read names nothing outright
	onlyExcludes := len(terms) > 0
	for _, term := range terms {
		if slices.Contains(controlPlaneGroups, term) {
			return nil
		}
		onlyExcludes = onlyExcludes && strings.HasPrefix(term, "!")
	}
	if onlyExcludes {
		return nil
	}
	for _, h := range r.settings.Hosts {
		if h.Master && r.limit[h.Name] && !slices.Contains(terms, h.Name) {
			names = append(names, h.Name)
		}
	}
	return names
}

// limitWithout is the pattern for the hosts of this run, less some.
func (c *Client) limitWithout(names ...string) string {
	pattern := "all"
	for _, h := range c.settings.Hosts {
		if slices.Contains(names, h.Name) || c.limit != nil && !c.limit[h.Name] {
			pattern += ":!" + h.Name
		}
	}
	return pattern
}

// isWorker reports whether the inventory has the host as a node, and as nothing else.
func (c *Client) isWorker(name string) bool {
	return slices.ContainsFunc(c.settings.Hosts, func(h *settings.Host) bool { return h.Name == name && !h.Master && !h.Etcd })
}

// offerLeavingOut adds, to each error about a worker, that the others can go back without those workers.
func (r *rollback) offerLeavingOut(findings diag.Findings) {
	blocks := func(f diag.Finding) bool { return r.whole && f.Severity == diag.Error && r.isWorker(f.Host) }
	var workers []string
	for _, f := range findings {
		if blocks(f) {
			workers = append(workers, f.Host)
		}
	}
	offer := "; or go back without the host, with --limit '" + r.limitWithout(workers...) + "'"
	for i, f := range findings {
		if blocks(f) {
			findings[i].Fix += offer
		}
	}
}
