package inventory

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/inventory/internal/hostrange"
	"github.com/okdup/okdup/inventory/internal/rewrite"
)

// MoveHosts moves the lines that list some hosts from one group's section to another's. It leaves to the operator a
// YAML file, a range that holds other hosts too, and a host whose variables would change.
func (e *Editor) MoveHosts(names []string, from, to string) {
	if len(names) == 0 {
		return
	}
	moves := func(pattern string) bool {
		hosts, err := hostrange.Expand(pattern, len(names))
		return err == nil && !slices.ContainsFunc(hosts.Names, func(name string) bool { return !slices.Contains(names, name) })
	}
	for _, path := range e.now.files {
		if !e.now.ini[path] || !e.now.editable(path) {
			continue
		}
		file := rewrite.ParseINI(e.now.source(path))
		file.MoveHosts(from, to, moves)
		if text := file.String(); text != e.now.source(path) {
			e.try(map[string]string{path: text}, sameVariables)
		}
	}
	e.left = append(e.left, func() (findings diag.Findings) {
		for _, name := range names {
			if h := e.now.Host(name); !h.InGroup(to) {
				findings = append(findings, finding(checkByHand, diag.Warning, h.Position,
					fmt.Sprintf("%s is still in [%s]: okdup cannot edit its entry, or its variables would change", name, from), "move it to ["+to+"] yourself"))
			}
		}
		return findings
	})
}
