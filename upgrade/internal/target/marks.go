package target

import (
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// WantedMarks are the taints and labels that okdup should have put on a host's Node: its group's taints, and its own
// labels. The group's labels are the sync pod's. managed is false if the Node is to stay as it is.
func (v *View) WantedMarks(h *facts.Host) (wanted nodegroup.Marks, managed bool) {
	if v.Regrouping != nil {
		wanted, managed = v.Regrouping.Marks[h.Name]
		return wanted, managed
	}
	if _, defined := v.GroupOf(h); !defined {
		return nodegroup.Marks{}, false
	}
	return v.Settings.Groups.HostMarks(h.Name, v.GroupMarks(h)), true
}

// GroupMarks are the taints and labels that the configuration of a host's group names.
func (v *View) GroupMarks(h *facts.Host) nodegroup.Marks {
	return facts.RegisteredMarks(v.GroupConfig(h).Content)
}
