package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/upgrade"
)

// passage is steps that follow each other on the same hosts, or on the cluster.
type passage struct {
	phase  string
	hosts  []string
	atOnce int
	steps  []upgrade.Step
}

func passages(steps []upgrade.Step) []passage {
	var all []passage
	for i, step := range steps {
		if i == 0 || !continues(steps[i-1], step) {
			all = append(all, passage{phase: step.Phase, atOnce: step.AtOnce, hosts: step.Order})
		}
		last := &all[len(all)-1]
		last.steps, last.hosts = append(last.steps, step), Union(last.hosts, step.Hosts())
	}
	return all
}

func continues(previous, step upgrade.Step) bool {
	// Hosts that go together, like the cluster, have no turns that a new stage could start.
	together := step.AtOnce == previous.AtOnce && (step.AtOnce == 0 || step.Phase == "prepare" || step.Phase == "rollback") && slices.Equal(sorted(previous.Hosts()), sorted(step.Hosts()))
	// A rollout has the same stage once for each group.
	again := step.Order != nil || step.AtOnce != previous.AtOnce
	return previous.Phase == step.Phase && (previous.Stage == step.Stage && !again || together)
}

func (p passage) heading() string {
	pace := fmt.Sprintf("%d at a time", p.atOnce)
	switch {
	case p.atOnce == 0:
		return "On the cluster"
	case len(p.hosts) == 1:
		return "On " + Names(p.hosts)
	case p.atOnce == 1:
		pace = "one at a time"
	case p.phase == "nodes":
		pace = "the first alone, then " + pace
	case p.atOnce >= len(p.hosts):
		pace = "together"
	}
	return fmt.Sprintf("On %d hosts, %s: %s", len(p.hosts), pace, Names(p.hosts))
}

// alike reports whether every host of the passage gets the same changes from the step.
func (p passage) alike(step upgrade.Step) bool {
	return len(step.Work) == 1 && len(step.Work[0].Hosts) == len(p.hosts)
}

func (s Style) steps(plan *upgrade.Plan, verbose bool) string {
	var b strings.Builder
	phase := ""
	for _, p := range passages(plan.Steps) {
		if p.phase != phase {
			if phase != "" {
				b.WriteString("\n")
			}
			phase = p.phase
			b.WriteString(s.Bold("Phase "+phase) + "\n")
		}
		b.WriteString(s.Wrap("  " + s.Cyan(p.heading()) + "\n" + s.schedule(p.steps[0], verbose)))
		for _, step := range p.steps {
			title := "    " + Harmless(step.Title)
			if !verbose {
				step.Work = byTally(step.Work)
			}
			if p.alike(step) {
				b.WriteString(s.work(title, step.Work[0], "      ", verbose))
				continue
			}
			b.WriteString(s.Wrap(title) + "\n")
			for _, work := range step.Work {
				b.WriteString(s.work("      on "+Names(work.Hosts), work, "        ", verbose))
			}
		}
	}
	return b.String()
}

// schedule adds to a heading, which has the first hosts of the order.
func (s Style) schedule(first upgrade.Step, verbose bool) string {
	text := ""
	if len(first.Apart) > 0 {
		text = "    " + s.Faint("Some wait for each other, to spare: "+Names(first.Apart)) + "\n"
	}
	if whole := Harmless(strings.Join(first.Order, ", ")); verbose && whole != Names(first.Order) {
		text += "    " + s.Faint("Expected order: "+whole) + "\n"
	}
	return text
}

// byTally joins the work that differs only in what a short listing does not show.
func byTally(all []upgrade.Work) []upgrade.Work {
	var joined []upgrade.Work
	for _, work := range all {
		if i := slices.IndexFunc(joined, func(other upgrade.Work) bool {
			return tally(other.Changes) == tally(work.Changes) && fmt.Sprint(hooks(other.Changes)) == fmt.Sprint(hooks(work.Changes))
		}); i >= 0 {
			joined[i].Hosts = slices.Concat(joined[i].Hosts, work.Hosts)
		} else {
			joined = append(joined, work)
		}
	}
	return joined
}

// work is a heading and its changes. Commands and edits are not wrapped, since they are quoted.
func (s Style) work(heading string, work upgrade.Work, indent string, verbose bool) string {
	if !verbose {
		if counts := tally(work.Changes); counts != "" {
			heading += " " + s.Faint("("+counts+")")
		}
		work.Changes = hooks(work.Changes)
	}
	var b strings.Builder
	b.WriteString(s.Wrap(heading) + "\n")
	for _, c := range work.Changes {
		line := indent + s.Yellow(Harmless(c.Action)) + " " + hang(c.Target, indent)
		if c.Action != "run" {
			line = s.Wrap(line)
		}
		b.WriteString(line + "\n")
		for _, edit := range c.Edits {
			b.WriteString(indent + "  " + s.Faint(hang(edit, indent+"  ")) + "\n")
		}
		b.WriteString(s.Diff(c.Diff, indent+"  "))
	}
	return b.String()
}

// hooks are shown in a short listing too, since nobody can tell from a step's title what they do.
func hooks(changes []upgrade.Change) []upgrade.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c upgrade.Change) bool { return c.Action != "hook" })
}

var counted = []struct {
	noun    string
	actions []string
}{
	{"file", []string{"write"}},
	{"object", []string{"create", "replace", "update"}},
	{"command", []string{"run"}},
	{"stop", []string{"stop"}},
	{"restart", []string{"restart", "try-restart"}},
}

func tally(changes []upgrade.Change) string {
	var counts []string
	for _, kind := range counted {
		n := 0
		for _, c := range changes {
			if slices.Contains(kind.actions, c.Action) {
				n++
			}
		}
		if n > 0 {
			counts = append(counts, Plural(n, kind.noun))
		}
	}
	return strings.Join(counts, ", ")
}

// Extent is a plan's size, as in "31 steps on 8 hosts".
func Extent(plan *upgrade.Plan) string {
	var hosts []string
	for _, p := range passages(plan.Steps) {
		hosts = Union(hosts, p.hosts)
	}
	extent := Plural(len(plan.Steps), "step")
	if len(hosts) > 0 {
		extent += " on " + Plural(len(hosts), "host")
	}
	if plan.Then != nil {
		extent += " and then the upgrade to " + plan.Then.Release
	}
	return extent
}

// Union keeps the order in which names first appear.
func Union(a, b []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(a, b), func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}

func sorted(names []string) []string { return slices.Sorted(slices.Values(names)) }
