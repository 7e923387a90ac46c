package nodegroup

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/okdup/okdup/diag"
)

// MarksAnnotation is where a Node says which of its taints and labels okdup put there.
const MarksAnnotation = "okdup/marks"

// Marks are taints and labels of a Node.
type Marks struct {
	// Taints has each value under its TaintID.
	Taints map[string]string `json:"taints,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
}

// TaintID is what a Node has at most one taint for.
func TaintID(key, effect string) string { return key + ":" + effect }

// SplitTaintID undoes TaintID.
func SplitTaintID(id string) (key, effect string) {
	key, effect, _ = strings.Cut(id, ":")
	return key, effect
}

// Empty reports whether there are none.
func (m Marks) Empty() bool { return len(m.Taints)+len(m.Labels) == 0 }

// Equal makes no difference between a nil map and an empty one.
func (m Marks) Equal(other Marks) bool {
	return maps.Equal(m.Taints, other.Taints) && maps.Equal(m.Labels, other.Labels)
}

// Among leaves the marks that others has too, with the same value.
func (m Marks) Among(others Marks) Marks {
	return Marks{Taints: shared(m.Taints, others.Taints), Labels: shared(m.Labels, others.Labels)}
}

func shared(a, b map[string]string) map[string]string {
	both := map[string]string{}
	for key, value := range a {
		if other, has := b[key]; has && other == value {
			both[key] = value
		}
	}
	return both
}

// Spelled lists the marks in order, as in "taint gpu=true:NoSchedule" and "label rack=r1".
func (m Marks) Spelled() (all []string) {
	for _, id := range slices.Sorted(maps.Keys(m.Taints)) {
		key, effect := SplitTaintID(id)
		all = append(all, "taint "+key+"="+m.Taints[id]+":"+effect)
	}
	for _, key := range slices.Sorted(maps.Keys(m.Labels)) {
		all = append(all, "label "+key+"="+m.Labels[key])
	}
	return all
}

// DiffMarks is the unified diff of two sets of marks, or "" if they are equal.
func DiffMarks(oldName, newName string, before, after Marks) string {
	text := func(m Marks) string { return strings.Join(append(m.Spelled(), ""), "\n") }
	return udiff.Unified(oldName+"/taints-and-labels", newName+"/taints-and-labels", text(before), text(after))
}

type marksNote struct {
	APIVersion string `json:"apiVersion"`
	Marks
}

// Note is the value of a MarksAnnotation that names these marks as okdup's.
func (m Marks) Note() string {
	text, _ := json.Marshal(marksNote{diag.APIVersion, m}) // nothing but strings
	return string(text)
}

// ParseMarksNote reads a MarksAnnotation, which may be empty.
func ParseMarksNote(text string) (Marks, error) {
	if text == "" {
		return Marks{}, nil
	}
	var note marksNote
	if err := json.Unmarshal([]byte(text), &note); err != nil || note.APIVersion != diag.APIVersion {
		return Marks{}, fmt.Errorf("the Node's annotation %s is damaged or of a newer format; without it, okdup takes none of the Node's taints and labels for its own", MarksAnnotation)
	}
	return note.Marks, nil
}
