package blueprint

import (
	"cmp"
	"fmt"
	"math/bits"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/inventory"
)

// Read describes the cluster that the inventory would have installed at 3.9. A setting that is
// missing or broken gets the installer's default, and version pins are ignored.
func Read(inv *inventory.Inventory) (*Cluster, error) { return ReadAt(inv, OldRelease) }

// ReadAt is Read for any of the Releases.
func ReadAt(inv *inventory.Inventory, release string) (*Cluster, error) {
	if !slices.Contains(Releases(), release) {
		return nil, fmt.Errorf("the lab has no release %q", release)
	}
	masters := inv.Hosts("masters")
	if len(masters) == 0 {
		return nil, diag.Findings{{
			Check: "lab-no-masters", Severity: diag.Error, File: inv.Path(),
			Message: "the inventory has no host in [masters], so there is no cluster to simulate",
			Fix:     "list the masters under [masters]",
		}}
	}
	giveFacts(inv)
	vars := masters[0]
	c := &Cluster{Product: origin, Release: release, Hosts: readHosts(inv)}
	if c.Bootstrapped() {
		c.bootstrapHosts(inv)
	}
	if cmp.Or(vars.String("openshift_deployment_type", ""), vars.String("deployment_type", "")) == "openshift-enterprise" {
		c.Product = enterprise
	}
	c.readAddresses(vars)
	c.readNetwork(vars)
	c.readSources(inv)
	c.readLogin(vars)
	c.readAddons(vars)
	c.readOptional(inv, vars)
	c.readAudit(vars)
	c.Groups = readGroups(vars)
	if kind := vars.String("openshift_cloudprovider_kind", ""); slices.Contains([]string{"aws", "azure", "gce", "openstack", "vsphere"}, kind) {
		c.CloudProvider = kind
	}
	c.readPlatform(vars)
	if c.Bootstrapped() {
		c.bootstrapMasters()
		if findings := c.uninstallable(inv); len(findings) > 0 {
			return nil, findings
		}
	}
	return c, nil
}

func (c *Cluster) readAddresses(vars *inventory.Host) {
	c.APIPort = within(vars.Int("openshift_master_api_port", 0), 23, 65535, 8443)
	if slices.Contains([]int{2379, 2380, 8444, 10250}, c.APIPort) {
		c.APIPort = 8443
	}
	front := c.Masters()[0]
	if balancers := c.Balancers(); len(balancers) > 0 {
		front = balancers[0]
	}
	c.APIHost = cmp.Or(dnsName(vars.String("openshift_master_cluster_hostname", "")), front.NodeName)
	c.PublicHost = cmp.Or(dnsName(vars.String("openshift_master_cluster_public_hostname", "")), c.APIHost)
	c.Subdomain = cmp.Or(dnsName(vars.String("openshift_master_default_subdomain", "")), "router.default.svc.cluster.local")
	c.Proxy = Proxy{
		HTTP:  oneLine(vars.String("openshift_http_proxy", "")),
		HTTPS: oneLine(vars.String("openshift_https_proxy", "")),
	}
	if c.Proxy != (Proxy{}) {
		direct := append(vars.Strings("openshift_no_proxy"), ".cluster.local", ".svc", c.APIHost)
		for _, h := range c.Hosts {
			if h.Bare {
				continue
			}
			direct = append(direct, h.NodeName)
			// openshift-ansible adds the masters' addresses only from 3.10 on.
			if h.Etcd || h.Master && c.Bootstrapped() {
				direct = append(direct, h.IP)
			}
		}
		c.Proxy.None = oneLine(strings.Join(direct, ","))
	}

	var named []struct{ CertFile, KeyFile string }
	vars.Decode("openshift_master_named_certificates", &named)
	for _, n := range named {
		cert, key := path.Base(n.CertFile), path.Base(n.KeyFile)
		if path.Ext(cert) != "" && path.Ext(key) != "" && cert != key && !strings.HasPrefix(cert, ".") && !strings.HasPrefix(key, ".") {
			// The installer copies these files next to the master's configuration.
			const dir = "/etc/origin/master/named_certificates/"
			c.NamedCertificates = append(c.NamedCertificates, NamedCertificate{dir + cert, dir + key, []string{"*." + c.Subdomain}})
		}
	}
}

func (c *Cluster) readAudit(vars *inventory.Host) {
	if !vars.Decode("openshift_master_audit_config", &c.Audit) || c.Audit == nil {
		c.Audit = nil
		return
	}
	c.Audit["enabled"] = truthy(c.Audit["enabled"])
	for key, stock := range map[string]string{
		"auditFilePath": "/var/log/origin/audit.log", "policyFile": "/etc/origin/master/audit-policy.yaml",
		"webHookKubeConfig": "/etc/origin/master/audit-webhook.kubeconfig",
	} {
		if name := text(c.Audit[key]); name == "" {
			delete(c.Audit, key)
		} else if name != "-" {
			c.Audit[key] = plainPath(name, stock)
		}
	}
}

func (c *Cluster) readNetwork(vars *inventory.Host) {
	c.NetworkPlugin = vars.String("os_sdn_network_plugin_name", "")
	if !vars.Bool("openshift_use_openshift_sdn", true) {
		c.NetworkPlugin = "cni"
	}
	known := []string{"redhat/openshift-ovs-subnet", "redhat/openshift-ovs-multitenant", "redhat/openshift-ovs-networkpolicy", "cni"}
	if !slices.Contains(known, c.NetworkPlugin) {
		c.NetworkPlugin = known[0]
	}
	c.ClusterCIDR = cidr(vars.String("osm_cluster_network_cidr", ""), "10.128.0.0/14")
	c.ServiceCIDR = cidr(vars.String("openshift_portal_net", ""), "172.30.0.0/16")
	c.HostSubnetLength = within(vars.Int("osm_host_subnet_length", 0), 2, 24, 9)
	c.DNSDomain = "cluster.local"
	// The cluster worked, so its network had a subnet for each node.
	network := netip.MustParsePrefix(c.ClusterCIDR)
	if needed := 32 - c.HostSubnetLength - bits.Len(uint(len(c.where(func(h *Host) bool { return h.Node || h.Bare }))-1)); needed > 0 && needed < network.Bits() && !vars.Has("osm_cluster_network_cidr") {
		c.ClusterCIDR = netip.PrefixFrom(network.Addr(), needed).Masked().String()
	}
}

var lastTag = regexp.MustCompile(`:v3\.11[\w.-]*$`)

func (c *Cluster) readSources(inv *inventory.Inventory) {
	vars := inv.Host(c.Hosts[0].Name)
	c.ImageFormat = c.Product.ImageFormat
	if format := oneLine(vars.String("oreg_url", "")); strings.Contains(format, "${component}") {
		c.ImageFormat = format
	}
	if c.Release != LastRelease {
		// That tag was set for the upgrade.
		c.ImageFormat = lastTag.ReplaceAllLiteralString(c.ImageFormat, ":${version}")
	}
	excluders := vars.Bool("openshift_enable_excluders", vars.Bool("enable_excluders", true))
	c.Excluder = vars.Bool("openshift_enable_openshift_excluder", vars.Bool("enable_openshift_excluder", excluders))
	c.DockerExcluder = vars.Bool("openshift_enable_docker_excluder", vars.Bool("enable_docker_excluder", excluders))

	components := map[string]string{
		"oreg_url": "", "oreg_url_master": "", "oreg_url_node": "", "osm_image": "control-plane", "osn_image": "node", "osn_pod_image": "pod",
		"osm_etcd_image": "etcd", "etcd_image": "etcd", "openshift_web_console_image": "web-console",
		"openshift_hosted_router_registryurl": "haproxy-router", "openshift_hosted_registry_registryurl": "docker-registry",
	}
	c.OwnImages = map[string]string{}
	for _, h := range c.Hosts {
		host := inv.Host(h.Name)
		for name, component := range components {
			if image := oneLine(host.String(name, "")); strings.Contains(image, "${component}") {
				c.OwnImages[image] = ""
			} else if image != "" && component != "" {
				c.OwnImages[image] = component
			}
		}
		var repositories []struct{ BaseURL string }
		host.Decode("openshift_additional_repos", &repositories)
		for _, r := range repositories {
			if r.BaseURL != "" && !slices.Contains(c.OwnRepositories, r.BaseURL) {
				c.OwnRepositories = append(c.OwnRepositories, r.BaseURL)
			}
		}
	}
}

func (c *Cluster) readAddons(vars *inventory.Host) {
	c.Router = vars.Bool("openshift_hosted_manage_router", true)
	c.Registry = vars.Bool("openshift_hosted_manage_registry", true)
	c.Console = vars.Bool("openshift_web_console_install", true)

	// The cluster worked, so each selector is the first candidate that some node matched.
	selector := func(fallback string, settings ...string) map[string]string {
		var candidates []string
		for _, name := range settings {
			candidates = append(candidates, vars.String(name, ""))
		}
		for _, text := range append(candidates, fallback) {
			if s := parseLabels(text); len(s) > 0 && len(c.Matching(s)) > 0 {
				return s
			}
		}
		return nil
	}
	infra := "region=infra"
	if c.Bootstrapped() {
		infra = infraRole + "=true"
	}
	c.DefaultSelector = selector(computeRole+"=true", "osm_default_node_selector")
	c.RouterSelector = selector(infra, "openshift_hosted_router_selector", "openshift_router_selector", "openshift_hosted_infra_selector")
	c.RegistrySelector = selector(infra, "openshift_hosted_registry_selector", "openshift_registry_selector", "openshift_hosted_infra_selector")

	c.RegistryReplicas = 1
	kinds := []string{"nfs", "glusterfs", "hostpath", "openstack", "vsphere", "object"}
	if kind := vars.String("openshift_hosted_registry_storage_kind", ""); slices.Contains(kinds, kind) {
		c.RegistryStorage, c.RegistryReplicas = kind, max(len(c.Matching(c.RegistrySelector)), 1)
	}
	c.RegistryReplicas = within(vars.Int("openshift_hosted_registry_replicas", 0), 1, 20, c.RegistryReplicas)
}

func within(value, low, high, fallback int) int {
	if value < low || value > high {
		return fallback
	}
	return value
}

func cidr(text, fallback string) string {
	if prefix, err := netip.ParsePrefix(text); err == nil && prefix.Addr().Is4() {
		return prefix.Masked().String()
	}
	return fallback
}

// oneLine drops white space, which none of these values can hold in an environment file.
func oneLine(text string) string { return strings.Join(strings.Fields(text), "") }

// plainPath accepts an absolute path below a top-level folder that needs no quoting.
func plainPath(text, fallback string) string {
	clean := path.Clean(text)
	if !path.IsAbs(clean) || clean == "/" || strings.ContainsAny(clean, " \t\r\n\"'\\$`#:;") {
		return fallback
	}
	return clean
}
