package checks

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Outage is the check that names what cannot stay up.
const Outage = "outage"

func outages(j *judge) {
	const fix = "plan for the outage"
	if len(j.masters) > 0 {
		switch members := len(j.Members()); {
		case len(j.Masters()) == 1 && j.Update != nil:
			j.warn(Outage, nil, "there is one master, so the API is down while it restarts; running pods go on", fix)
		case len(j.Masters()) == 1:
			j.warn(Outage, nil, "there is one master, so the API is down while it restarts and while it is converted; running pods go on", fix)
		case members < 3 && slices.ContainsFunc(j.Members(), func(h *facts.Host) bool { return h.Master && !h.EtcdConverted() }):
			j.warn(Outage, nil, "etcd has fewer than three members, so the API is down while one moves into its pod; running pods go on", fix)
		}
	}
	if len(j.drained) == 0 {
		return
	}
	treated := "converted"
	if j.Update != nil {
		treated = "drained"
	}
	for _, addOn := range j.AddOns() {
		if addOn.Spec.Replicas > 0 && !j.Redundant(addOn) {
			j.warn(Outage, nil, fmt.Sprintf("the %s %s has one pod or one node to run on, so it is down while that node is %s", addOn.Kind, addOn.Metadata.ID(), treated),
				"give it a second replica and a second node, or "+fix)
		}
	}
}

func registryVolume(j *judge) {
	for _, addOn := range j.AddOns() {
		rolled := addOn.Updated() && addOn.Image() != addOn.Target
		if addOn.Disk == nil || addOn.Spec.Replicas == 0 || !rolled && len(j.drained) == 0 {
			continue
		}
		lasting := "move it to shared or object storage"
		if addOn.Disk.Source == "gcePersistentDisk" {
			lasting = "move it to a bucket (openshift_hosted_registry_storage_provider=gcs)"
		}
		message := fmt.Sprintf("the registry is on a volume that only one node can have (%s)", addOn.Disk.Source)
		if addOn.Spec.Replicas > 1 {
			j.refuse("registry-volume", nil, fmt.Sprintf("%s, so its %d replicas cannot all start again", message, addOn.Spec.Replicas),
				"run: oc scale -n default dc/docker-registry --replicas=1; or "+lasting)
		} else if rolled {
			j.warn("registry-volume", nil, message+", so it is down from when its old pod stops until the new one has the volume", "plan for the outage, or "+lasting)
		}
	}
}

func addOnsLeft(j *judge) {
	if len(j.mastersToConvert()) == 0 {
		return
	}
	// OKD's is Cockpit's own image, which follows no release of OpenShift.
	if j.API != nil && j.API.RegistryConsole != nil && j.Settings.Product == templates.Enterprise {
		j.warn("not-done", nil, "okdup does not update the registry console, default/registry-console, which goes on at "+settings.From,
			"after the upgrade, change its image's tag to "+j.Images().Tag+": oc edit -n default dc/registry-console")
	}
	for _, addOn := range j.AddOns() {
		if room := j.Room(addOn); addOn.Updated() && room < addOn.Spec.Replicas && addOn.Disk == nil {
			j.warn("add-on-room", nil, fmt.Sprintf("the %s %s has room for %d of its %d replicas, so its rollout cannot complete, and okdup will not wait for it",
				addOn.Kind, addOn.Metadata.ID(), room, addOn.Spec.Replicas), "scale it down, or give it more nodes")
		}
		if addOn.Updated() && addOn.OwnTemplate() {
			j.warn("router-template", nil, fmt.Sprintf("the router %s keeps its own HAProxy template (TEMPLATE_FILE), which was written for another image", addOn.Metadata.ID()),
				"compare it with /var/lib/haproxy/conf/haproxy-config.template in "+addOn.Target+", or set openshift_hosted_manage_router=false")
		}
		if addOn.Managed && addOn.Custom {
			j.warn("custom-image", nil, fmt.Sprintf("the %s %s runs an image of your own, %s, and keeps it", addOn.Kind, addOn.Metadata.ID(), addOn.Image()),
				"rebuild it on "+addOn.Target+" after the upgrade")
		}
	}
}
