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

// fits reports whether p could join without changing what the transaction has already chosen.
func (s *solver) fits(p *Package) bool {
	for _, need := range p.Requires {
		if !s.after.satisfies(need) && s.newest(func(q *Package) bool { return q.satisfies(need) && s.acceptable(q) }) == nil {
			return false
		}
	}
	return true
}

func (s *solver) broken() (*Package, string) {
	for _, p := range s.after.sorted() {
		for _, need := range p.Requires {
			if !s.after.satisfies(need) && (s.before[p.Name] != p || s.before.satisfies(need)) {
				return p, need
			}
		}
	}
	return nil, ""
}

func (s *solver) solve() error {
	for p, need := s.broken(); p != nil; p, need = s.broken() {
		if s.removing && s.before[p.Name] == p {
			delete(s.after, p.Name)
			continue
		}
		var fix *Package
		if s.before[p.Name] == p {
			fix = s.successor(p, s.fits)
		}
		if fix == nil {
			fix = s.newest(func(q *Package) bool { return q.satisfies(need) && s.acceptable(q) })
		}
		if fix == nil {
			return fmt.Errorf("Package: %s\n           Requires: %s", p, need) //nolint:staticcheck // yum's words
		}
		s.add(fix)
	}
	return s.conflict()
}

func (s *solver) conflict() error {
	install, _ := s.changes()
	for _, p := range install {
		for _, other := range s.after.sorted() {
			if other == p {
				continue
			}
			if slices.ContainsFunc(p.Conflicts, other.satisfies) || slices.ContainsFunc(other.Conflicts, p.satisfies) {
				return fmt.Errorf("%s conflicts with %s", p.Name, other)
			}
			for _, entry := range p.Files {
				if theirs := other.file(entry.Path); theirs != nil && (!bytes.Equal(theirs.Data, entry.Data) || theirs.Target != entry.Target) {
					return fmt.Errorf("file %s from install of %s conflicts with file from package %s", entry.Path, p, other)
				}
			}
		}
	}
	return nil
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
