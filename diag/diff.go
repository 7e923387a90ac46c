package diag

// DiffKind says whose configuration a diff is of.
type DiffKind string

// A group's configuration is its ConfigMap; a node's is the files that it runs with.
const (
	GroupDiff DiffKind = "group"
	NodeDiff  DiffKind = "node"
)

// ConfigDiff is one change of node configuration, and the groups or nodes that get it.
type ConfigDiff struct {
	// Kind says whether this is a group's ConfigMap or the files that a node runs with.
	Kind DiffKind `json:"kind"`
	// Names lists the groups or nodes that get the change.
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
