package catalog

import (
	"github.com/okdup/okdup/internal/feature/lab/gluster"
	"github.com/okdup/okdup/internal/feature/lab/machine/docker"
)

const glusterImage = "docker.io/gluster/gluster-centos:latest"

// IsGlusterImage says whether an image is the GlusterFS server's.
func IsGlusterImage(image string) bool { return docker.Normalize(image) == glusterImage }

func glusterServer() *docker.Image {
	return &docker.Image{Name: glusterImage, Files: gluster.Files(), Cmd: []string{"/usr/sbin/glusterd"}}
}
