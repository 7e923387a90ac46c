//go:build linux

package docker

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/test/e2e/internal/okd"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

// InitCommand is the argument that makes the stand-in program call Init.
const InitCommand = "container-init"

type launch struct {
	Spec  Spec
	Files []vfs.Entry
	Args  []string
}

// Init is a container's first process. It builds the container's view from the description on its
// standard input, and becomes the container's command.
func Init() error {
	var plan launch
	if err := json.NewDecoder(os.Stdin).Decode(&plan); err != nil {
		return err
	}
	if len(plan.Args) == 0 {
		return errors.New("no command specified")
	}
	if err := plan.enter(); err != nil {
		return err
	}
	os.Clearenv()
	for _, variable := range plan.Spec.Env {
		name, value, _ := strings.Cut(variable, "=")
		os.Setenv(name, value)
	}
	dir := cmp.Or(plan.Spec.Dir, "/")
	nothing, err := os.Open(os.DevNull)
	if err := errors.Join(err, os.MkdirAll(dir, 0o755), os.Chdir(dir), unix.Dup2(int(nothing.Fd()), 0)); err != nil {
		return err
	}
	program, err := exec.LookPath(plan.Args[0])
	if err != nil {
		return err
	}
	return syscall.Exec(program, plan.Args, os.Environ())
}

func (l launch) enter() error {
	const scratch = containersDir
	const root = scratch + "/root"
	mounts := slices.Concat([]vfs.Mount{
		{Source: "/dev", Target: "/dev"}, {Source: "/etc/hosts", Target: "/etc/hosts"}, {Source: "/etc/resolv.conf", Target: "/etc/resolv.conf"},
		{Source: system.StandIn, Target: system.StandIn}, {Source: system.RealDir, Target: system.RealDir},
	}, l.Spec.Mounts)
	if okd.Present() {
		mounts = append(mounts, vfs.Mount{Source: okd.Dir, Target: okd.Dir})
	}
	slices.SortStableFunc(mounts, func(a, b vfs.Mount) int { return strings.Count(a.Target, "/") - strings.Count(b.Target, "/") })
	for i, mount := range mounts {
		var err error
		if !system.Exists(mount.Source) {
			err = os.MkdirAll(mount.Source, 0o755)
		}
		if err == nil {
			mounts[i].Source, err = filepath.EvalSymlinks(mount.Source)
		}
		if err != nil {
			return err
		}
	}

	for _, step := range []func() error{
		system.KeepMountsPrivate,
		func() error { return system.Mount("tmpfs", scratch, 0, "size=64m") },
		func() error { return system.Put(scratch, vfs.Dir("upper", 0o755), vfs.Dir("work", 0o755)) },
		func() error {
			return system.Mount("overlay", root, 0, "lowerdir="+system.ImageDir+",upperdir="+scratch+"/upper,workdir="+scratch+"/work")
		},
		func() error { return system.MountProc(root + "/proc") },
		// From here on, links in the image lead within the image.
		func() error { return system.Pivot(root) },
		func() error { return system.Put("/", l.Files...) },
		func() error { return bindAll(mounts) },
		system.DropOldRoot,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func bindAll(mounts []vfs.Mount) error {
	for _, mount := range mounts {
		if err := system.Bind(system.OldRoot+mount.Source, mount.Target); err != nil {
			return err
		}
	}
	// Only now, since one mount's place may lie in another.
	for _, mount := range mounts {
		if mount.ReadOnly {
			if err := system.ReadOnly(mount.Target); err != nil {
				return err
			}
		}
	}
	return nil
}
