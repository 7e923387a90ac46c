package upgrade

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/observe"
	"github.com/okdup/okdup/upgrade/internal/operation"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// This file plans and approves an upgrade that follows another operation in the same run.

// Following is the upgrade that a run goes on to, once the plan's own steps are done and verified. Its changes depend on
// files that those steps write, so the plan holds it to its release, images and node groups instead.
type Following struct {
	// Release is the one that it leads to.
	Release string `json:"release"`
	// Packages is the pattern that follows each package's name, such as -3.11*.
	Packages string `json:"packages"`
	// Images lists those of the control plane, the nodes and the add-ons.
	Images []string `json:"images"`
	// Groups has a digest of each node group's configuration.
	Groups map[string]string `json:"groups"`
	// Steps lists its steps and their hosts, without the changes.
	Steps []Step `json:"steps"`
	// Diffs show how each node group's configuration changes. They are not saved.
	Diffs []diag.ConfigDiff `json:"diffs,omitempty"`
	// Wording is how it is spoken of. It is not saved.
	Wording Wording `json:"-"`
}

func following(v *target.View) *Following {
	images := v.Images()
	then := &Following{
		Release: v.Release.Name, Packages: v.Packages, Groups: map[string]string{},
		Images: []string{images.ControlPlane, images.Node, images.Router, images.Registry, images.Console},
	}
	for _, group := range v.Groups() {
		then.Groups[group.Name] = steps.DataDigest(group.Data)
	}
	return then
}

// planAhead adds the following upgrade to a survey, and checks it as far as the present facts allow. first is the
// view of the operation before it, and read the inventory as it reads for the upgrade.
func (s *session) planAhead(ctx context.Context, found *survey, first *target.View, read *config) diag.Findings {
	op := found.op.Then
	cluster := op.View.Continuing(first.Cluster).WithJournal(op.View.Journal)
	cluster.Preflight.Namespaces, cluster.Preflight.Ahead = first.Preflight.Namespaces, first.Preflight.Ahead
	v := op.View.On(cluster)
	work, faults := op.Job(v, op.Chosen).Forecast(v)
	v = s.observer.Preflight(ctx, v, observe.Wanted{Needs: uncheckedNeeds(v, work)})
	found.ahead, found.aheadView = work, v

	stages, wording := operation.Outline(v.Release)
	found.Then = following(v)
	found.Then.Steps, found.Then.Wording = s.outline(stages), wording
	found.Then.Diffs = s.groupDiffs(first, v)
	return slices.Concat(read.findings, faults.Block(), s.checkInput(op, v).Run(op.Checks...))
}

func (s *session) groupDiffs(before, after *target.View) (diffs []diag.ConfigDiff) {
	was := map[string]map[string]string{}
	for _, group := range before.Groups() {
		was[group.Name] = group.Data
	}
	for _, group := range after.Groups() {
		diff := nodegroup.DiffFiles(before.Release.Name, after.Release.Name, was[group.Name], group.Data)
		diffs = append(diffs, diag.ConfigDiff{Kind: diag.GroupDiff, Names: []string{group.Name}, Diff: s.secrets.Redact(diff)})
	}
	return diag.FoldDiffs(diffs)
}

// withoutRepeats adds to findings those of more that neither they nor others have.
func withoutRepeats(findings, others, more diag.Findings) diag.Findings {
	type key struct{ check, host, message string }
	seen := map[key]bool{}
	for _, f := range slices.Concat(findings, others) {
		seen[key{f.Check, f.Host, f.Message}] = true
	}
	return append(findings, slices.DeleteFunc(more, func(f diag.Finding) bool { return seen[key{f.Check, f.Host, f.Message}] })...)
}

// follows reports whether a survey is of the upgrade that the plan goes on to.
func (p *Plan) follows(s *survey) bool {
	return p.Then != nil && s.op != nil && s.op.Document.Release == p.Then.Release
}

// leadsTo is the release or build that the plan ends at. It is empty for the conversion and for a rollout.
func (p *Plan) leadsTo() string {
	switch {
	case p.Then != nil:
		return p.Then.Release
	case p.Update != nil:
		return p.Update.To
	}
	return p.Release
}

// unapprovedAhead names what an upgrade would do that the plan before it did not announce.
func unapprovedAhead(approved *Plan, s *survey) (news []string) {
	planned, now := approved.Then, following(s.view)
	if now.Packages != planned.Packages {
		news = append(news, fmt.Sprintf("install the packages %s, not %s", now.Packages, planned.Packages))
	}
	for _, image := range now.Images {
		if !slices.Contains(planned.Images, image) {
			news = append(news, "use the image "+image)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(now.Groups)) {
		if now.Groups[name] != planned.Groups[name] {
			news = append(news, "give the group "+name+" another configuration")
		}
	}
	turns := map[string]bool{}
	for _, step := range planned.Steps {
		for _, name := range step.Hosts() {
			turns[name] = true
		}
	}
	for _, work := range s.work {
		if work.Host != "" && !turns[work.Host] && !work.Step.Guard {
			turns[work.Host] = true
			news = append(news, "change the host "+work.Host)
		}
	}
	return news
}
