// Package from39 is the one-off conversion of 3.9's services to 3.10's static pods and node groups: its steps, its
// rollback, its checks, and how far a host has come.
package from39

import (
	"slices"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// Untouched reports whether nothing of the host has its 3.10 form. Excluders do not count.
func Untouched(h *facts.Host) bool {
	return !h.Node || !h.NodeConverted() && !h.NodeHalfway() && !h.Files[facts.APIManifest].Exists() && !h.Files[facts.EtcdManifest].Exists()
}

// bootstraps reports whether the node was set up to follow a ConfigMap at 3.9 already. Its BOOTSTRAP_CONFIG_NAME
// is no sign of a conversion, which sets that only after the packages. A rollback passes through the same state.
func bootstraps(h *facts.Host) bool {
	return h.UnitBootstraps() || h.ConfigMapName() != "" && host.Package{Version: h.NodeVersion()}.Is(release.V39.Name)
}

// etcdHalfway reports whether a master's member is neither a service nor a pod.
func etcdHalfway(h *facts.Host) bool {
	return h.Master && h.Etcd && h.NodeConverted() && !h.EtcdConverted() && (!h.Units[h.EtcdUnit()].Running() || h.Files[facts.EtcdManifest].Exists())
}

// masterHalfway reports whether a master's services have begun to give way to pods.
func masterHalfway(h *facts.Host) bool {
	if !h.Master || !h.NodeConverted() || h.MasterConverted() || h.Etcd && !h.EtcdConverted() {
		return false
	}
	return !h.Units[h.APIUnit()].Running() || !h.Files[facts.Sysconfig(h.APIUnit())].Exists() || h.Files[facts.APIManifest].Exists()
}

// Pending reports whether a cluster with no operation open has hosts to convert. A host that has nothing of 3.9
// left, and only lacks a file, is unhealthy instead, unless a conversion that no journal knows of explains that.
func Pending(c *facts.Cluster) bool {
	if slices.ContainsFunc(c.Hosts, hasRemains) {
		return true
	}
	finished := func(s journal.Span) bool { return !s.Open() }
	if slices.ContainsFunc(c.Journal.History().Standing(), finished) {
		return false
	}
	// The masters go first, so a converted worker shows that they were through.
	hasWorkers := slices.ContainsFunc(c.Hosts, func(h *facts.Host) bool { return h.Worker() })
	return slices.ContainsFunc(c.Hosts, func(h *facts.Host) bool { return h.NodeHalfway() || !hasWorkers && !h.Converted() })
}

// MastersConverted reports whether no master has anything of 3.9 left.
func MastersConverted(c *facts.Cluster) bool { return !slices.ContainsFunc(c.Masters(), hasRemains) }

func hasRemains(h *facts.Host) bool {
	if !h.Node {
		return false
	}
	own := h.Release()
	oldNode := !own.After(release.V39) || !h.HasPackagesOf(own) || h.ConfigMapName() == ""
	oldMaster := h.Master && (h.Units[h.APIUnit()].Loaded() || h.Etcd && h.Units[h.EtcdUnit()].Loaded())
	return oldNode || oldMaster
}

// Rebuilt names the workers that are at 3.9 again although the journal's upgrade was through with them.
func Rebuilt(c *facts.Cluster) (names []string) {
	log := c.Journal
	known := log.Known()
	for _, h := range c.Where(func(h *facts.Host) bool { return h.Worker() && Untouched(h) }) {
		converted := log.Has(journal.StepDone, startNode.Name, h.Name) && !log.InAnyTurn(h.Name) && !log.Has(journal.ReturnBegun, "", h.Name)
		if converted || !log.Open() && slices.Contains(known, h.Name) {
			names = append(names, h.Name)
		}
	}
	return names
}
