package etcd

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

const restoreFlags = " name= data-dir= initial-cluster= initial-cluster-token= initial-advertise-peer-urls= skip-hash-check?"

// Snapshot returns a snapshot file, and remembers the store that it stands for.
func (c *Cluster) Snapshot() ([]byte, error) {
	data := c.store.Snapshot()
	file, err := encodeSnapshot(c.store.Keys())
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.snapshots[[sha256.Size]byte(file[len(file)-sha256.Size:])] = data
	}
	return file, err
}

// readSnapshot returns the database in a snapshot file. Its size tells whether a hash follows it.
func readSnapshot(disk *vfs.FS, file string, skipHash bool) ([]byte, error) {
	content, err := disk.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if len(content)%512 != sha256.Size {
		if !skipHash {
			return nil, errors.New("snapshot missing hash but --skip-hash-check=false")
		}
		return content, nil
	}
	database, trailer := content[:len(content)-sha256.Size], content[len(content)-sha256.Size:]
	if sum := sha256.Sum256(database); !bytes.Equal(sum[:], trailer) {
		return nil, fmt.Errorf("expected sha256 %v, got %v", trailer, sum)
	}
	return database, nil
}

// restore is "etcdctl snapshot restore". What it writes belongs to root.
func (c *Cluster) restore(p *proc.Process, o *getopt.Options, file string) int {
	name, peerURL := o.Or("name", "default"), o.Or("initial-advertise-peer-urls", "http://localhost:2380")
	peers := strings.Split(o.Or("initial-cluster", "default=http://localhost:2380"), ",")
	dir := cmp.Or(o.Value("data-dir"), name+".etcd")
	if !slices.Contains(peers, name+"="+peerURL) {
		return p.Complain(128, "Error:  couldn't find %s=%s in the initial cluster configuration", name, peerURL)
	} else if p.FS.Exists(dir) {
		return p.Complain(3, "Error:  data-dir %q exists", dir)
	}
	database, err := readSnapshot(p.FS, file, o.Has("skip-hash-check") && o.Value("skip-hash-check") != "false")
	if err != nil {
		return p.Complain(3, "Error:  %v", err)
	}
	var peerURLs []string
	for _, peer := range peers {
		_, url, _ := strings.Cut(peer, "=")
		peerURLs = append(peerURLs, url)
	}
	slices.Sort(peerURLs)
	identity, err := c.found(origin{sha256.Sum256(database), o.Or("initial-cluster-token", "etcd-cluster"), strings.Join(peerURLs, ",")}, peerURL)
	if err == nil {
		err = writeData(p, dir, database, identity)
	}
	if err != nil {
		return p.Complain(1, "Error:  %v", err)
	}
	return 0
}

// found gives a restored member its history: the one that others restored alike have, unless this
// member has already run in it, and would come back with a log that they know to be too short.
func (c *Cluster) found(from origin, peerURL string) (identity string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.members, func(m *member) bool { return m.PeerURLs[0] == peerURL })
	if c.snapshots[from.snapshot] == nil {
		return "", errors.New("the file is not a snapshot of this lab")
	} else if i < 0 {
		// etcdctl asks nobody, so a wrong peer URL shows only when a member starts on the data.
		return identityOf("stranger", 0, 0), nil
	}
	m, number := c.members[i], len(c.histories)
	for n, h := range c.histories {
		if h.origin == from && !h.ran[m] {
			number = n
		} else if h.origin == from {
			number = len(c.histories)
		}
	}
	if number == len(c.histories) {
		c.histories = append(c.histories, newHistory(from, c.snapshots[from.snapshot]))
	}
	return identityOf(m.ID, number, 0), nil
}

func writeData(p *proc.Process, dir string, database []byte, identity string) error {
	return errors.Join(p.FS.MkdirAll(path.Join(dir, "member/snap"), 0o700), p.FS.MkdirAll(path.Join(dir, "member/wal"), 0o700),
		p.FS.WriteFile(path.Join(dir, "member/snap/db"), database, 0o600), p.FS.WriteFile(path.Join(dir, identityFile), []byte(identity), 0o600))
}
