package tools

import (
	"errors"
	"maps"
	"os"
	"strconv"
	"syscall"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

var flockTool = Tool{Path: "/usr/bin/flock", Package: "util-linux", minArgs: 1, trouble: 64, run: flock,
	options: "+s|shared x|e|exclusive u|unlock n|nb|nonblock w|wait|timeout= o|close E|conflict-exit-code="}

func flock(c *call) {
	if len(c.Args) == 1 {
		fd, err := strconv.Atoi(c.Args[0])
		switch file := c.p.Files[fd]; {
		case err != nil || file == nil:
			c.status = c.p.Fail(65, "%s: Bad file descriptor", c.Args[0])
		case c.Has("u"):
			c.p.Kernel.Unlock(file)
		default:
			c.lock(file)
		}
		return
	}
	handle, err := c.fs.OpenFile(c.Args[0], os.O_RDONLY|os.O_CREATE, 0o666)
	if !c.ok(err, "cannot open lock file %s", c.Args[0]) {
		c.status = 66
		return
	}
	spec, files, fd := c.p.Child(c.Args[1:]...), proc.Files{}, 3
	for maps.Copy(files, c.p.Files); files[fd] != nil; {
		fd++
	}
	files[fd] = &proc.File{Reader: handle}
	if c.p.Hold(c, files); !c.lock(files[fd]) {
		return
	}
	if spec.Args[0] == "-c" || spec.Args[0] == "--command" {
		spec.Args = append([]string{"sh", "-c"}, spec.Args[1:]...)
	}
	// The command inherits the lock, and keeps it if flock is killed.
	if !c.Has("o") {
		spec.Files = files
	}
	if child, err := c.p.Kernel.Start(spec); c.ok(err, "%s", spec.Args[0]) {
		c.status = child.Wait()
	} else {
		c.status = 69
	}
}

// lock waits in real time, since the holder may be outside the lab.
func (c *call) lock(file *proc.File) bool {
	limit, ok := c.interval(c.Or("w", "0"))
	conflict, err := strconv.Atoi(c.Or("E", "1"))
	if !ok || !c.ok(err, "invalid exit code") {
		return false
	}
	for end := time.Now().Add(limit); c.p.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
		err := c.p.Kernel.TryLock(file, c.Last("s", "x") == "s")
		if !errors.Is(err, syscall.EAGAIN) {
			return c.ok(err, "%s", c.Args[0])
		}
		if c.Has("n", "w") && !time.Now().Before(end) {
			break
		}
	}
	c.status = conflict
	return false
}
