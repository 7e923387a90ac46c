package inventory

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/suggest"
	"github.com/okdup/okdup/inventory/internal/jinja"
)

// lookalikes lists the real variables of Ansible and openshift-ansible that are within two slips
// of another real one, and so are not typing mistakes.
//
//go:embed lookalikes.txt
var lookalikes string

// shortestTypo is the length below which too many different names are a slip apart.
const shortestTypo = 8

// misspeltVariables finds the assignments whose name is nearly one that was asked for. usage must be locked.
func (inv *Inventory) misspeltVariables() (found []misread) {
	var asked []string
	for name, directly := range inv.usage.names {
		if directly && len(name) >= shortestTypo {
			asked = append(asked, name)
		}
	}
	if slices.Sort(asked); len(asked) == 0 {
		return nil
	}
	meanings := map[string]string{}
	for _, name := range strings.Fields(lookalikes) {
		meanings[name] = ""
	}
	var referenced map[string]bool
	inv.eachScope(func(s scope, hosts []*Host) {
		for name, v := range s {
			meant, known := meanings[name]
			if !known {
				if _, isAsked := inv.usage.names[name]; !isAsked && isName(name) {
					meant = closest(name, asked)
				}
				meanings[name] = meant
			}
			if meant == "" || s[meant] != nil || len(found) > maxMisreads {
				continue
			}
			if referenced == nil {
				referenced = inv.referencedNames()
			}
			if referenced[name] {
				continue
			}
			f := finding(checkVariableName, diag.Warning, v.at, fmt.Sprintf("nothing reads %s; did you mean %s?", name, meant), "Rename it to "+meant+", or remove it.")
			found = append(found, misread{f, func() bool {
				return slices.ContainsFunc(hosts, func(h *Host) bool { return inv.askedOf(h, meant)() })
			}})
		}
	})
	return found
}

// eachScope visits every scope with the hosts that it applies to.
func (inv *Inventory) eachScope(visit func(scope, []*Host)) {
	visit(inv.extra, inv.hosts)
	for _, g := range inv.groups {
		visit(g.inline, g.members)
		for _, s := range g.files {
			visit(s, g.members)
		}
	}
	for first := 0; first < len(inv.hosts); {
		// The hosts of a range follow each other, and may share one scope.
		h, end := inv.hosts[first], first+1
		for h.sharedEntry > 0 && end < len(inv.hosts) && inv.hosts[end].sharedEntry == h.sharedEntry {
			end++
		}
		visit(h.inlineScope(), inv.hosts[first:end])
		first = end
	}
	for i, h := range inv.hosts {
		visit(h.files, inv.hosts[i:i+1])
	}
}

// referencedNames holds the words of every template, since a name that one refers to is meant.
func (inv *Inventory) referencedNames() map[string]bool {
	names := map[string]bool{}
	inv.eachScope(func(s scope, _ []*Host) {
		for _, v := range s {
			v.value.Contains(func(part Value) bool {
				if part.Kind() == pyvalue.String && jinja.IsTemplate(part.String()) {
					for _, name := range jinja.Names(part.String()) {
						names[name] = true
					}
				}
				return false
			})
		}
	})
	return names
}

// closest returns the known name that word is a misspelling of, or "": one that differs in case, by
// one slip, or, if it is long, by two. That is stricter than a suggestion, as it can refuse a file.
func closest(word string, known []string) string {
	const longName = 20
	word = strings.ToLower(word)
	best, fewest := "", 3
	for _, name := range known {
		allowed := min(fewest-1, 1)
		if len(name) >= longName {
			allowed = fewest - 1
		}
		for lower := strings.ToLower(name); allowed >= 0 && suggest.WithinEdits(word, lower, allowed); allowed-- {
			best, fewest = name, allowed
		}
	}
	return best
}
