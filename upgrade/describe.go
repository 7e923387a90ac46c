package upgrade

import (
	"cmp"
	"slices"
	"strings"

	"github.com/okdup/okdup/upgrade/internal/engine"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// describe fills in what the plan says about the cluster as it is.
func (c *Client) describe(plan *Plan, cluster *facts.Cluster, job engine.Job) {
	plan.Cluster = c.identity(cluster)
	plan.Hosts = c.hostStates(cluster)
	plan.Versions = versions(cluster, job.Chosen)
	if plan.Update = updateOf(cluster); plan.Update != nil {
		return
	}
	if plan.Rollout = !cluster.Upgrading(); plan.Rollout {
		plan.Diffs = c.rolloutDiffs(cluster, job.Chosen)
		return
	}
	plan.Diffs = c.diffs(cluster, func(h *facts.Host) bool { return job.Chosen(h) && !h.NodeConverted() }, false)
}

func updateOf(cluster *facts.Cluster) *Update {
	switch u := cluster.Update; {
	case u == nil:
		return nil
	case u.Back:
		return &Update{From: u.To, To: u.From}
	default:
		return &Update{From: u.From, To: u.To}
	}
}

// identity takes nil for a cluster that has not been read.
func (c *Client) identity(cluster *facts.Cluster) Identity {
	var identity Identity
	if c.options.Lab != nil {
		identity.Lab = c.options.Lab.ID
	}
	if cluster != nil {
		identity.URL, identity.CA = cluster.PublicURL(), cluster.FirstMaster().Fingerprint()
	}
	return identity
}

func (c *Client) hostStates(cluster *facts.Cluster) []Host {
	states, builds := map[string]State{}, map[State]string{}
	if u := updateOf(cluster); u != nil {
		builds[Old], builds[New] = u.From, u.To
	}
	for _, h := range cluster.Hosts {
		switch {
		case cluster.Done(h) && !cluster.PartWay(h):
			states[h.Name] = New
		case cluster.Update != nil && !cluster.PartWay(h) && !cluster.NodeDone(h):
			states[h.Name] = Old
		case cluster.PartWay(h) || !h.Untouched():
			states[h.Name] = PartWay
		default:
			states[h.Name] = Old
		}
	}
	var hosts []Host
	for _, h := range c.settings.Hosts {
		hosts = append(hosts, Host{Name: h.Name, Roles: h.Roles(), Group: h.Group, State: states[h.Name], Build: builds[states[h.Name]]})
	}
	return hosts
}

func versions(cluster *facts.Cluster, chosen func(*facts.Host) bool) []Version {
	rows := []Version{}
	add := func(component string, h *facts.Host, current, target string, done bool) {
		current = cmp.Or(current, "unknown")
		if done || !chosen(h) {
			target = current
		}
		i := slices.IndexFunc(rows, func(v Version) bool { return v.Component == component && v.Current == current && v.Target == target })
		if i < 0 {
			i, rows = len(rows), append(rows, Version{Component: component, Current: current, Target: target})
		}
		rows[i].Hosts = append(rows[i].Hosts, h.Name)
	}
	images := cluster.Images()
	for _, h := range cluster.Masters() {
		if cluster.Update != nil {
			add("API and controllers", h, plain(h.ControlPlane.Version), settings.VersionOf(cluster.Update.To), cluster.MasterDone(h))
			continue
		}
		add("API and controllers", h, plain(h.ControlPlane.Version), plain(tagOf(images.ControlPlane))+" in static pods", h.MasterConverted())
	}
	for _, h := range cluster.Members() {
		add("etcd", h, h.Member.Status.Version, plain(tagOf(images.Etcd))+" in a static pod", !h.Master || h.EtcdConverted())
	}
	for _, h := range cluster.Nodes() {
		if u := cluster.Update; u != nil && u.To != settings.VersionOf(u.To) {
			add("node", h, h.Build(), u.To, cluster.HasWantedPackages(h))
			continue
		}
		add("node", h, h.NodeVersion(), strings.Trim(cluster.PackageVersion(), "-*"), cluster.HasWantedPackages(h))
	}
	for _, set := range cluster.NodeSets() {
		if use := cluster.SetImage(set); cluster.Update != nil {
			rows = append(rows, Version{Component: set.Metadata.Name + " pods", Current: plain(tagOf(use.Now)), Target: plain(tagOf(use.Wanted))})
		}
	}
	for _, h := range cluster.Where((*facts.Host).UpdatesDocker) {
		add("Docker", h, h.Packages["docker"].Version, h.Docker, false)
	}
	for _, h := range cluster.Where((*facts.Host).UpdatesCRIO) {
		add("CRI-O", h, h.Packages["cri-o"].Version, settings.Kubernetes, false)
	}
	for _, addOn := range cluster.AddOns() {
		row := Version{Component: addOn.Kind, Current: plain(tagOf(addOn.Image())), Target: plain(tagOf(addOn.Target))}
		if addOn.Kind == facts.Router && addOn.Metadata.ID() != "default/router" {
			row.Component += " " + addOn.Metadata.ID()
		}
		if !addOn.Updated() || !chosen(cluster.FirstMaster()) {
			row.Target = row.Current
		}
		rows = append(rows, row)
	}
	for _, part := range cluster.CatalogParts() {
		row := Version{Component: strings.ReplaceAll(part.Component, "-", " "), Current: plain(tagOf(part.Image()))}
		if row.Target = row.Current; part.Outdated() && chosen(cluster.FirstMaster()) {
			row.Target = plain(tagOf(part.Target))
		}
		if part.Ref != facts.CatalogControllers {
			rows = append(rows, row)
		}
	}
	return rows
}

func tagOf(image string) string {
	_, tag := settings.SplitImage(image)
	return cmp.Or(tag, "latest")
}

// plain is a version without its v and its build.
func plain(version string) string {
	version, _, _ = strings.Cut(strings.TrimPrefix(version, "v"), "+")
	return version
}
