// Package checks judges the facts: before a run, whether it can start; after one, whether it worked.
// It is pure. docs/checks.md lists every check.
package checks

import (
	"slices"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Input is all that a check may look at.
type Input struct {
	*target.View
	steps.Options
	// Chosen reports whether this run may change a host. Health is checked on every host.
	Chosen func(*facts.Host) bool
	// Impact is that of the chosen hosts' changes, in every phase.
	Impact change.Impact
	// Cures is set for an operation that may be the very cure of a sick database or volume, which then only warns.
	Cures bool
	Store Store
	// Inventory tells which variables are set, and where.
	Inventory *inventory.Inventory
	// OwnBoot is the boot id of the machine that okdup runs on, or empty.
	OwnBoot string
	Now     time.Time
}

// Check adds what it finds to a Checker.
type Check func(*Checker)

// Health is what any operation needs of the cluster, unless it is a rollback or a backup.
var Health = []Check{
	hostKinds, releases, doubledPackages, etcdHealth, masterHealth, snapshotPossible, runningJobs, preflightKnown, mastersTogether,
	inventoryGroups, outsiders, probesInService, ignoredVariables,
	WithAPI(nodeNames, nodeHealth, nodesOutsideInventory, nodeSelection, pendingRequests, driftThatStays, ForeignMarks, LeftGroups),
}

// ControlPlaneHealth is all that work on single workers needs of the rest of the cluster.
var ControlPlaneHealth = []Check{etcdHealth, masterHealth, runningJobs, preflightKnown, answered}

// Install is what an operation needs that installs packages and images.
var Install = []Check{
	repositoryAddresses, repositoryKey, registryLogins, supplies, oneBuild, packagesKept, ignoredReboot,
	diskAvailability, memoryAvailability, kernel, installedDocker, clocks, etcdRoom,
	WithAPI(servedCertificates, aggregatedAPIs, limitRanges, pullPolicies, addOnRollouts, serviceCatalog),
}

// FromImpact runs for every operation. Each of these has something to say only of what the planned changes do.
var FromImpact = []Check{
	backups, storedPackagesFit, etcdRestorable, crioImages,
	certificateExpiry, signingCA, missingFiles, unmountedFiles, storageBackend, loopbackKubeconfig, fatalMasterSettings,
	passwordUsers, controlPlaneOutage, reboots, commandsInHooksThatRun,
	nodeDNS, kubeletReach, missingNodeFiles,
	WithAPI(
		probesThroughProxy, driftThatIsLost, networkPods, podLimits, reservations, expelledPods, shutOutDaemons, roomAfterMarks,
		barePods, budgets, sharedBudgets, slowPods, room, batchRoom, addOnOutages, registryVolume, glusterVolumes, dataStores,
	),
}

// WithAPI is checks that are passed over while the API cannot be read.
func WithAPI(checks ...Check) Check {
	return func(c *Checker) {
		if c.API != nil {
			c.run(checks)
		}
	}
}

// Checker gathers findings.
type Checker struct {
	Input
	// Out lists the hosts whose pods are evicted or out of service, and Starting the masters whose API starts anew.
	Out, Starting []*facts.Host
	// Resuming is true if some host is part-way, or a rollback is.
	Resuming bool

	findings diag.Findings
}

// Run makes some checks. Every host must have passed Readable.
func (in Input) Run(checks ...Check) diag.Findings {
	c := in.checker()
	c.run(checks)
	return c.findings
}

func (in Input) checker() *Checker {
	c := &Checker{Input: in}
	c.Out = in.Affected(func(e change.Effects) bool { return e.Out })
	c.Starting = in.Affected(func(e change.Effects) bool { return e.MasterStarts })
	c.Resuming = slices.ContainsFunc(in.Hosts, in.PartWay) || in.Journal.Rollback() != nil
	return c
}

// Affected lists the hosts whose effects pass a test.
func (in Input) Affected(test func(change.Effects) bool) []*facts.Host {
	return in.Where(func(h *facts.Host) bool { return test(in.Impact.On(h)) })
}

func (in Input) restartingMasters() []*facts.Host {
	return in.Affected(func(e change.Effects) bool { return e.MasterStarts || e.MasterRestarts })
}

func (in Input) startingNodes() []*facts.Host {
	return in.Affected(func(e change.Effects) bool { return e.NodeStarts })
}

func (c *Checker) run(checks []Check) {
	for _, check := range checks {
		check(c)
	}
}

// Add takes a nil host for a finding about the whole cluster.
func (c *Checker) Add(severity diag.Severity, check string, h *facts.Host, message, fix string) {
	c.findings = append(c.findings, diag.Finding{Check: check, Severity: severity, Host: steps.NameOf(h), Message: message, Fix: fix})
}

// Report adds findings that are complete.
func (c *Checker) Report(findings ...diag.Finding) { c.findings = append(c.findings, findings...) }

// Warn adds what the operator may reasonably accept.
func (c *Checker) Warn(check string, h *facts.Host, message, fix string) {
	c.Add(diag.Warning, check, h, message, fix)
}

// Refuse adds an error that can be waived.
func (c *Checker) Refuse(check string, h *facts.Host, message, fix string) {
	c.Add(diag.Error, check, h, message, fix)
}

// Block adds one that cannot.
func (c *Checker) Block(check string, h *facts.Host, message, fix string) {
	c.Refuse(check, h, message, fix)
	c.findings[len(c.findings)-1].Blocking = true
}

// RefuseUnlessResuming only warns a run that has a host to get back into service first.
func (c *Checker) RefuseUnlessResuming(check string, h *facts.Host, message, fix string) {
	if c.Resuming {
		c.Warn(check, h, message, fix)
		return
	}
	c.Refuse(check, h, message, fix)
}

// Unhealthy refuses, unless the host is down because its own turn was interrupted.
func (c *Checker) Unhealthy(check string, h *facts.Host, message, fix string) {
	if c.PartWay(h) {
		c.Warn(check, h, message, "none: the host's turn was interrupted, and apply finishes it")
		return
	}
	c.Refuse(check, h, message, fix)
}

// LossSeverity lets an operation go on that has already changed a master.
func (c *Checker) LossSeverity() diag.Severity {
	if c.MastersUntouched() {
		return diag.Error
	}
	return diag.Warning
}

// Blocking is a check whose errors no waiver changes.
func Blocking(check Check) Check {
	return func(c *Checker) {
		before := len(c.findings)
		check(c)
		copy(c.findings[before:], c.findings[before:].Block())
	}
}

// ChosenNodes lists the nodes that the run may change.
func (in Input) ChosenNodes() []*facts.Host {
	return in.Where(func(h *facts.Host) bool { return h.Node && in.Chosen(h) })
}

func (in Input) movedNodes() []*facts.Host {
	return in.Affected(func(e change.Effects) bool { return e.Move != nil })
}
