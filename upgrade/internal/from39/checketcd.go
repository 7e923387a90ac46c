package from39

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/checks"
)

func etcdVersion(c *checks.Checker) {
	image := c.Images().Etcd
	tag := release.TagOf(image)
	for _, h := range c.Members() {
		running := h.Member.Status.Version
		if h.Master && !h.EtcdConverted() && c.Chosen(h) && older(tag, running) {
			c.Refuse("etcd-version", h, fmt.Sprintf("etcd is %s, and its pod would run %s, which cannot read that data", running, image),
				"set etcd_image to an image of etcd "+running)
		}
	}
}

// older compares minor releases. It is false if either text is no version.
func older(a, b string) bool {
	first, firstErr := version.ParseMajorMinor(a)
	second, secondErr := version.ParseMajorMinor(b)
	return firstErr == nil && secondErr == nil && first.LessThan(second)
}
