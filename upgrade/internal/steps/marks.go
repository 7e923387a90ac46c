package steps

import (
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// TaintsAndLabels gives a host's Node its View.WantedMarks. A mark that the Node has already does not become okdup's.
var TaintsAndLabels = TaintsAndLabelsTaking(func(in Input) nodegroup.Marks { return handedOver(in.View, in.Host) })

// TaintsAndLabelsTaking is TaintsAndLabels with marks that no person set, and that okdup so takes for its own.
func TaintsAndLabelsTaking(takesOver func(Input) nodegroup.Marks) Step {
	return Step{Name: "taints-and-labels", Title: "Give the Node its group's taints and its own labels", ReadsAPI: true,
		Changes: func(in Input) ([]change.Change, error) {
			mark, err := markOf(in.View, in.Host, takesOver(in))
			if !mark.Planned.Needed {
				return nil, err
			}
			return []change.Change{mark}, nil
		},
	}
}

// PendingMarks is what TaintsAndLabels would do to a host's Node.
func PendingMarks(v *target.View, h *facts.Host) nodegroup.MarkEdit {
	if v.NodeOf(h) == nil {
		return nodegroup.MarkEdit{}
	}
	mark, _ := markOf(v, h, handedOver(v, h)) // the step reports a damaged note
	return mark.Planned
}

func markOf(v *target.View, h *facts.Host, takesOver nodegroup.Marks) (mark change.MarkNode, err error) {
	wanted, managed := v.WantedMarks(h)
	if !managed {
		return mark, nil
	}
	mark.Marking = nodegroup.Marking{Wanted: wanted, TakesOver: takesOver, GroupLabels: v.GroupMarks(h).Labels}
	mark.Planned, err = facts.MarkEditOf(v.NodeOf(h), mark.Marking)
	return mark, err
}

// handedOver has the labels that go from the node's group to the host itself.
func handedOver(v *target.View, h *facts.Host) nodegroup.Marks {
	if wanted, _ := v.WantedMarks(h); len(wanted.Labels) == 0 {
		return nodegroup.Marks{}
	}
	move, _, _ := moveOf(v, h) // the move reports a damaged file
	return nodegroup.Marks{Labels: move.Handed}
}
