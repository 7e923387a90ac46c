package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/okdup/okdup/diag"
)

// Diffs writes each diff under the names that it is true of, and then counts them.
func Diffs(w io.Writer, diffs []diag.ConfigDiff) error {
	_, err := io.WriteString(w, StyleOf(w).Diffs(diffs))
	return err
}

// DiffsJSON writes diffs and findings as a versioned document.
func DiffsJSON(w io.Writer, diffs []diag.ConfigDiff, findings diag.Findings) error {
	return JSON(w, struct {
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Diffs      []diag.ConfigDiff `json:"diffs"`
		Findings   diag.Findings     `json:"findings"`
	}{diag.APIVersion, "Diff", diag.FoldDiffs(diffs), findings.Sorted()})
}

// Diffs is the text that the function of the same name writes.
func (s Style) Diffs(diffs []diag.ConfigDiff) string {
	var b strings.Builder
	names := map[diag.DiffKind][]string{}
	for _, d := range diag.FoldDiffs(diffs) {
		names[d.Kind] = append(names[d.Kind], d.Names...)
		b.WriteString(s.Wrap(s.Bold(diffSubject(d))) + "\n" + s.Diff(d.Diff, "") + "\n")
	}
	if len(names) == 0 {
		return "No differences.\n"
	}
	// A node's taints and labels have a diff of their own.
	nodes := Union(names[diag.NodeDiff], nil)
	fmt.Fprintf(&b, "Differences in %s and %s.\n", Plural(len(names[diag.GroupDiff]), "group"), Plural(len(nodes), "node"))
	return b.String()
}
