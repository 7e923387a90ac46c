package checks

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/okdup/okdup/internal/host"
)

func etcdHealth(c *Checker) {
	for _, h := range c.Members() {
		switch members := h.Member.Status.Members; {
		case h.Member.Err != nil:
			c.Unhealthy("etcd-health", h, "etcd is not healthy: "+h.Member.Err.Error(), c.etcdRemedy(h))
		case members > c.ListedMembers() || members < len(c.Members()):
			c.Refuse("etcd-members", h, fmt.Sprintf("etcd has %d members, and [etcd] lists %d", members, len(c.Members())),
				"list every member under [etcd], and remove dead members from etcd")
		}
	}
}

// etcdRoom matters because each storage migration may write every object anew.
func etcdRoom(c *Checker) {
	const defaultQuota = 2 << 30
	for _, h := range c.Members() {
		data := c.Inspections[h.Name]
		if len(c.Starting) == 0 || data.DataSize == 0 {
			continue
		}
		if data.DataFree < 2*data.DataSize {
			c.belowMinimum("etcd-space", h, fmt.Sprintf("%s has %s free, less than twice the %s of etcd's data", h.Member.DataDir(), size(data.DataFree), size(data.DataSize)),
				"make room; old openshift-backup-* folders in there are a common cause")
		}
		quota, _ := strconv.ParseInt(h.Member.Config.Get("ETCD_QUOTA_BACKEND_BYTES"), 10, 64) // as for etcd, nothing means the default
		quota = cmp.Or(quota, defaultQuota)
		if quota > 0 && data.DataSize > quota/2 {
			c.Warn("etcd-space", h, fmt.Sprintf("etcd's data takes %s of its quota of %s; at the quota it refuses writes, and the storage migration writes much", size(data.DataSize), size(quota)),
				"defragment each member with etcdctl, or raise ETCD_QUOTA_BACKEND_BYTES")
		}
	}
}

func etcdRestorable(c *Checker) {
	if !c.Impact.Restores {
		return
	}
	for _, h := range c.Members() {
		if members := h.Member.Status.Members; h.Member.Err == nil && members > c.ListedMembers() {
			c.Refuse("etcd-members", h, fmt.Sprintf("etcd has %d members, and only the %d in [etcd] would be restored", members, len(c.Members())), "list every member under [etcd]")
		}
		// The snapshot's copy and the restored data may share a file system.
		if inspection := c.Inspections[h.Name]; min(inspection.Free, inspection.DataFree) < 2*c.Restore.Size+originalRoom {
			c.Refuse("disk-space", h, fmt.Sprintf("the restore needs %s in %s and in %s", size(2*c.Restore.Size+originalRoom), host.StateDir, h.Member.DataDir()), "make room on the host")
		}
	}
}
