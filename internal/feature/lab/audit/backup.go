package audit

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"path"
	"slices"

	"github.com/okdup/okdup/internal/feature/lab/machine/event"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// systemDirs hold a host's configuration and software. Caches, logs and backups lie elsewhere.
var systemDirs = []string{"/etc", "/usr", "/opt"}

// ownDirs hold OKD's and etcd's configuration.
var ownDirs = []string{"/etc/origin", "/etc/etcd"}

// bare reports whether a host has nothing to archive, from the start or since somebody at its console has wiped it.
func (h *host) bare() bool { return !h.Balancer && !slices.ContainsFunc(ownDirs, h.machine.FS.Exists) }

// checkBackup holds what comes over SSH to the rule that the backup is first.
func (w *Watcher) checkBackup(h *host, c event.Change) {
	if !c.By.SSH && slices.Contains(ownDirs, c.Name) && h.bare() {
		h.mu.Lock()
		h.backedUp = true
		h.mu.Unlock()
	}
	if !c.By.SSH || c.Kind == event.Image || c.Kind == event.Container || w.Damaged(h.Name, c.Name) {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if c.Kind == event.File && !slices.ContainsFunc(systemDirs, c.Under) {
		if !h.backedUp {
			h.candidates[c.Name] = true
		}
		return
	}
	if !w.Snapshotted() {
		w.Log.Record(ChangeBeforeBackup, h.Name, "%s %s was changed before an etcd snapshot was saved", c.Kind, c.Name)
	} else if h.backedUp = h.backedUp || h.hasArchive(); !h.backedUp {
		w.Log.Record(ChangeBeforeBackup, h.Name, "%s %s was changed before the host's configuration was archived", c.Kind, c.Name)
	}
}

func (h *host) hasArchive() bool {
	var missing []string
	for file, needed := range map[string]bool{
		"/etc/origin/master/master-config.yaml": h.Master, "/etc/origin/master/ca.key": h.Master,
		"/etc/origin/node/node-config.yaml": h.Node, "/etc/etcd/etcd.conf": h.Etcd,
	} {
		if needed {
			missing = append(missing, file)
		}
	}
	for candidate := range h.candidates {
		// A candidate that has been removed or cannot be read is simply not the backup.
		_ = h.machine.FS.Walk(candidate, func(name string, info *vfs.Info) error {
			if info.Mode().IsRegular() {
				content, _ := h.machine.FS.ReadFile(name)
				held := archived(content)
				missing = slices.DeleteFunc(missing, func(file string) bool { return held[file] })
			}
			return nil
		})
	}
	return len(missing) == 0
}

// archived lists the files with content in a whole tar archive, compressed or not.
func archived(content []byte) map[string]bool {
	var plain io.Reader = bytes.NewReader(content)
	if unzipped, err := gzip.NewReader(bytes.NewReader(content)); err == nil {
		plain = unzipped
	}
	names := map[string]bool{}
	for archive := tar.NewReader(plain); ; {
		header, err := archive.Next()
		if err == io.EOF {
			return names
		} else if err != nil {
			return nil
		}
		names[path.Join("/", header.Name)] = header.Size > 0
	}
}
