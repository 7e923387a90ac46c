package settings

import "github.com/okdup/okdup/inventory"

var removed = []struct{ variable, fix string }{
	{"openshift_hostname", "rename it to openshift_kubelet_name_override, keeping the value"},
	{"openshift_set_node_ip", "remove it; a node that needs nodeIP needs a group of its own with that edit"},
}

func (r *reader) checkSanity(h *inventory.Host) {
	for _, old := range removed {
		if h.Has(old.variable) {
			r.refuse("removed-variable", h.Where(old.variable), old.variable+" no longer exists in "+To, old.fix)
		}
	}
}
