package upgrade

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/engine"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/observe"
	"github.com/okdup/okdup/upgrade/internal/operation"
	"github.com/okdup/okdup/upgrade/internal/renewal"
	"github.com/okdup/okdup/upgrade/internal/restore"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// command is what one call asks for, beside the options.
type command struct {
	kind  operation.Command
	phase steps.Phase
	// rollback is set for that command. A restore has only its DiscardWrites.
	rollback RollbackOptions
	// hosts and tasks are those of "okdup nodes".
	hosts   []string
	tasks   steps.Tasks
	renewal renewal.Request
	// source is that of a restore. One from a member is read by the survey.
	source *steps.Source
}

// survey is one look at the cluster, and the plan that follows from it.
type survey struct {
	*Plan
	// op is nil if none could be selected, and view unless its steps could be worked out.
	op   *operation.Operation
	view *target.View
	job  engine.Job
	work []engine.Work
	// restore is nil unless etcd is restored.
	restore *restore.Review
	// ahead is the work of the operation's Then that can be worked out yet, and aheadView its view.
	ahead     []engine.Work
	aheadView *target.View
	// unread is about the hosts that a backup goes without.
	unread diag.Findings
}

// Plan reads the cluster, checks it, and works out the changes. It changes nothing. If the plan's
// findings hold an error, it cannot be applied.
func (c *Client) Plan(ctx context.Context) (*Plan, error) {
	return c.planOf(ctx, command{kind: operation.Apply})
}

func (c *Client) planOf(ctx context.Context, cmd command) (*Plan, error) {
	s := c.sessionFor(cmd)
	defer s.close()
	found, err := s.survey(ctx, cmd)
	if err != nil {
		return nil, err
	}
	return found.Plan, nil
}

func (s *session) survey(ctx context.Context, cmd command) (*survey, error) {
	found := &survey{}
	reading := s.request(cmd.kind)
	reading.To = cmd.rollback.To
	s.readFor(reading)
	cluster, findings, err := s.observeFor(ctx, cmd, found)
	if err != nil {
		return nil, err
	}
	found.Plan = s.newPlan()
	if cluster != nil {
		findings = append(findings, s.buildPlan(ctx, cmd, cluster, found, blocks(findings))...)
	}
	if found.view != nil {
		findings = append(findings, findings.IdleWaivers(s.options.SkipChecks)...)
	}
	found.Findings = s.applyWaivers(findings)
	if cmd.kind == operation.Rollback && (found.op == nil && s.reachesMasters() || found.op != nil && found.op.CanLeaveOut) {
		s.offerLeavingOut(found.Findings)
	}
	return found, ctx.Err()
}

func blocks(findings diag.Findings) bool {
	return slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.Blocking })
}

// observeFor gives no facts if the command cannot go on with those that there are.
func (s *session) observeFor(ctx context.Context, cmd command, found *survey) (*facts.Cluster, diag.Findings, error) {
	if cmd.kind == operation.Backup {
		cluster, unreadable, err := s.observeAny(ctx)
		if cluster == nil || len(cluster.Masters()) == 0 {
			return nil, unreadable, err
		}
		// The journal is not a backup's business, and may be why it is wanted.
		found.unread = slices.DeleteFunc(unreadable, func(f diag.Finding) bool { return f.Check == "journal" })
		return cluster, nil, err
	}
	cluster, unreadable, err := s.observe(ctx)
	switch {
	case cmd.kind == operation.Apply && cluster == nil:
		return nil, slices.Concat(s.findings, unreadable), err
	case cmd.kind == operation.Apply:
		return cluster, slices.Concat(s.findings, s.spareLeftOut(unreadable)), err
	case cluster == nil:
		return nil, unreadable, err
	// The inventory's faults concern a host that is built from it, but need hold up no patch and no removal.
	case cmd.kind == operation.Add || cmd.kind == operation.Replace:
		return cluster, slices.Concat(s.findings, unreadable), err
	case cmd.kind == operation.Remove || cmd.kind.Recovers():
		return cluster, unreadable, err
	case cmd.kind == operation.Maintain:
		return cluster, s.spareLeftOut(unreadable), err
	}
	if reached := s.aboutLimited(unreadable); len(reached) > 0 {
		return nil, reached, err
	}
	return cluster, nil, err
}

// spareLeftOut lets a waiver pass a worker that cannot be read, if --limit leaves it out as well.
func (s *session) spareLeftOut(unreadable diag.Findings) diag.Findings {
	for i, f := range unreadable {
		switch {
		case !s.isWorker(f.Host):
		case !s.reaches(f.Host) && (s.waives(f.Check) || s.waives(f.Check+"@"+f.Host)):
			unreadable[i].Blocking = false
		default:
			unreadable[i].Fix += "; or go on without the host, with --limit 'all:!HOST' --skip-check " + f.Check
		}
	}
	return unreadable
}

// buildPlan selects the operation, works out its changes, and checks them. If it is blocked, the checks
// still say all that they can, but the survey gets no work.
func (s *session) buildPlan(ctx context.Context, cmd command, cluster *facts.Cluster, found *survey, blocked bool) diag.Findings {
	request := s.requestFor(ctx, cmd, cluster)
	cluster = s.observer.WithTags(ctx, cluster, operation.TagsToAsk(cluster, request))
	var next *config
	if cmd.kind == operation.Apply {
		request.Next, next = s.nextReleaseOf(cluster)
	}
	op, refusals := operation.Select(cluster, request)
	if op == nil {
		return refusals
	}
	found.op = op
	if refusals != nil {
		s.describe(found.Plan, cmd, op, op.View)
		found.Versions = []Version{}
		return refusals
	}
	v := s.inspect(ctx, cmd, op)
	s.describe(found.Plan, cmd, op, v)
	findings := s.checkInput(op, v).Run(append([]checks.Check{checks.Inspected}, op.Gate...)...)
	blocked = blocked || blocks(findings)
	if !blocked {
		losses, ready := s.reviewRestore(ctx, cmd, v, found)
		findings = append(findings, losses...)
		if !ready {
			return findings
		}
	}

	job := op.Job(v, op.Chosen)
	job.Procedure = s.amendStages(job.Procedure)
	work, faults := job.Forecast(v)
	impact := engine.ImpactOf(v, work)
	job.Phase = cmd.phase
	if job.Phase != "" {
		work, faults = job.Forecast(v)
	}
	v = s.observer.Preflight(ctx, v, preflightFor(cmd, v, impact, work))
	in := s.checkInput(op, v)
	in.Impact, in.Store = impact, s.store()
	findings = append(findings, in.Run(slices.Concat(op.Checks, checks.FromImpact)...)...)
	if op.Then != nil && v.API != nil {
		findings = withoutRepeats(findings, s.findings, s.planAhead(ctx, found, v, next))
	}
	if blocked {
		return findings
	}

	found.view, found.job, found.work = v, job, work
	found.Partial = v.API == nil && (!op.Rules.WithoutAPI || op.GoesOnWithAPI)
	found.Steps = s.group(work, v, job)
	findings = slices.Concat(findings, faults.Block(), found.outOfOrder(), s.checkHooks(ctx, in, cmd.tasks), s.checkEmptyDirs(ctx, found, in))
	switch cmd.kind {
	case operation.Apply:
		findings = append(findings, s.ignored(v)...)
	case operation.Rollback:
		findings = append(findings, s.unreadVariables()...)
	}
	return findings
}

func (s *session) requestFor(ctx context.Context, cmd command, cluster *facts.Cluster) operation.Request {
	request := s.request(cmd.kind)
	request.To = cmd.rollback.To
	request.Snapshot = cmd.rollback.Snapshot
	request.Hosts, request.Tasks = cmd.hosts, cmd.tasks
	request.Renewal, request.Source = cmd.renewal, s.sourceFor(ctx, cmd, cluster)
	if cmd.kind == operation.Replace {
		request.Saved = s.savedControlPlane(cluster)
	}
	request.PaceGiven = cmd.rollback.PaceGiven
	request.AccidentalMasters = s.accidentalMasters()
	if planned := cmd.rollback.Planned; planned != nil && planned.Cluster.CA == s.identity(cluster).CA {
		request.PlannedBuild = planned.leadsTo()
	}
	return request
}

// inspect reads what the steps are worked out from. Only "okdup apply" stores packages, and a rollback waits for no database.
func (s *session) inspect(ctx context.Context, cmd command, op *operation.Operation) *target.View {
	applies := cmd.kind == operation.Apply
	stores := func(v *target.View, h *facts.Host) bool { return applies && op.Chosen(h) && steps.KeepsPackages(v, h) }
	v := s.observer.Inspect(ctx, op.View, stores, applies && len(op.View.Left()) > 0 || len(op.Questions.Newcomers) > 0 || op.Questions.Certificates)
	if cmd.kind != operation.Rollback && cmd.kind != operation.Backup {
		v = s.observer.InspectDatabases(ctx, v)
	}
	return s.observer.Answer(ctx, v, op.Questions)
}

// reviewRestore says what a rollback loses of etcd's data. ready is false if its restore cannot be made.
func (s *session) reviewRestore(ctx context.Context, cmd command, v *target.View, found *survey) (_ diag.Findings, ready bool) {
	if found.op.DropsNewerFields {
		var losses diag.Findings
		found.op.Options.Droppable, losses = s.checkNewerFields(ctx, v, cmd.rollback.DiscardWrites)
		return losses, true
	}
	snapshot := found.op.Options.Restore
	if snapshot == nil && cmd.rollback.DiscardWrites {
		return diag.Findings{restore.IdleConsent()}, true
	}
	if snapshot == nil {
		return nil, true
	}
	folder, err := s.openFolder(found.op, v)
	if err != nil {
		return folderFault(err), false
	}
	found.restore = &restore.Review{Observer: s.observer, Restore: snapshot, Backups: folder, Command: "rollback", Consent: cmd.rollback.DiscardWrites}
	if cmd.kind == operation.Restore {
		found.restore.Command = "restore"
	}
	losses, ready := found.restore.Assess(ctx, v)
	if ready {
		found.WayBack.Restores, found.WayBack.Loss = snapshot.Path, found.restore.Loss
	}
	return losses, ready
}

func folderFault(err error) diag.Findings {
	if findings, is := errors.AsType[diag.Findings](err); is {
		return findings.Block()
	}
	return diag.Findings{{Check: "backup-file", Severity: diag.Error, Blocking: true, Message: err.Error(), Fix: "choose another folder with --backup-dir"}}
}

// preflightFor is what the checks of an impact need to have read.
func preflightFor(cmd command, v *target.View, impact change.Impact, work []engine.Work) observe.Wanted {
	wanted := observe.Wanted{Objects: cmd.kind != operation.Backup, Needs: uncheckedNeeds(v, work), Returns: map[string]*facts.Return{}}
	// A host that is part-way has been judged before its turn, and so has each host of a rollback that has begun.
	resumed := checks.UnfinishedRollback(v.Cluster) != nil
	for _, h := range v.Hosts {
		effects := impact.On(h)
		if effects.MasterStarts {
			wanted.Masters = append(wanted.Masters, h)
		}
		if effects.MasterReturns {
			wanted.Returning = append(wanted.Returning, h)
		}
		if effects.NodeStarts {
			wanted.Nodes = append(wanted.Nodes, h)
		}
		if effects.Wiped && !resumed && !v.PartWay(h) {
			wanted.Wiped = append(wanted.Wiped, h)
		}
		if effects.Return != nil {
			wanted.Returns[h.Name] = effects.Return
		}
		wanted.Gluster = wanted.Gluster || effects.Out && v.Storage(h)
	}
	return wanted
}

func (s *survey) outOfOrder() diag.Findings {
	finding := diag.Finding{Check: "order", Severity: diag.Error, Blocking: true}
	phase, unready := s.job.MissingPhase(s.view, s.work)
	switch {
	case !unready:
		return nil
	case s.job.Phase != "":
		finding.Message = fmt.Sprintf("the %s phase has work left, and comes before %s", phase, s.job.Phase)
		finding.Fix = "run it first, with --phase " + string(phase)
	// The checks refuse a limit that parts the masters.
	case slices.ContainsFunc(s.view.Masters(), func(h *facts.Host) bool { return s.job.Chosen(h) && !s.view.Done(h) }):
		return nil
	default:
		finding.Message, finding.Fix = "--limit leaves out the masters, and workers can only follow the control plane", "add the masters to --limit"
	}
	return diag.Findings{finding}
}
