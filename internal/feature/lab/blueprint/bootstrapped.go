package blueprint

import (
	"fmt"
	"maps"
	"path"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/inventory"
)

// Bootstrapped says whether the cluster was installed at 3.10 or later, with node groups and static pods.
func (c *Cluster) Bootstrapped() bool { return c.Release != OldRelease }

// bootstrapHosts drops what only the 3.9 installer gave a host.
func (c *Cluster) bootstrapHosts(inv *inventory.Inventory) {
	for _, h := range c.Hosts {
		h.Containerized, h.KubeletArgs = false, nil
		if h.Docker == OldDocker {
			h.Docker = NewDocker
		}
		if h.Master {
			h.EtcdDataDir = "/var/lib/etcd"
		}
		h.ConfigLabels = groupLabels(inv.Host(h.Name))
		if h.Labels = maps.Clone(h.ConfigLabels); h.Master {
			h.Labels[masterRole] = "true"
		}
	}
}

// bootstrapMasters keeps the identity providers' files where a static pod sees them.
func (c *Cluster) bootstrapMasters() {
	const dir = "/etc/origin/master/"
	for i := range c.IdentityProviders {
		p := &c.IdentityProviders[i]
		if p.PasswordFile != "" {
			p.PasswordFile = dir + "htpasswd"
			p.Provider["file"] = p.PasswordFile
		}
		for _, key := range []string{"ca", "clientCA"} {
			if p.CAFile != "" && p.Provider[key] == p.CAFile && !strings.HasPrefix(p.CAFile, dir) {
				p.CAFile = dir + path.Base(p.CAFile)
				p.Provider[key] = p.CAFile
			}
		}
	}
	// The lab has these only as 3.9 made them.
	c.Catalog, c.AnsibleBroker, c.TemplateBroker = false, false, false
}

// uninstallable lists why the lab cannot have this cluster at its release.
func (c *Cluster) uninstallable(inv *inventory.Inventory) (findings diag.Findings) {
	refuse := func(host, message, fix string) {
		findings = append(findings, diag.Finding{Check: "lab-release", Severity: diag.Error, File: inv.Path(), Host: host, Message: message, Fix: fix})
	}
	if !c.OpenShiftSDN() {
		refuse("", fmt.Sprintf("at %s the lab has no other network than OpenShift SDN", c.Release), "start the lab with --release 3.9, and upgrade it")
	}
	for _, h := range c.Nodes() {
		if _, defined := c.Group(h.Group); !defined {
			refuse(h.Name, fmt.Sprintf("openshift-ansible %s installs no node without a group, and openshift_node_group_name names none", c.Release),
				"set it to a name in openshift_node_groups")
		}
	}
	return findings
}
