package checks

import (
	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// WayBack is the check that says beforehand what a rollback would be refused for.
const WayBack = "way-back"

func packagesKept(c *Checker) {
	for _, h := range c.Nodes() {
		inspection := c.Inspections[h.Name]
		if missing := inspection.Unstored(inspection.Before); len(missing) > 0 && !steps.KeepsPackages(c.View, h) {
			c.Warn(WayBack, h, "a rollback would need these packages, which are not stored on the host: "+Few(missing.Builds()), c.storeByHand())
		}
	}
}

func (c *Checker) storeByHand() string {
	return "put their RPM files into " + host.NewWorkspace(nil, c.Journal.Operation()).PackageDir() + ", as listed in the file 'list' there"
}

// storedPackagesFit judges rpm's tests of a rollback's packages. A rollback that has begun may have the API to
// bring back first, so it is only warned.
func storedPackagesFit(c *Checker) {
	severity := diag.Error
	if len(UnfinishedRollback(c.Cluster)) > 0 {
		severity = diag.Warning
	}
	const check = "rollback-transaction"
	for _, h := range c.Hosts {
		switch r := c.Preflight.Returns[h.Name]; {
		case r == nil:
		case r.Err != nil:
			c.Add(severity, check, h, "rpm could not test the stored packages: "+r.Err.Error(), "repair that, and roll back again")
		case len(r.Problems) > 0:
			c.Add(severity, check, h, "rpm would refuse the stored packages: "+Few(r.Problems), "install what they need, or remove what is in their way, and roll back again")
		}
	}
}
