package change

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Reboot sets off the host's reboot.
type Reboot struct {
	// Expendable is the only data in memory-backed emptyDirs that may go with it.
	Expendable Expendable
	// IfNeeded spares a host that says it needs none.
	IfNeeded bool
}

func (c Reboot) Describe() Description {
	if c.IfNeeded {
		return Description{Action: "reboot", Target: "the host, if an update calls for that"}
	}
	return Description{Action: "reboot", Target: "the host"}
}

func (c Reboot) Apply(ctx context.Context, env *Env) error {
	if c.IfNeeded {
		needed, err := host.NeedsReboot(ctx, env.Observer.Conns[env.Host.Name])
		if env.rebootSpared = !needed; err != nil || !needed {
			return err
		}
	}
	if env.Host.BootID() == "" {
		return errors.New("the host has no " + facts.BootIDFile + ", so okdup could not tell that it has rebooted")
	}
	if err := c.Expendable.guardMemory(ctx, env); err != nil {
		return err
	}
	err := env.run(ctx, host.Command("systemctl", "reboot"), 1)
	// The shutdown may end the command or its connection before it reports.
	const killed = 128
	if exit, failed := errors.AsType[*remote.ExitError](err); failed && exit.Code > killed {
		return nil
	}
	if failure, lost := errors.AsType[*remote.ConnectionError](err); lost && failure.Problem == remote.Lost && failure.MayHaveRun {
		return nil
	}
	return err
}

// AwaitBoot waits until the host answers from another boot than the one that it was observed in.
type AwaitBoot struct{}

func (AwaitBoot) Describe() Description { return waitFor("until the host is back") }

func (AwaitBoot) Apply(ctx context.Context, env *Env) error {
	if env.rebootSpared {
		env.Emit(diag.Notice, "the host needs no reboot")
		return nil
	}
	// sshd turns users away until the boot is over. More frequent tries could lock their account.
	const loginPause = 30 * time.Second
	conn := env.Observer.Conns[env.Host.Name]
	tried := time.Now()
	// The lock has a connection of its own, which may have been turned away too.
	defer conn.Retry()
	return env.Await(ctx, func(ctx context.Context) error {
		if time.Since(tried) > loginPause {
			conn.Retry()
			tried = time.Now()
		}
		files, err := host.ReadFiles(ctx, conn, []string{facts.BootIDFile})
		if err != nil {
			return err
		}
		bootID := strings.TrimSpace(string(files[facts.BootIDFile].Content))
		if bootID == "" || bootID == env.Host.BootID() {
			return errors.New("the host has not gone down yet")
		}
		return nil
	})
}
