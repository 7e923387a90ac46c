package checks

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/upgrade/internal/facts"
)

// GlusterHealth is the check whose waiver also lets a run go on when a wait for heals runs out.
const GlusterHealth = "gluster-health"

func glusterVolumes(c *Checker) {
	resuming := slices.ContainsFunc(c.Hosts, func(h *facts.Host) bool { return c.Storage(h) && c.PartWay(h) })
	var said, single []string
	unhealthy := func(message string) {
		switch {
		case resuming:
			c.Warn(GlusterHealth, nil, message, "none, if it heals: a storage node's turn was interrupted, and the run finishes it and waits")
		case c.Cures:
			c.Warn(GlusterHealth, nil, message, "none, if it heals: a node whose bricks are away goes first, and the others wait")
		default:
			c.Refuse(GlusterHealth, nil, message, "look at it with 'gluster volume heal NAME info' and 'gluster volume status', and plan again once it has healed")
		}
	}
	for _, pool := range c.Preflight.Gluster {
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
		c.Warn("gluster-replicas", nil, "these GlusterFS volumes keep one copy of each file, which is out of reach while its node's brick restarts: "+Few(single),
			"stop the applications that use them, or plan for the outage")
	}
}

func dataStores(c *Checker) {
	if len(c.Out) == 0 {
		return
	}
	report := c.RefuseUnlessResuming
	if c.Cures {
		report = c.Warn
	}
	for _, member := range c.DatabaseMembers() {
		if member.Wanted < member.Replicas {
			report("data-store", nil, fmt.Sprintf("%s is not whole: %s has %d of %d pods ready, and the drains will not wait for more", member.Store, member.Ref, member.Wanted, member.Replicas),
				"repair it first, or a drain may take away the last copy of some data")
		}
	}
}
