package host

import (
	"crypto/rand"
	"embed"
	"slices"
	"strconv"
	"time"

	"github.com/okdup/okdup/internal/memo"
	"github.com/okdup/okdup/internal/remote"
)

//go:embed scripts/*.sh
var scripts embed.FS

func script(name string, args ...string) remote.Command {
	return remote.Script(name, source(name), args...)
}

// keepingScript may call the shell function keep.
func keepingScript(name string, args ...string) remote.Command {
	return remote.Script(name, source("keep")+source(name), args...)
}

var source = memo.New(func(name string) string {
	text, err := scripts.ReadFile("scripts/" + name + ".sh")
	if err != nil {
		panic(err) // Every name is a constant of this package.
	}
	return string(text)
}).Of

// Command is a program with its arguments.
func Command(args ...string) remote.Command { return remote.Command{Args: args} }

// PullImages pulls the images that the host lacks.
func PullImages(images ...string) remote.Command { return script("pull-images", images...) }

// UnitLog prints the last lines that a unit logged.
func UnitLog(unit string) remote.Command {
	return remote.Command{Args: []string{"journalctl", "-u", unit, "-n", "15", "--no-pager"}, ReadOnly: true}
}

// The units that long commands run as.
const (
	YumJob  = "okdup-yum"
	PullJob = "okdup-pull"
	OCJob   = "okdup-oc"
	EtcdJob = "okdup-etcd"
	HookJob = "okdup-hook"
)

// Jobs lists those units.
var Jobs = []string{YumJob, PullJob, OCJob, HookJob, EtcdJob}

// AsJob makes a command a unit on the host, which outlives the connection. Running the result
// again does not repeat the command: it waits for the same outcome.
func AsJob(unit string, command remote.Command) remote.Command {
	job := script("job", slices.Concat([]string{unit, rand.Text()}, command.Args)...)
	job.Label, job.Unlisted = command.String(), true
	return job
}

// LockFile is on a file system that a reboot empties, and that a full disk does not affect.
const LockFile = "/run/okdup.lock"

// Lock holds the cluster's lock on one master. See scripts/lock.sh for the conversation.
func Lock(holder string, silence time.Duration) remote.Command {
	return script("lock", LockFile, holder, strconv.FormatFloat(silence.Seconds(), 'f', -1, 64))
}

// Unlock takes the lock from its holder on one master, and prints that holder.
func Unlock() remote.Command { return script("unlock", LockFile) }
