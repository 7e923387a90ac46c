package checks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// This file judges "okdup restore".

// Restoring refuses what would keep the control plane from starting again.
func Restoring(c *Checker) {
	oneCluster(c)
	runningJobs(c)
	if !c.Impact.Restores {
		return
	}
	c.Warn(Outage, nil, "the API is down until etcd is restored, and then each node's kubelet, SDN and routers restart; pods that the snapshot has go on running, unless an empty etcd has ended them", planForOutage)
	if c.CertificateEnded(c.Now) {
		c.Refuse("certificate-expiry", nil, "a certificate of the control plane has ended, so it would not start again",
			"put new ones in place with 'okdup certs renew', which then waits for etcd in vain; and restore after that")
	}
	for _, h := range steps.Unrestored(c.Cluster) {
		if h.EtcdConverted() && h.RestoreImage() == "" && !h.Packages["etcd"].Installed() {
			c.Block("etcdctl", h, "the host has no etcdctl, and no running Docker to take it from etcd's image", "start Docker, or install the package etcd and mask its service")
		}
	}
}

// SnapshotFits refuses a snapshot of another cluster or release.
func SnapshotFits(source *steps.Source) Check {
	return func(c *Checker) {
		refuse := func(check, message, fix string) {
			c.Report(diag.Finding{Check: check, Severity: diag.Error, Blocking: true, File: source.Local, Message: message, Fix: fix})
		}
		trusted := slices.ContainsFunc(source.Contents.CAs, c.TrustsCA)
		switch named := source.Cluster; {
		case trusted || named.CA == c.FirstMaster().Fingerprint():
		case named.CA != "" || len(source.Contents.CAs) > 0:
			refuse("backup-cluster", strings.TrimSuffix("the backup is of another cluster, "+named.URL, ", "), "name a backup of "+c.PublicURL())
			return
		default:
			c.Refuse("backup-cluster", nil, "no manifest lists the snapshot, and its Secrets do not tell whose it is", "if it is this cluster's, go on with --skip-check backup-cluster")
		}
		if theirs := releaseOfSnapshot(c.Cluster, source.Contents); theirs != c.RunningRelease() {
			refuse("backup-release", fmt.Sprintf("the snapshot is from when the masters ran %s, and they run %s", nameOf(theirs), c.RunningRelease()),
				"name another; or first bring the cluster to that release, with 'okdup rollback' or 'okdup apply'")
		}
	}
}

func nameOf(r *release.Release) string {
	if r == nil {
		return "another release, or two"
	}
	return r.Name
}

// releaseOfSnapshot is nil unless the masters' kubelets agree.
func releaseOfSnapshot(c *facts.Cluster, contents facts.Contents) *release.Release {
	for _, r := range release.All {
		at := func(h *facts.Host) bool {
			return strings.HasPrefix(contents.Kubelets[h.Kubelet.NodeName], "v"+r.Kubernetes+".")
		}
		known := c.Where(func(h *facts.Host) bool { return h.Master && contents.Kubelets[h.Kubelet.NodeName] != "" })
		if len(known) > 0 && !slices.ContainsFunc(known, func(h *facts.Host) bool { return !at(h) }) {
			return r
		}
	}
	return nil
}

// Survivors shows how the members' databases compare, and refuses if none is of use.
func Survivors(source *steps.Source) Check {
	return func(c *Checker) {
		if source.Survivors == nil {
			return
		}
		var lines []string
		for _, name := range slices.Sorted(maps.Keys(source.Survivors)) {
			if survivor := source.Survivors[name]; survivor.Err != nil {
				lines = append(lines, name+": "+survivor.Err.Error())
			} else {
				lines = append(lines, fmt.Sprintf("%s: revision %d", name, survivor.Revision))
			}
		}
		newest := c.Host(source.Host)
		if newest == nil {
			c.Block("etcd-data", nil, "no member has data that can be read:\n"+strings.Join(lines, "\n"), "restore a backup: okdup restore BACKUP")
			return
		}
		c.Add(diag.Info, "etcd-data", nil, newest.Name+" has the newest data:\n"+strings.Join(lines, "\n"), "none, unless a member that is lost or not listed can still be brought back: it may have later writes")
		// etcd commits its database only now and then, and catches up from its log as it starts.
		if unit := newest.EtcdStarter(); !newest.Units[unit].Running() && newest.Units[unit].Active != "activating" {
			c.Refuse("etcd-log", newest, unit+" does not run, so the member's last writes may be only in its log",
				"start it, so that etcd applies them; if it cannot start, go on with --skip-check etcd-log")
		}
	}
}

// NodesSince reports how the nodes differ from those of the snapshot. gone names the Nodes that are deleted again.
func NodesSince(contents facts.Contents, gone []string) Check {
	const check = "nodes-since"
	return func(c *Checker) {
		for _, h := range c.Nodes() {
			if _, known := contents.Kubelets[h.Kubelet.NodeName]; !known {
				c.Warn(check, h, "the node joined after the snapshot: it registers again, may get another subnet, and has only its group's labels and taints",
					"afterwards, let 'okdup plan' and 'okdup apply' give it the inventory's others")
			}
			if data := contents.Groups[h.ConfigMapName()]; h.NodeConverted() && data != nil && len(h.Differences(kube.ConfigMap{Data: data})) > 0 {
				c.Warn(check, h, "the snapshot has another configuration for "+h.ConfigMapName()+", which the sync pod brings back without a drain",
					"afterwards, roll the inventory's out again with 'okdup plan' and 'okdup apply'")
			}
		}
		if len(gone) > 0 {
			c.Add(diag.Info, check, nil, "these Nodes have left since the snapshot, and are deleted again: "+Few(gone), "none is needed")
		}
		listed := c.ListedNodes()
		unlisted := slices.DeleteFunc(slices.Sorted(maps.Keys(contents.Kubelets)), func(name string) bool { return listed[name] || slices.Contains(gone, name) })
		if len(unlisted) > 0 {
			c.Warn("unlisted-nodes", nil, "the snapshot has these Nodes, and the inventory does not, so okdup cannot restart them: "+Few(unlisted),
				"afterwards, restart their kubelets and SDN pods; or, if their machines are gone: okdup nodes remove NAME")
		}
	}
}

// etcdRemedy tells the ways in which etcd can be down apart, and names the command for each.
func (c *Checker) etcdRemedy(h *facts.Host) string {
	withData := len(c.Where((*facts.Host).HasEtcdData))
	switch {
	case c.CertificateEnded(c.Now):
		return "a certificate has ended: okdup certs renew"
	case len(c.HealthyMembers()) > 0 && (len(c.Masters()) == 0 || !c.FirstMaster().MasterConverted()):
		return "read its log on the host, and repair the member"
	case c.EtcdBeganAfresh() && h.HasEtcdData():
		return "this member has kept its data, and the others seem to have started afresh: okdup restore --from-member"
	case len(c.HealthyMembers()) > 0 && !h.HasEtcdData():
		return "the member has lost its data, and the others have a quorum: okdup nodes replace " + h.Name
	case len(c.HealthyMembers()) > 0:
		return "read its log on the host; if its data is damaged: okdup nodes replace " + h.Name
	case 2*withData > c.ListedMembers():
		return "most members have their data, so read their logs and start them; if that data is damaged: okdup restore --from-member, or okdup restore BACKUP"
	case withData > 0:
		return "the quorum is lost, and a member still has its data; unless the others can be brought back: okdup restore --from-member"
	}
	return "no member that answers has any data; unless another can be brought back: okdup restore BACKUP"
}
