package operation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/from39"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// Select chooses the operation for a request, from the facts and their journal. With findings it is refused,
// and may still come along, to describe. It is nil without findings if a rollback has nothing left to do.
func Select(c *facts.Cluster, r Request) (*Operation, diag.Findings) {
	if r.Command == Apply || r.Command == Rollback || r.Command == Add || r.Command == Replace {
		if refused := refuseInMaintenance(c); refused != nil {
			return outline(c, r), refused
		}
	}
	if !r.Command.Recovers() && r.Command != Backup && r.Command != Status {
		if refused := append(refuseInRestore(c), refuseLostControlPlane(c, r)...); refused != nil {
			return outline(c, r), refused
		}
	}
	switch r.Command {
	case Renew:
		return renew(c, r)
	case Restore:
		return restoreEtcd(c, r)
	case Add:
		return addNodes(c, r)
	case Replace:
		return replaceNodes(c, r)
	case Remove:
		return removeNodes(c, r)
	case Maintain:
		return maintain(c, r)
	case Rollback:
		return selectRollback(c, r)
	case Backup:
		return backup(c, r), nil
	case Status:
		return cmp.Or(unfinishedRecovery(c), unfinishedMaintenance(c, r), selectForward(c, r)), nil
	}
	op := selectForward(c, r)
	if r.Next != nil {
		op.Then = ahead(r)
	}
	return op, refuseForward(op)
}

// outline is what a refused "okdup apply" would have run. Other commands have nothing to show.
func outline(c *facts.Cluster, r Request) *Operation {
	if r.Command != Apply {
		return nil
	}
	return selectForward(c, r)
}

// ReleaseFor is the release that the inventory has to be read for, before Select is given the facts. It is nil if the masters do not tell.
func ReleaseFor(c *facts.Cluster, r Request) *release.Release {
	running, open := c.RunningRelease(), c.Journal.Span()
	if running == release.Oldest {
		running = release.Default
	}
	if r.Command == Rollback {
		if subject, _ := rollbackSubject(c, r); subject.Kind() == journal.Upgrade {
			return subject.Release().Previous()
		}
	}
	switch {
	case open.Kind() == journal.Upgrade:
		return open.Release()
	case running == nil || r.Command != Apply || open.ID != "" || !c.Settings.Wanted.After(running):
		return running
	case from39.Pending(c.Only((*facts.Host).Readable)):
		return running
	}
	return running.Next()
}

// kind is what the journal's history needs to know of one kind of operation.
type kind struct {
	noun string
	// origin is the release or build that its rollback leads to. It is nil if it changes no software.
	origin func(journal.Span) string
	// undo is its rollback, or why it has none. The facts' journal is that of the operation to undo.
	undo func(*facts.Cluster, Request) (*Operation, diag.Findings)
	// missed reports whether a host keeps what the operation gave it, although its rollback has ended.
	missed func(*facts.Cluster, *facts.Host) bool
}

func kindOf(span journal.Span) kind {
	switch span.Kind() {
	case journal.Conversion:
		return kind{"upgrade", func(journal.Span) string { return release.Oldest.Name }, rollbackConversion, from39.MissedByRollback}
	case journal.Upgrade:
		return kind{"upgrade", func(s journal.Span) string { return s.Release().Previous().Name }, rollbackUpgrade, missedByUpdateRollback}
	case journal.Addition:
		return irreversible("addition", "take a node out again with: okdup nodes remove HOST")
	case journal.Replacement:
		return irreversible("replacement", "take the node out with: okdup nodes remove HOST")
	case journal.Removal:
		return irreversible("removal", "bring the host back with: okdup nodes add HOST")
	case journal.Maintenance:
		return irreversible("maintenance", "undo an update on the host, with: yum history undo")
	case journal.Renewal:
		return kind{"renewal", nil, rollbackRenewal, missedNone}
	case journal.Restoration:
		return irreversible("restore", "if it took a snapshot of the present, bring that back with: okdup restore .okdup/backups/"+span.ID)
	case journal.Update:
		return kind{"update", func(s journal.Span) string { return s.From }, rollbackUpdate, missedByUpdateRollback}
	}
	return kind{"rollout", nil, rollbackRollout, missedNone}
}

func missedNone(*facts.Cluster, *facts.Host) bool { return false }

func irreversible(noun, instead string) kind {
	undo := func(c *facts.Cluster, _ Request) (*Operation, diag.Findings) {
		return nil, refusal(rollbackTarget, fmt.Sprintf("the latest operation is the %s %s, which has no rollback", noun, c.Journal.Operation()),
			instead+"; or undo an earlier upgrade or update, with --to")
	}
	return kind{noun, nil, undo, missedNone}
}

// Describe is an operation of the history in a status's words: its kind, and what it leads to.
func Describe(span journal.Span) (noun, version string) {
	if span.Kind() == journal.Conversion {
		return kindOf(span).noun, cmp.Or(span.To, release.Default.Name)
	}
	return kindOf(span).noun, span.To
}

// selectForward lets whatever is open come first.
func selectForward(c *facts.Cluster, r Request) *Operation {
	open := c.Journal.Span()
	switch {
	case open.Kind() == journal.Conversion && c.Settings.Release == release.Default:
		return conversion(c, r)
	case open.Kind() == journal.Upgrade:
		return upgrade(c, r)
	case open.Kind() == journal.Update:
		return update(c, r, openMove(c.Journal))
	case open.Kind() == journal.Rollout:
		return rollout(c, r)
	case conversionPending(c):
		// A late worker joins the upgrade that the others had, which so keeps the way back for all of them.
		if earlier := c.Journal.History().Of(journal.Conversion).Last(); earlier.ID != "" && !earlier.RolledBack && from39.MastersConverted(c) {
			c = c.WithJournal(c.Journal.Of(earlier.ID))
		}
		return conversion(c, r)
	case upgradePending(c):
		earlier := c.Journal.History().Of(journal.Upgrade).Standing().Last()
		if earlier.ID != "" && c.RunningRelease() == earlier.Release() {
			return upgrade(c.WithJournal(c.Journal.Of(earlier.ID)), r)
		}
		// One stray package must not upgrade a cluster.
		if c.Settings.Wanted == c.Settings.Release {
			return upgrade(c, r)
		}
		return rollout(c, r)
	case r.Command != Apply:
		return rollout(c, r)
	}
	if move := wantedMove(c); move != nil {
		return update(c, r, *move)
	}
	return rollout(c, r)
}

func conversionPending(c *facts.Cluster) bool {
	return c.Settings.Release == release.Default && from39.Pending(c)
}

func refuseForward(op *Operation) diag.Findings {
	v := op.View
	open, asked := v.Journal.Span(), v.Settings.Builds.Asked
	// A rollout can turn round at any point.
	if unfinished := checks.UnfinishedRollback(v.Cluster); unfinished != nil && open.Kind() != journal.Rollout {
		return unfinished
	}
	// Once another operation is open, "okdup rollback" would undo that.
	if undone := renewalBeingUndone(v.Journal); undone.ID != "" && open.ID == "" {
		return checks.UnfinishedRollback(v.WithJournal(v.Journal.Of(undone.ID)))
	}
	if refused := refuseHalfJoined(v.Cluster); refused != nil && open.ID == "" && (v.Leaves != nil || wantedMove(v.Cluster) != nil) {
		return refused
	}
	upgrading := open.Kind() == journal.Conversion || open.ID == "" && conversionPending(v.Cluster)
	late := v.Where(func(h *facts.Host) bool { return h.Node && h.ConfigMapName() == "" })
	switch {
	case v.Settings.Builds.To != "" && v.Release.After(v.Settings.Wanted):
		return refusal(updateTarget, fmt.Sprintf("the cluster runs %s, or is on its way there, so %s would be a downgrade", v.Release, v.Settings.Builds.To),
			"leave --to out; an upgrade by okdup is taken back with 'okdup rollback --to "+v.Release.Previous().Name+"'")
	case v.Leaves != nil && asked != "" && release.CompareBuilds(asked, v.Build) != 0:
		return refusal(updateTarget, "the upgrade to "+v.Build+" was begun and is not finished", "finish it with --to "+v.Release.Name+", and update afterwards")
	case v.Leaves != nil:
		return nil
	case upgrading && asked != "":
		return refusal(updateTarget,
			fmt.Sprintf("--to updates a cluster within %s, and this one's upgrade from %s is not finished", v.Release, release.Oldest),
			fmt.Sprintf("upgrade it without --to; to go straight to that build, add -e 'openshift_pkg_version=%s openshift_image_tag=v%s'",
				release.PackagePattern(asked), release.VersionOf(asked)))
	case upgrading:
		return nil
	case len(late) > 0 && v.Release == release.Default:
		return refusal("order", fmt.Sprintf("%s is still to be upgraded, and the %s %s is not finished", late[0].Name, kindOf(open).noun, open.ID),
			"take the host out of the inventory until that is finished")
	case open.Kind() == journal.Update && asked != "" && release.CompareBuilds(asked, v.Build) != 0:
		return refusal(updateTarget, "the update to "+v.Build+" was begun and is not finished", "finish it without --to, or take it back with 'okdup rollback'")
	case open.Kind() == journal.Rollout && asked != "" && wantedMove(v.Cluster) != nil:
		return refusal(updateTarget, "a change of the node groups was begun and is not finished", "finish it first: plan and apply without --to")
	}
	return refuseBuild(v, cmp.Or(v.Build, asked))
}

const rollbackTarget = "rollback-target"

// selectRollback goes one step back. Without --to that undoes the latest operation, even if it is rolled back
// already: running a rollback again must never go one step further.
func selectRollback(c *facts.Cluster, r Request) (*Operation, diag.Findings) {
	subject, refused := rollbackSubject(c, r)
	if own := c.Settings.Release; refused == nil && own != release.Default && subject.Release() != own {
		return nil, refusal("release", fmt.Sprintf("the cluster runs %s, and the journal has nothing that okdup did to bring it there, or since", own),
			"check the inventory; an upgrade by openshift-ansible is undone by hand, from your own backups")
	}
	if refused != nil {
		return nil, refused
	}
	if subject.ID == "" {
		return nil, refusal("rollback-snapshot", "the masters' journal has no upgrade by okdup, and so no snapshot to go back to",
			"check the inventory; an upgrade by openshift-ansible is undone by hand, from your own backups")
	}
	its := c.WithJournal(c.Journal.Of(subject.ID))
	missed := slices.ContainsFunc(its.Hosts, func(h *facts.Host) bool { return r.limited(h) && kindOf(subject).missed(its, h) })
	if subject.RolledBack && !subject.Open() && !missed {
		return nil, refuseIdleWorker(c, r, subject)
	}
	if refused := refuseOvertaking(c, r, subject); refused != nil {
		return nil, refused
	}
	return kindOf(subject).undo(its, r)
}

func rollbackSubject(c *facts.Cluster, r Request) (journal.Span, diag.Findings) {
	if r.To != "" {
		return stepBackTo(c, r)
	}
	return latest(c.Journal), nil
}

// latest is what is open, or else what was rolled back last, or else what began last. A late worker does not make an upgrade the latest.
func latest(log journal.State) journal.Span {
	history := log.History()
	switch last := history.LastWorkedOn(); {
	case log.Open():
		return log.Span()
	case renewalBeingUndone(log).ID != "":
		return renewalBeingUndone(log)
	case last.RolledBack:
		return last
	}
	return history.Last()
}

// stepBackTo finds the operation whose rollback leads to the request's release or build. It passes over rollouts.
func stepBackTo(c *facts.Cluster, r Request) (journal.Span, diag.Findings) {
	all := c.Journal.History().Where(func(s journal.Span) bool { return kindOf(s).origin != nil })
	leadsThere := func(s journal.Span) bool {
		to := strings.TrimPrefix(r.To, "v")
		return kindOf(s).origin != nil && strings.Contains(to, ".") && release.CompareBuilds(kindOf(s).origin(s), to) == 0
	}
	open, last := c.Journal.Span(), all.Last()
	switch {
	case len(all) == 0:
		return journal.Span{}, nil
	// A rollback that was begun goes on, and a late worker can go back under any later build.
	case leadsThere(open) && (len(checks.UnfinishedRollback(c)) > 0 || !r.reachesMasters(c)):
		return open, nil
	case last.RolledBack && leadsThere(last):
		return last, nil
	}
	next := cmp.Or(all.Standing().Last(), last)
	if leadsThere(next) {
		return next, nil
	}
	// The older release's packages stay stored through any number of updates.
	if upgraded := all.Of(journal.Upgrade).Standing().Last(); upgraded.ID != "" && leadsThere(upgraded) {
		return upgraded, nil
	}
	origin := kindOf(next).origin(next)
	return journal.Span{}, refusal(rollbackTarget, fmt.Sprintf("the step back from here, which undoes %s, leads to %s and not to %s", next.ID, origin, r.To),
		"go back one step at a time, with --to "+origin)
}

// refuseIdleWorker keeps "nothing to change" from passing for a worker's return to the oldest release.
func refuseIdleWorker(c *facts.Cluster, r Request, subject journal.Span) diag.Findings {
	upgraded := len(c.Journal.History().Of(journal.Conversion).Standing()) > 0
	if r.reachesMasters(c) || r.To != "" || !upgraded {
		return nil
	}
	return refusal(rollbackTarget,
		fmt.Sprintf("the latest %s, %s, is rolled back already, and only the upgrade can be undone for a worker alone", kindOf(subject).noun, subject.ID),
		fmt.Sprintf("to take the worker back to %s, add --to %[1]s", release.Oldest))
}

// refuseOvertaking keeps a rollback from reaching past what the operator did, or planned, last.
func refuseOvertaking(c *facts.Cluster, r Request, subject journal.Span) diag.Findings {
	open, later := c.Journal.Span(), c.Journal.History().After(subject.ID)
	restores := subject.Kind() == journal.Conversion && r.reachesMasters(c)
	insist := "put the inventory back as it was, and plan and apply"
	if origin := kindOf(subject).origin; origin != nil {
		insist = "add --to " + origin(subject)
	}
	if updates := later.Of(journal.Update).Standing(); len(updates) > 0 && r.reachesMasters(c) && subject.Kind() != journal.Upgrade {
		insist = "go back one step at a time, with --to " + updates.Last().From
	}
	other := open.ID != "" && open.ID != subject.ID && !restores
	busy := c.Where(func(h *facts.Host) bool { return c.Journal.InAnyTurn(h.Name) })
	switch {
	case other && open.Kind() != journal.Conversion:
		return refusal(rollbackTarget, fmt.Sprintf("the %s %s was begun and is not finished", kindOf(open).noun, open.ID),
			"finish it first with 'okdup apply', or undo it with 'okdup rollback' and no --to")
	// An upgrade that is open for a late worker is in the way only during that worker's turn.
	case other && len(busy) > 0:
		return refusal(rollbackTarget, "the upgrade of "+busy[0].Name+" was begun and is not finished",
			fmt.Sprintf("finish it first with 'okdup apply', or undo it with 'okdup rollback --to %s --limit %s'", release.Oldest, busy[0].Name))
	case r.To != "" || subject.ID == renewalBeingUndone(c.Journal).ID:
		return nil
	case len(later) > 0 && !resumesRollback(c, r):
		return refusal(rollbackTarget, fmt.Sprintf("a rollback would not undo the latest operation, %s, but the earlier %s", later.Last().ID, subject.ID),
			"if you mean that, "+insist)
	case open.ID == "" && !subject.RolledBack && updateNotBegun(c, r):
		return refusal(rollbackTarget, "the update that is planned or pinned has not begun, so a rollback would undo "+subject.ID,
			"none, if you meant that update: it has changed nothing. To go back all the same, "+insist)
	}
	return nil
}

// resumesRollback reports whether the request only goes on with a rollback of the open operation.
func resumesRollback(c *facts.Cluster, r Request) bool {
	if c.Journal.Rollback() != nil {
		return true
	}
	for name := range r.Limit {
		if !c.Journal.Has(journal.ReturnBegun, "", name) {
			return false
		}
	}
	return !r.reachesMasters(c)
}

func updateNotBegun(c *facts.Cluster, r Request) bool {
	running := c.RunningRelease()
	if running == c.Settings.Release && (c.Settings.Wanted.After(running) || !conversionPending(c) && wantedMove(c) != nil) {
		return true
	}
	latest := c.Journal.History().Of(journal.Conversion, journal.Upgrade, journal.Update).Last()
	begun := latest.Kind() != journal.Conversion && release.CompareBuilds(latest.To, r.PlannedBuild) >= 0
	return r.PlannedBuild != "" && !begun
}

// rollbackFlags are those that a rollback of the view's operation needs.
func rollbackFlags(c *facts.Cluster) []string {
	span := c.Journal.Span()
	if origin := kindOf(span).origin; origin != nil && len(c.Journal.History().After(span.ID)) > 0 {
		return []string{"--to", origin(span)}
	}
	return nil
}
