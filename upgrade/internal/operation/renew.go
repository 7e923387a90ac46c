package operation

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/certs"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/engine"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/renewal"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// renew gives certificates a later end. It may run while another operation is open, since none can go on without them.
func renew(c *facts.Cluster, r Request) (*Operation, diag.Findings) {
	if c.RunningRelease() == nil {
		return nil, refuseNodeWork(c, false)
	}
	earlier := renewal.Earlier{Recent: recentlyReplaced(c.Journal, r.Now)}
	obstacle, busy := refuseHalfway(c, r), toSet(namesOf(halfway(c, r)))
	c = openOf(c, journal.Renewal)
	if c.Journal.Rollback() != nil {
		c = c.WithJournal(c.Journal.None())
	}
	earlier.Begun = certs.In(c.Journal.SavedCertificates())
	request := r.Renewal
	request.Within = cmp.Or(request.Within, c.Settings.ExpiryNotice)
	op := replacingCertificates(c, r, func(stock *renewal.Stock) *renewal.Plan {
		plan := stock.Renew(request, earlier, r.Now)
		ended := func(old *x509.Certificate) bool { return old.NotAfter.Before(r.Now) }
		if !plan.Mends() && !slices.ContainsFunc(earlier.Begun, ended) {
			plan.Findings = append(plan.Findings, obstacle...)
		}
		return plan
	})
	op.Wording = Wording{Title: "Renewal of certificates", Headline: "Renew certificates", Complete: "The new certificates are in use."}
	op.Record.Name = journal.Renewal.Name(c.RunningRelease().Name)
	// The other operation proves its own hosts, and cannot go on before this one.
	op.Prove = func(in checks.Input) []checks.Result { return proveServingBut(in, busy) }
	op.Record.Opening = journal.Entry{Name: renewalFlags(r.Renewal)}
	op.Pending = func(v *target.View) bool { return v.Journal.Open() }
	op.End = ending(journal.Closed)
	return op, nil
}

// renewalFlags are needed to go on with a renewal that stopped before it had noted its certificates.
func renewalFlags(r renewal.Request) string {
	var flags []string
	if r.All {
		flags = append(flags, "--all")
	}
	if r.Within > 0 {
		flags = append(flags, fmt.Sprint("--within ", int(r.Within/checks.Day)))
	}
	if r.CA {
		flags = append(flags, "--ca")
	}
	return strings.Join(flags, " ")
}

// refuseHalfway finds what a restart would harm: another operation's unfinished work, or a quorum that has no member to spare.
func refuseHalfway(c *facts.Cluster, r Request) diag.Findings {
	for _, refused := range []diag.Findings{checks.UnfinishedRollback(c), refuseInRestore(c), refuseInMaintenance(c), refuseLostControlPlane(c, r)} {
		if refused != nil {
			return refused
		}
	}
	if len(halfway(c, r)) > 0 {
		return refuseNodeWork(c, false)
	}
	return nil
}

// halfway lists the hosts on which an open upgrade, update or rollout has stopped.
func halfway(c *facts.Cluster, r Request) []*facts.Host {
	if !c.Journal.Open() {
		return nil
	}
	v := selectForward(c, r).View
	return c.Where(func(h *facts.Host) bool { return v.PartWay(h) || h.BetweenForms() })
}

// recentlyReplaced keeps a second run of the same command from renewing everything again.
func recentlyReplaced(log journal.State, now time.Time) (old []*x509.Certificate) {
	for _, span := range slices.Backward(log.History().Of(journal.Renewal).Standing()) {
		its := log.Of(span.ID)
		if its.Rollback() == nil && (span.Open() || now.Sub(span.Ended) < checks.Day) {
			old = append(old, certs.In(its.SavedCertificates())...)
		}
	}
	return old
}

// renewalBeingUndone is zero unless the latest renewal's rollback was begun and is not finished.
func renewalBeingUndone(log journal.State) journal.Span {
	if last := log.History().Of(journal.Renewal).Last(); last.ID != "" && last.Open() && log.Of(last.ID).Rollback() != nil {
		return last
	}
	return journal.Span{}
}

// rollbackRenewal puts the old certificates where their successors are. The keys have not changed.
func rollbackRenewal(c *facts.Cluster, r Request) (*Operation, diag.Findings) {
	if r.Limit != nil || r.Snapshot != "" {
		return nil, refusal(rollbackTarget, "a renewal is taken back as a whole, and without restoring etcd", "leave out --limit and --snapshot")
	}
	old := certs.In(c.Journal.SavedCertificates())
	op := replacingCertificates(c, r, func(stock *renewal.Stock) *renewal.Plan { return stock.Return(old, r.Now) })
	op.Wording = Wording{Headline: "Back to the certificates of before " + c.Journal.Operation(), Complete: "The old certificates are in use again."}
	saved := op.Record.Notes
	op.Record.Notes = func(v *target.View) []journal.Entry { return slices.Concat(rollbackBegun(v), saved(v)) }
	op.Pending, op.End = always, ending(journal.RolledBack)
	return op, nil
}

func ending(event journal.Event) func(*target.View) Ending {
	return func(*target.View) Ending { return Ending{Entries: []journal.Entry{{Event: event}}, Complete: true} }
}

// replacingCertificates is what a renewal shares with its rollback.
func replacingCertificates(c *facts.Cluster, r Request, work func(*renewal.Stock) *renewal.Plan) *Operation {
	// Each signing gives other certificates, so the plan is made once.
	var plan *renewal.Plan
	planFor := func(v *target.View) *renewal.Plan {
		if plan == nil {
			plan = work(renewal.Take(v.Cluster, v.Answers.Holdings))
		}
		return plan
	}
	return &Operation{
		View: target.Present(c).On(c), Options: r.Options, Chosen: everyHost, Cures: true,
		Questions: facts.Questions{Certificates: true},
		Rules:     engine.Rules{WithoutAPI: true}, GoesOnWithAPI: true,
		Stages: func(v *target.View, _ func(*facts.Host) bool) []steps.Stage {
			return steps.RenewalStages(v, planFor(v))
		},
		Checks: []checks.Check{func(c *checks.Checker) { checks.Renewing(c, planFor(c.View)) }},
		Record: Record{Notes: func(v *target.View) []journal.Entry { return savedCertificates(planFor(v)) }},
		Prove:  proveServing,
	}
}

// proveServing leaves out a node that is down and was not restarted, which is no fault of the run's.
func proveServing(in checks.Input) []checks.Result { return proveServingBut(in, nil) }

func proveServingBut(in checks.Input, leftOut map[string]bool) []checks.Result {
	in.Chosen = func(h *facts.Host) bool {
		return !leftOut[h.Name] && (!in.NodeDown(h) || in.Journal.EverInTurn(h.Name))
	}
	return in.Verify(checks.Serving)
}

func savedCertificates(plan *renewal.Plan) []journal.Entry {
	saved := &journal.SavedCertificates{Old: string(certs.PEM(plan.Old...)), Restarts: map[string][]string{}}
	for service, hosts := range plan.Restarts {
		saved.Restarts[string(service)] = hosts
	}
	return []journal.Entry{{Event: journal.CertificatesSaved, Certificates: saved}}
}
