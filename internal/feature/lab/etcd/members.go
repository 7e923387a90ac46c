package etcd

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

// This file changes the member list.

// membersPath stands in for the gRPC calls that add and remove a member.
const membersPath = "/etcdserverpb.Cluster/Member"

func (c *Cluster) serveMembers(h *history, w http.ResponseWriter, r *http.Request) {
	if err := c.reconfigure(h, r.URL.Query().Get("add"), r.URL.Query().Get("remove")); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
}

// reconfigure takes the peer URL to add, or else the id to remove.
func (c *Cluster) reconfigure(h *history, add, remove string) error {
	defer c.changed.Beat()
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.members, func(m *member) bool { return m.PeerURLs[0] == add || m.ID == remove })
	listed := i >= 0 && slices.Contains(h.peers, c.members[i].PeerURLs[0])
	switch {
	case !c.hasQuorum(h):
		return errors.New("context deadline exceeded")
	case remove != "" && !listed:
		return errors.New("etcdserver: member not found")
	case remove != "" && c.members[i].running == h && 2*(c.running(h)-1) <= len(h.peers)-1:
		return errors.New("etcdserver: unhealthy cluster")
	case remove != "":
		h.peers = slices.DeleteFunc(slices.Clone(h.peers), func(peer string) bool { return peer == c.members[i].PeerURLs[0] })
	case listed:
		return errors.New("etcdserver: Peer URLs already exists")
	case c.running(h) < len(h.peers):
		return errors.New("etcdserver: unhealthy cluster")
	default:
		// A single member loses its quorum here.
		c.saveDatabases(h)
		h.peers, h.added[add] = append(h.peers, add), true
		h.rejoined[add]++
	}
	return nil
}

// bootstrap gives a member that was added, and starts without data, its log.
func (c *Cluster) bootstrap(p *proc.Process, s settings, dataDir string) error {
	var peers []string
	for peer := range strings.SplitSeq(s.get("initial-cluster"), ",") {
		_, url, _ := strings.Cut(peer, "=")
		peers = append(peers, url)
	}
	own := s.get("initial-advertise-peer-urls")
	if !slices.Contains(strings.Split(s.get("initial-cluster"), ","), s.get("name")+"="+own) {
		return fmt.Errorf("couldn't find local name %q in the initial cluster configuration", s.get("name"))
	}
	identity, err := c.expecting(own, peers)
	if err != nil {
		return err
	}
	return writeData(p, dataDir, nil, identity)
}

func (c *Cluster) expecting(own string, peers []string) (identity string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	h, i := c.loaded, slices.IndexFunc(c.members, func(m *member) bool { return m.PeerURLs[0] == own })
	switch {
	case c.running(h) == 0:
		return "", errors.New("cannot fetch cluster info from peer urls")
	case i < 0 || !slices.Equal(slices.Sorted(slices.Values(peers)), slices.Sorted(slices.Values(h.peers))):
		return "", errors.New("error validating peerURLs: member count is unequal")
	case !h.added[own]:
		return "", errors.New("tocommit is out of range. The raft log was corrupted, truncated or lost")
	}
	return identityOf(c.members[i].ID, slices.Index(c.histories, h), h.rejoined[own]), nil
}

func (c *Cluster) peersOf(h *history) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(h.peers)
}
