package checks

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/okdup/okdup/upgrade/internal/settings"
)

func etcdHealth(j *judge) {
	for _, h := range j.Members() {
		switch members := h.Member.Status.Members; {
		case h.Member.Err != nil:
			j.unhealthy("etcd-health", h, "etcd is not healthy: "+h.Member.Err.Error(), "repair the member first: the upgrade stops each one in turn")
		case members != len(j.Members()):
			j.refuse("etcd-members", h, fmt.Sprintf("etcd has %d members, and [etcd] lists %d", members, len(j.Members())),
				"list every member under [etcd], and remove dead members from etcd")
		}
	}
}

func etcdVersion(j *judge) {
	image := j.Images().Etcd
	_, tag := settings.SplitImage(image)
	for _, h := range j.Members() {
		running := h.Member.Status.Version
		if h.Master && !h.EtcdConverted() && j.Chosen(h) && older(tag, running) {
			j.refuse("etcd-version", h, fmt.Sprintf("etcd is %s, and its pod would run %s, which cannot read that data", running, image),
				"set etcd_image to an image of etcd "+running)
		}
	}
}

// etcdRoom matters because each storage migration may write every object anew.
func etcdRoom(j *judge) {
	const defaultQuota = 2 << 30
	for _, h := range j.Members() {
		data := j.Inspections[h.Name]
		if len(j.masters) == 0 || data.DataSize == 0 {
			continue
		}
		if data.DataFree < 2*data.DataSize {
			j.belowMinimum("etcd-space", h, fmt.Sprintf("%s has %s free, less than twice the %s of etcd's data", h.Member.DataDir(), size(data.DataFree), size(data.DataSize)),
				"make room; old openshift-backup-* folders in there are a common cause")
		}
		quota, _ := strconv.ParseInt(h.Member.Config.Get("ETCD_QUOTA_BACKEND_BYTES"), 10, 64) // as for etcd, nothing means the default
		if quota = cmp.Or(quota, defaultQuota); quota > 0 && data.DataSize > quota/2 {
			j.warn("etcd-space", h, fmt.Sprintf("etcd's data takes %s of its quota of %s; at the quota it refuses writes, and the storage migration writes much", size(data.DataSize), size(quota)),
				"defragment each member with etcdctl, or raise ETCD_QUOTA_BACKEND_BYTES")
		}
	}
}
