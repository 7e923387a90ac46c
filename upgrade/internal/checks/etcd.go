package checks

import (
	"fmt"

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
