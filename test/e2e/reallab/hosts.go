//go:build linux

package reallab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/okdup/okdup/test/e2e/internal/keeper"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

// HostCommand prepares a command as root on the host with this inventory name. It does not go
// through SSH, so it works whatever a test has done to sshd.
func (l *Lab) HostCommand(ctx context.Context, host string, args ...string) *exec.Cmd {
	pid, err := l.folder.HostPID(host)
	enter := []string{"--target", strconv.Itoa(pid), "--mount", "--uts", "--ipc", "--net", "--pid", "--cgroup", "--root", "--wd", "--"}
	command := exec.CommandContext(ctx, "nsenter", append(enter, keeper.Confined(args...)...)...)
	command.Env = []string{system.Path, "HOME=/root", "LC_ALL=C"}
	command.Err, command.WaitDelay = errors.Join(err, command.Err), 5*time.Second
	return command
}

// PowerOff cuts a host's power. Its files stay.
func (l *Lab) PowerOff(ctx context.Context, host string) error {
	pid, err := l.folder.HostPID(host)
	if err == nil {
		err = os.WriteFile(l.folder.Switch(host), nil, 0o600)
	}
	if err == nil {
		err = syscall.Kill(pid, syscall.SIGKILL)
	}
	if err != nil {
		return err
	}
	return system.Retry(ctx, 50*time.Millisecond, func() error {
		if _, err := l.folder.HostPID(host); err == nil {
			return fmt.Errorf("%s still runs", host)
		}
		return nil
	})
}

// PowerOn boots a host that is off, and returns once its sshd runs.
func (l *Lab) PowerOn(ctx context.Context, host string) error {
	if err := os.Remove(l.folder.Switch(host)); err != nil {
		return err
	}
	return system.Retry(ctx, 200*time.Millisecond, func() error {
		return l.HostCommand(ctx, host, "systemctl", "is-active", "sshd.service").Run()
	})
}

// Reboot is PowerOff and PowerOn. For an orderly one, run "systemctl reboot" on the host.
func (l *Lab) Reboot(ctx context.Context, host string) error {
	if err := l.PowerOff(ctx, host); err != nil {
		return err
	}
	return l.PowerOn(ctx, host)
}

// Reinstall puts a bare machine, with the same name and address, in the place of a host.
func (l *Lab) Reinstall(ctx context.Context, host string) error {
	if err := errors.Join(l.PowerOff(ctx, host), os.WriteFile(l.folder.Blank(host), nil, 0o600)); err != nil {
		return err
	}
	return l.PowerOn(ctx, host)
}

const diagnosis = `
systemctl list-units --state=failed,activating --no-legend
journalctl --no-pager -n 40 | cut -c -300
docker ps -a 2>/dev/null | grep -v k8s_POD_
for log in /var/lib/docker/containers/*.log; do
	if [ -s "$log" ]; then echo "--- container ${log:27:12}"; tail -n 8 "$log" | cut -c -300; fi
done`

// Diagnose describes each host's units and containers, with the ends of their logs.
func (l *Lab) Diagnose() string {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	text := ""
	for _, h := range l.Cluster.Hosts {
		output, err := l.HostCommand(ctx, h.Name, "bash", "-c", diagnosis).CombinedOutput()
		text += fmt.Sprintf("===== %s\n%s", h.Name, output)
		if err != nil {
			text += err.Error() + "\n"
		}
	}
	return text
}
