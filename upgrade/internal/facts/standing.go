package facts

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/certs"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// StandingFile is on a host that okdup is making a node of, or has removed. It holds the Standing, and the cluster's fingerprint.
const StandingFile = host.StateDir + "/standing"

// Standing is how a listed host relates to the cluster.
type Standing string

// A Bare host has never been a node. The last three are stored in the StandingFile.
const (
	Joined    Standing = ""
	Bare      Standing = "bare"
	Joining   Standing = "joining"
	Replacing Standing = "replacing"
	Removed   Standing = "removed"
)

// Standing is Joined for a host that could not be read.
func (h *Host) Standing() Standing {
	if h.Err != nil {
		return Joined
	}
	word, _, _ := strings.Cut(string(h.Files[StandingFile].Content), " ")
	if noted := Standing(word); noted == Joining || noted == Replacing || noted == Removed {
		return noted
	}
	if h.Files[NodeConfig].Exists() || h.Files[BootstrapNodeConfig].Exists() || h.Units[h.NodeUnit()].Loaded() {
		return Joined
	}
	if h.Files[MasterConfig].Exists() || h.Files[EtcdConfig].Exists() {
		return Joined
	}
	return Bare
}

// Arriving reports whether okdup has begun to make a node of the host, and has not finished.
func (h *Host) Arriving() bool { return h.Standing() == Joining || h.Standing() == Replacing }

// Retired reports whether a removed host has lost its credentials, which are the last thing to go.
func (h *Host) Retired() bool {
	return h.Standing() == Removed && !h.Files[NodeKubeconfig].Exists() && !h.Files[BootstrapKubeconfig].Exists()
}

// HalfRemoved reports whether a removed host still has its credentials or its Node.
func (c *Cluster) HalfRemoved(h *Host) bool {
	return h.Standing() == Removed && (!h.Retired() || c.NodeOf(h) != nil)
}

// StandingNote is the content of the StandingFile.
func (c *Cluster) StandingNote(standing Standing) []byte {
	return fmt.Appendf(nil, "%s %s\n", standing, c.FirstMaster().Fingerprint())
}

// Foreign reports whether a host is a node of another cluster, or on its way to being one.
func (c *Cluster) Foreign(h *Host) bool {
	first := c.FirstMaster()
	if !h.Readable() || !first.Readable() {
		return false
	}
	if h.Arriving() {
		return !bytes.Equal(h.Files[StandingFile].Content, c.StandingNote(h.Standing()))
	}
	theirs := ParseCertificates(h.APIEndpoint().CA)
	return len(theirs) > 0 && !slices.ContainsFunc(theirs, c.TrustsCA)
}

// TrustsCA reports whether a certificate has the key of the masters' CA, or of one in their bundle.
func (c *Cluster) TrustsCA(ca *x509.Certificate) bool {
	files := c.FirstMaster().Files
	ours := ParseCertificates(slices.Concat(files[MasterCA].Content, files[MasterCABundle].Content))
	return slices.ContainsFunc(ours, func(own *x509.Certificate) bool { return certs.SameKey(own, ca) })
}

// APIEndpoint is the way to the API that the host's kubelet takes. It is empty if the host has no kubeconfig.
func (h *Host) APIEndpoint() kube.Endpoint {
	if !h.Node {
		return kube.Endpoint{}
	}
	for _, path := range []string{NodeKubeconfig, BootstrapKubeconfig, h.OldKubeconfig()} {
		if endpoint := kube.EndpointOf(h.Files[path].Content); endpoint.Server != "" && len(endpoint.CA) > 0 {
			return endpoint
		}
	}
	return kube.Endpoint{}
}

// ErrNoMaster is why the masters cannot be read if all of them are bare.
var ErrNoMaster = errors.New("the host is bare, and so is every other master")

// SetAside moves the listed hosts that are no part of the cluster to Outside. To all but "okdup nodes", they are then as if not listed.
func (c *Cluster) SetAside() *Cluster {
	if !slices.ContainsFunc(c.Masters(), func(h *Host) bool { return h.Standing() == Joined }) {
		for _, master := range c.Masters() {
			c = c.With(&Host{Host: master.Host, Err: ErrNoMaster})
		}
	}
	outside := func(h *Host) bool { return h.Standing() != Joined || h.New && (!h.Readable() || c.Foreign(h)) }
	next := c.Only(func(h *Host) bool { return !outside(h) })
	next.Outside = c.Where(outside)
	next.narrowSettings()
	return next
}

// Admit is the cluster with some hosts of Outside among its Hosts, for an operation on them.
func (c *Cluster) Admit(hosts []*Host) *Cluster {
	next := *c
	next.Hosts = slices.Concat(c.Hosts, hosts)
	admitted := byName(hosts)
	next.Outside = slices.DeleteFunc(slices.Clone(c.Outside), func(h *Host) bool { return admitted[h.Name] != nil })
	next.narrowSettings()
	return &next
}

// NodesAside names the Nodes of the hosts that are set aside: lost, joining or removed. None of them runs an application.
func (c *Cluster) NodesAside() map[string]bool {
	names := map[string]bool{}
	for _, h := range c.Outside {
		// A kubelet that reports under a bare host's name is another machine's.
		if node := c.NodeOf(h); node != nil && !c.Foreign(h) && (h.Standing() != Bare || !Reports(node)) {
			names[node.Metadata.Name] = true
		}
	}
	return names
}

func (c *Cluster) narrowSettings() {
	outside := byName(c.Outside)
	c.Settings = c.Settings.Of(func(h *settings.Host) bool { return outside[h.Name] == nil })
}

func byName(hosts []*Host) map[string]*Host {
	named := map[string]*Host{}
	for _, h := range hosts {
		named[h.Name] = h
	}
	return named
}

// LikelyNode finds the Node of a host that cannot be asked, by its names and its address. It may be nil.
func (api *API) LikelyNode(h *settings.Host) *kube.Node {
	short, _, _ := strings.Cut(h.Name, ".")
	for _, name := range []string{h.NameOverride, h.Name, h.Connection.Address, short} {
		if node := cmp.Or(api.Node(strings.ToLower(name)), api.NodeAt(strings.ToLower(name))); node != nil {
			return node
		}
	}
	return nil
}

// NodeAt is the Node that reports an address, or nil.
func (api *API) NodeAt(address string) *kube.Node { return api.nodeByAddress[address] }

// BuiltSince reports whether "okdup nodes" has added or replaced the host since the journal's operation began.
func (c *Cluster) BuiltSince(h *Host) bool {
	later := c.Journal.History().After(c.Journal.Operation()).Of(journal.Addition, journal.Replacement)
	return slices.ContainsFunc(later, func(s journal.Span) bool { return c.Journal.Of(s.ID).EverInTurn(h.Name) })
}
