//go:build e2e

package e2e

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/okdup/okdup/test/e2e/internal/system"
	"github.com/okdup/okdup/test/e2e/reallab"
)

// A host's state has to follow from its files and processes, or a test of recovery proves nothing.
func TestHostRebootsAndLabLeavesNothing(t *testing.T) {
	t.Parallel()
	const host = "one.lab.test"
	c := start(t, "all-in-one")
	const bootID = "cat /proc/sys/kernel/random/boot_id"
	first := c.on(host, "touch /root/kept /run/lost; systemctl disable --quiet tuned; "+bootID)
	c.finish(c.HostCommand(t.Context(), host, "systemctl", "reboot"))
	c.eventually(func(ctx context.Context) error {
		id, err := c.HostCommand(ctx, host, "bash", "-c", "systemctl is-active --quiet origin-node && "+bootID).Output()
		if err == nil && strings.TrimSpace(string(id)) == first {
			err = errors.New("the host has not rebooted")
		}
		return err
	})
	c.expect(host, "ls /root/kept /run/lost 2>/dev/null || true; systemctl is-active tuned etcd || true", "/root/kept\ninactive\nactive")
	c.settle()
	// A restarted API server has forgotten its history, so a list must say where a watch can begin.
	c.expect(host, "journalctl --boot --unit origin-master-controllers | grep -c 'Watching deploymentconfigs: too old' || true", "0")

	// The machine is out of a host's reach.
	c.expect(host, "find /proc/sys /proc/sysrq-trigger -writable 2>/dev/null || true; ls /sys; ip -o link | wc -l", "/proc/sys/net/ipv4/ip_forward\nfs\n2")
	c.expect(host, "stat -f -c %T /proc/sys/net/ipv4/ip_forward", "tmpfs")
	c.expect(host, "find /dev -path /dev/pts -prune -o -xtype b -print -o -name 'watchdog*' -print -o -name kmsg -print -o -name mem -print", "")
	c.expect(host, "setpriv --dump | grep '^Capability bounding' | grep -Eo 'sys_(boot|time|module|chroot)'", "sys_chroot")
	c.expect(host, "grep -h CapBnd /proc/1/status /proc/self/status | uniq | wc -l; cat /proc/$(pgrep -x kube-apiserver)/oom_score_adj", "1\n1000")

	cgroup := string(readFile(t, filepath.Join(c.Dir, ".real-parts-lab/cgroup")))
	if !system.Exists(cgroup) {
		t.Fatalf("the lab's cgroup %s does not exist", cgroup)
	}
	must(t, os.WriteFile(filepath.Join(c.Dir, "mine"), nil, 0o600))
	must(t, c.Stop())
	// A cgroup can go only once all its processes have.
	if left, err := os.ReadDir(c.Dir); err != nil || len(left) != 1 || system.Exists(cgroup) || strings.Contains(string(readFile(t, "/proc/self/mountinfo")), c.Dir) {
		t.Errorf("after Stop the folder has %v (%v), and the cgroup exists: %t", left, err, system.Exists(cgroup))
	}
}

func TestLabEndsWhenAHostTakesTooMuch(t *testing.T) {
	t.Parallel()
	c := start(t, "all-in-one")
	c.finish(c.HostCommand(t.Context(), "one.lab.test", "systemd-run", "bash", "-c", "for _ in {1..600}; do sleep 300 & done; wait"))
	c.eventually(func(context.Context) error {
		if log := string(readFile(t, filepath.Join(c.Dir, ".real-parts-lab/keeper.log"))); !strings.Contains(log, "may have 500") {
			return errors.New("the keeper has said only: " + log)
		} else if _, err := reallab.Open(c.Dir); err == nil {
			return errors.New("the lab still runs")
		}
		return nil
	})
}
