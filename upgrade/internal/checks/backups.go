package checks

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// Room that is needed beside etcd's data. The packages of 3.9 take a third of theirs.
const (
	mebibyte     = 1 << 20
	archiveRoom  = 2 * mebibyte
	originalRoom = 50 * mebibyte
	packageRoom  = 300 * mebibyte
)

// Store is the folder on the operator's machine that backups go to.
type Store struct {
	Dir       string
	Free      int64
	FreeKnown bool
}

// Backups judges a run that has work to do, and so begins with a backup. keepsPackages picks the
// hosts that are also about to store their packages.
func Backups(in Input, store Store, keepsPackages func(*facts.Host) bool) diag.Findings {
	j := &judge{Input: in}
	j.add(diag.Info, "backup", nil, "the backups put the CA's key and every Secret on this machine, in "+store.Dir, "keep that folder private, or choose another with --backup-dir")
	var snapshot int64
	for _, h := range j.Members() {
		snapshot = max(snapshot, j.Inspections[h.Name].DataSize)
	}
	if needed := snapshot + int64(len(j.Hosts))*archiveRoom; store.FreeKnown && store.Free < needed {
		j.refuse("disk-space", nil, fmt.Sprintf("the backups need %s in %s on this machine, which has %s free", size(needed), store.Dir, size(store.Free)),
			"make room, or choose another folder with --backup-dir")
	}
	for _, h := range j.Hosts {
		needed := int64(originalRoom)
		if h.Etcd {
			needed += 2 * snapshot
		}
		if keepsPackages(h) {
			needed += packageRoom
			j.oldPackages(h)
		}
		if free := j.Inspections[h.Name].Free; free < needed && (j.Chosen(h) || h.Etcd || h.Master) {
			j.refuse("disk-space", h, fmt.Sprintf("the backups need %s in %s, which has %s free", size(needed), host.StateDir, size(free)), "make room on the host")
		}
	}
	return j.findings
}

func (j *judge) oldPackages(h *facts.Host) {
	inspection := j.Inspections[h.Name]
	if inspection.YumFailure != "" {
		j.refuse("repositories", h, "yum cannot read an enabled repository: "+inspection.YumFailure,
			"disable it, or point it at a mirror that answers, which --repo-url does for 3.10's own; CentOS 7 has moved from mirror.centos.org to vault.centos.org")
		return
	}
	missing := h.OwnPackages().Where(func(name string, p host.Package) bool {
		return !inspection.Offers(name, p) && !inspection.Stores(name, p)
	})
	// The prepare phase finds out, before anything restarts.
	if len(missing) == 0 || inspection.AwaitsMirror {
		return
	}
	message := "no repository has these installed packages, and a rollback would need them: " + few(missing.Builds())
	if steps.KeptPackages(j.Cluster, h) {
		j.warn("rollback-packages", h, message, j.storeByHand())
		return
	}
	j.refuse("rollback-packages", h, message, "enable the repository that they came from, or give up the automatic way back with --skip-check rollback-packages")
}

// snapshotPossible is for a cluster that openshift-ansible left with etcd down.
func snapshotPossible(j *judge) {
	if len(j.HealthyMembers()) == 0 && len(j.Journal.Snapshots()) == 0 && slices.ContainsFunc(j.Members(), j.PartWay) {
		j.refuse("snapshot", nil, "etcd is down, and okdup has no earlier snapshot, so it would change hosts without one",
			"copy etcd's data folder on each member, then go on with --skip-check snapshot")
	}
}

func runningJobs(j *judge) {
	for _, h := range j.Hosts {
		if job := h.Job(); job != "" {
			j.add(diag.Info, "job", h, "the unit "+job+" of an earlier run is still at work", "none: the next run waits for it")
		}
	}
}

func size(bytes int64) string { return fmt.Sprintf("%d MiB", (bytes+mebibyte-1)/mebibyte) }
