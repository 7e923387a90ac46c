package settings

import (
	"fmt"
	"time"

	"github.com/okdup/okdup/inventory"
)

// aWeek, in seconds, bounds the inventory's time limits.
const aWeek = 7 * 24 * 3600

// healTimeout is how long a wait for GlusterFS may take. One wait covers every pool, so the longer limit counts.
func (r *reader) healTimeout(first *inventory.Host) time.Duration {
	const defaultSeconds = 1200
	seconds := func(name string, fallback int) int {
		n := first.Int(name, fallback)
		if n < 1 || n > aWeek {
			r.refuse("setting", first.Where(name), fmt.Sprintf("%s is %d", name, n), fmt.Sprintf("set it to a number of seconds from 1 to %d", aWeek))
			return fallback
		}
		return n
	}
	applications := seconds("openshift_storage_glusterfs_health_timeout", defaultSeconds)
	return time.Duration(max(applications, seconds("openshift_storage_glusterfs_registry_health_timeout", applications))) * time.Second
}
