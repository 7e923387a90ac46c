package report

import (
	"fmt"
	"strings"

	"github.com/okdup/okdup/internal/feature/cincinnati"
)

// Graph shows a release's updates, or the path between two releases.
func (s Style) Graph(answer *cincinnati.Answer) string {
	var blocks, issues []string
	var rows [][]string
	for i, update := range answer.Updates {
		if answer.To != "" {
			rows = append(rows, []string{fmt.Sprint(i + 1), update.Version, string(update.Recommended), update.Image})
		} else if update.Recommended == cincinnati.Yes {
			rows = append(rows, []string{update.Version, update.Image})
		}
		if update.Recommended != cincinnati.Yes {
			issues = append(issues, s.knownIssues(update))
		}
	}
	from, to := oneLine(answer.From), oneLine(answer.To)
	switch {
	case from == to:
		blocks = append(blocks, from+" is the version that you want.\n")
	case to != "" && len(rows) > 0:
		blocks = append(blocks, fmt.Sprintf("From %s to %s in %s:\n", from, to, Plural(len(rows), "update"))+s.Table("STEP VERSION RECOMMENDED IMAGE", rows))
	case len(rows) > 0:
		blocks = append(blocks, "Recommended updates from "+from+":\n"+s.Table("VERSION IMAGE", rows))
	case to == "":
		blocks = append(blocks, "No update from "+from+" is recommended.\n")
	}
	if len(issues) > 0 {
		blocks = append(blocks, "Updates with known issues:\n"+strings.Join(issues, ""))
	}
	return paragraphs(append(blocks, s.Findings(answer.Findings)))
}

func (s Style) knownIssues(update cincinnati.Update) string {
	var b strings.Builder
	verdict := s.Yellow("depends on the cluster")
	if update.Recommended == cincinnati.No {
		verdict = s.Red("not recommended")
	}
	fmt.Fprintf(&b, "%s: %s\n", s.Bold(oneLine(update.From+" to "+update.Version)), verdict)
	fmt.Fprintf(&b, "  image: %s\n", oneLine(update.Image))
	for _, risk := range update.Risks {
		fmt.Fprintf(&b, "  %s: %s\n", oneLine(risk.Name), oneLine(risk.Message))
		switch {
		case risk.Applies == cincinnati.Yes:
			b.WriteString("    applies to every cluster\n")
		case risk.Query != "":
			b.WriteString("    applies if this PromQL gives 1: " + hang(risk.Query, "      ") + "\n")
		default:
			b.WriteString("    has no rule that okdup knows\n")
		}
		if risk.URL != "" {
			b.WriteString("    " + oneLine(risk.URL) + "\n")
		}
	}
	return b.String()
}
