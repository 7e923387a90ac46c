package checks

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/upgrade/internal/facts"
)

// GlusterHealth is the check whose waiver also lets a run go on when a wait for heals runs out.
const GlusterHealth = "gluster-health"

func glusterVolumes(j *judge) {
	resuming := slices.ContainsFunc(j.Hosts, func(h *facts.Host) bool { return j.Storage(h) && j.PartWay(h) })
	var said, single []string
	unhealthy := func(message string) {
		const fix = "look at it with 'gluster volume heal NAME info' and 'gluster volume status', and plan again once it has healed"
		if resuming {
			j.warn(GlusterHealth, nil, message, "none, if it heals: a storage node's turn was interrupted, and apply finishes it and waits")
		} else {
			j.refuse(GlusterHealth, nil, message, fix)
		}
	}
	for _, pool := range j.Gluster {
		if pool.Err != nil {
			unhealthy(pool.Fault().Error())
		}
		for _, volume := range pool.Volumes {
			// Each host's own service tells of the same volumes.
			if what := fmt.Sprint(volume.Name, volume.Err); volume.Err != nil && !slices.Contains(said, what) {
				said = append(said, what)
				unhealthy(facts.PoolHealth{Pool: pool.Pool, Volumes: []facts.VolumeHealth{volume}}.Fault().Error())
			}
			if !volume.Redundant && !slices.Contains(single, volume.Name) {
				single = append(single, volume.Name)
			}
		}
	}
	if len(single) > 0 {
		j.warn("gluster-replicas", nil, "these GlusterFS volumes keep one copy of each file, which is out of reach while its node's brick restarts: "+few(single),
			"stop the applications that use them, or plan for the outage")
	}
}

func dataStores(j *judge) {
	if len(j.drained) == 0 {
		return
	}
	for _, member := range j.StoreMembers() {
		if member.Wanted < member.Replicas {
			j.hinder("data-store", nil, fmt.Sprintf("%s is not whole: %s has %d of %d pods ready, and the drains will not wait for more", member.Store, member.Ref, member.Wanted, member.Replicas),
				"repair it first, or a drain may take away the last copy of some data")
		}
	}
}

// leftAt39 lists what openshift-ansible's upgrade does not touch either, by the label of its pods.
var leftAt39 = []struct{ name, label, variable string }{
	{"logging", "logging-infra", "openshift_logging_install_logging"},
	{"metrics", "metrics-infra", "openshift_metrics_install_metrics"},
}

func loggingAndMetrics(j *judge) {
	if len(j.mastersToConvert()) == 0 {
		return
	}
	for _, component := range leftAt39 {
		var namespaces []string
		for _, pod := range j.API.Pods {
			if _, labelled := pod.Metadata.Labels[component.label]; labelled && !slices.Contains(namespaces, pod.Metadata.Namespace) {
				namespaces = append(namespaces, pod.Metadata.Namespace)
			}
		}
		if len(namespaces) > 0 {
			j.warn("not-done", nil, fmt.Sprintf("okdup does not upgrade %s (%s), which goes on running as it is", component.name, few(namespaces)),
				fmt.Sprintf("afterwards, run openshift-ansible 3.10's playbooks/openshift-%s/config.yml with %s=true; without that variable it uninstalls %[1]s", component.name, component.variable))
		}
	}
}
