//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/okdup/okdup/internal/host"
)

const (
	exitRefused = 3
	// lockSilence is how long a master keeps the lock of a run that it does not hear from.
	lockSilence = 45 * time.Second
)

func TestLock(t *testing.T) {
	t.Parallel()
	c := start(t, "all-in-one")
	inventory := c.addAccounts()
	with := func(l login, test func(*cluster, *conversation)) {
		t.Run(l.name, func(t *testing.T) {
			c := c.in(t)
			c.arrange(l, strings.Replace(inventory, "VARS", l.vars, 1))
			test(c, c.holdPreparing())
		})
	}

	for _, l := range []login{
		{name: "requiretty", sudoers: requireTTY, vars: asAsks + sudoSecret},
		{name: "one session", sshd: "MaxSessions 1", vars: asOps},
	} {
		with(l, func(c *cluster, holder *conversation) {
			c.expectLocked(holder, "login")
			must(c.t, holder.command.Process.Kill())
			holder.finish()

			holder = c.holdPreparing()
			if said := c.okdup("unlock", "-i", "login"); !strings.Contains(said, asHolder(holder.command)) {
				c.t.Errorf("unlock does not name %s", asHolder(holder.command))
			}
			next := c.holdPreparing()
			c.expectStops(holder)
			c.goOn(next)
		})
	}

	strict := login{name: "heartbeats and silence", sshd: "MaxSessions 1", sudoers: requireTTY, vars: asAsks + sudoSecret}
	with(strict, func(c *cluster, holder *conversation) {
		// The file also names the process that holds it, so a lock that was lost and taken again would show.
		taken := c.on(sshHost, "cat "+host.LockFile)
		time.Sleep(lockSilence + 5*time.Second)
		c.expect(sshHost, "flock -n "+host.LockFile+" true || cat "+host.LockFile, taken)

		must(c.t, holder.command.Process.Signal(syscall.SIGSTOP))
		c.on(sshHost, "flock -w 300 "+host.LockFile+" true")
		next := c.holdPreparing()
		must(c.t, holder.command.Process.Signal(syscall.SIGCONT))
		c.expectStops(holder)
		c.goOn(next)
	})

	strict.name = "the only master reboots"
	with(strict, func(c *cluster, holder *conversation) {
		c.expectLockOutlastsReboot(holder, sshHost, "login")
		c.goOn(holder)
	})
}

// holdLock leaves an apply at its question, where it has the lock and has changed nothing.
func (c *cluster) holdLock(flags ...string) *conversation {
	c.t.Helper()
	holder := c.onTerminal(c.Command(c.t.Context(), append([]string{"okdup", "apply"}, flags...)...))
	if !holder.shows("Type yes to go on") {
		c.t.Fatalf("okdup did not ask:\n%s", holder.screen)
	}
	return holder
}

func (c *cluster) holdPreparing() *conversation {
	c.t.Helper()
	return c.holdLock("-i", "login", "--phase", "prepare")
}

// asHolder is how okdup names a run that has the lock.
func asHolder(run *exec.Cmd) string { return fmt.Sprintf("(process %d)", run.Process.Pid) }

func (c *cluster) goOn(holder *conversation) {
	c.t.Helper()
	holder.reply("yes")
	if screen, code := holder.finish(); code != 0 {
		c.t.Fatalf("exit status %d:\n%s", code, screen)
	}
}

func (c *cluster) expectLocked(holder *conversation, inventory string) {
	c.t.Helper()
	output, code := c.finish(c.Command(c.t.Context(), "okdup", "apply", "-i", inventory))
	if code != exitRefused || !strings.Contains(output, asHolder(holder.command)) {
		c.t.Errorf("want a refusal that names %s; got exit status %d:\n%s", asHolder(holder.command), code, output)
	}
}

// expectStops tells a run that has lost its lock to go on.
func (c *cluster) expectStops(holder *conversation) {
	c.t.Helper()
	holder.reply("yes")
	if screen, code := holder.finish(); code == 0 || !strings.Contains(screen, "lost the cluster's lock") {
		c.t.Errorf("without the lock, exit status %d:\n%s", code, screen)
	}
	c.on(sshHost, "test ! -e "+repositoryFile)
}

func (c *cluster) expectLockOutlastsReboot(holder *conversation, master, inventory string) {
	c.t.Helper()
	must(c.t, c.Reboot(c.t.Context(), master))
	c.eventually(func(ctx context.Context) error {
		return c.HostCommand(ctx, master, "test", "-s", host.LockFile).Run()
	})
	c.expectLocked(holder, inventory)
	c.settle()
}
