package checks

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Outage is the check that names each service which is down during a run.
const Outage = "outage"

const planForOutage = "plan for the outage"

func controlPlaneOutage(c *Checker) {
	const survivesOneLoss = 3
	etcdStops := len(c.Affected(func(e change.Effects) bool { return e.EtcdStops })) > 0
	switch {
	case len(c.Masters()) == 1 && len(c.restartingMasters()) > 0:
		c.Warn(Outage, nil, "there is one master, so the API is down whenever it restarts; running pods go on", planForOutage)
	case len(c.Members()) < survivesOneLoss && etcdStops:
		c.Warn(Outage, nil, "etcd has fewer than three members, so the API is down while one restarts; running pods go on", planForOutage)
	}
}

func addOnOutages(c *Checker) {
	for _, addOn := range c.AddOns() {
		hosts := func(h *facts.Host) bool {
			return slices.ContainsFunc(c.API.Placement.PodsOn(h.Kubelet.NodeName), addOn.Owns)
		}
		if !c.Redundant(addOn.AddOn) && slices.ContainsFunc(c.Out, hosts) {
			c.Warn(Outage, nil, fmt.Sprintf("the %s %s has one pod or one node to run on, so it is down during that node's turn", addOn.Kind, addOn.Metadata.ID()),
				"give it a second replica and a second node, or "+planForOutage)
		}
	}
}

func registryVolume(c *Checker) {
	for _, addOn := range c.AddOns() {
		rolled := c.Impact.Replaced[addOn.Ref.Workload()]
		if addOn.Disk == nil || addOn.Spec.Replicas == 0 || !rolled && len(c.Out) == 0 {
			continue
		}
		lasting := "move it to shared or object storage"
		if addOn.Disk.Source == "gcePersistentDisk" {
			lasting = "move it to a bucket (openshift_hosted_registry_storage_provider=gcs)"
		}
		message := fmt.Sprintf("the registry is on a volume that only one node can have (%s)", addOn.Disk.Source)
		if addOn.Spec.Replicas > 1 {
			c.Refuse("registry-volume", nil, fmt.Sprintf("%s, so its %d replicas cannot all start again", message, addOn.Spec.Replicas),
				"run: oc scale -n default dc/docker-registry --replicas=1; or "+lasting)
		} else if rolled {
			c.Warn("registry-volume", nil, message+", so it is down from when its old pod stops until the new one has the volume", "plan for the outage, or "+lasting)
		}
	}
}

func addOnRollouts(c *Checker) {
	if len(c.Starting) == 0 {
		return
	}
	for _, addOn := range c.AddOns() {
		if room := c.Room(addOn.AddOn); addOn.Updated() && room < addOn.Spec.Replicas && addOn.Disk == nil {
			c.Warn("add-on-room", nil, fmt.Sprintf("the %s %s has room for %d of its %d replicas, so its rollout cannot complete, and okdup will not wait for it",
				addOn.Kind, addOn.Metadata.ID(), room, addOn.Spec.Replicas), "scale it down, or give it more nodes")
		}
		if addOn.Updated() && addOn.OwnTemplate() {
			c.Warn("router-template", nil, fmt.Sprintf("the router %s keeps its own HAProxy template (TEMPLATE_FILE), which was written for another image", addOn.Metadata.ID()),
				"compare it with /var/lib/haproxy/conf/haproxy-config.template in "+addOn.Target+", or set openshift_hosted_manage_router=false")
		}
		if addOn.Managed && addOn.Custom {
			c.Warn("custom-image", nil, fmt.Sprintf("the %s %s runs an image of your own, %s, and keeps it", addOn.Kind, addOn.Metadata.ID(), addOn.Image()),
				"rebuild it on "+addOn.Target+" afterwards")
		}
	}
}
