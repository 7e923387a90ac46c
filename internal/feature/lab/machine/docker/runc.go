package docker

import (
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

const (
	runcPath      = "/usr/libexec/docker/docker-runc-current"
	brokenRelease = "84"
	execFailure   = `rpc error: code = 2 desc = oci runtime error: exec failed: decoding init error from pipe caused "read parent: connection reset by peer"`
)

// BrokenRunc is that of docker-1.13.1-84, which starts containers and cannot run a command in one.
func BrokenRunc() vfs.Entry { return proc.Binary(runcPath, "runc", brokenRelease) }

func (c *Container) cannotExec() bool {
	content, _ := c.kernel.FS.ReadFile(runcPath) // no other build has the file
	_, release, _ := proc.ProgramIn(content)
	return release == brokenRelease
}
