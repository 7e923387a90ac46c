package facts

import (
	"maps"
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/memo"
	"github.com/okdup/okdup/nodegroup"
)

var registered = memo.New(nodegroup.RegisteredMarks)

// RegisteredMarks are the taints and labels that a node-config.yaml names. Callers share the answer, and must not change it.
func RegisteredMarks(config string) nodegroup.Marks { return registered.Of(config) }

// MarksOf are all the taints and labels of a Node.
func MarksOf(node *kube.Node) nodegroup.Marks {
	marks := nodegroup.Marks{Taints: map[string]string{}, Labels: node.Metadata.Labels}
	for _, taint := range node.Spec.Taints {
		marks.Taints[nodegroup.TaintID(taint.Key, taint.Effect)] = taint.Value
	}
	return marks
}

func notedMarks(node *kube.Node) (nodegroup.Marks, error) {
	return nodegroup.ParseMarksNote(node.Metadata.Annotations[nodegroup.MarksAnnotation])
}

// OwnMarks are those that okdup put on a Node, and that nobody has changed since.
func OwnMarks(node *kube.Node) nodegroup.Marks {
	noted, _ := notedMarks(node) // MarkEditOf reports a damaged note
	return noted.Among(MarksOf(node))
}

// MarkEditOf is what a marking does to a Node. A nil Node is one that has yet to register.
func MarkEditOf(node *kube.Node, marking nodegroup.Marking) (nodegroup.MarkEdit, error) {
	if node == nil {
		return marking.On(nodegroup.Marks{}, nodegroup.Marks{}), nil
	}
	noted, err := notedMarks(node)
	if err != nil {
		return nodegroup.MarkEdit{}, err
	}
	return marking.On(MarksOf(node), noted), nil
}

// Marked is a copy of a Node with the taints and labels that an edit leaves it. Every other taint stays as it is, with its time.
func Marked(node *kube.Node, edit nodegroup.MarkEdit) *kube.Node {
	after := *node
	after.Metadata.Labels = map[string]string{}
	for key, value := range node.Metadata.Labels {
		if _, removed := edit.Removed.Labels[key]; !removed {
			after.Metadata.Labels[key] = value
		}
	}
	maps.Copy(after.Metadata.Labels, edit.Put.Labels)
	after.Spec.Taints = slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(taint kube.Taint) bool {
		id := nodegroup.TaintID(taint.Key, taint.Effect)
		_, removed := edit.Removed.Taints[id]
		_, replaced := edit.Replaced.Taints[id]
		return removed || replaced
	})
	present := MarksOf(&after).Taints
	for _, id := range slices.Sorted(maps.Keys(edit.Put.Taints)) {
		if _, has := present[id]; !has {
			key, effect := nodegroup.SplitTaintID(id)
			after.Spec.Taints = append(after.Spec.Taints, kube.Taint{Key: key, Value: edit.Put.Taints[id], Effect: effect})
		}
	}
	return &after
}
