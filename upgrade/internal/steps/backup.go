package steps

import (
	"slices"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// SnapshotEtcd begins every run. SnapshotToGoBack is the same for an operation whose rollback restores etcd.
var SnapshotEtcd, SnapshotToGoBack = snapshotStep(false), snapshotStep(true)

func snapshotStep(forRollback bool) Step {
	return Step{Name: "snapshot-etcd", Title: "Take a verified etcd snapshot", Guard: true,
		Changes: func(in Input) ([]change.Change, error) {
			// No member is up if a run resumes the turn of the only one. The earlier run's snapshot has to do.
			if len(in.HealthyMembers()) == 0 {
				return nil, nil
			}
			return []change.Change{change.SnapshotEtcd{Optional: in.SnapshotOptional, BeforeMasters: forRollback && in.MastersUntouched()}}, nil
		},
	}
}

// configuration covers every file that the upgrade or its packages replace, and every credential
// that a rebuilt host would need.
var configuration = change.ArchiveConfig{
	"/etc/origin", "/etc/etcd", "/etc/sysconfig", "/etc/systemd/system", "/etc/systemd/journald.conf",
	"/etc/dnsmasq.d", "/etc/NetworkManager", "/etc/resolv.conf", "/etc/cni", "/etc/docker", "/etc/tuned",
	"/etc/yum.conf", "/etc/yum.repos.d", "/etc/profile.d/etcdctl.sh", "/etc/pki/ca-trust/source/anchors",
}

// ArchiveAll archives a host's configuration each time that it runs.
var ArchiveAll = Step{Name: "archive-config", Title: "Copy each host's configuration",
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		paths := slices.Clone(configuration)
		if h.Master {
			paths = slices.Concat(paths, facts.UnitFiles(h.APIUnit())[1:], facts.UnitFiles(h.ControllersUnit())[1:])
		}
		if h.CRIO() {
			paths = append(paths, "/etc/crio", facts.CRICtlConfig)
		}
		return []change.Change{paths}, nil
	},
}

// ArchiveConfig is ArchiveAll once in each operation, so that a resumed run keeps the original archive.
var ArchiveConfig = Step{Name: ArchiveAll.Name, Title: ArchiveAll.Title, Recorded: true, Guard: true,
	Changes: func(in Input) ([]change.Change, error) {
		if in.StepDone {
			return nil, nil
		}
		return ArchiveAll.Changes(in)
	},
}

const keepPackagesName = "keep-packages"

// KeepsPackages reports whether the host's present packages are still to be stored.
func KeepsPackages(v *target.View, h *facts.Host) bool {
	unchanged := h.Node && v.Untouched(h) && !v.HasPackages(h)
	return unchanged && (!KeptPackages(v, h) || v.Inspections[h.Name].EmptyFiles)
}

// KeptPackages reports whether the KeepPackages step has finished on the host in this operation.
func KeptPackages(c *target.View, h *facts.Host) bool {
	return c.Journal.Has(journal.StepDone, keepPackagesName, h.Name)
}

var KeepPackages = Step{Name: keepPackagesName, Title: "Store the present packages for a rollback", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		if !KeepsPackages(in.View, in.Host) {
			return nil, nil
		}
		installed, inspection := in.Replaceable(in.Host), in.Inspection()
		// A package that no repository offers is skipped. The checks refuse that, unless they are waived.
		store := installed.Where(func(name string, p host.Package) bool {
			return (inspection.Offers(name, p) || inspection.AwaitsMirror) && !inspection.Stores(name, p)
		})
		return []change.Change{change.KeepPackages{Installed: installed, Store: store}}, nil
	},
}

// An update stores the packages before it changes the repositories (KeepBuild), or afterwards if only
// the new mirror has them (KeepBuildFromMirror).
var (
	KeepBuild           = If(func(in Input) bool { return !in.Inspection().AwaitsMirror }, KeepPackages)
	KeepBuildFromMirror = If(func(in Input) bool { return in.Inspection().AwaitsMirror }, KeepPackages)
)

// Outdated lists the packages that a rollback has to install on a host.
func Outdated(h *facts.Host, inspection facts.Inspection) host.Packages {
	return inspection.Before.Where(func(name string, before host.Package) bool { return h.Packages[name] != before })
}

// ArchiveBeforeReturn archives the hosts that a rollback has to change although its operation never reached them.
var ArchiveBeforeReturn = AllAtOnce(Rollback, "archive-config", EveryNode, If(func(in Input) bool { return !in.Done(in.Host) }, ArchiveConfig))
