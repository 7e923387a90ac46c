package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/okdup/okdup/diag"
)

// DiffKind says whose configuration a diff is of.
type DiffKind string

// A group's configuration is its ConfigMap; a node's is the files that it runs with.
const (
	GroupDiff DiffKind = "group"
	NodeDiff  DiffKind = "node"
)

// ConfigDiff is one change of node configuration, and the groups or nodes that get it.
type ConfigDiff struct {
	Kind  DiffKind `json:"kind"`
	Names []string `json:"names"`
	// Diff is in unified format.
	Diff string `json:"diff"`
}

// FoldDiffs drops empty diffs and joins equal ones of the same kind, keeping their order.
func FoldDiffs(diffs []ConfigDiff) []ConfigDiff {
	type change struct {
		kind DiffKind
		diff string
	}
	folded, index := []ConfigDiff{}, map[change]int{}
	for _, d := range diffs {
		if d.Diff == "" {
			continue
		}
		key := change{d.Kind, d.Diff}
		if _, seen := index[key]; !seen {
			index[key] = len(folded)
			folded = append(folded, ConfigDiff{Kind: d.Kind, Diff: d.Diff})
		}
		folded[index[key]].Names = append(folded[index[key]].Names, d.Names...)
	}
	return folded
}

// Diffs writes each diff under the names that it is true of, and then counts them.
func Diffs(w io.Writer, diffs []ConfigDiff) error {
	_, err := io.WriteString(w, StyleOf(w).Diffs(diffs))
	return err
}

// DiffsJSON writes diffs and findings as a versioned document.
func DiffsJSON(w io.Writer, diffs []ConfigDiff, findings diag.Findings) error {
	return JSON(w, struct {
		APIVersion string        `json:"apiVersion"`
		Kind       string        `json:"kind"`
		Diffs      []ConfigDiff  `json:"diffs"`
		Findings   diag.Findings `json:"findings"`
	}{diag.APIVersion, "Diff", FoldDiffs(diffs), findings.Sorted()})
}

// Diffs is the text that the function of the same name writes.
func (s Style) Diffs(diffs []ConfigDiff) string {
	var b strings.Builder
	count := map[DiffKind]int{}
	for _, d := range FoldDiffs(diffs) {
		count[d.Kind] += len(d.Names)
		heading := fmt.Sprintf("%s %s", d.Kind, Names(d.Names))
		if len(d.Names) > 1 {
			heading = fmt.Sprintf("%s: %s", Plural(len(d.Names), string(d.Kind)), Names(d.Names))
		}
		b.WriteString(s.Bold(heading) + "\n" + s.Diff(d.Diff, "") + "\n")
	}
	if len(count) == 0 {
		return "No differences.\n"
	}
	fmt.Fprintf(&b, "Differences in %s and %s.\n", Plural(count[GroupDiff], "group"), Plural(count[NodeDiff], "node"))
	return b.String()
}
