package machine

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"slices"

	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// State describes the host's files, packages, units, booleans, images and containers. It leaves out
// what does not outlast a reboot, and the folders named as scratch.
func (m *Machine) State(scratch ...string) map[string]string {
	state, skipped := map[string]string{}, append([]string{"/dev", "/proc", "/run", "/sys"}, scratch...)
	// The root always exists, and the visitor never fails.
	_ = m.FS.Walk("/", func(name string, info *vfs.Info) error {
		if slices.Contains(skipped, name) {
			return fs.SkipDir
		}
		content := info.Target
		if info.Mode().IsRegular() {
			data, _ := m.FS.ReadFile(name) // a file that has just gone counts as empty
			content = fmt.Sprintf("%.8x", sha256.Sum256(data))
		}
		state["file "+name] = fmt.Sprintf("%v %d:%d %s %s", info.Mode(), info.UID, info.GID, info.Label, content)
		return nil
	})
	for _, p := range m.Packages.All() {
		state["package "+p.Name] = p.String()
	}
	for _, name := range m.Systemd.Units() {
		status := m.Systemd.Status(name)
		state["unit "+name] = fmt.Sprintf("%s %s, started %d times", status.Load, status.Active, status.Starts)
	}
	for name, value := range m.SELinux.Booleans() {
		state["boolean "+name] = fmt.Sprintf("%+v", value)
	}
	for _, name := range append(m.Docker.Images(), m.CRIO.Images()...) {
		state["image "+name] = "present"
	}
	for _, c := range append(m.Docker.Containers(), m.CRIO.Containers()...) {
		if c.Running() {
			state["container "+c.Spec.Name] = c.ID
		}
	}
	return state
}
