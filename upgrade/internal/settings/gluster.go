package settings

import (
	"fmt"

	"github.com/okdup/okdup/inventory"
)

func (r *reader) checkGluster(h *inventory.Host) {
	for _, group := range []string{"glusterfs", "glusterfs_registry"} {
		if h.InGroup(group) {
			r.refuse("unsupported-glusterfs", r.inv.Hosts(group)[0].Position,
				fmt.Sprintf("okdup does not support GlusterFS on nodes ([%s]): it would not wait for volumes to heal", group),
				"upgrade this cluster with openshift-ansible")
		}
	}
}
