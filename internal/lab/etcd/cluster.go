// Package etcd simulates the etcd and etcdctl programs. The members hold no data of their own: they
// decide whether the API's store may be used, and hand out snapshots of it.
package etcd

import (
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/okdup/okdup/internal/lab/audit"
	"github.com/okdup/okdup/internal/lab/blueprint"
	"github.com/okdup/okdup/internal/lab/machine/vfs"
	"github.com/okdup/okdup/internal/lab/pulse"
)

// identityFile, below a data directory, stands in for the log that says whose data it is.
const identityFile = "member/wal/0000000000000000-0000000000000000.wal"

// Cluster is what the members agree on.
type Cluster struct {
	keys        func() map[string][]byte
	log         *audit.Log
	changed     *pulse.Pulse
	snapshotted atomic.Bool

	mu      sync.Mutex
	members []*member
	// minor is the cluster's version, 3.minor. It follows the oldest member upwards and never falls.
	minor int
}

type member struct {
	ID         string   `json:"id"`
	Name       string   `json:"name"`
	PeerURLs   []string `json:"peerURLs"`
	ClientURLs []string `json:"clientURLs"`

	host    string
	minor   int
	running bool
}

// NewCluster returns a cluster with no member running. changed beats when one joins or leaves.
func NewCluster(hosts []*blueprint.Host, keys func() map[string][]byte, log *audit.Log, changed *pulse.Pulse) *Cluster {
	c := &Cluster{keys: keys, log: log, changed: changed, minor: 2}
	for _, h := range hosts {
		c.members = append(c.members, &member{ID: memberID(h), Name: h.NodeName, host: h.Name, PeerURLs: []string{"https://" + h.IP + ":2380"}})
	}
	return c
}

func memberID(h *blueprint.Host) string {
	sum := fnv.New64a()
	sum.Write([]byte(h.IP + h.NodeName))
	return strconv.FormatUint(sum.Sum64(), 16)
}

// DataFiles are the files of a member that has been running for a while.
func DataFiles(h *blueprint.Host) []vfs.Entry {
	return []vfs.Entry{
		vfs.Dir(h.EtcdDataDir, 0o755), vfs.Dir(h.EtcdDataDir+"/member", 0o700),
		vfs.Dir(h.EtcdDataDir+"/member/snap", 0o700), vfs.Dir(h.EtcdDataDir+"/member/wal", 0o700),
		vfs.File(h.EtcdDataDir+"/member/snap/db", 0o600, strings.Repeat("\x00", 32<<10)),
		vfs.File(h.EtcdDataDir+"/"+identityFile, 0o600, memberID(h)+"\n"),
	}
}

// Quorum returns an error unless most members run.
func (c *Cluster) Quorum() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if 2*c.running() <= len(c.members) {
		return errors.New("etcdserver: no leader")
	}
	return nil
}

// Snapshotted says whether a whole snapshot has been saved on any host.
func (c *Cluster) Snapshotted() bool { return c.snapshotted.Load() }

func (c *Cluster) running() (n int) {
	for _, m := range c.members {
		if m.running {
			n++
		}
	}
	return n
}

// admit finds the member that owns a data directory, unless this release may not open it.
func (c *Cluster) admit(id, version string) (*member, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.members, func(m *member) bool { return m.ID == id })
	switch {
	case i < 0:
		return nil, errors.New("the data directory belongs to no member of this cluster")
	case c.members[i].running:
		return nil, errors.New("cannot open wal: fileutil: file already locked")
	case minorOf(version) < c.minor:
		return nil, fmt.Errorf("cluster cannot be downgraded (current version: %s is lower than determined cluster version: 3.%d)", version, c.minor)
	}
	return c.members[i], nil
}

func (c *Cluster) join(m *member, version string, clientURLs []string) {
	defer c.changed.Beat()
	c.mu.Lock()
	defer c.mu.Unlock()
	m.running, m.minor, m.ClientURLs = true, minorOf(version), clientURLs
	c.minor = max(c.minor, slices.MinFunc(c.members, func(a, b *member) int { return a.minor - b.minor }).minor)
}

func (c *Cluster) leave(m *member) {
	defer c.changed.Beat()
	c.mu.Lock()
	defer c.mu.Unlock()
	m.running = false
	// With fewer than three members, any restart costs the quorum.
	if n := len(c.members); n >= 3 && 2*c.running() <= n {
		c.log.Record(audit.QuorumLost, "", "the member on %s stopped and left %d of %d running", m.host, c.running(), n)
	}
}

// describe copies the member list, and gives the cluster's version.
func (c *Cluster) describe() (members []member, version string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.members {
		members = append(members, *m)
	}
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.ID, b.ID) })
	return members, fmt.Sprintf("3.%d.0", c.minor)
}

func minorOf(version string) (minor int) {
	_, _ = fmt.Sscanf(version, "3.%d", &minor) // any other version counts as 3.0
	return minor
}
