package operation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/from39"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// conversion converts a cluster of the oldest release, or the workers that an earlier upgrade did not reach.
func conversion(c *facts.Cluster, r Request) *Operation {
	rebuilt := from39.Rebuilt(c)
	if len(rebuilt) > 0 && c.Journal.Rollback() == nil {
		c = c.WithJournal(c.Journal.Forgetting(rebuilt))
	}
	op := forward(from39.Target(c).On(c), r)
	for _, name := range rebuilt {
		op.Record.First = append(op.Record.First, journal.Entry{Event: journal.Returned, Host: name})
	}
	op.Wording = conversionWording
	op.Stages = fixed(pullingAhead(from39.Upgrade, r))
	// Masters have the new packages under the old services.
	op.Rules.UnbrokenControlPlane = true
	op.Diffs = func(_ *target.View, h *facts.Host) bool { return !h.NodeConverted() }
	op.Gate = from39.Gate
	op.Checks = slices.Concat(op.Checks, checks.Install, from39.Checks)
	op.Prove, op.Verify = proveArrived(checks.Aspects), verifyWith(checks.Aspects)
	op.Progress, op.WaysBack = conversionProgress(c), conversionWaysBack

	op.Record.Name = journal.Conversion.Name(release.Default.Name)
	op.Record.Opening = journal.Entry{From: cmp.Or(release.VersionOf(c.OldestBuild()), release.Oldest.Name), To: release.Default.Name}
	op.Record.ArchivesAll = true
	closesWithBuild(op)
	end := op.End
	op.End = func(v *target.View) Ending {
		ending := end(v)
		if ending.Complete {
			ending.Notice = checks.Renewal(v.Cluster)
		}
		return ending
	}
	return op
}

// pullingAhead adds the next release's images to the downloads, if the request goes on to that.
func pullingAhead(stages []steps.Stage, r Request) []steps.Stage {
	if r.Next == nil {
		return stages
	}
	downloads := slices.IndexFunc(stages, func(stage steps.Stage) bool { return stage.ID == "repositories" })
	pull := steps.AllAtOnce(steps.Prepare, "pull-ahead", steps.EveryNode, steps.PullAhead(upgrade(r.Next, r).View))
	return slices.Insert(slices.Clone(stages), downloads+1, pull)
}

var conversionWording = Wording{
	Title: "Upgrade to OKD " + release.Default.Name,
	Undo: fmt.Sprintf(`Before any other change, okdup takes an etcd snapshot and verifies its checksum, and archives each host's
configuration. Both stay on the hosts under `+"`/var/lib/okdup`"+` and are copied to the operator's machine. Every file
that is replaced or removed is kept on its host as it was, and so are the %[1]s packages.

A run that stops is finished by running `+"`okdup apply`"+` again. `+"`okdup rollback`"+` goes back to %[1]s, unless a finding says otherwise. It takes
the cluster down, and loses whatever was written to it since the snapshot, for which it needs `+"`--discard-writes`"+`.
`+"`okdup rollback --limit WORKER`"+` returns one worker and leaves etcd alone. It drains that worker, which ends its pods and deletes their emptyDir data.
`, release.Oldest),
	DiffNote:   "Changes that every node gets at " + release.Default.Name + " are left out; 'okdup diff' shows the whole files.",
	Old:        release.Oldest.Name,
	New:        release.Default.Name,
	Complete:   "The cluster is at " + release.Default.Name + ".",
	Incomplete: "The upgrade is not complete yet.",
}

func conversionProgress(c *facts.Cluster) Progress {
	switch touched := func(h *facts.Host) bool { return !from39.Untouched(h) }; {
	case c.Journal.Rollback() != nil:
		return Progress{Goal: release.Oldest.Name, Arrived: from39.Untouched}
	case c.Journal.Open() || slices.ContainsFunc(c.Hosts, touched):
		return Progress{Goal: release.Default.Name, Arrived: (*facts.Host).Converted}
	}
	return Progress{}
}

func conversionWaysBack(v *target.View, down facts.Outage) []WayBack {
	flags := rollbackFlags(v.Cluster)
	var returnable []string
	for _, h := range v.Where((*facts.Host).Readable) {
		touched := !v.Untouched(h) || slices.Contains(down.Nodes, h.Name)
		if !down.NoAPI && h.Worker() && v.Journal.InAnyTurn(h.Name) && touched {
			returnable = append(returnable, h.Name)
		}
	}
	var ways []WayBack
	whole := WayBack{Purpose: "To go back to " + release.Oldest.Name + " instead", Flags: flags, Restores: true}
	if len(returnable) > 0 {
		ways = append(ways, WayBack{
			Purpose: fmt.Sprintf("To take only %s back to %s, and leave etcd alone", checks.Few(returnable), release.Oldest),
			Flags:   slices.Concat(flags, []string{"--limit", strings.Join(returnable, ",")}),
		})
		whole.Purpose = "As a last resort, to take the whole cluster back and restore etcd"
	}
	// Between two workers the cluster is stable, and nothing calls for a restore.
	masterLeft := slices.ContainsFunc(v.Masters(), func(h *facts.Host) bool { return !h.Readable() || !v.Done(h) || v.PartWay(h) })
	workerLeft := slices.ContainsFunc(v.Nodes(), func(h *facts.Host) bool { return h.Readable() && v.Untouched(h) })
	stable := len(returnable) == 0 && !down.Any() && !masterLeft && workerLeft
	// Nor does a late worker's failure, in a cluster that has been in service since.
	if stable || v.Journal.WasClosed() {
		return ways
	}
	return append(ways, whole)
}
