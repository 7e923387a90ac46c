package upgrade

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/operation"
	"github.com/okdup/okdup/upgrade/internal/target"
)

func (s *session) newPlan() *Plan {
	plan := &Plan{
		APIVersion: diag.APIVersion, Kind: planKind, Created: time.Now().UTC().Truncate(time.Second),
		Cluster: s.identity(nil), Request: s.options.stored(s.secrets), Versions: []Version{}, Steps: []Step{},
	}
	// Until a cluster says otherwise, an inventory is one for the upgrade.
	_, plan.Wording = operation.Outline(s.settings.Release)
	for _, h := range s.settings.Hosts {
		plan.Hosts = append(plan.Hosts, Host{Name: h.Name, Roles: h.Roles(), Group: h.Group})
	}
	return plan
}

// describe fills in what the plan says about the cluster as it is.
func (s *session) describe(plan *Plan, cmd command, op *operation.Operation, v *target.View) {
	plan.Cluster, plan.Hosts, plan.Wording = s.identity(v.Cluster), s.hostStates(op, v), op.Wording
	plan.Rollout, plan.Release = op.Document.Rollout, op.Document.Release
	if op.Document.To != "" {
		plan.Update = &Update{From: op.Document.From, To: op.Document.To}
	}
	if op.Document.Command != "" {
		plan.Nodes = &NodeWork{Command: op.Document.Command, Hosts: append([]string{}, op.Document.Hosts...)}
	}
	if op.Diffs != nil {
		plan.Diffs = s.diffs(v, func(h *facts.Host) bool { return op.Chosen(h) && op.Diffs(v, h) }, op.WholeDiffs)
	}
	if plan.Rollout {
		plan.Diffs = append(plan.Diffs, s.markDiffs(v, op.Chosen)...)
	}
	switch cmd.kind {
	case operation.Apply:
		plan.Versions = versions(v, op.Chosen)
	case operation.Restore:
		plan.WayBack = &WayBack{Snapshots: []BackupFile{}}
	case operation.Rollback:
		plan.WayBack = &WayBack{Operation: v.Journal.Operation(), Snapshots: []BackupFile{}}
		for _, snapshot := range op.Document.Snapshots {
			plan.WayBack.Snapshots = append(plan.WayBack.Snapshots, backupFile(snapshot.File))
		}
	}
}

func (s *session) hostStates(op *operation.Operation, v *target.View) (hosts []Host) {
	states := map[string]State{}
	for _, h := range v.Hosts {
		switch {
		case v.PartWay(h):
			states[h.Name] = PartWay
		case v.Done(h):
			states[h.Name] = New
		case v.Untouched(h):
			states[h.Name] = Old
		default:
			states[h.Name] = PartWay
		}
	}
	builds := map[State]string{Old: op.Document.From, New: op.Document.To}
	for _, h := range v.Settings.Hosts {
		hosts = append(hosts, Host{Name: h.Name, Roles: h.Roles(), Group: h.Group, State: states[h.Name], Build: builds[states[h.Name]]})
	}
	return hosts
}

func versions(cluster *target.View, chosen func(*facts.Host) bool) []Version {
	rows := []Version{}
	add := func(component string, h *facts.Host, current, after string, done bool) {
		current = cmp.Or(current, "unknown")
		if done || !chosen(h) {
			after = current
		}
		i := slices.IndexFunc(rows, func(v Version) bool { return v.Component == component && v.Current == current && v.Target == after })
		if i < 0 {
			i, rows = len(rows), append(rows, Version{Component: component, Current: current, Target: after})
		}
		rows[i].Hosts = append(rows[i].Hosts, h.Name)
	}
	images := cluster.Images()
	for _, h := range cluster.Masters() {
		after := cmp.Or(release.VersionOf(cluster.Build), plain(tagOf(images.ControlPlane)))
		if !h.MasterConverted() {
			after = plain(tagOf(images.ControlPlane)) + " in static pods"
		}
		now := plain(h.ControlPlane.Version)
		if use := cluster.ManifestImage(h, facts.APIManifest); cluster.Renews {
			now, after = plain(tagOf(use.Now)), plain(tagOf(use.Wanted))
		}
		add("API and controllers", h, now, after, cluster.MasterDone(h))
	}
	for _, h := range cluster.Members() {
		add("etcd", h, h.Member.Status.Version, plain(tagOf(images.Etcd))+" in a static pod", cluster.EtcdDone(h))
	}
	for _, h := range cluster.Nodes() {
		now, after := h.NodeVersion(), cmp.Or(release.VersionOf(cluster.Build), strings.Trim(cluster.Packages, "-*"))
		// Builds of one version differ only in their rpm release.
		if cluster.Exact && cluster.Build != after {
			now, after = h.Build(), cluster.Build
		}
		add("node", h, now, after, cluster.HasPackages(h))
	}
	for _, set := range cluster.NodeSets() {
		if use := cluster.DaemonSetImage(set); cluster.ReplacesPods() {
			rows = append(rows, Version{Component: set.Metadata.Name + " pods", Current: plain(tagOf(use.Now)), Target: plain(tagOf(use.Wanted))})
		}
	}
	for _, h := range cluster.Where((*facts.Host).UpgradesDocker) {
		add("Docker", h, h.Packages["docker"].Version, h.Docker, false)
	}
	for _, h := range cluster.Where(func(h *facts.Host) bool { return h.UpgradesCRIO() || cluster.UpgradesCRIO(h) }) {
		add("CRI-O", h, h.Packages["cri-o"].Version, cluster.Release.Kubernetes, false)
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
		row.Target = row.Current
		if part.Outdated() && chosen(cluster.FirstMaster()) {
			row.Target = plain(tagOf(part.Target))
		}
		if part.Ref != facts.CatalogControllers {
			rows = append(rows, row)
		}
	}
	return rows
}

// tagOf cuts a digest as short as Docker does.
func tagOf(image string) string {
	tag := cmp.Or(release.TagOf(image), "latest")
	if algorithm, hash, isDigest := strings.Cut(tag, ":"); isDigest {
		return algorithm + ":" + hash[:12]
	}
	return tag
}

// plain is a version without its v and its build.
func plain(version string) string {
	version, _, _ = strings.Cut(strings.TrimPrefix(version, "v"), "+")
	return version
}
