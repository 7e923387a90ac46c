package upgrade

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/engine"
	"github.com/okdup/okdup/upgrade/internal/examples"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// survey is one look at the cluster, and the plan that follows from it.
type survey struct {
	*Plan
	// cluster is nil unless every host could be read.
	cluster *facts.Cluster
	job     engine.Job
	work    []engine.Work
	// supplies is keyed by host, and holds those that are still to download.
	supplies map[string]*facts.Supply
}

// Plan reads the cluster, checks it, and works out the changes. It changes nothing. If the plan's
// findings hold an error, it cannot be applied.
func (c *Client) Plan(ctx context.Context) (*Plan, error) {
	s, err := c.survey(ctx, "")
	if err != nil {
		return nil, err
	}
	return s.Plan, nil
}

func (c *Client) newPlan() *Plan {
	plan := &Plan{
		APIVersion: diag.APIVersion, Kind: planKind, Created: time.Now().UTC().Truncate(time.Second),
		Cluster: c.identity(nil), Request: c.options.stored(c.secrets), Versions: []Version{}, Steps: []Step{},
	}
	for _, h := range c.settings.Hosts {
		plan.Hosts = append(plan.Hosts, Host{Name: h.Name, Roles: h.Roles(), Group: h.Group})
	}
	return plan
}

var notConnected = diag.Findings{{
	Check: "connection", Severity: diag.Error,
	Message: "okdup did not connect, because of errors in the connection settings", Fix: "correct those first",
}}

// observeAny returns the facts of the hosts that could be read, and findings about the others.
func (c *Client) observeAny(ctx context.Context) (*facts.Cluster, diag.Findings, error) {
	if c.unreachable {
		return nil, notConnected, nil
	}
	cluster, err := c.observer.Observe(ctx)
	if err != nil {
		return nil, nil, err
	}
	unreadable := checks.Readable(cluster)
	cluster.Hosts = cluster.Where((*facts.Host).Readable)
	return cluster, unreadable, nil
}

// observe is observeAny, but gives no facts unless every master and the journal could be read.
func (c *Client) observe(ctx context.Context) (*facts.Cluster, diag.Findings, error) {
	cluster, unreadable, err := c.observeAny(ctx)
	if cluster == nil || cluster.JournalErr != nil || len(cluster.Masters()) < len(c.masters()) {
		return nil, unreadable, err
	}
	return cluster, unreadable, nil
}

func (c *Client) survey(ctx context.Context, phase steps.Phase) (*survey, error) {
	cluster, firm, err := c.observe(ctx)
	if err != nil {
		return nil, err
	}
	s := &survey{Plan: c.newPlan()}
	waivable := slices.Clone(c.findings)
	if cluster != nil {
		s.job = c.job(cluster, c.chosen(cluster))
		s.job.Phase = phase
		c.describe(s.Plan, cluster, s.job)
		if unfinished := checks.UnfinishedRollback(cluster); len(unfinished) > 0 {
			s.Findings = c.conclude(nil, unfinished)
			return s, nil
		}
		if impossible := checks.UpdateTarget(c.checkInput(cluster, s.job.Chosen)); len(impossible) > 0 {
			s.Findings, s.Versions = c.conclude(waivable, impossible), []Version{}
			return s, nil
		}
		firm, waivable = c.spareLeftOut(firm, waivable)
		c.observer.Examine(ctx, cluster, s.keepsPackages(cluster))
		c.observer.InspectStorage(ctx, cluster, s.job.Chosen)
		c.observer.InspectStores(ctx, cluster)
		firm = slices.Concat(firm, checks.Inspected(cluster), checks.Stragglers(cluster), checks.Bootstrapping(cluster, s.job.Chosen))
		waivable = slices.Concat(waivable, checks.Before(c.checkInput(cluster, s.job.Chosen)), withoutInfo(cluster.GroupFindings), c.judgeAt310(cluster, s.job.Chosen))
	}
	if len(firm) == 0 {
		s.cluster, s.Partial = cluster, cluster.API == nil
		s.work, firm = s.job.Forecast(cluster)
		firm = append(firm, checks.MasterSettings(c.checkInput(cluster, s.job.Chosen))...)
		s.Steps = c.group(s.work, cluster, s.job)
		s.supplies = c.observer.Supplies(ctx, cluster, s.uncheckedNeeds())
		waivable = slices.Concat(waivable, c.judgeWork(s), c.judgeEmptyDirs(ctx, s), checks.Supplies(c.checkInput(cluster, s.job.Chosen), s.supplies))
		waivable = append(waivable, checks.DockerBuilds(c.checkInput(cluster, s.job.Chosen), s.supplies)...)
		waivable = slices.Concat(waivable, c.unheeded(s), checks.RolloutOutages(c.checkInput(cluster, s.job.Chosen)))
		hooks, firmHooks := c.judgeHooks(ctx, s)
		waivable = append(waivable, hooks...)
		firm = slices.Concat(firm, firmHooks, s.outOfOrder(), waivable.IdleWaivers(c.options.SkipChecks))
	}
	s.Findings = c.conclude(waivable, firm)
	return s, ctx.Err()
}

// spareLeftOut lets a waiver pass a worker that cannot be read, if --limit leaves it out as well.
func (c *Client) spareLeftOut(unreadable, waivable diag.Findings) (diag.Findings, diag.Findings) {
	var firm diag.Findings
	for _, f := range unreadable {
		worker := slices.ContainsFunc(c.settings.Hosts, func(h *settings.Host) bool { return h.Name == f.Host && !h.Master && !h.Etcd })
		if worker && c.limit != nil && !c.limit[f.Host] && (slices.Contains(c.options.SkipChecks, f.Check) || slices.Contains(c.options.SkipChecks, f.Check+"@"+f.Host)) {
			waivable = append(waivable, f)
			continue
		}
		if worker {
			f.Fix += "; or go on without the host, with --limit 'all:!HOST' --skip-check " + f.Check
		}
		firm = append(firm, f)
	}
	return firm, waivable
}

func (s *survey) keepsPackages(cluster *facts.Cluster) func(*facts.Host) bool {
	return func(h *facts.Host) bool { return s.job.Chosen(h) && steps.KeepsPackages(cluster, h) }
}

// judgeWork makes the checks that depend on what is left to do.
func (c *Client) judgeWork(s *survey) diag.Findings {
	if s.Empty() {
		return nil
	}
	findings := checks.Backups(c.checkInput(s.cluster, s.job.Chosen), c.store(), s.keepsPackages(s.cluster))
	if len(c.examples.Templates) == 0 && len(c.settings.AddOns.TemplateFolders) > 0 && !c.examples.Asked && s.Update == nil && s.changes(steps.ControlPlane) {
		findings = append(findings, examples.Skipped())
	}
	return findings
}

// judgeAt310 makes the checks of an update or a rollout.
func (c *Client) judgeAt310(cluster *facts.Cluster, chosen func(*facts.Host) bool) diag.Findings {
	if cluster.Upgrading() {
		return nil
	}
	in := c.checkInput(cluster, chosen)
	if cluster.Update != nil {
		return append(checks.Pins(in), checks.BeforeUpdate(in)...)
	}
	moves := map[*facts.Host]nodegroup.Impact{}
	for _, move := range steps.PlanRollout(cluster, chosen).Moves {
		moves[move.Host] = move.Impact
	}
	return append(checks.Pins(in), checks.BeforeRollout(in, moves)...)
}

// job is the upgrade until that is over, and from then on an update if one is wanted, or else a rollout.
func (c *Client) job(cluster *facts.Cluster, chosen func(*facts.Host) bool) engine.Job {
	procedure := c.procedure
	switch {
	case cluster.Updating():
		procedure = steps.Update(cluster, chosen)
	case cluster.Update != nil:
		procedure = steps.UndoUpdate(cluster, chosen)
	case !cluster.Upgrading():
		procedure = steps.Reconfigure(cluster, steps.PlanRollout(cluster, chosen))
	}
	return engine.Job{Procedure: procedure, Chosen: chosen, Options: c.stepOptions()}
}

func (c *Client) stepOptions() steps.Options {
	return steps.Options{
		ForceDrain: c.options.ForceDrain, Reboot: c.options.Reboot, Examples: c.examples, Ansible: c.ansible, SnapshotOptional: slices.Contains(c.options.SkipChecks, "snapshot"),
		HealOptional: slices.Contains(c.options.SkipChecks, checks.GlusterHealth), EvictedOptional: slices.Contains(c.options.SkipChecks, change.EvictedWaiver),
	}
}

func (c *Client) checkInput(cluster *facts.Cluster, chosen func(*facts.Host) bool) checks.Input {
	return checks.Input{Cluster: cluster, Chosen: chosen, ForceDrain: c.options.ForceDrain, Reboot: c.options.Reboot, OwnBoot: ownBoot(), Now: time.Now()}
}

// ownBoot is empty on a system that has no boot id, and so is none of the cluster's hosts.
func ownBoot() string {
	id, _ := os.ReadFile(facts.BootIDFile)
	return strings.TrimSpace(string(id))
}

// conclude applies the waivers to the findings that allow them, and hides every secret.
func (c *Client) conclude(waivable, firm diag.Findings) diag.Findings {
	all := slices.Concat(waivable.Waive(c.options.SkipChecks), firm)
	for i := range all {
		all[i].Message, all[i].Fix = c.secrets.Redact(all[i].Message), c.secrets.Redact(all[i].Fix)
	}
	return all.Sorted()
}

// limited picks the hosts that --limit leaves.
func (c *Client) limited(h *facts.Host) bool { return c.limit == nil || c.limit[h.Name] }

// aboutLimited drops the findings about hosts that --limit leaves out.
func (c *Client) aboutLimited(findings diag.Findings) diag.Findings {
	return slices.DeleteFunc(findings, func(f diag.Finding) bool { return c.limit != nil && f.Host != "" && !c.limit[f.Host] })
}

// chosen picks the hosts that --limit and openshift_upgrade_nodes_label leave.
func (c *Client) chosen(cluster *facts.Cluster) func(*facts.Host) bool {
	selector, picked := c.settings.Rollout.Selector, map[string]bool{}
	for _, h := range cluster.Hosts {
		node := cluster.NodeOf(h)
		labelled := selector == nil || !h.Worker() || node != nil && selector.Matches(labels.Set(node.Metadata.Labels))
		// A Node that is being made anew has no labels to go by.
		labelled = labelled || node == nil && cluster.Journal.SavedNode(h.Kubelet.NodeName) != nil
		picked[h.Name] = labelled && c.limited(h)
	}
	return func(h *facts.Host) bool { return picked[h.Name] }
}

func (s *survey) changes(phase steps.Phase) bool {
	return slices.ContainsFunc(s.work, func(w engine.Work) bool { return w.Stage.Phase == phase })
}

func (s *survey) outOfOrder() diag.Findings {
	finding := diag.Finding{Check: "order", Severity: diag.Error}
	chosen := s.cluster.Where(func(h *facts.Host) bool { return h.Master && s.job.Chosen(h) })
	switch phase, unready := s.job.Unready(s.cluster, s.work); {
	case len(chosen) > 0 && len(chosen) < len(s.cluster.Masters()) && slices.ContainsFunc(chosen, func(h *facts.Host) bool { return !s.cluster.Done(h) }):
		finding.Message, finding.Fix = "--limit names only some of the masters, and they can only be upgraded together", "name all of them, or none"
	case unready && s.job.Phase != "":
		finding.Message, finding.Fix = fmt.Sprintf("the %s phase has work left, and comes before %s", phase, s.job.Phase), "run it first, with --phase "+string(phase)
	case unready:
		finding.Message, finding.Fix = "--limit leaves out the masters, and workers can only follow the control plane", "add the masters to --limit"
	default:
		return nil
	}
	return diag.Findings{finding}
}

// withoutInfo drops the notes on assumed values: a cluster that lacks one has 3.9's default.
func withoutInfo(findings diag.Findings) diag.Findings {
	return slices.DeleteFunc(slices.Clone(findings), func(f diag.Finding) bool { return f.Severity == diag.Info })
}
