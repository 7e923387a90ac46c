package operation

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/engine"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// fromMember names, in the journal, a restore from a member's own data. Any other has the path of its snapshot.
const fromMember = "--from-member"

// restoreEtcd gives every member the data of a backup, or of the newest member.
func restoreEtcd(c *facts.Cluster, r Request) (*Operation, diag.Findings) {
	source, open := r.Source, openOf(c, journal.Restoration)
	if refused := refuseRestore(c, open, source); refused != nil {
		return nil, refused
	}
	snapshot, name := source.Backup, source.Local
	if source.FromMember {
		name = fromMember
	}
	switch begun := open.Journal.Rollback(); {
	case ResumesFromMember(c) && source.FromMember:
		snapshot = *begun.Backup
	case source.FromMember && c.NeedsNoSurvivor():
		return nil, refuseWithQuorum(c)
	case begun == nil || begun.Backup.SHA256 != source.SHA256:
		open = c.WithJournal(c.Journal.None())
	default:
		snapshot.Path = begun.Backup.Path
	}
	// A worker in another operation's turn may be unfit to start, and that operation restarts it.
	busy := toSet(namesOf(halfway(c, r)))
	chosen := func(h *facts.Host) bool { return !h.PlainWorker() || !busy[h.Name] }
	op := &Operation{
		View: target.Present(c).On(open), Options: r.Options, Chosen: chosen, Cures: true,
		Wording: Wording{Title: "Restore of etcd", Headline: headlineOf(snapshot, source.FromMember), Complete: "etcd is restored, and the cluster works."},
		Rules: engine.Rules{WithoutAPI: true, LeftStopped: func(log journal.State, h *facts.Host) bool {
			return !h.PlainWorker() && log.EverInTurn(h.Name) && !steps.MastersBack(open)
		}},
		Checks:  []checks.Check{checks.Restoring},
		Record:  Record{Name: journal.Restoration.Name(c.RunningRelease().Name), Opening: journal.Entry{Name: name}},
		Pending: func(v *target.View) bool { return v.Journal.Open() },
		Prove:   func(in checks.Input) []checks.Result { return in.Verify(checks.Serving) },
	}
	op.Options.Restore = &steps.Restore{Backup: snapshot, FromMember: source.FromMember, AsItRuns: true}
	op.End = func(v *target.View) Ending {
		return Ending{Entries: []journal.Entry{{Event: journal.Closed}}, Complete: true, Notice: afterRestore(v.Cluster)}
	}
	if source.FromMember {
		op.Gate = []checks.Check{checks.Survivors(source)}
		op.Stages = fixed(steps.RestorationStages(nil))
		return op, nil
	}
	gone := nodesGone(c, source)
	// Once the masters are back, the cluster may move to another release before the nodes are done.
	if !steps.MastersBack(open) {
		op.Gate = []checks.Check{checks.SnapshotFits(source)}
	}
	op.Checks = append(op.Checks, checks.NodesSince(source.Contents, gone))
	op.Stages = fixed(steps.RestorationStages(mendNodes(c, source.Contents, gone)))
	return op, nil
}

func headlineOf(snapshot journal.Backup, ofMember bool) string {
	if ofMember {
		return fmt.Sprintf("Restore etcd from the data of %s, at revision %d", snapshot.Host, snapshot.Revision)
	}
	return fmt.Sprintf("Restore etcd from %s, taken on %s", snapshot.Path, snapshot.Taken.Format("2006-01-02 at 15:04 MST"))
}

func afterRestore(c *facts.Cluster) (notice string) {
	for _, h := range c.LostControlPlane() {
		notice += "Next: okdup nodes replace " + h.Name + "\n"
	}
	return notice + "Restart whatever else watches the API, since it may wait for a revision that etcd no longer has: monitoring, the metrics server, " +
		"routers outside the project default, and your own operators. Then see 'okdup plan' and 'okdup certs list'."
}

// ResumesFromMember reports whether a restore has chosen its member, whose data may by now be set aside.
func ResumesFromMember(c *facts.Cluster) bool {
	open := openOf(c, journal.Restoration).Journal
	return open.Opening().Name == fromMember && open.Rollback() != nil && len(open.Begun()) > 0
}

func refuseRestore(c, open *facts.Cluster, source *steps.Source) diag.Findings {
	mixed := slices.ContainsFunc(c.Masters(), func(h *facts.Host) bool {
		return h.BetweenForms() || h.Release() != c.RunningRelease() || h.MasterConverted() != c.FirstMaster().MasterConverted()
	})
	switch {
	case c.RunningRelease() == nil:
		return refuseNodeWork(c, false)
	case c.Journal.Rollback() != nil && c.Journal.Rollback().Backup != nil:
		return checks.UnfinishedRollback(c)
	case mixed:
		return refusal("release", "the masters are between two releases, and no snapshot fits both", "finish the upgrade with 'okdup apply', or undo it with 'okdup rollback'")
	case source.FromMember && steps.RestoreBegun(open.Journal) && !steps.MastersBack(open) && !ResumesFromMember(c):
		return refuseInRestore(c)
	}
	return nil
}

// refuseWithQuorum has no finding if every member is healthy, since a restore that has ended can be run again.
func refuseWithQuorum(c *facts.Cluster) diag.Findings {
	for _, h := range slices.Concat(c.Where((*facts.Host).EtcdDown), c.LostControlPlane()) {
		return refusal("etcd-health", "etcd has a quorum, so nothing has to be restored", "rebuild the member that is down: okdup nodes replace "+h.Name)
	}
	return nil
}

// nodesGone names the snapshot's Nodes that are known to have left the cluster since.
func nodesGone(c *facts.Cluster, source *steps.Source) []string {
	removed := toSet(removedNodes(c))
	for _, span := range c.Journal.History().Of(journal.Removal) {
		if span.Ended.After(source.Taken) {
			maps.Copy(removed, toSet(c.Journal.Of(span.ID).Opening().Hosts))
		}
	}
	// An API on empty data has no Nodes, although none has left.
	known := c.API != nil && len(c.API.ConfigMaps) > 0
	listed := c.ListedNodes()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(source.Contents.Kubelets)), func(name string) bool {
		return listed[name] || !removed[name] && (!known || c.API.Node(name) != nil)
	})
}

// mendNodes leaves a node that has joined since to register again as its kubelet restarts.
func mendNodes(c *facts.Cluster, contents facts.Contents, gone []string) (changes []change.Change) {
	made := map[string]bool{}
	for _, h := range c.Nodes() {
		if group := h.ConfigMapName(); h.NodeConverted() && contents.Groups[group] == nil && !made[group] {
			made[group] = true
			changes = append(changes, steps.RecreateGroup(h))
		}
	}
	for _, name := range gone {
		changes = append(changes, change.DeleteNode{Name: name})
	}
	return changes
}

func resumeRestore(open *facts.Cluster) string {
	return "okdup restore " + shellescape.Quote(open.Journal.Opening().Name)
}

// refuseInRestore keeps other operations from a control plane that a restore has stopped.
func refuseInRestore(c *facts.Cluster) diag.Findings {
	open := openOf(c, journal.Restoration)
	if len(open.Journal.Begun()) == 0 || steps.MastersBack(open) {
		return nil
	}
	return refusal("order", "a restore of etcd was begun and is not finished", "finish it first: "+resumeRestore(open))
}

// unfinishedRecovery is for a status, and is nil unless a restore, a renewal or its rollback is open.
func unfinishedRecovery(c *facts.Cluster) *Operation {
	open := openOf(c, journal.Renewal)
	goal, resume := "new certificates", strings.TrimSpace("okdup certs renew "+open.Journal.Opening().Name)
	if open.Journal.Rollback() != nil {
		goal, resume = "the old certificates", "okdup rollback"
	}
	if restoring := openOf(c, journal.Restoration); len(restoring.Journal.Begun()) > 0 {
		open, goal, resume = restoring, "a restored etcd", resumeRestore(restoring)
	}
	if !open.Journal.Open() {
		return nil
	}
	return &Operation{
		View: target.Present(open).On(open), Chosen: everyHost, Stages: fixed(nil), Wording: Wording{Resume: resume},
		Progress: Progress{Goal: goal, Arrived: func(h *facts.Host) bool { return open.Journal.Has(journal.StepDone, steps.RestartKubelet.Name, h.Name) }},
	}
}
