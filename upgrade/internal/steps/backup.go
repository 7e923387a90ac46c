package steps

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

var snapshotEtcd = Step{Name: "snapshot-etcd", Title: "Take a verified etcd snapshot", Guard: true,
	Changes: func(in Input) ([]change.Change, error) {
		members := in.Members()
		down := !slices.ContainsFunc(members, func(h *facts.Host) bool { return h.Member.Err == nil })
		saved := slices.ContainsFunc(members, func(h *facts.Host) bool { return in.Journal.Has(journal.BackedUp, change.EtcdBackup, h.Name) })
		// A run that resumes the only member's conversion has to rely on the earlier snapshot.
		if down && saved {
			return nil, nil
		}
		return []change.Change{change.SnapshotEtcd{}}, nil
	},
}

// configuration covers every file that the upgrade or its packages replace, and every credential
// that a rebuilt host would need.
var configuration = change.ArchiveConfig{
	"/etc/origin", "/etc/etcd", "/etc/sysconfig", "/etc/systemd/system", "/etc/systemd/journald.conf",
	"/etc/dnsmasq.d", "/etc/NetworkManager", "/etc/resolv.conf", "/etc/cni", "/etc/docker", "/etc/tuned",
	"/etc/yum.conf", "/etc/yum.repos.d", "/etc/profile.d/etcdctl.sh", "/etc/pki/ca-trust/source/anchors",
}

var archiveConfig = Step{Name: "archive-config", Title: "Copy each host's configuration", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		if in.Done || !in.Upgrading() || h.Worker() && !h.Etcd && h.Converted() {
			return nil, nil
		}
		paths := slices.Clone(configuration)
		if h.Master {
			paths = slices.Concat(paths, facts.UnitFiles(h.APIUnit())[1:], facts.UnitFiles(h.ControllersUnit())[1:])
		}
		return []change.Change{paths}, nil
	},
}
