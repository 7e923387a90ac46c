package checks

import (
	"github.com/okdup/okdup/upgrade/internal/change"
)

func reboots(c *Checker) {
	var masters, others []string
	noun := "worker"
	for _, h := range c.Affected(func(e change.Effects) bool { return e.Rebooted }) {
		switch {
		case h.RebootMaster && c.Installs:
			masters = append(masters, h.Name)
		case h.Worker():
			others = append(others, h.Name)
		default:
			others, noun = append(others, h.Name), "host"
		}
		if c.OwnBoot != "" && h.BootID() == c.OwnBoot {
			c.Refuse("reboot-self", h, "okdup runs on this host, and would reboot it", "run okdup on another machine, or do without the reboot")
		}
	}
	const fix = "see that they boot unattended, and within --wait-timeout"
	if len(masters) > 0 {
		message := "openshift_rolling_restart_mode=system reboots each master once it runs as static pods: " + Few(masters)
		if len(c.Masters()) == 1 {
			message += "; the API is down until it is back"
		}
		c.Warn("reboot", nil, message, fix)
	}
	if len(others) > 0 {
		c.Warn("reboot", nil, "--reboot reboots each "+noun+" before its pods return: "+Few(others), fix)
	}
}
