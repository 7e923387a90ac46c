package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/okdup/okdup/upgrade"
)

// SuggestedGroups writes each group with its nodes, labels and settings, and then the findings.
func SuggestedGroups(w io.Writer, suggestion *upgrade.Suggestion) error {
	s := StyleOf(w)
	var b strings.Builder
	for _, g := range suggestion.Groups {
		nodes := "no nodes"
		if len(g.Hosts) > 0 {
			nodes = Names(g.Hosts)
		}
		fmt.Fprintf(&b, "%s: %s\n", s.Bold(Harmless(g.Name)), nodes)
		if len(g.Labels) > 0 {
			fmt.Fprintf(&b, "  labels: %s\n", Harmless(strings.Join(g.Labels, ", ")))
		}
		if len(g.Settings) > 0 {
			fmt.Fprintf(&b, "  edits:  %s\n", Harmless(strings.Join(g.Settings, ", ")))
		}
	}
	if len(suggestion.Findings) > 0 {
		b.WriteString("\n" + s.Findings(suggestion.Findings))
	}
	return Say(w, b.String())
}

// SuggestedDiffs writes the changes of the inventory's files.
func SuggestedDiffs(w io.Writer, files []upgrade.SuggestedFile) error {
	for _, file := range files {
		if _, err := io.WriteString(w, StyleOf(w).Diff(file.Diff, "")); err != nil {
			return err
		}
	}
	return nil
}
