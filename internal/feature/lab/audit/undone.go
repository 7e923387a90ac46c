package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
)

// leftUndone lists what an upgrade that looks finished still lacks. Until every kubelet and every
// API runs 3.10, or the later release that it was installed at, it lists nothing.
func (w *Watcher) leftUndone() (violations []Violation) {
	serving, release := w.Serving(), blueprint.NewRelease
	if w.Cluster.Bootstrapped() {
		release = w.Cluster.Release
	}
	for _, h := range w.hosts {
		version := w.Store.Get(apiserver.Nodes, "", h.NodeName).Str("status", "nodeInfo", "kubeletVersion")
		if h.Master && serving[h.Name] != release || h.Node && version != blueprint.Kubernetes(release) {
			return nil
		}
	}
	if stale := w.Store.Unmigrated(blueprint.NewRelease); len(stale) > 0 && !w.Cluster.Bootstrapped() {
		violations = append(violations, Violation{LeftUndone, "", fmt.Sprintf("3.10 has not rewritten %d stored objects, such as %s", len(stale), stale[0])})
	}
	violations = append(violations, w.addOnsLeftUndone()...)
	for _, autoscaler := range w.Store.List(apiserver.Autoscalers, "") {
		if target := autoscaler.Map("spec", "scaleTargetRef"); target.Kind() == "DeploymentConfig" && target.Str("apiVersion") != "apps.openshift.io/v1" {
			violations = append(violations, Violation{LeftUndone, "", "3.10 cannot find the target of the autoscaler " + autoscaler.Key()})
		}
	}
	if w.Cluster.CloudProvider == "vsphere" && w.Store.Get(apiserver.ClusterRoleBindings, "", "system:vsphere-cloud-provider") == nil {
		violations = append(violations, Violation{LeftUndone, "", "3.10's vSphere provider may not list the nodes"})
	}
	for _, h := range w.hosts {
		if lacks := w.lacks(h); len(lacks) > 0 {
			violations = append(violations, Violation{LeftUndone, h.Name, strings.Join(lacks, "; ")})
		}
	}
	return violations
}

func (w *Watcher) lacks(h *host) (lacks []string) {
	if !h.Node {
		return nil
	}
	m, prefix := h.machine, w.Cluster.Product.Prefix
	note := func(wrong bool, text string) {
		if wrong {
			lacks = append(lacks, text)
		}
	}
	startsAtBoot := func(unit string) bool {
		return m.Systemd.Status(unit).Load == "loaded" && len(m.FS.Glob("/etc/systemd/system/*.wants/"+unit)) > 0
	}
	yum, _ := m.FS.ReadFile("/etc/yum.conf") // without the file, nothing is excluded
	excluded := func(pattern string) bool { return slices.Contains(strings.Fields(string(yum)), pattern) }

	note(w.Cluster.Excluder && !excluded(prefix+"-node"), "the OpenShift excluder is off")
	note(w.Cluster.DockerExcluder && !excluded("docker*1.14*"), "the Docker excluder is off")
	note(!m.SELinux.Bool("container_manage_cgroup"), "the SELinux boolean container_manage_cgroup is off")
	note(!m.Systemd.Active("dnsmasq.service"), "dnsmasq is not running")
	note(!startsAtBoot(prefix+"-node.service"), "the node service would not start after a reboot")
	note(w.Cluster.OpenShiftSDN() && !w.Cluster.OwnOVS && startsAtBoot("openvswitch.service"), "the host's own Open vSwitch would start after a reboot")
	w.platformLacks(h, note)
	if h.Master {
		for _, unit := range []string{prefix + "-master-api.service", prefix + "-master-controllers.service", "etcd.service"} {
			note(startsAtBoot(unit), unit+" would start after a reboot, where a static pod belongs")
		}
	}
	return lacks
}
