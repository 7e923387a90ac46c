// Package checks judges the facts: before an upgrade, whether it can start; after one, whether it worked.
// It is pure. docs/checks.md lists every check.
package checks

import (
	"slices"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Input is all that a check may look at.
type Input struct {
	*facts.Cluster
	// Chosen reports whether this run may change a host. Health is checked on every host, and the
	// effects of a conversion only on the chosen ones.
	Chosen     func(*facts.Host) bool
	ForceDrain bool
	// Reboot is steps.Options.Reboot. OwnBoot is the boot id of the machine that okdup runs on, or empty.
	Reboot  bool
	OwnBoot string
	Now     time.Time
}

var (
	beforeOnHosts = []func(*judge){
		repositoryAddresses,
		hostKinds, platform, releases, doubledPackages, repositoryKey, masterHealth, etcdHealth, etcdVersion, masterConfig,
		masterFiles, serviceOptions, bootstrapCredentials, snapshotPossible, runningJobs,
		readinessKnown, diskAvailability, memoryAvailability, kernel, clocks, nodeDNS, certificateExpiry, signingCA, signingDuration, missingFiles, passwordUsers, etcdRoom,
		masterEnvironment, masterUnits, nestedFiles, forbiddenStreams, wayBack, masterSettingLosses,
	}
	beforeOnAPI = []func(*judge){
		nodeNames, nodeHealth, strangers, nodeSelection, groupsInUse, nodeConfigLosses, looseLabels, nodeFileLosses, retiredNodeSettings, missingNodeFiles, aggregatedAPIs, sccDrift,
		kubeletReach, pendingRequests, servedCertificates, nodeSelectors, sharedBudgets, slowPods, batchRoom, networkRoom, proxiedProbes, remadeNodes,
		barePods, podLimits, budgets, room, outages, addOnsLeft,
		registryVolume, networkPods, glusterVolumes, dataStores, loggingAndMetrics, serviceCatalog,
		regionAffinity, podPresets, limitRanges, pullPolicies,
	}
)

// Before finds what would go wrong. Every host must have passed Readable.
func Before(in Input) diag.Findings {
	j := newJudge(in)
	j.run(beforeOnHosts)
	if in.API != nil {
		j.run(beforeOnAPI)
	}
	return j.findings
}

type judge struct {
	Input
	// drained lists the hosts whose pods the run evicts.
	drained []*facts.Host
	// masters lists those that the run converts.
	masters []*facts.Host
	// interrupted is true if some host is part-way.
	interrupted bool
	findings    diag.Findings
}

func newJudge(in Input) *judge {
	j := &judge{Input: in}
	j.drained, j.masters, j.interrupted = j.nodesToConvert(), j.mastersToConvert(), slices.ContainsFunc(j.Hosts, j.PartWay)
	return j
}

func (j *judge) run(checks []func(*judge)) {
	for _, check := range checks {
		check(j)
	}
}

// add takes a nil host for a finding about the whole cluster.
func (j *judge) add(severity diag.Severity, check string, h *facts.Host, message, fix string) {
	finding := diag.Finding{Check: check, Severity: severity, Message: message, Fix: fix}
	if h != nil {
		finding.Host = h.Name
	}
	j.findings = append(j.findings, finding)
}

func (j *judge) refuse(check string, h *facts.Host, message, fix string) {
	j.add(diag.Error, check, h, message, fix)
}

func (j *judge) warn(check string, h *facts.Host, message, fix string) {
	j.add(diag.Warning, check, h, message, fix)
}

// unhealthy refuses, unless the host is down because its own conversion was interrupted.
func (j *judge) unhealthy(check string, h *facts.Host, message, fix string) {
	if j.PartWay(h) {
		j.warn(check, h, message, "none: the host's conversion was interrupted, and apply finishes it")
		return
	}
	j.refuse(check, h, message, fix)
}

// nodesToConvert lists the chosen hosts whose node is still to be converted.
func (j *judge) nodesToConvert() []*facts.Host {
	return j.Where(func(h *facts.Host) bool { return h.Node && !h.NodeConverted() && j.Chosen(h) })
}

func (j *judge) mastersToConvert() []*facts.Host {
	return j.Where(func(h *facts.Host) bool { return h.Master && !h.MasterConverted() && j.Chosen(h) })
}
