package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade"
)

// Plan is a plan as text. With verbose it lists every finding, file, command and wait.
func (s Style) Plan(plan *upgrade.Plan, verbose bool) string {
	findings := shown(plan.Findings, verbose)
	blocks := []string{s.cluster(plan), s.Findings(findings)}
	if !verbose && StillFor39(plan.Findings) {
		return paragraphs(blocks)
	}
	if plan.Empty() || plan.Wording.New != "" {
		blocks = append(blocks, s.versions(plan.Versions))
	}
	if plan.Findings.Err() == nil {
		blocks = append(blocks, s.configDiffs(plan, verbose), s.steps(plan, verbose), s.following(plan.Then, true, verbose))
	} else if slices.ContainsFunc(plan.Findings, func(f diag.Finding) bool { return strings.HasPrefix(f.Check, "node-config") || f.Check == "node-drift" }) {
		blocks = append(blocks, s.configDiffs(plan, verbose))
	}
	return paragraphs(append(blocks, s.recap(findings)+s.invented(plan, findings)))
}

// Summary is what apply shows before it asks: the cluster, the warnings, and the steps.
func (s Style) Summary(plan *upgrade.Plan, verbose bool) string {
	findings := shown(plan.Findings, verbose)
	return paragraphs([]string{
		s.cluster(plan), s.Snapshots(plan), s.Findings(findings), s.steps(plan, verbose), s.following(plan.Then, false, verbose),
		s.recap(findings) + s.invented(plan, findings),
	})
}

func shown(findings diag.Findings, verbose bool) diag.Findings {
	if verbose {
		return findings
	}
	return Brief(findings)
}

// invented names the findings of a rehearsal that do not come from the operator's files.
func (s Style) invented(plan *upgrade.Plan, findings diag.Findings) string {
	var checks []string
	for _, f := range findings {
		if f.File == "" && f.Check != "examples" && f.Severity != diag.Info && !slices.Contains(checks, f.Check) {
			checks = append(checks, f.Check)
		}
	}
	if plan.Cluster.Lab == "" || len(checks) == 0 {
		return ""
	}
	return s.Wrap("The lab made up the hosts' files and the workloads, so your cluster may differ in: "+Names(checks)) + "\n"
}

// following is the upgrade that a run goes on to, if there is one.
func (s Style) following(then *upgrade.Following, diffs, verbose bool) string {
	if then == nil {
		return ""
	}
	heading := s.Bold("Then, once that is verified: the upgrade to "+Harmless(then.Release)) + "\nIt takes its own snapshot, and has its own way back.\n"
	heading += "  packages: " + Harmless(strings.TrimPrefix(then.Packages, "-")) + "\n"
	heading += "  images:   " + Harmless(strings.Join(then.Images, "\n            ")) + "\n"
	part := &upgrade.Plan{Steps: then.Steps}
	if diffs {
		part.Diffs = then.Diffs
	}
	return paragraphs([]string{s.Wrap(heading), s.configDiffs(part, verbose), s.steps(part, verbose)})
}

func paragraphs(blocks []string) string {
	return strings.Join(slices.DeleteFunc(blocks, func(block string) bool { return block == "" }), "\n")
}

func (s Style) cluster(plan *upgrade.Plan) string {
	name := s.clusterName(plan.Cluster)
	if plan.Cluster.URL == "" {
		name = s.Bold("Inventory " + Harmless(Path(plan.Request.Inventory)))
	}
	text := name + ": " + size(plan.Hosts) + "\n"
	if headline := plan.Wording.Headline; headline != "" {
		text += Harmless(headline) + "\n"
	}
	if states := States(plan.Hosts, plan.Wording); slices.ContainsFunc(plan.Hosts, func(h upgrade.Host) bool { return h.State == upgrade.PartWay }) || strings.Count(states, "\n") > 1 {
		text += states
	}
	return s.Wrap(text)
}

func size(hosts []upgrade.Host) string {
	count := map[string]int{}
	for _, h := range hosts {
		for _, role := range h.Roles {
			count[role]++
		}
	}
	return fmt.Sprintf("%s, %s, %s", Plural(count["master"], "master"), Plural(count["etcd"], "etcd member"), Plural(count["node"], "node"))
}

// States says, a line each, which nodes are still to have their turn, are part-way, and have had it.
func States(hosts []upgrade.Host, wording upgrade.Wording) string {
	labels := map[upgrade.State]string{upgrade.PartWay: "part-way:"}
	if wording.New != "" {
		labels[upgrade.Old], labels[upgrade.New] = "at "+Harmless(wording.Old)+":", "at "+Harmless(wording.New)+":"
	}
	var b strings.Builder
	for _, state := range []upgrade.State{upgrade.Old, upgrade.PartWay, upgrade.New} {
		var names []string
		for _, h := range hosts {
			if h.State == state && slices.Contains(h.Roles, "node") {
				names = append(names, h.Name)
			}
		}
		if len(names) > 0 && labels[state] != "" {
			fmt.Fprintf(&b, "  %-9s %s\n", labels[state], Names(names))
		}
	}
	return b.String()
}

func (s Style) versions(versions []upgrade.Version) string {
	var rows [][]string
	for _, v := range versions {
		rows = append(rows, versionRow(v))
	}
	return s.Table("COMPONENT HOSTS NOW AFTER", rows)
}

func versionRow(v upgrade.Version) []string {
	row := []string{v.Component, "-", v.Current, v.Target}
	if len(v.Hosts) > 0 {
		row[1] = fmt.Sprint(len(v.Hosts))
	}
	if v.Current == v.Target {
		row[3] = "unchanged"
	}
	return row
}

func (s Style) configDiffs(plan *upgrade.Plan, verbose bool) string {
	var blocks []string
	for _, d := range plan.Diffs {
		body := s.Diff(d.Diff, "  ")
		if !verbose && isNewGroup(d) {
			body = "  The group is new; -v shows its whole file.\n"
		}
		blocks = append(blocks, s.Wrap(s.Bold("Configuration of "+diffSubject(d)))+"\n"+body)
	}
	if len(blocks) > 0 && plan.Wording.DiffNote != "" {
		blocks = append(blocks, s.Wrap(s.Faint(plan.Wording.DiffNote))+"\n")
	}
	return paragraphs(blocks)
}

// isNewGroup finds a diff that is mostly defaults, and fills three screens.
func isNewGroup(d diag.ConfigDiff) bool {
	return d.Kind == diag.GroupDiff && wholeNodeConfig.MatchString(d.Diff)
}

var wholeNodeConfig = regexp.MustCompile(`^--- /dev/null\n.*/node-config\.yaml\n`)

func diffSubject(d diag.ConfigDiff) string {
	if len(d.Names) > 1 {
		return fmt.Sprintf("%s: %s", Plural(len(d.Names), string(d.Kind)), Names(d.Names))
	}
	return fmt.Sprintf("%s %s", d.Kind, Names(d.Names))
}
