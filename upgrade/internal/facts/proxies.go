package facts

import (
	"cmp"
	"net"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/yamledit"
)

// ProbeHost is where a master's kubelet can reach its API: on loopback, unless the API is bound to one address.
func (c *ControlPlane) ProbeHost() string {
	host, _, _ := net.SplitHostPort(c.Address())
	return host
}

// ProxiedProbes lists the addresses at which a master's kubelet probes, or will probe, its pods through a proxy.
func (c *Cluster) ProxiedProbes(h *Host) []string {
	targets := []string{h.ControlPlane.ProbeHost()}
	if h.MasterConverted() {
		targets = c.probedAddresses(h)
	}
	return slices.DeleteFunc(targets, func(target string) bool { return target == "" || !proxied(h.Kubelet.Sysconfig, target) })
}

func (c *Cluster) probedAddresses(h *Host) (targets []string) {
	for _, manifest := range MasterManifests {
		pod, err := h.parseYAML(manifest)
		if err != nil {
			continue
		}
		for _, probe := range []string{"livenessProbe", "readinessProbe"} {
			key := "spec.containers.0." + probe + ".httpGet"
			if pod.Has(yamledit.At(key)) {
				targets = append(targets, cmp.Or(pod.Text(yamledit.At(key+".host")), c.nodeIP(h)))
			}
		}
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

// nodeIP is the Node's internal IP, which pods on the host's network share. It is empty if the Node is not known.
func (c *Cluster) nodeIP(h *Host) string {
	if node := c.NodeOf(h); node != nil {
		for _, address := range node.Status.Addresses {
			if address.Type == "InternalIP" {
				return address.Address
			}
		}
	}
	return ""
}

// proxied reports whether a kubelet with this environment sends HTTPS for a host to a proxy. Go 1.10 takes
// HTTP_PROXY for that too, and Kubernetes adds networks to NO_PROXY.
func proxied(env *envfile.File, target string) bool {
	variable := func(name string) string { return cmp.Or(env.Get(name), env.Get(strings.ToLower(name))) }
	ip := net.ParseIP(target)
	exempt := variable("NO_PROXY")
	if cmp.Or(variable("HTTPS_PROXY"), variable("HTTP_PROXY")) == "" || exempt == "*" || target == "localhost" || ip.IsLoopback() {
		return false
	}
	for entry := range strings.SplitSeq(exempt, ",") {
		if _, network, err := net.ParseCIDR(entry); err == nil && network.Contains(ip) {
			return false
		}
		entry = strings.ToLower(strings.TrimSpace(entry))
		if host, _, err := net.SplitHostPort(entry); err == nil {
			entry = host
		}
		if entry != "" && strings.HasSuffix("."+strings.ToLower(target), "."+strings.TrimPrefix(entry, ".")) {
			return false
		}
	}
	return true
}
