package checks

import (
	"fmt"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Result is one aspect of an upgraded cluster. It is in order if none of its findings is an error.
type Result struct {
	Name, Claim string
	Count       Count
	Findings    diag.Findings
}

const finish = "run 'okdup plan' and 'okdup apply' to finish the work"

// Aspect is one thing that should be true of a cluster.
type Aspect struct {
	Name, Claim string
	ReadsAPI    bool
	Check       Check
	// Count, unless it is nil, counts the hosts after the check.
	Count func(*Checker) Count
}

// EtcdHealthy holds at any release.
var EtcdHealthy = Aspect{Name: "etcd", Claim: "every etcd member is healthy", Check: verifyEtcd, Count: countMembers}

// NodesWork judges the masters' nodes, and the workers that are chosen.
func NodesWork(r *release.Release) Aspect {
	return Aspect{
		Name: "nodes", Claim: "every node is Ready at " + r.Kubernetes + " on its group's configuration, with its sync and network pods",
		ReadsAPI: true, Check: verifyNodes,
		Count: CountNodes("nodes are Ready at "+r.Kubernetes+" on their group's configuration, with their sync and network pods", expected),
	}
}

// Aspects are those of a cluster at its target's release.
func Aspects(v *target.View) []Aspect {
	name := v.Release.Name
	aspects := []Aspect{
		{
			Name: "packages", Claim: "every node has " + name + "'s packages, and its excluders are on", Check: verifyPackages,
			Count: CountNodes("nodes have "+name+"'s packages, and their excluders are on", expected),
		},
		EtcdHealthy,
		{Name: "masters", Claim: "every master's own API answers as " + name, Check: verifyMasters, Count: CountMasters},
		{Name: "static-pods", Claim: "the control plane runs as static pods, and they are ready", ReadsAPI: true, Check: verifyStaticPods},
		NodesWork(v.Release),
		{Name: "add-ons", Claim: "the routers, registry and web console are rolled out", ReadsAPI: true, Check: verifyAddOns},
		{Name: "sccs", Claim: "the security context constraints have " + name + "'s defaults", ReadsAPI: true, Check: verifySCCs},
	}
	if len(v.CatalogParts()) > 0 {
		aspects = append(aspects, catalogAspect)
	}
	return aspects
}

// Verify judges each aspect.
func (in Input) Verify(aspects []Aspect) []Result {
	var results []Result
	for _, aspect := range aspects {
		c := &Checker{Input: in}
		if aspect.ReadsAPI && in.API == nil {
			c.apiUnread("the API could not be read", "repair the masters first")
		} else {
			aspect.Check(c)
		}
		for i := range c.findings {
			c.findings[i].Check = "verify-" + aspect.Name
		}
		result := Result{Name: aspect.Name, Claim: aspect.Claim, Findings: c.findings}
		if aspect.Count != nil {
			result.Count = aspect.Count(c)
		}
		results = append(results, result)
	}
	return results
}

func expected(c *Checker) []*facts.Host {
	return c.Where(func(h *facts.Host) bool { return h.Master || h.Node && c.Chosen(h) })
}

func verifyPackages(c *Checker) {
	for _, h := range expected(c) {
		if !h.HasPackagesOf(c.Release) {
			c.Refuse("", h, fmt.Sprintf("the host has %s %s", h.NodeUnit(), h.Package("-node").Version), finish)
			continue
		}
		for _, excluder := range h.Excluders {
			if !h.Packages[excluder].Is(c.Release.Name) || !h.Excluding(excluder) {
				c.Refuse("", h, fmt.Sprintf("%s is not at %s and switched on, so 'yum update' could change the cluster", excluder, c.Release.Name),
					fmt.Sprintf("install %s-%s*, then run: %[1]s exclude", excluder, c.Release.Name))
			}
		}
	}
}

func verifyEtcd(c *Checker) {
	for _, h := range c.Members() {
		if h.Member.Err != nil {
			c.Refuse("", h, "etcd is not healthy: "+h.Member.Err.Error(), "read its log: master-logs etcd etcd, or journalctl -u etcd")
		}
	}
}

func verifyMasters(c *Checker) {
	for _, h := range c.Masters() {
		if c.LockedOutOf(h) {
			continue
		}
		if err := h.ControlPlane.APIErr; err != nil {
			c.Refuse("", h, "the API is not ready: "+err.Error(), "read its log: master-logs api api")
		} else if release.Of(h.ControlPlane.Version) != c.Release {
			c.Refuse("", h, "the API answers as "+h.ControlPlane.Version, finish)
		}
	}
}

func verifyStaticPods(c *Checker) {
	for _, h := range c.Masters() {
		components := []string{"api", "controllers"}
		if h.Etcd {
			components = append(components, "etcd")
		}
		if !h.MasterConverted() || h.Etcd && !h.EtcdConverted() {
			c.Refuse("", h, "the master still has systemd services where static pods belong", finish)
			continue
		}
		for _, component := range components {
			if err := facts.StaticPodReady(c.API.Placement.PodsOn(h.Kubelet.NodeName), component); err != nil {
				c.Refuse("", h, err.Error(), fmt.Sprintf("read its log: master-logs %s %[1]s", component))
			}
		}
	}
}

func verifyNodes(c *Checker) {
	for _, h := range expected(c) {
		node := c.NodeOf(h)
		if node == nil {
			c.Refuse("", h, "the cluster has no Node named "+h.Kubelet.NodeName, "read the node's log: journalctl -u "+h.NodeUnit())
			continue
		}
		_, held := node.Metadata.Labels[templates.HoldLabel]
		want := facts.Working{Release: c.Release, Group: h.ConfigMapName(), Config: c.API.ConfigMaps[h.ConfigMapName()].Data[nodegroup.NodeConfigKey]}
		switch err := h.NodeWorks(node, c.API.Placement.PodsOn(node.Metadata.Name), want); {
		case !h.NodeConverted() || held:
			c.Refuse("", h, "the node is not converted; it reports kubelet "+node.Status.NodeInfo.KubeletVersion, finish)
		case err != nil:
			c.Refuse("", h, err.Error(), "read the node's log: journalctl -u "+h.NodeUnit())
		case node.Spec.Unschedulable && c.Journal.Has(journal.Cordoned, "", node.Metadata.Name):
			c.Refuse("", h, "okdup has cordoned the node and not uncordoned it", finish)
		}
	}
}

func verifyAddOns(c *Checker) {
	for _, addOn := range c.AddOns() {
		name := addOn.Kind + " " + addOn.Metadata.ID()
		// Replicas that had no room before the upgrade have none after it.
		room := c.Room(addOn.AddOn)
		full := room < addOn.Spec.Replicas && addOn.Status.AvailableReplicas >= room
		// An installer may have named any build of the release.
		installed := !c.Installs && release.Of(release.TagOf(c.NameOf(addOn.Image()))) == c.Release
		if addOn.Updated() && addOn.Image() != addOn.Target && !installed {
			c.Refuse("", nil, fmt.Sprintf("the %s runs %s, not %s", name, addOn.Image(), addOn.Target), finish)
		} else if err := addOn.RolledOut(); err != nil && !full {
			c.Refuse("", nil, fmt.Sprintf("the %s is not rolled out: %v", addOn.Kind, err), "look at its pods: oc get pods -n "+addOn.Metadata.Namespace)
		}
	}
}

func verifySCCs(c *Checker) {
	const fix = "run on a master: oc adm policy reconcile-sccs --additive-only=true --confirm"
	switch {
	case !c.FirstMaster().HasPackagesOf(c.Release):
		c.Refuse("", nil, "the first master has no "+c.Release.Name+" client to compare them with", finish)
	case c.SCCs.Err != nil:
		c.Refuse("", nil, "they could not be compared: "+c.SCCs.Err.Error(), fix)
	case len(c.SCCs.Differing) > 0:
		c.Refuse("", nil, "these lack defaults: "+strings.Join(c.SCCs.Differing, ", "), fix)
	}
}
