package upgrade

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/observe"
	"github.com/okdup/okdup/upgrade/internal/operation"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Status is how a cluster is at one moment.
type Status struct {
	// APIVersion is the format, which later releases only add to.
	APIVersion string `json:"apiVersion"`
	// Kind says which document this is.
	Kind string `json:"kind"`
	// Time is when the cluster was read, in UTC.
	Time    time.Time `json:"time"`
	Cluster Identity  `json:"cluster"`
	// Healthy is true if the cluster is Available and not Failing.
	Healthy bool `json:"healthy"`
	// Version is the oldest build that a node has.
	Version string `json:"version"`
	// Builds counts the nodes of each build.
	Builds map[string]int `json:"builds"`
	// Conditions are Available, Progressing and Failing, in that order.
	Conditions []Condition `json:"conditions"`
	// Unfinished is true while an upgrade, update, rollout or maintenance has work left, whether or not a run is at it.
	Unfinished bool `json:"unfinished"`
	// Run describes the one that holds the lock, if any does.
	Run string `json:"run,omitempty"`
	// History has what okdup has done to the cluster, newest first.
	History []Operation `json:"history"`
	// Groups has the state of each node group.
	Groups []GroupStatus `json:"groups"`
	// UnmanagedNodes lists the Nodes that are no host of the inventory.
	UnmanagedNodes []string `json:"unmanagedNodes"`
	// PendingRequests lists the certificate requests that wait for approval.
	PendingRequests []CertificateRequest `json:"pendingRequests"`
	// NextExpiry is the certificate that ends first. It is absent if no host could be read.
	NextExpiry *Expiry `json:"nextExpiry,omitempty"`
	// Findings lists what the checks found. An error makes the cluster Failing.
	Findings diag.Findings `json:"findings"`
}

// Condition has the form of those of OKD 4's ClusterVersion.
type Condition struct {
	// Type is Available, Progressing or Failing.
	Type string `json:"type"`
	// Status is True, False or Unknown.
	Status string `json:"status"`
	// Reason is one word for programs, such as AsExpected.
	Reason string `json:"reason"`
	// Message says the same for people.
	Message string `json:"message"`
}

// Expiry is the end of one certificate.
type Expiry struct {
	// Time is when the certificate ends.
	Time time.Time `json:"time"`
	// Host is the host that has it.
	Host string `json:"host"`
	// File is its path there.
	File string `json:"file"`
}

const isTrue, isFalse, isUnknown = "True", "False", "Unknown"

func truth(holds bool) string {
	if holds {
		return isTrue
	}
	return isFalse
}

// Status reads as much as answers, takes no lock and changes nothing. It can be called again and again. Of
// the inventory it needs only the hosts and the way to them, and fails with diag.Findings if that is in doubt.
func (c *Client) Status(ctx context.Context) (*Status, error) {
	look := c.newSession(false)
	defer look.close()
	g, _, err := look.quick(ctx, observe.AllWorkers)
	if err != nil {
		return nil, err
	}
	op, _ := operation.Select(g.Cluster, look.request(operation.Status)) // a status is never refused
	s := &Status{
		APIVersion: diag.APIVersion, Kind: "Status", Time: time.Now().UTC().Truncate(time.Second), Cluster: look.identity(g.Cluster), Builds: map[string]int{},
		History: history(g), UnmanagedNodes: append([]string{}, g.Unmanaged()...), PendingRequests: describeRequests(g.Pending()), NextExpiry: nextExpiry(g),
	}
	for build, hosts := range g.Builds() {
		s.Builds[build] = len(hosts)
	}
	if len(s.Builds) > 0 {
		s.Version = slices.MinFunc(slices.Collect(maps.Keys(s.Builds)), compareBuilds)
	}
	s.Run = g.Run
	findings := slices.Concat(checks.InService(g, op.View, cmp.Or(op.Wording.Resume, "okdup apply"), s.Time), checks.ShortCertificates(g, s.Time)).Waive(look.options.SkipChecks)
	s.Groups = groupStatuses(g, op, findings)
	progress, left := s.progressing(g, op)
	s.Findings = look.applyWaivers(findings, left, look.unapplied(op.View, s.Unfinished))
	s.Conditions = []Condition{look.available(g), progress, failing(s.Findings)}
	s.Healthy = g.API != nil && s.Findings.Err() == nil
	return s, nil
}

func (s *session) available(g *facts.Quick) Condition {
	switch {
	case len(g.Masters()) == 0:
		return Condition{"Available", isUnknown, "MastersUnreadable", "No master could be read"}
	case g.LockedOut() != nil:
		return Condition{"Available", isUnknown, "CredentialsRefused", "okdup cannot log in to the API: " + s.secrets.Redact(g.LockedOut().Error())}
	case g.API == nil:
		return Condition{"Available", isFalse, "APIDown", "The API cannot be read: " + s.secrets.Redact(g.APIErr.Error())}
	}
	ready := g.Where(func(h *facts.Host) bool { return h.Master && h.ControlPlane.APIErr == nil })
	return Condition{"Available", isTrue, "AsExpected", fmt.Sprintf("The API is ready on %d of %d masters", len(ready), len(s.masters()))}
}

func failing(findings diag.Findings) Condition {
	var names []string
	for _, f := range findings {
		if f.Severity == diag.Error && !slices.Contains(names, f.Check) {
			names = append(names, f.Check)
		}
	}
	if len(names) == 0 {
		return Condition{"Failing", isFalse, "AsExpected", "No check fails"}
	}
	return Condition{"Failing", isTrue, "ChecksFail", "These checks fail: " + strings.Join(names, ", ")}
}

func nextExpiry(g *facts.Quick) (next *Expiry) {
	for _, h := range g.Hosts {
		for _, certificate := range g.CertificatesOf(h) {
			if next == nil || certificate.End.Before(next.Time) {
				next = &Expiry{Time: certificate.End.UTC(), Host: h.Name, File: certificate.Path}
			}
		}
	}
	return next
}

// unapplied names the groups that the inventory would change, as far as it can be understood.
func (s *session) unapplied(g *target.View, unfinished bool) diag.Findings {
	if unfinished || g.Groups() == nil || g.Installs || s.findings.Err() != nil || g.GroupFindings.Err() != nil {
		return nil //nolint:nilerr // The inventory's errors are for plan to report.
	}
	changed := map[string]bool{}
	for _, h := range g.Nodes() {
		if group, defined := g.GroupOf(h); defined && !changed[h.Group] && (h.ConfigMapName() != h.Group || g.NeedsConfig(h, group)) {
			changed[h.Group] = true
		}
	}
	if len(changed) == 0 {
		return nil
	}
	return diag.Findings{{
		Check: "unapplied", Severity: diag.Info, Fix: "see them with: okdup plan",
		Message: "the inventory has changes that are not applied, for " + strings.Join(slices.Sorted(maps.Keys(changed)), ", "),
	}}
}

// compareBuilds orders any two builds.
func compareBuilds(a, b string) int { return cmp.Or(release.CompareBuilds(a, b), cmp.Compare(a, b)) }
