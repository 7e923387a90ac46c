package checks

import (
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

const wayBackCheck = "way-back"

// wayBack says beforehand what a rollback would be refused for.
func wayBack(j *judge) {
	if j.Upgrading() {
		j.leftBeforehand()
	}
	if !j.Advancing() {
		return
	}
	for _, h := range j.Nodes() {
		if j.Upgrading() && len(j.Inspections[h.Name].Lost)+len(j.Inspections[h.Name].Altered) > 0 {
			j.originalsKept(diag.Warning, wayBackCheck, h)
		}
		inspection := j.Inspections[h.Name]
		if missing := inspection.Unstored(inspection.Before); len(missing) > 0 && !steps.KeepsPackages(j.Cluster, h) {
			j.warn(wayBackCheck, h, "a rollback would need these packages, which are not stored on the host: "+few(missing.Builds()), j.storeByHand())
		}
	}
}

func (j *judge) leftBeforehand() {
	var left []string
	for _, h := range j.Where(j.leftWithoutOkdup) {
		left = append(left, h.Name)
	}
	early := slices.ContainsFunc(j.Journal.Snapshots(), func(snapshot journal.Backup) bool { return snapshot.BeforeMasters })
	var message string
	switch {
	case len(left) > 0:
		message = few(left) + " had left " + settings.From + " before okdup could store the old files and packages, and cannot be rolled back"
		if !early && !j.MastersUntouched() {
			message += "; nor can the cluster, since okdup has no etcd snapshot from before a master changed"
		}
	case !early && !j.MastersUntouched():
		message = "the cluster cannot be rolled back, since okdup has no etcd snapshot from before a master changed"
	default:
		return
	}
	// Where the journal is lost, the saved constraints still show that okdup began the upgrade.
	if j.Journal.Kind() == journal.Upgrade || j.FirstMaster().Files[facts.SavedSCCs].Exists() {
		j.warn(wayBackCheck, nil, message, "none: finish the upgrade, and keep your own backups")
		return
	}
	j.refuse(wayBackCheck, nil, message,
		"where only the packages were updated, put "+settings.From+"'s back; otherwise make sure of your own backups, and go on with --skip-check "+wayBackCheck)
}

func (j *judge) leftWithoutOkdup(h *facts.Host) bool {
	return !h.Untouched() && j.Inspections[h.Name].Before == nil
}

func (j *judge) storeByHand() string {
	return "put their RPM files into " + host.NewWorkspace(nil, j.Journal.Operation()).PackageDir() + ", as listed in the file 'list' there"
}

// Returns judges rpm's tests of a rollback's packages. A rollback that has begun may have the API to
// bring back first, so it is only warned.
func Returns(c *facts.Cluster, returns map[string]*facts.Return) diag.Findings {
	j := &judge{}
	severity := diag.Error
	if len(UnfinishedRollback(c)) > 0 {
		severity = diag.Warning
	}
	const check = "rollback-transaction"
	for _, h := range c.Hosts {
		switch r := returns[h.Name]; {
		case r == nil:
		case r.Err != nil:
			j.add(severity, check, h, "rpm could not test the stored packages: "+r.Err.Error(), "repair that, and roll back again")
		case len(r.Problems) > 0:
			j.add(severity, check, h, "rpm would refuse the stored packages: "+few(r.Problems), "install what they need, or remove what is in their way, and roll back again")
		}
	}
	return j.findings
}
