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

func backups(c *Checker) {
	if !c.Impact.BacksUp {
		return
	}
	store := c.Store
	c.Add(diag.Info, "backup", nil, "the backups put the CA's key and every Secret on this machine, in "+store.Dir, "keep that folder private, or choose another with --backup-dir")
	var snapshot int64
	for _, h := range c.Members() {
		snapshot = max(snapshot, c.Inspections[h.Name].DataSize)
	}
	if needed := snapshot + int64(len(c.Hosts))*archiveRoom; store.FreeKnown && store.Free < needed {
		c.Refuse("disk-space", nil, fmt.Sprintf("the backups need %s in %s on this machine, which has %s free", size(needed), store.Dir, size(store.Free)),
			"make room, or choose another folder with --backup-dir")
	}
	for _, h := range c.Hosts {
		needed := int64(originalRoom)
		if h.Etcd {
			needed += 2 * snapshot
		}
		if c.Impact.On(h).StoresPackages {
			needed += packageRoom
			c.oldPackages(h)
		}
		if free := c.Inspections[h.Name].Free; free < needed && (c.Chosen(h) || h.Etcd || h.Master) {
			c.Refuse("disk-space", h, fmt.Sprintf("the backups need %s in %s, which has %s free", size(needed), host.StateDir, size(free)), "make room on the host")
		}
	}
}

func (c *Checker) oldPackages(h *facts.Host) {
	inspection := c.Inspections[h.Name]
	if inspection.YumFailure != "" {
		c.Refuse("repositories", h, "yum cannot read an enabled repository: "+inspection.YumFailure,
			"disable it, or point it at a mirror that answers, which --repo-url does for "+c.Release.Name+"'s own; CentOS 7 has moved from mirror.centos.org to vault.centos.org")
		return
	}
	missing := c.Replaceable(h).Where(func(name string, p host.Package) bool {
		return !inspection.Offers(name, p) && !inspection.Stores(name, p)
	})
	// If so, the prepare phase fails before anything restarts.
	if len(missing) == 0 || inspection.AwaitsMirror {
		return
	}
	message := "no repository has these installed packages, and a rollback would need them: " + Few(missing.Builds())
	if steps.KeptPackages(c.View, h) {
		c.Warn("rollback-packages", h, message, c.storeByHand())
		return
	}
	c.Refuse("rollback-packages", h, message, "enable the repository that they came from, or give up the automatic way back with --skip-check rollback-packages")
}

// snapshotPossible is for a cluster that openshift-ansible left with etcd down.
func snapshotPossible(c *Checker) {
	if len(c.HealthyMembers()) == 0 && len(c.Journal.Snapshots()) == 0 && slices.ContainsFunc(c.Members(), c.PartWay) {
		c.Refuse("snapshot", nil, "etcd is down, and okdup has no earlier snapshot, so it would change hosts without one",
			"copy etcd's data folder on each member, then go on with --skip-check snapshot")
	}
}

func runningJobs(c *Checker) {
	for _, h := range c.Hosts {
		if job := h.Job(); job != "" {
			c.Add(diag.Info, "job", h, "the unit "+job+" of an earlier run is still at work", "none: the next run waits for it")
		}
	}
}

func size(bytes int64) string { return fmt.Sprintf("%d MiB", (bytes+mebibyte-1)/mebibyte) }
