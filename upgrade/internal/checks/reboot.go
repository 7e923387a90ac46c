package checks

import (
	"github.com/okdup/okdup/upgrade/internal/steps"
)

func reboots(j *judge) {
	var masters, workers []string
	for _, h := range j.Nodes() {
		if !j.Chosen(h) || !steps.Reboots(j.Cluster, h, j.Reboot) {
			continue
		}
		if h.Master {
			masters = append(masters, h.Name)
		} else {
			workers = append(workers, h.Name)
		}
		if j.OwnBoot != "" && h.BootID() == j.OwnBoot {
			j.refuse("reboot-self", h, "okdup runs on this host, and would reboot it", "run okdup on another machine, or do without the reboot")
		}
	}
	const fix = "see that they boot unattended, and within --wait-timeout"
	if len(masters) > 0 {
		message := "openshift_rolling_restart_mode=system reboots each master once it runs as static pods: " + few(masters)
		if len(j.Masters()) == 1 {
			message += "; the API is down until it is back"
		}
		j.warn("reboot", nil, message, fix)
	}
	if len(workers) > 0 {
		j.warn("reboot", nil, "--reboot reboots each worker before its pods return: "+few(workers), fix)
	}
}
