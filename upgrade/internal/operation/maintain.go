package operation

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// maintenanceLasts is how long the hosts of a paused maintenance count as done. After that the same command is the next patch night.
const maintenanceLasts = 14 * 24 * time.Hour

// maintain patches, and reboots, one host after another.
func maintain(c *facts.Cluster, r Request) (*Operation, diag.Findings) {
	if refused := refuseNodeWork(c, false); refused != nil {
		return nil, refused
	}
	tasks := r.Tasks
	c = openOf(c, journal.Maintenance)
	open := c.Journal.Span()
	if sameWork := c.Journal.Opening().Name == tasks.String() && recent(c, r); !sameWork && len(inTurn(c)) == 0 {
		c = c.WithJournal(c.Journal.None())
	}
	hosts := c.Where(r.chosen(c))
	t := target.Present(c)
	t.Goal = maintained{tasks: tasks, due: toSet(slices.Concat(namesOf(hosts), c.Journal.Opening().Hosts))}
	op := onNodes(t.On(c), r, journal.Maintenance, namesOf(hosts))
	op.Record.Opening.Name = tasks.String()
	op.Wording = Wording{
		Title: "Maintenance", Headline: "Maintenance with " + tasks.String(),
		Complete: "The chosen hosts are maintained, and back in service.", Incomplete: "Not every host is maintained yet.",
	}
	if c.Journal.Open() {
		op.Wording.Headline += ", begun on " + open.Opened.Format(time.DateOnly)
	}
	if tasks.Update {
		op.Questions.Updates = hosts
	}
	if tasks.Reboot == steps.RebootIfNeeded {
		op.Questions.Reboots = hosts
	}
	due := func(in steps.Input) bool { return !in.Done(in.Host) }
	op.Stages = fixed([]steps.Stage{
		steps.OnCluster(steps.Prepare, steps.SnapshotEtcd),
		steps.AllAtOnce(steps.Prepare, "archive-config", steps.EveryHost, steps.If(due, steps.ArchiveConfig)),
		steps.AllAtOnce(steps.Prepare, "try-ansible", steps.EveryNode, steps.TryAnsible),
		tasks.Turn("maintain-control-plane", steps.OneByOne, func(h *facts.Host) bool { return !h.PlainWorker() }),
		tasks.Turn("maintain-workers", steps.Rolling, (*facts.Host).PlainWorker),
	})
	op.Checks = checks.Maintaining
	op.Prove = func(in checks.Input) []checks.Result { return in.Verify(checks.Serving) }
	op.Pending = func(v *target.View) bool { return v.Journal.Open() && len(v.Left()) == 0 }
	end := op.End
	op.End = func(v *target.View) Ending {
		if len(v.Left())+len(inTurn(v.Cluster)) > 0 {
			return Ending{}
		}
		return end(v)
	}
	return op, nil
}

// maintained is the Goal of a maintenance.
type maintained struct {
	target.Stay
	tasks steps.Tasks
	due   map[string]bool
}

func (g maintained) NodeArrived(v *target.View, h *facts.Host) bool {
	return !g.due[h.Name] || g.tasks.DoneOn(v, h)
}
func (g maintained) MasterArrived(v *target.View, h *facts.Host) bool { return g.NodeArrived(v, h) }
func (g maintained) EtcdArrived(v *target.View, h *facts.Host) bool   { return g.NodeArrived(v, h) }
func (maintained) AsFound(*target.View, *facts.Host) bool             { return true }

// resumeMaintenance is the command that finishes the open one.
func resumeMaintenance(c *facts.Cluster) string {
	opening := c.Journal.Opening()
	command := "okdup nodes maintain " + scriptDigest.ReplaceAllString(opening.Name, "")
	asked := toSet(opening.Hosts)
	if !slices.ContainsFunc(c.Hosts, func(h *facts.Host) bool { return !asked[h.Name] }) {
		return command
	}
	// Without its limit, the command would take more hosts than were asked for.
	hosts := c.Where(func(h *facts.Host) bool { return asked[h.Name] || c.Journal.InAnyTurn(h.Name) })
	return command + " --limit " + cmp.Or(strings.Join(namesOf(hosts), ","), "PATTERN")
}

var scriptDigest = regexp.MustCompile(` \(.*\)`)

// refuseInMaintenance keeps other operations from a host that a maintenance has left out of service.
func refuseInMaintenance(c *facts.Cluster) diag.Findings {
	open := openOf(c, journal.Maintenance)
	if busy := inTurn(open); len(busy) > 0 {
		return refusal("order", "the maintenance of "+busy[0].Name+" was begun and is not finished", "finish it first: "+resumeMaintenance(open))
	}
	return nil
}

// unfinishedMaintenance is for a status, and may be nil. A paused one gives way to an operation that has begun since.
func unfinishedMaintenance(c *facts.Cluster, r Request) *Operation {
	night := openOf(c, journal.Maintenance)
	if paused := recent(night, r) && !c.Journal.Open(); !paused && len(inTurn(night)) == 0 {
		return nil
	}
	left := toSet(namesOf(stillDue(night)))
	return &Operation{
		View: target.Present(night).On(night), Chosen: everyHost, Stages: fixed(nil), Wording: Wording{Resume: resumeMaintenance(night)},
		Progress: Progress{Goal: "maintained hosts", Arrived: func(h *facts.Host) bool { return !left[h.Name] }},
	}
}

func recent(night *facts.Cluster, r Request) bool {
	return night.Journal.Open() && r.Now.Sub(night.Journal.Span().Opened) < maintenanceLasts
}

// stillDue lists the hosts that the open maintenance was asked for or has begun with, and has not noted as done.
func stillDue(night *facts.Cluster) []*facts.Host {
	opening := night.Journal.Opening()
	asked := toSet(opening.Hosts)
	return night.Where(func(h *facts.Host) bool {
		return night.Journal.InAnyTurn(h.Name) || asked[h.Name] && !night.Journal.Has(journal.StepDone, opening.Name, h.Name)
	})
}
