package nodegroup

import (
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory"
)

// WriteTo puts the groups into the inventory, and takes out the variables that they replace.
func (s Suggestion) WriteTo(editor *inventory.Editor) {
	if s.definitions.Kind() != pyvalue.None {
		editor.Set(s.master, groupsVariable, s.definitions)
	}
	if s.quota.Kind() != pyvalue.None {
		editor.Set(s.master, quotaVariable, s.quota)
	}
	names := map[string]string{}
	for _, g := range s.Groups {
		for _, host := range g.Hosts {
			names[host] = g.Name
		}
	}
	editor.SetOnHosts(groupNameVariable, names, labelsVariable)
	editor.Remove(labelsVariable)
	editor.Remove(kubeletArgsVariable)
}
