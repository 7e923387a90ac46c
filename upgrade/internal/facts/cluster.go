// Package facts holds what the hosts and the API said, as immutable data. It does no I/O, and does not know which operation runs.
package facts

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/certs"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Cluster is the inventory's settings and all that was observed.
type Cluster struct {
	Settings *settings.Settings
	Hosts    []*Host
	// Outside has the listed hosts that are no part of the cluster. Only one of [new_nodes] may be unreadable.
	Outside []*Host
	// API is nil when no master answers, and APIErr says why.
	API        *API
	APIErr     error
	Journal    journal.State
	JournalErr error
	SCCs       SCCs
	// Tags is read only for an update that has not begun.
	Tags Tags
	// Inspections is keyed by host.
	Inspections map[string]Inspection
	Preflight   Preflight
	// Answers has what the operation asked for.
	Answers Answers
	// DatabasesReady is how many pods of each DatabaseMember were ready before the operation.
	DatabasesReady map[string]int
	// InventoryGroups are the inventory's node groups, rendered for this cluster. GroupFindings is what that found.
	InventoryGroups []nodegroup.ConfigMap
	GroupFindings   diag.Findings
}

// WithJournal returns a copy of the cluster with another state of the journal.
func (c *Cluster) WithJournal(state journal.State) *Cluster {
	next := *c
	next.Journal = state
	return &next
}

// WithSettings returns a copy of the cluster with other settings from the same inventory.
func (c *Cluster) WithSettings(s *settings.Settings) *Cluster {
	next := *c
	next.Settings = s
	listed := map[string]*settings.Host{}
	for _, h := range s.Listed {
		listed[h.Name] = h
	}
	again := func(hosts []*Host) (copies []*Host) {
		for _, h := range hosts {
			same := *h
			same.Host = listed[h.Name]
			copies = append(copies, &same)
		}
		return copies
	}
	next.Hosts, next.Outside = again(c.Hosts), again(c.Outside)
	next.narrowSettings()
	return &next
}

// WithAPI returns a copy of the cluster with other API objects, and renders the inventory's groups again for them.
func (c *Cluster) WithAPI(api *API, err error) *Cluster {
	next := *c
	next.API, next.APIErr = api, err
	next.InventoryGroups, next.GroupFindings = c.Settings.Groups.Render(next.Live())
	return &next
}

// Only is the same cluster with the hosts that pass a test.
func (c *Cluster) Only(test func(*Host) bool) *Cluster {
	next := *c
	next.Hosts = c.Where(test)
	return &next
}

// AllRead reports whether no host of the inventory has been left out.
func (c *Cluster) AllRead() bool { return len(c.Hosts) == len(c.Settings.Hosts) }

// Host returns the host with a name, or nil if none was read.
func (c *Cluster) Host(name string) *Host {
	if i := slices.IndexFunc(c.Hosts, func(h *Host) bool { return h.Name == name }); i >= 0 {
		return c.Hosts[i]
	}
	return nil
}

// With is the same cluster with newer facts about one of its Hosts.
func (c *Cluster) With(fresh *Host) *Cluster {
	return c.WithAt(slices.IndexFunc(c.Hosts, func(h *Host) bool { return h.Name == fresh.Name }), fresh)
}

// WithAt is With for a host whose index is known.
func (c *Cluster) WithAt(index int, fresh *Host) *Cluster {
	next := *c
	next.Hosts = slices.Clone(c.Hosts)
	next.Hosts[index] = fresh
	return &next
}

// Where lists the hosts that pass a test.
func (c *Cluster) Where(test func(*Host) bool) []*Host {
	passed := []*Host{}
	for _, h := range c.Hosts {
		if test(h) {
			passed = append(passed, h)
		}
	}
	return passed
}

// Masters lists the masters in inventory order.
func (c *Cluster) Masters() []*Host { return c.Where(func(h *Host) bool { return h.Master }) }

// Members lists the etcd hosts.
func (c *Cluster) Members() []*Host { return c.Where(func(h *Host) bool { return h.Etcd }) }

// HealthyMembers lists the members that are part of a quorum.
func (c *Cluster) HealthyMembers() []*Host {
	return c.Where(func(h *Host) bool { return h.Etcd && h.Member.Err == nil })
}

// Nodes lists masters and workers.
func (c *Cluster) Nodes() []*Host { return c.Where(func(h *Host) bool { return h.Node }) }

// SingleNode reports whether there is one node, and so nowhere to drain it to.
func (c *Cluster) SingleNode() bool {
	isNode := func(h *Host) bool { return h.Node }
	first := slices.IndexFunc(c.Hosts, isNode)
	return first >= 0 && !slices.ContainsFunc(c.Hosts[first+1:], isNode)
}

// FirstMaster runs the commands that have no API.
func (c *Cluster) FirstMaster() *Host {
	// A lost one comes first until it is set aside.
	return c.Hosts[max(0, slices.IndexFunc(c.Hosts, func(h *Host) bool { return h.Master && h.Standing() == Joined }))]
}

// Fingerprint identifies the cluster by its CA, and stays when that is extended.
func (h *Host) Fingerprint() string {
	file := h.Files[MasterCA].Content
	if first := h.Files[FirstCA].Content; slices.EqualFunc(ParseCertificates(first), ParseCertificates(file), certs.SameKey) && len(first) > 0 {
		file = first
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(file))
}

func (c *Cluster) masterSetting(key string) string {
	return c.FirstMaster().ControlPlane.Config.Text(yamledit.At(key))
}

// LiveImageFormat is how the running masters name images.
func (c *Cluster) LiveImageFormat() string { return c.masterSetting("imageConfig.format") }

// PublicURL is the address that users know the cluster by.
func (c *Cluster) PublicURL() string { return c.masterSetting("masterPublicURL") }

// Live is what the node groups take from the running cluster.
func (c *Cluster) Live() nodegroup.Live {
	node := func(key string) string { return c.FirstMaster().Kubelet.Config.Text(yamledit.At(key)) }
	mtu, _ := strconv.Atoi(node("networkConfig.mtu"))
	unconverted := func(h *Host) bool { return h.Readable() && h.Standing() == Joined && !h.Converted() }
	live := nodegroup.Live{
		MTU:             mtu,
		NetworkPlugin:   c.masterSetting("networkConfig.networkPluginName"),
		ClusterCIDR:     c.masterSetting("networkConfig.clusterNetworks.0.cidr"),
		SeveralRanges:   c.masterSetting("networkConfig.clusterNetworks.1.cidr") != "",
		DNSDomain:       node("dnsDomain"),
		VolumeDirectory: node("volumeDirectory"),
		CloudProvider:   c.sharedArgument("cloud-provider"),
		CloudConfig:     c.sharedArgument("cloud-config"),
		Observed:        true,
		Upgrading:       c.betweenReleases(),
		Upgraded:        c.Settings.Release.After(release.Default) || !slices.ContainsFunc(c.Hosts, unconverted),
	}
	if live.NetworkPlugin == "" {
		live.NetworkPlugin = node("networkConfig.networkPluginName")
	}
	if live.ClusterCIDR == "" {
		live.ClusterCIDR = c.masterSetting("networkConfig.clusterNetworkCIDR")
	}
	if c.API != nil {
		live.ConfigMaps = map[string]map[string]string{}
		live.Records = map[string]string{}
		for name, configMap := range c.API.ConfigMaps {
			live.ConfigMaps[name] = configMap.Data
			live.Records[name] = RecordOf(configMap)
		}
	}
	return live
}

// NodeOf is a host's Node object, or nil.
func (c *Cluster) NodeOf(h *Host) *kube.Node {
	if c.API == nil || h.Kubelet == nil {
		return nil
	}
	return c.API.nodeByName[h.Kubelet.NodeName]
}

// InService reports whether a node takes pods, or will again once okdup uncordons it.
func (c *Cluster) InService(node *kube.Node) bool {
	return node.Ready() && !node.Spec.Unschedulable || c.Journal.Has(journal.Cordoned, "", node.Metadata.Name)
}

// SyncedContent is the node-config.yaml that the sync pod writes on this host, given the content of its group's.
func (h *Host) SyncedContent(group string) string {
	if !h.NeedsNameOverride() && strings.TrimSpace(string(h.Files[NameOverride].Content)) == "" {
		return group
	}
	return group + "nodeName: " + h.Kubelet.NodeName + "\n"
}

// Continuing returns these facts plus what a run keeps from its earlier facts: its journal, and all that is read only once.
func (c *Cluster) Continuing(earlier *Cluster) *Cluster {
	next := c.WithJournal(earlier.Journal)
	next.Inspections = earlier.Inspections
	next.DatabasesReady = earlier.DatabasesReady
	next.Answers = earlier.Answers
	return next
}
