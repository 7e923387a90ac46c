package settings

import "github.com/okdup/okdup/inventory"

var hookVariables = []string{
	"openshift_master_upgrade_pre_hook", "openshift_master_upgrade_hook", "openshift_master_upgrade_post_hook",
	"openshift_node_upgrade_pre_drain_hook", "openshift_node_upgrade_pre_hook", "openshift_node_upgrade_hook",
	"openshift_node_upgrade_post_hook", "node_config_hook", "master_config_hook",
}

func (r *reader) checkHooks(h *inventory.Host) {
	for _, variable := range hookVariables {
		if isSet(h, variable) {
			r.refuse("unsupported-hooks", h.Where(variable), "okdup does not support upgrade hooks ("+variable+")", useAnsible)
		}
	}
}
