package checks

import (
	"fmt"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Result is one aspect of an upgraded cluster. It is in order if none of its findings is an error.
type Result struct {
	Name, Claim string
	Count       Count
	Findings    diag.Findings
}

const finish = "run 'okdup plan' and 'okdup apply' to finish the upgrade"

type aspect struct {
	name, claim string
	readsAPI    bool
	check       func(*judge)
}

func after(release string) []aspect {
	return []aspect{
		{"packages", "every node has " + release + "'s packages, and its excluders are on", false, verifyPackages},
		{"etcd", "every etcd member is healthy", false, verifyEtcd},
		{"masters", "every master's own API answers as " + release, false, verifyMasters},
		{"static-pods", "the control plane runs as static pods, and they are ready", true, verifyStaticPods},
		{"nodes", "every node is Ready at " + settings.KubernetesOf(release) + " on its group's configuration, with its sync and network pods", true, verifyNodes},
		{"add-ons", "the routers, registry and web console are rolled out", true, verifyAddOns},
		{"sccs", "the security context constraints have " + release + "'s defaults", true, verifySCCs},
	}
}

// After judges the control plane, and the workers that are chosen.
func After(in Input) []Result {
	aspects := after(in.Settings.Release)
	if len(in.CatalogParts()) > 0 {
		aspects = append(aspects, catalogAspect)
	}
	if in.provesBuild() {
		aspects = append(aspects, buildAspect)
	}
	return in.verify(aspects)
}

func (in Input) verify(aspects []aspect) []Result {
	var results []Result
	for _, aspect := range aspects {
		j := &judge{Input: in}
		if aspect.readsAPI && in.API == nil {
			j.apiUnread("the API could not be read", "repair the masters first")
		} else {
			aspect.check(j)
		}
		for i := range j.findings {
			j.findings[i].Check = "verify-" + aspect.name
		}
		results = append(results, Result{Name: aspect.name, Claim: aspect.claim, Count: j.count(aspect.name), Findings: j.findings})
	}
	return results
}

func (j *judge) expected() []*facts.Host {
	return j.Where(func(h *facts.Host) bool { return h.Master || h.Node && j.Chosen(h) })
}

func verifyPackages(j *judge) {
	for _, h := range j.expected() {
		if !h.HasTargetPackages() {
			j.refuse("", h, fmt.Sprintf("the host has %s %s", h.NodeUnit(), h.Package("-node").Version), j.finish())
			continue
		}
		for _, excluder := range h.Excluders {
			if !h.Packages[excluder].Is(j.Settings.Release) || !h.Excluding(excluder) {
				j.refuse("", h, fmt.Sprintf("%s is not at %s and switched on, so 'yum update' could change the cluster", excluder, j.Settings.Release),
					fmt.Sprintf("install %s-%s*, then run: %[1]s exclude", excluder, j.Settings.Release))
			}
		}
	}
}

func verifyEtcd(j *judge) {
	for _, h := range j.Members() {
		if h.Member.Err != nil {
			j.refuse("", h, "etcd is not healthy: "+h.Member.Err.Error(), "read its log: master-logs etcd etcd, or journalctl -u etcd")
		}
	}
}

func verifyMasters(j *judge) {
	for _, h := range j.Masters() {
		if j.lockedOutOf(h) {
			continue
		}
		if err := h.ControlPlane.APIErr; err != nil {
			j.refuse("", h, "the API is not ready: "+err.Error(), "read its log: master-logs api api")
		} else if !facts.IsRelease(h.ControlPlane.Version, j.Settings.Release) {
			j.refuse("", h, "the API answers as "+h.ControlPlane.Version, j.finish())
		}
	}
}

func verifyStaticPods(j *judge) {
	for _, h := range j.Masters() {
		components := []string{"api", "controllers"}
		if h.Etcd {
			components = append(components, "etcd")
		}
		if !h.MasterConverted() || h.Etcd && !h.EtcdConverted() {
			j.refuse("", h, "the master still has systemd services where static pods belong", j.finish())
			continue
		}
		for _, component := range components {
			if err := facts.StaticPodReady(j.API.Placement.PodsOn(h.Kubelet.NodeName), component); err != nil {
				j.refuse("", h, err.Error(), fmt.Sprintf("read its log: master-logs %s %[1]s", component))
			}
		}
	}
}

func verifyNodes(j *judge) {
	for _, h := range j.expected() {
		node := j.NodeOf(h)
		if node == nil {
			j.refuse("", h, "the cluster has no Node named "+h.Kubelet.NodeName, "read the node's log: journalctl -u "+h.NodeUnit())
			continue
		}
		_, held := node.Metadata.Labels[templates.HoldLabel]
		switch err := h.NodeWorks(node, j.API.Placement.PodsOn(node.Metadata.Name), j.API.ConfigMaps[h.Follows()]); {
		case !h.NodeConverted() || held:
			j.refuse("", h, "the node is not converted; it reports kubelet "+node.Status.NodeInfo.KubeletVersion, j.finish())
		case err != nil:
			j.refuse("", h, err.Error(), "read the node's log: journalctl -u "+h.NodeUnit())
		case node.Spec.Unschedulable && j.Journal.Has(journal.Cordoned, "", node.Metadata.Name):
			j.refuse("", h, "okdup has cordoned the node and not uncordoned it", finish)
		}
	}
}

func verifyAddOns(j *judge) {
	for _, addOn := range j.AddOns() {
		name := addOn.Kind + " " + addOn.Metadata.ID()
		// Replicas that had no room before the upgrade have none after it.
		room := j.Room(addOn)
		full := room < addOn.Spec.Replicas && addOn.Status.AvailableReplicas >= room
		// An installer may have named any build of the release.
		_, tag := settings.SplitImage(addOn.Image())
		installed := !j.Upgrading() && facts.IsRelease(tag+".", j.Settings.Release)
		if addOn.Updated() && addOn.Image() != addOn.Target && !installed {
			j.refuse("", nil, fmt.Sprintf("the %s runs %s, not %s", name, addOn.Image(), addOn.Target), j.finish())
		} else if err := addOn.RolledOut(); err != nil && !full {
			j.refuse("", nil, fmt.Sprintf("the %s is not rolled out: %v", addOn.Kind, err), "look at its pods: oc get pods -n "+addOn.Metadata.Namespace)
		}
	}
}

func verifySCCs(j *judge) {
	const fix = "run on a master: oc adm policy reconcile-sccs --additive-only=true --confirm"
	switch {
	case !j.FirstMaster().HasTargetPackages():
		j.refuse("", nil, "the first master has no "+j.Settings.Release+" client to compare them with", j.finish())
	case j.SCCs.Err != nil:
		j.refuse("", nil, "they could not be compared: "+j.SCCs.Err.Error(), fix)
	case len(j.SCCs.Differing) > 0:
		j.refuse("", nil, "these lack defaults: "+strings.Join(j.SCCs.Differing, ", "), fix)
	}
}
