package checks

import (
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/target"
)

const masterRole = "node-role.kubernetes.io/master"

// Unlisted is what a rollback of the whole cluster should take back and cannot reach, since the inventory lacks it.
type Unlisted struct {
	// Nodes are those that the API has, and Masters those of them that have that role.
	Nodes, Masters []string
	// Hosts are those that only the journal has, under the names of an earlier inventory.
	Hosts []string
	// Cordon names the Nodes to keep pods off. While no API answers, it has every name that they may have.
	Cordon []string
}

// FindUnlisted compares the inventory with the API, and with the journal's operation. back tells a host that the rollback has
// returned, and changed, unless it is nil, a Node that the operation has changed.
func FindUnlisted(c *facts.Cluster, back func(journal.State, string) bool, changed func(*kube.Node) bool) Unlisted {
	listed := map[string]bool{}
	for _, h := range c.Settings.Hosts {
		listed[h.Name] = true
	}
	for _, h := range c.Outside {
		listed[h.Name] = h.Readable()
	}
	owed := slices.DeleteFunc(c.Journal.Known(), func(name string) bool { return listed[name] || back(c.Journal, name) })
	// The journal has a host by its name in the inventory, and a cordon by the Node's.
	names := slices.Clone(owed)
	if len(owed) > 0 {
		for _, h := range c.Nodes() {
			listed[h.Kubelet.NodeName] = true
		}
		for _, name := range c.Journal.EverCordoned() {
			if !listed[name] && !back(c.Journal, name) && !slices.Contains(owed, name) {
				names = append(names, name)
			}
		}
	}
	if c.API == nil {
		return Unlisted{Hosts: owed, Cordon: names}
	}

	var u Unlisted
	strangers, certain := unlistedNodes(c)
	for _, node := range strangers {
		name := node.Metadata.Name
		likely := changed != nil && changed(node) || slices.Contains(names, name)
		if behind := slices.Contains(owed, name) || certain && likely; !behind {
			continue
		}
		u.Nodes = append(u.Nodes, name)
		if node.Metadata.Labels[masterRole] == "true" {
			u.Masters = append(u.Masters, name)
		}
	}
	u.Hosts = slices.DeleteFunc(owed, func(name string) bool { return slices.Contains(u.Nodes, name) })
	u.Cordon = u.Nodes
	return u
}

// unlistedNodes is not certain if each of them may be that of a host that could not be read.
func unlistedNodes(c *facts.Cluster) (strangers []*kube.Node, certain bool) {
	read, unread := c.NodesAside(), map[string]bool{}
	for _, h := range c.Settings.Hosts {
		if h.Node {
			unread[h.Name] = true
		}
	}
	for _, h := range c.Nodes() {
		read[h.Kubelet.NodeName] = true
		delete(unread, h.Name)
	}
	for i, node := range c.API.Nodes {
		if name := node.Metadata.Name; unread[name] {
			delete(unread, name)
		} else if !read[name] {
			strangers = append(strangers, &c.API.Nodes[i])
		}
	}
	return strangers, len(strangers) > len(unread)
}

// Listed refuses a rollback that cannot reach some hosts.
func Listed(find func(*target.View) Unlisted) Check {
	return func(c *Checker) { c.Report(find(c.View).findings(c.Cluster)...) }
}

// findings only warn a rollback that has begun, since that may have the API to bring back first.
func (u Unlisted) findings(cluster *facts.Cluster) diag.Findings {
	const (
		check   = "rollback-unlisted"
		listIt  = "name an inventory that has every host, with -i"
		orLater = "; or go back without them for now, with --skip-check " + check
	)
	c := &Checker{}
	severity := diag.Error
	if cluster.Journal.Rollback() != nil {
		severity = diag.Warning
	}
	switch {
	case len(u.Masters) > 0:
		c.Add(severity, check, nil, "the inventory lacks these masters, whose API and controllers would run on through the rollback: "+Few(u.Masters),
			listIt+"; or delete the Nodes whose hosts are gone for good")
		c.findings[0].Blocking = true
	case len(u.Nodes) > 0:
		c.Add(severity, check, nil, "the inventory lacks these nodes, which would not go back: "+Few(u.Nodes),
			listIt+", or delete the Nodes whose hosts are gone for good"+orLater)
	case len(u.Hosts) > 0 && cluster.API == nil:
		c.Add(severity, check, nil, "the inventory lacks these hosts, which "+cluster.Journal.Operation()+" changed: "+Few(u.Hosts), listIt+orLater)
	case len(u.Hosts) > 0:
		c.Warn(check, nil, "the inventory lacks these hosts, which "+cluster.Journal.Operation()+" changed and which have no Node: "+Few(u.Hosts),
			"none, if they are gone for good or have another name now; otherwise "+listIt)
	}
	return c.findings
}
