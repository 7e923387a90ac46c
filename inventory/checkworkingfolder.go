package inventory

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// checkWorkingFolder notes the variable files of the working folder. ansible-inventory reads those, and so does a
// playbook that lies there, but openshift-ansible's playbooks do not.
func (l *loader) checkWorkingFolder() {
	l.checkStrayFolder("group_vars", l.Hosts)
	l.checkStrayFolder("host_vars", func(name string) []*Host {
		if h := l.Host(name); h != nil {
			return []*Host{h}
		}
		return nil
	})
}

func (l *loader) checkStrayFolder(folder string, hostsOf func(owner string) []*Host) {
	if slices.ContainsFunc(l.varsDirs, func(dir string) bool { return sameFile(filepath.Join(dir, folder), folder) }) {
		return
	}
	entries, _ := os.ReadDir(folder) // what cannot be listed is of no use to Ansible either
	for _, entry := range entries {
		hosts := hostsOf(entry.Name())
		if extension := filepath.Ext(entry.Name()); len(hosts) == 0 && slices.Contains(varsExtensions, extension) {
			hosts = hostsOf(strings.TrimSuffix(entry.Name(), extension))
		}
		path := filepath.Join(folder, entry.Name())
		if len(hosts) == 0 || slices.ContainsFunc(l.varsDirs, func(dir string) bool { return sameFile(filepath.Join(dir, path), path) }) {
			continue
		}
		ignored := l.readIgnored(path)
		l.note(checkIgnoredFile, Position{File: path}, "okdup ignores this, because it is in the working folder and not beside the inventory",
			fmt.Sprintf("If it is for this cluster, move it into %s. If not, run okdup from another folder.", filepath.Join(l.varsDirs[0], folder)),
			func() bool { return l.wouldChange(ignored, hosts) })
	}
}

// wouldChange reports whether the variables give some host another value of one that is needed. usage must be locked.
func (inv *Inventory) wouldChange(ignored scope, hosts []*Host) bool {
	for name, stray := range ignored {
		// A doubt about the connection would stop even a rollback, and a wrong login shows by itself.
		if !inv.needs(name) || strings.HasPrefix(name, "ansible_") {
			continue
		}
		differs := func(h *Host) bool {
			kept := h.find(name)
			return kept == nil || kept.value.Written() != stray.value.Written() && !kept.value.Equal(stray.value)
		}
		if slices.ContainsFunc(hosts, differs) {
			return true
		}
	}
	return false
}
