package blueprint

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/okdup/okdup/inventory"
)

const (
	rolePrefix  = "node-role.kubernetes.io/"
	masterRole  = rolePrefix + "master"
	infraRole   = rolePrefix + "infra"
	computeRole = rolePrefix + "compute"
)

// No host gets these addresses: visitors come from the first, and a load balancer that the
// inventory does not list has the second.
const (
	GatewayIP  = "192.0.2.1"
	BalancerIP = "192.0.2.2"
)

func readHosts(inv *inventory.Inventory) []*Host {
	var hosts []*Host
	seen, taken := map[string]bool{}, map[string]bool{GatewayIP: true, BalancerIP: true}
	for _, group := range []string{"masters", "etcd", "lb", "nodes", "new_nodes"} {
		for _, vars := range inv.Hosts(group) {
			if seen[vars.Name] {
				continue
			}
			seen[vars.Name] = true
			h := &Host{Name: vars.Name, Master: vars.InGroup("masters"), Etcd: vars.InGroup("etcd"), Balancer: vars.InGroup("lb")}
			h.Node = h.Master || vars.InGroup("nodes")
			h.Bare = group == "new_nodes"
			// HAProxy and the API cannot both have the API's port.
			h.Balancer = h.Balancer && !h.Master
			h.chooseNames(vars, len(hosts)+1, taken)
			h.readSettings(vars)
			h.readRuntime(vars)
			hosts = append(hosts, h)
		}
	}
	if !slices.ContainsFunc(hosts, func(h *Host) bool { return h.Etcd }) {
		hosts[0].Etcd = true
	}
	if nodes := (&Cluster{Hosts: hosts}).Nodes(); len(nodes) == 1 {
		nodes[0].Labels[computeRole] = "true"
	}
	return hosts
}

// chooseNames gives the host names and an address that no other host has.
func (h *Host) chooseNames(vars *inventory.Host, number int, taken map[string]bool) {
	free := func(candidates ...string) string {
		for _, c := range candidates {
			if c != "" && !taken[c] {
				return c
			}
		}
		return ""
	}
	installedAs := dnsName(vars.String("openshift_hostname", ""))
	h.Hostname = free(dnsName(h.Name), installedAs)
	for n := number; h.Hostname == ""; n++ {
		h.Hostname = free(fmt.Sprintf("host%d.lab.example", n))
	}
	h.NodeName = free(dnsName(vars.String("openshift_kubelet_name_override", "")), installedAs, h.Hostname)

	h.IP = free(hostAddress(vars.String("openshift_ip", "")), hostAddress(h.Name), hostAddress(vars.String("ansible_host", "")))
	for n := number; h.IP == ""; n++ {
		h.IP = free(fmt.Sprintf("192.168.%d.%d", (100+n/200)%256, 10+n%200))
	}
	taken[h.Hostname], taken[h.NodeName], taken[h.IP] = true, true, true
}

func (h *Host) readSettings(vars *inventory.Host) {
	h.MTU = within(vars.Int("openshift_node_sdn_mtu", 0), 576, 65000, 1450)
	h.DataDir = plainPath(vars.String("openshift_data_dir", ""), "/var/lib/origin")
	h.EtcdDataDir = plainPath(vars.String("etcd_data_dir", ""), "/var/lib/etcd")
	h.DNSIP = cmp.Or(hostAddress(vars.String("openshift_dns_ip", "")), h.IP)
	if vars.Bool("openshift_set_node_ip", false) {
		h.NodeIP = h.IP
	}
	h.Schedulable = vars.Bool("openshift_schedulable", true) || h.Master
	h.LocalQuota = oneLine(vars.String("openshift_node_local_quota_per_fsgroup", ""))
	if !vars.Decode("openshift_node_kubelet_args", &h.KubeletArgs) {
		h.KubeletArgs = nil
	}

	h.Group = oneLine(vars.String("openshift_node_group_name", ""))
	h.Labels = ownLabels(vars)
	if h.ConfigLabels = maps.Clone(h.Labels); len(h.Labels) == 0 {
		h.Labels, h.ConfigLabels = groupLabels(vars), groupLabels(vars)
		if _, placed := h.Labels["region"]; !placed && h.Labels[infraRole] == "true" {
			h.Labels["region"] = "infra"
		}
	}
	switch {
	case h.Master:
		h.Labels[masterRole] = "true"
	case h.Labels["region"] != "infra" && h.Labels[infraRole] != "true":
		h.Labels[computeRole] = "true"
	}
}

func ownLabels(vars *inventory.Host) map[string]string {
	var raw map[string]any
	vars.Decode("openshift_node_labels", &raw)
	labels := map[string]string{}
	for key, value := range raw {
		maps.Copy(labels, parseLabels(fmt.Sprintf("%s=%v", key, value)))
	}
	return labels
}

func groupLabels(vars *inventory.Host) map[string]string {
	name := vars.String("openshift_node_group_name", "")
	for _, g := range readGroups(vars) {
		if g.Name == name {
			return parseLabels(strings.Join(g.Labels, ","))
		}
	}
	// The stock groups are named after their roles.
	labels := map[string]string{}
	for _, role := range []string{"master", "infra", "compute"} {
		if strings.Contains(name, role) || strings.Contains(name, "all-in-one") {
			labels[rolePrefix+role] = "true"
		}
	}
	return labels
}

// parseLabels reads "a=b,c=d" and leaves out what the API would not have accepted.
func parseLabels(text string) map[string]string {
	labels := map[string]string{}
	for pair := range strings.SplitSeq(text, ",") {
		key, value, ok := strings.Cut(strings.TrimSpace(pair), "=")
		if ok && len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(value)) == 0 {
			labels[key] = value
		}
	}
	return labels
}

var notInName = regexp.MustCompile(`[^a-z0-9.-]+`)

// dnsName makes a usable host name of the text, or returns "" for an address, localhost and the like.
func dnsName(text string) string {
	if _, err := netip.ParseAddr(text); err == nil {
		return ""
	}
	if name := notInName.ReplaceAllString(strings.ToLower(text), ""); validName(name) {
		return name
	}
	return ""
}

func validName(text string) bool {
	name := strings.ToLower(text)
	_, notAddress := netip.ParseAddr(name)
	return notAddress != nil && len(name) <= 63 && len(validation.IsDNS1123Subdomain(name)) == 0 &&
		!strings.HasPrefix(name, "localhost") && !strings.HasSuffix(name, "localdomain")
}

func hostAddress(text string) string {
	if addr, err := netip.ParseAddr(text); err == nil && addr.Is4() && addr.IsGlobalUnicast() {
		return addr.String()
	}
	return ""
}
