// Package etcd simulates the etcd and etcdctl programs. The members hold no data of their own: they
// decide whether the API's store may be used, and hand out snapshots of it.
package etcd

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/okdup/okdup/internal/feature/lab/audit"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/internal/feature/lab/pulse"
)

// identityFile, below a data directory, stands in for the log that says whose data it is.
const identityFile = "member/wal/0000000000000000-0000000000000000.wal"

// Store is the API's data.
type Store struct {
	// Keys is the content as etcd has it.
	Keys func() map[string][]byte
	// Snapshot and Restore save all of it, and go back to that.
	Snapshot func() []byte
	Restore  func([]byte)
}

// Cluster is what the members agree on.
type Cluster struct {
	store       Store
	log         *audit.Log
	changed     *pulse.Pulse
	snapshotted atomic.Bool
	abandoned   atomic.Bool

	mu      sync.Mutex
	members []*member
	// histories begins with the installed cluster's, and loaded is the one whose data the store holds.
	histories []*history
	loaded    *history
	snapshots map[[sha256.Size]byte][]byte
	// revision is the last that a database was saved with.
	revision uint64
}

// history is the data that a set of members share. A restore begins another, and only members of
// the same one hear each other.
type history struct {
	origin origin
	// data is the store's content, while another history is loaded.
	data []byte
	ran  map[*member]bool
	// peers is the member list, by peer URL. added has those that have yet to start, and rejoined counts how often each was added.
	peers    []string
	added    map[string]bool
	rejoined map[string]int
	// minor is the cluster's version, 3.minor. It follows the oldest member upwards and never falls.
	minor int
}

// origin is what a history was restored from. peers joins its members' peer URLs with commas.
type origin struct {
	snapshot     [sha256.Size]byte
	token, peers string
}

func newHistory(from origin, data []byte) *history {
	return &history{
		origin: from, data: data, minor: 2, ran: map[*member]bool{},
		peers: strings.Split(from.peers, ","), added: map[string]bool{}, rejoined: map[string]int{},
	}
}

type member struct {
	ID         string   `json:"id"`
	Name       string   `json:"name"`
	PeerURLs   []string `json:"peerURLs"`
	ClientURLs []string `json:"clientURLs"`

	host  string
	minor int
	// running is the history that the member runs in, or nil.
	running *history
	// save replaces the database in its data folder.
	save func(database []byte)
}

// NewCluster returns a cluster with no member running. changed beats when one joins or leaves.
func NewCluster(hosts []*blueprint.Host, store Store, log *audit.Log, changed *pulse.Pulse) *Cluster {
	c := &Cluster{store: store, log: log, changed: changed, snapshots: map[[sha256.Size]byte][]byte{}}
	var peers []string
	for _, h := range hosts {
		c.members = append(c.members, &member{ID: memberID(h), Name: h.NodeName, host: h.Name, PeerURLs: []string{"https://" + h.IP + ":2380"}})
		peers = append(peers, "https://"+h.IP+":2380")
	}
	c.loaded = newHistory(origin{peers: strings.Join(peers, ",")}, nil)
	c.histories = []*history{c.loaded}
	return c
}

func memberID(h *blueprint.Host) string {
	sum := fnv.New64a()
	sum.Write([]byte(h.IP + h.NodeName))
	return strconv.FormatUint(sum.Sum64(), 16)
}

func identityOf(id string, history, rejoined int) string { return fmt.Sprintln(id, history, rejoined) }

// DataFiles are the files of a member that has been running for a while.
func DataFiles(h *blueprint.Host) []vfs.Entry {
	return []vfs.Entry{
		vfs.Dir(h.EtcdDataDir, 0o755), vfs.Dir(h.EtcdDataDir+"/member", 0o700),
		vfs.Dir(h.EtcdDataDir+"/member/snap", 0o700), vfs.Dir(h.EtcdDataDir+"/member/wal", 0o700),
		vfs.File(h.EtcdDataDir+"/member/snap/db", 0o600, strings.Repeat("\x00", 32<<10)),
		vfs.File(h.EtcdDataDir+"/"+identityFile, 0o600, identityOf(memberID(h), 0, 0)),
	}
}

// Quorum returns an error unless most members run.
func (c *Cluster) Quorum() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.hasQuorum(c.loaded) {
		return errors.New("etcdserver: no leader")
	}
	return nil
}

// AddDeadMember leaves a member in the list whose host is gone.
func (c *Cluster) AddDeadMember(h *blueprint.Host) {
	c.mu.Lock()
	defer c.mu.Unlock()
	peer := "https://" + h.IP + ":2380"
	c.members = append(c.members, &member{ID: memberID(h), Name: h.NodeName, PeerURLs: []string{peer}, ClientURLs: []string{"https://" + h.IP + ":2379"}, minor: c.loaded.minor})
	c.loaded.peers = append(c.loaded.peers, peer)
}

// Snapshotted says whether a whole snapshot has been saved on any host.
func (c *Cluster) Snapshotted() bool { return c.snapshotted.Load() }

func (c *Cluster) running(h *history) (n int) {
	for _, m := range c.members {
		if m.running == h && slices.Contains(h.peers, m.PeerURLs[0]) {
			n++
		}
	}
	return n
}

func (c *Cluster) hasQuorum(h *history) bool { return 2*c.running(h) > len(h.peers) }

// healthy says whether the member is part of a quorum.
func (c *Cluster) healthy(m *member) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return m.running != nil && slices.Contains(m.running.peers, m.PeerURLs[0]) && c.hasQuorum(m.running)
}

// admit finds the member that owns a data directory and its history, unless this release may not open it.
func (c *Cluster) admit(identity, version string) (*member, *history, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.members {
		for number, h := range c.histories {
			switch {
			case identity != identityOf(m.ID, number, h.rejoined[m.PeerURLs[0]]):
			case !slices.Contains(h.peers, m.PeerURLs[0]):
				return nil, nil, errors.New("the member has been permanently removed from the cluster")
			case m.running != nil:
				return nil, nil, errors.New("cannot open wal: fileutil: file already locked")
			case minorOf(version) < h.minor:
				return nil, nil, fmt.Errorf("cluster cannot be downgraded (current version: %s is lower than determined cluster version: 3.%d)", version, h.minor)
			default:
				return m, h, nil
			}
		}
	}
	return nil, nil, errors.New("the data directory belongs to no member of this cluster")
}

func (c *Cluster) join(m *member, h *history, version string, clientURLs []string, save func([]byte)) {
	defer c.changed.Beat()
	c.mu.Lock()
	defer c.mu.Unlock()
	m.running, m.minor, m.ClientURLs, h.ran[m] = h, minorOf(version), clientURLs, true
	m.save = save
	delete(h.added, m.PeerURLs[0])
	h.minor = max(h.minor, slices.MinFunc(c.members, func(a, b *member) int { return a.minor - b.minor }).minor)
	if h != c.loaded && c.hasQuorum(h) {
		c.loaded.data, c.loaded = c.store.Snapshot(), h
		c.store.Restore(h.data)
	}
}

// Abandon spares a lab that ends the writing of its databases, which for a large one takes minutes.
func (c *Cluster) Abandon() { c.abandoned.Store(true) }

func (c *Cluster) leave(m *member) {
	defer c.changed.Beat()
	c.mu.Lock()
	defer c.mu.Unlock()
	h := m.running
	had := c.hasQuorum(h)
	if had && h == c.loaded && !c.abandoned.Load() {
		c.saveDatabases(h)
	}
	// With fewer than three members, any restart costs the quorum.
	if m.running = nil; len(h.peers) >= 3 && had && !c.hasQuorum(h) {
		c.log.Record(audit.QuorumLost, "", "the member on %s stopped and left %d of %d running", m.host, c.running(h), len(h.peers))
	}
}

// saveDatabases brings the running members' files up to date. Real ones always are, but that shows only once etcd is down.
func (c *Cluster) saveDatabases(h *history) {
	keys := c.store.Keys()
	database, err := encodeDatabase(keys, c.revision)
	if err != nil {
		// Better a damaged file than one that looks current.
		database = nil
	}
	c.revision += uint64(len(keys))
	c.snapshots[sha256.Sum256(database)] = c.store.Snapshot()
	for _, m := range c.members {
		if m.running == h {
			m.save(database)
		}
	}
}

// describe copies a history's member list, and gives its version.
func (c *Cluster) describe(h *history) (members []member, version string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.members {
		listed := *m
		if h.added[m.PeerURLs[0]] {
			listed.Name, listed.ClientURLs = "", nil
		}
		if slices.Contains(h.peers, m.PeerURLs[0]) {
			members = append(members, listed)
		}
	}
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.ID, b.ID) })
	return members, fmt.Sprintf("3.%d.0", h.minor)
}

func minorOf(version string) (minor int) {
	_, _ = fmt.Sscanf(version, "3.%d", &minor) // any other version counts as 3.0
	return minor
}
