//go:build linux

package keeper

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/test/e2e/internal/okd"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

// BootCommand is the argument that makes the reallab program call Boot.
const BootCommand = "boot"

// bootFailed is the status of a host that never came as far as systemd.
const bootFailed = 111

type bootPlan struct {
	Folder             Folder
	Parts, OKD         string
	Name, Hostname, IP string
}

// power boots a host, and again each time that it ends, until ctx does.
func (k *keeper) power(ctx context.Context, h *blueprint.Host, number int) error {
	for ; ctx.Err() == nil; system.Sleep(ctx, 200*time.Millisecond) {
		if system.Exists(k.Switch(h.Name)) {
			continue
		}
		if system.Exists(k.Blank(h.Name)) {
			if err := k.reinstall(h); err != nil {
				return fmt.Errorf("reinstalling %s: %w", h.Name, err)
			}
		}
		if err := k.boot(ctx, h, number); err != nil {
			console, _ := os.ReadFile(k.machine(h.Name, "console")) // it may not have come so far
			return fmt.Errorf("booting %s: %w\n%s", h.Name, err, console)
		}
	}
	return nil
}

func (k *keeper) hostCgroup(number int) string {
	return filepath.Join(k.cgroup, fmt.Sprint("host", number))
}

func (k *keeper) boot(ctx context.Context, h *blueprint.Host, number int) (err error) {
	cgroup, err := system.NewCgroup(k.hostCgroup(number))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cgroup.Close(), system.RemoveCgroup(cgroup.Name())) }()
	console, err := os.Create(k.machine(h.Name, "console"))
	if err != nil {
		return err
	}
	defer console.Close()

	host := exec.CommandContext(ctx, k.State(BinDir, "reallab"), BootCommand)
	host.Stdout, host.Stderr = console, console
	host.SysProcAttr = &syscall.SysProcAttr{Setsid: true, UseCgroupFD: true, CgroupFD: int(cgroup.Fd()),
		Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWCGROUP}
	input, err := host.StdinPipe()
	if err == nil {
		err = host.Start()
	}
	if err != nil {
		return err
	}
	// The host keeps its MAC address, since its neighbours remember it across a reboot.
	link := fmt.Sprint("host", number)
	err = ip(fmt.Sprintf("link add %s type veth peer name eth0 address 02:00:00:00:%02x:%02x netns %d", link, number>>8, number&0xff, host.Process.Pid),
		"link set "+link+" master "+bridge+" up")
	if err == nil {
		err = json.NewEncoder(input).Encode(bootPlan{k.Folder, k.parts, k.okd, h.Name, h.Hostname, h.IP})
	}
	input.Close()
	if failure := host.Wait(); host.ProcessState.ExitCode() == bootFailed {
		err = errors.Join(err, failure)
	}
	// Either may have gone already.
	_, _ = ip("link delete "+link), os.Remove(k.machine(h.Name, "pid"))
	return err
}

// Boot is a host's first process. It builds the host's view, in which nothing of the machine can
// be changed, and becomes systemd.
func Boot() {
	// Capabilities are dropped for one thread, which must be the one that runs systemd.
	runtime.LockOSThread()
	var plan bootPlan
	err := json.NewDecoder(os.Stdin).Decode(&plan)
	if err == nil {
		err = plan.enter()
	}
	if err == nil {
		err = syscall.Exec("/lib/systemd/systemd", []string{"/lib/systemd/systemd"}, []string{"container=lab", system.Path})
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(bootFailed)
}

func (p bootPlan) enter() error {
	root := p.Folder.machine(p.Name, "root")
	// /proc is still the machine's.
	pid, err := os.Readlink("/proc/self")
	if err != nil {
		return err
	}
	state, err := os.OpenRoot(p.Folder.machine(p.Name))
	if err != nil {
		return err
	}
	for _, step := range []func() error{
		system.KeepMountsPrivate,
		func() error {
			return ip("link set lo up", "address add "+p.IP+"/32 dev eth0", "link set eth0 up", "route add default dev eth0")
		},
		func() error { return unix.Sethostname([]byte(p.Hostname)) },
		func() error { return system.Mount("tmpfs", root+"/run", 0, "mode=755,size=256m") },
		func() error { return mountKernel(root) },
		func() error { return mountDevices(root, p.Folder.machine(p.Name, "console")) },
		func() error { return system.BindReadOnly(p.Folder.State(BinDir), root+filepath.Dir(system.StandIn)) },
		func() error { return system.BindReadOnly(filepath.Join(p.Parts, "real"), root+system.RealDir) },
		func() error { return system.BindReadOnly(filepath.Join(p.Parts, "root"), root+system.ImageDir) },
		func() error { return p.mountOKD(root) },
		func() error { return system.Pivot(root) },
		system.DropOldRoot,
		// Whoever enters the host by this PID must find the host's root, and not the machine's.
		func() error {
			return errors.Join(state.WriteFile("pid.new", []byte(pid), 0o600), state.Rename("pid.new", "pid"))
		},
		dropCapabilities,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (p bootPlan) mountOKD(root string) error {
	if p.OKD == "" {
		return nil
	}
	return system.BindReadOnly(p.OKD, root+okd.Dir)
}

// mountKernel gives the host a /proc with a boot ID of its own, and a /sys that holds only its cgroups.
func mountKernel(root string) error {
	id := randomHex()
	bootID := fmt.Sprintf("%s-%s-%s-%s-%s\n", id[:8], id[8:12], id[12:16], id[16:20], id[20:])
	for _, step := range []func() error{
		func() error { return system.MountProc(root + "/proc") },
		// A host may not change its network, so a plain file stands in for the setting that every node makes.
		func() error { return system.Put(root, vfs.File("/run/.ip_forward", 0o644, "0\n")) },
		func() error { return system.Bind(root+"/run/.ip_forward", root+"/proc/sys/net/ipv4/ip_forward") },
		func() error { return system.Put(root, vfs.File("/run/.boot_id", 0o444, bootID)) },
		func() error { return system.BindReadOnly(root+"/run/.boot_id", root+"/proc/sys/kernel/random/boot_id") },
		func() error { return system.Mount("tmpfs", root+"/sys", 0, "mode=755") },
		func() error { return system.Mount("cgroup2", root+"/sys/fs/cgroup", 0, "") },
		func() error { return system.ReadOnly(root + "/sys") },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func mountDevices(root, console string) error {
	dev := root + "/dev"
	if err := system.Mount("tmpfs", dev, 0, "mode=755,size=4m"); err != nil {
		return err
	}
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		if err := system.Bind("/dev/"+name, dev+"/"+name); err != nil {
			return err
		}
	}
	return errors.Join(
		system.Bind(console, dev+"/console"), system.Mount("tmpfs", dev+"/shm", 0, "size=64m"),
		system.Mount("devpts", dev+"/pts", 0, "newinstance,ptmxmode=0666,mode=620,gid=5"),
		system.Put(dev, vfs.Link("ptmx", "pts/ptmx"), vfs.Link("fd", "/proc/self/fd"),
			vfs.Link("stdin", "fd/0"), vfs.Link("stdout", "fd/1"), vfs.Link("stderr", "fd/2")),
	)
}

// withheld are the capabilities that reach beyond a host's namespaces, by their names in setpriv.
var withheld = map[string]uintptr{
	"sys_module": unix.CAP_SYS_MODULE, "sys_time": unix.CAP_SYS_TIME, "sys_rawio": unix.CAP_SYS_RAWIO, "sys_boot": unix.CAP_SYS_BOOT,
	"sys_resource": unix.CAP_SYS_RESOURCE, "mknod": unix.CAP_MKNOD, "net_admin": unix.CAP_NET_ADMIN, "syslog": unix.CAP_SYSLOG,
	"audit_control": unix.CAP_AUDIT_CONTROL, "audit_read": unix.CAP_AUDIT_READ, "mac_admin": unix.CAP_MAC_ADMIN, "wake_alarm": unix.CAP_WAKE_ALARM,
}

func dropCapabilities() error {
	for name, capability := range withheld {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); err != nil {
			return fmt.Errorf("dropping capability %s: %w", name, err)
		}
	}
	return nil
}

// Confined makes a command that enters a host from outside run with no more rights than the host's own.
func Confined(args ...string) []string {
	return append([]string{"setpriv", "--bounding-set=-" + strings.Join(slices.Sorted(maps.Keys(withheld)), ",-"), "--"}, args...)
}
