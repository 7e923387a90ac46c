package operation

import (
	"slices"

	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// forward is what every operation of "okdup apply" starts from: it needs a healthy cluster, and ends once no host has work left.
func forward(v *target.View, r Request) *Operation {
	op := &Operation{View: v, Chosen: r.chosen(v.Cluster), Options: r.Options, Checks: slices.Clone(checks.Health)}
	op.Baseline = OwnBaseline
	op.Pending = func(v *target.View) bool { return v.Journal.Open() && arrived(v) }
	op.End = func(v *target.View) Ending {
		if !arrived(v) || op.workLeft(v) {
			return Ending{}
		}
		return Ending{Entries: []journal.Entry{{Event: journal.Closed}}, Complete: true}
	}
	return op
}

func arrived(v *target.View) bool { return v.AllRead() && len(v.Left()) == 0 }

// workLeft looks past a run's phase and limit.
func (o *Operation) workLeft(v *target.View) bool {
	work, _ := o.Job(v, everyHost).Forecast(v) // what cannot be worked out has stopped the run before
	return len(work) > 0
}

func everyHost(*facts.Host) bool { return true }

// proveArrived judges the nodes that a run has chosen, and those that earlier runs have finished.
func proveArrived(aspects func(*target.View) []checks.Aspect) func(checks.Input) []checks.Result {
	return func(in checks.Input) []checks.Result {
		chosen := in.Chosen
		in.Chosen = func(h *facts.Host) bool { return chosen(h) || in.NodeDone(h) }
		return in.Verify(aspects(in.View))
	}
}

// verifyWith is for "okdup verify". A run is not judged by the network pods, since it may leave a node out.
func verifyWith(aspects func(*target.View) []checks.Aspect) func(checks.Input) []checks.Result {
	return func(in checks.Input) []checks.Result {
		return in.Verify(slices.Concat(aspects(in.View), checks.NetworkPodAspects(in.View)))
	}
}

// closesWithBuild has an upgrade note the build that the repositories gave. A late worker does not change that.
func closesWithBuild(op *Operation) {
	end := op.End
	op.End = func(v *target.View) Ending {
		ending := end(v)
		if ending.Complete && !v.Journal.WasClosed() {
			ending.Entries[0].To = release.VersionOf(v.OldestBuild())
		}
		return ending
	}
}
