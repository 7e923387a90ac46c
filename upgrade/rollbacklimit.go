package upgrade

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
)

// controlPlaneGroups are the groups that nobody names without meaning the masters.
var controlPlaneGroups = []string{"all", "OSEv3", "masters", "etcd"}

// accidentalMasters lists the masters that --limit takes in only through a glob, or a group of nodes.
func (s *session) accidentalMasters() (names []string) {
	if s.limit == nil {
		return nil
	}
	terms, _ := s.inventory.Terms(s.options.Limit) // a pattern that cannot be read names nothing outright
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
	for _, h := range s.settings.Hosts {
		if h.Master && s.limit[h.Name] && !slices.Contains(terms, h.Name) {
			names = append(names, h.Name)
		}
	}
	return names
}

// limitWithout is the pattern for the hosts of this run, less some.
func (s *session) limitWithout(names ...string) string {
	pattern := "all"
	for _, h := range s.settings.Hosts {
		if slices.Contains(names, h.Name) || !s.reaches(h.Name) {
			pattern += ":!" + h.Name
		}
	}
	return pattern
}

// offerLeavingOut adds, to each error about a worker, that the others can go back without those workers.
func (s *session) offerLeavingOut(findings diag.Findings) {
	blocks := func(f diag.Finding) bool { return f.Severity == diag.Error && s.isWorker(f.Host) }
	var workers []string
	for _, f := range findings {
		if blocks(f) {
			workers = append(workers, f.Host)
		}
	}
	offer := "; or go back without the host, with --limit '" + s.limitWithout(workers...) + "'"
	for i, f := range findings {
		if blocks(f) {
			findings[i].Fix += offer
		}
	}
}

func (s *session) reachesMasters() bool { return slices.ContainsFunc(s.observer.Masters, s.reaches) }
