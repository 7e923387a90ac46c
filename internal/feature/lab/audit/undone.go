package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
)

// settledAt is the release that every API and every kubelet runs, or "".
func (w *Watcher) settledAt() string {
	serving := w.Serving()
	release := serving[w.Cluster.Masters()[0].Name]
	for _, h := range w.hosts {
		version := w.Store.Get(apiserver.Nodes, "", h.NodeName).Str("status", "nodeInfo", "kubeletVersion")
		if h.Master && serving[h.Name] != release || h.mayBeNode() && !h.outside() && version != blueprint.Kubernetes(release) {
			return ""
		}
	}
	return release
}

// leftUndone lists what an upgrade or a way back that looks finished still lacks. Until every kubelet
// and every API runs 3.10, or all run 3.11, it lists nothing.
func (w *Watcher) leftUndone() (violations []Violation) {
	release := w.settledAt()
	if !blueprint.Before(blueprint.OldRelease, release) {
		return nil
	}
	if blueprint.Before(w.Cluster.Release, release) {
		if stale := w.Store.Unmigrated(release); len(stale) > 0 {
			violations = append(violations, Violation{LeftUndone, "", fmt.Sprintf("%s has not rewritten %d stored objects, such as %s", release, len(stale), stale[0])})
		}
	}
	if release == blueprint.LastRelease && w.Store.Get(apiserver.SCCs, "", "privileged")["allowedUnsafeSysctls"] == nil {
		violations = append(violations, Violation{LeftUndone, "", "the SCC privileged lacks 3.11's allowedUnsafeSysctls"})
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
	for _, h := range slices.DeleteFunc(slices.Clone(w.hosts), (*host).outside) {
		if lacks := append(w.lacks(h), w.strays(h, release)...); len(lacks) > 0 {
			violations = append(violations, Violation{LeftUndone, h.Name, strings.Join(lacks, "; ")})
		}
	}
	return violations
}

// strays lists a node's packages and network pods that are of 3.10 in a 3.11 cluster, or the reverse.
func (w *Watcher) strays(h *host, release string) (strays []string) {
	other := map[string]string{blueprint.NewRelease: blueprint.LastRelease, blueprint.LastRelease: blueprint.NewRelease}[release]
	for _, suffix := range []string{"", "-clients"} {
		if p := h.machine.Packages.Get(w.Cluster.Product.Prefix + suffix); p != nil && blueprint.Release(p.Version) == other {
			strays = append(strays, "the package "+p.Name+" is of "+other)
		}
	}
	for _, pod := range w.Store.PodsOn(h.NodeName) {
		ofNode := (pod.Namespace() == "openshift-sdn" || pod.Namespace() == "openshift-node") && !pod.Terminating()
		if ofNode && strings.Contains(pod.List("spec", "containers")[0].Str("image"), ":v"+other) {
			strays = append(strays, "pod "+pod.Key()+" has the image of "+other)
		}
	}
	return strays
}

func (w *Watcher) lacks(h *host) (lacks []string) {
	if !h.mayBeNode() {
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
