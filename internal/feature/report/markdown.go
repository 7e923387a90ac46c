package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade"
)

const none = "None.\n"

// PlanMarkdown is a plan for a change board. It opens with what the run destroys and takes down.
func PlanMarkdown(plan *upgrade.Plan, verbose bool) string {
	var b strings.Builder
	fmt.Fprintf(&b, "# %s\n\n| | |\n|---|---|\n", inline(plan.Wording.Title))
	for _, row := range [][2]string{
		{"Cluster", plan.Cluster.URL}, {"CA", plan.Cluster.CA}, {"Lab", plan.Cluster.Lab}, {"Inventory", plan.Request.Inventory},
		{"Hosts", size(plan.Hosts)}, {"Limited to", plan.Request.Limit}, {"Planned", plan.Created.Format(time.RFC3339)}, {"Verdict", verdict(plan)},
	} {
		if row[1] != "" {
			b.WriteString(tableRow(row[0], row[1]))
		}
	}
	section := func(title, empty string, test func(diag.Finding) bool) {
		listed := slices.DeleteFunc(slices.Clone(plan.Findings), func(f diag.Finding) bool { return !test(f) })
		fmt.Fprintf(&b, "\n## %s\n\n%s", title, cmp.Or(findingList(listed), empty))
	}
	section("Data loss", noRisk(plan), isLoss)
	section("Outages", noRisk(plan), isOutage)
	if plan.Findings.Err() != nil {
		section("Errors", none, func(f diag.Finding) bool { return f.Severity == diag.Error })
	}
	section("Waivers", none, func(f diag.Finding) bool { return f.Waived })
	section("Other findings", none, func(f diag.Finding) bool { return f.Severity != diag.Error && !f.Waived && !isLoss(f) && !isOutage(f) })

	if len(plan.Versions) > 0 {
		b.WriteString("\n## Versions\n\n| Component | Hosts | Now | After |\n|---|---|---|---|\n")
		for _, v := range plan.Versions {
			b.WriteString(tableRow(versionRow(v)...))
		}
	}
	if !plan.Empty() {
		b.WriteString("\n## Steps\n\n" + fenced("text", Style{}.steps(plan, verbose)))
	}
	for _, d := range plan.Diffs {
		fmt.Fprintf(&b, "\n## Configuration of %s\n\n%s", inline(diffSubject(d)), fenced("diff", d.Diff))
	}
	b.WriteString("\n## The way back\n\n" + plan.Wording.Undo)
	if then := plan.Then; then != nil {
		fmt.Fprintf(&b, "\n# Then: %s\n\n%s", inline(then.Wording.Title), fenced("text", Style{}.following(then, true, verbose)))
		b.WriteString("\n## Its way back\n\n" + then.Wording.Undo)
	}
	return b.String()
}

func verdict(plan *upgrade.Plan) string {
	switch {
	case plan.Findings.Err() != nil:
		return "refused"
	case plan.Offline:
		return "the inventory is in order; the cluster has not been read"
	case plan.Empty():
		return "nothing to change"
	}
	return "ready: " + Extent(plan)
}

func findingList(findings diag.Findings) string {
	var b strings.Builder
	for _, f := range foldHosts(findings) {
		where := strings.TrimSpace(f.Place() + " " + Names(f.hosts))
		if where != "" {
			where = " (" + inline(where) + ")"
		}
		fmt.Fprintf(&b, "- **%s**%s: %s. *Fix:* %s\n", inline(f.Check), where, inline(strings.TrimSuffix(f.Message, ".")), inline(f.Fix))
	}
	return b.String()
}

func tableRow(cells ...string) string {
	for i := range cells {
		cells[i] = inline(cells[i])
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

var markup = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "[", `\[`, "<", `\<`, "|", `\|`, "\n", " ")

// inline keeps text from being taken for markup.
func inline(text string) string { return markup.Replace(Harmless(text)) }

func fenced(language, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + language + "\n" + Harmless(text) + fence + "\n"
}
