package rpm

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
)

// solver grows a request into a consistent set of packages, greedily, as yum 3 does.
type solver struct {
	available     []*Package // oldest first
	before, after set
	removing      bool // broken dependants are removed, not updated
}

func newSolver(installed set, available []*Package) *solver {
	return &solver{available: available, before: installed, after: maps.Clone(installed)}
}

func (s *solver) newest(wanted func(*Package) bool) *Package {
	var best *Package
	for _, p := range s.available {
		if wanted(p) && (best == nil || best.Name == p.Name || len(p.Name) < len(best.Name)) {
			best = p
		}
	}
	return best
}

func (s *solver) add(p *Package) {
	s.after[p.Name] = p
	maps.DeleteFunc(s.after, func(name string, old *Package) bool { return s.before[name] == old && p.obsoletes(old) })
}

// acceptable reports whether p may be added: it is new or newer, and its name is not yet in the transaction.
func (s *solver) acceptable(p *Package) bool {
	old := s.before[p.Name]
	return s.after[p.Name] == old && (old == nil || p.compare(old) > 0)
}

// successor returns the package that obsoletes old, or else its newest version.
func (s *solver) successor(old *Package, fits func(*Package) bool) *Package {
	if p := s.newest(func(p *Package) bool { return p.obsoletes(old) && s.acceptable(p) && fits(p) }); p != nil {
		return p
	}
	return s.newest(func(p *Package) bool { return p.Name == old.Name && s.acceptable(p) && fits(p) })
}

// supersedes reports whether p is newer than both the installed version and the one chosen so far.
func (s *solver) supersedes(p *Package) bool {
	newerThan := func(other *Package) bool { return other == nil || p.compare(other) > 0 }
	return newerThan(s.before[p.Name]) && newerThan(s.after[p.Name])
}

// unmet is a requirement that the transaction would leave unmet.
type unmet struct {
	needy *Package
	need  string
}

func (s *solver) broken() (all []unmet) {
	for _, p := range s.after.sorted() {
		for _, need := range p.Requires {
			if !s.after.satisfies(need) && (s.before[p.Name] != p || s.before.satisfies(need)) {
				all = append(all, unmet{p, need})
			}
		}
	}
	return all
}

// solve updates a package whose requirement breaks to its newest version, whatever was asked for.
// That one's requirements then replace the versions that were asked for.
func (s *solver) solve() error {
	overridden := false
	for broken := s.broken(); len(broken) > 0; broken = s.broken() {
		p, need := broken[0].needy, broken[0].need
		installed := s.before[p.Name] == p
		if s.removing && installed {
			delete(s.after, p.Name)
			continue
		}
		var fix *Package
		if installed {
			fix = s.successor(p, func(*Package) bool { return true })
		}
		if fix == nil {
			fix = s.newest(func(q *Package) bool { return q.satisfies(need) && s.supersedes(q) })
		}
		if fix == nil && overridden {
			fix = s.newest(func(q *Package) bool { return q.Name == p.Name && s.supersedes(q) })
		}
		if fix == nil {
			return fmt.Errorf("Package: %s\n           Requires: %s", p, need) //nolint:staticcheck // yum's words
		}
		overridden = overridden || s.after[fix.Name] != s.before[fix.Name]
		s.add(fix)
	}
	return s.conflict()
}

func (s *solver) conflict() error {
	install, _ := s.changes()
	for _, p := range install {
		for _, other := range s.after.sorted() {
			if other != p && (slices.ContainsFunc(p.Conflicts, other.satisfies) || slices.ContainsFunc(other.Conflicts, p.satisfies)) {
				return fmt.Errorf("%s conflicts with %s", p.Name, other)
			}
		}
	}
	return nil
}

// fileConflicts is what only rpm's test of the transaction finds, since it needs the packages' files.
func (s *solver) fileConflicts() (conflicts []string) {
	install, _ := s.changes()
	for _, p := range install {
		for _, other := range s.after.sorted() {
			for _, entry := range p.Files {
				if theirs := other.file(entry.Path); theirs != nil && (!bytes.Equal(theirs.Data, entry.Data) || theirs.Target != entry.Target) {
					conflicts = append(conflicts, fmt.Sprintf("file %s from install of %s conflicts with file from package %s", entry.Path, p, other))
				}
			}
		}
	}
	return conflicts
}

// changes lists what to install, requirements first, and what to remove, dependants first.
func (s *solver) changes() (install, remove []*Package) {
	install = ordered(slices.DeleteFunc(s.after.sorted(), func(p *Package) bool { return s.before[p.Name] == p }))
	remove = ordered(slices.DeleteFunc(s.before.sorted(), func(p *Package) bool { return s.after[p.Name] != nil }))
	slices.Reverse(remove)
	return install, remove
}

func ordered(packages []*Package) []*Package {
	var order []*Package
	seen := map[*Package]bool{}
	var visit func(*Package)
	visit = func(p *Package) {
		if seen[p] {
			return
		}
		seen[p] = true
		for _, other := range packages {
			if slices.ContainsFunc(p.Requires, other.satisfies) {
				visit(other)
			}
		}
		order = append(order, p)
	}
	for _, p := range packages {
		visit(p)
	}
	return order
}
