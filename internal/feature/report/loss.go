package report

import (
	"strings"

	"github.com/okdup/okdup/upgrade"
)

// Loss stands right above a rollback's question, and fits a terminal of 80 by 24 together with it.
func Loss(loss *upgrade.Loss) string {
	const mostProjects = 10
	lines := []string{"This discards " + loss.Headline() + "."}
	projects := loss.ByProject()
	if len(projects) > mostProjects {
		lines = append(lines, "  in all: "+loss.ByKind())
		projects = append(projects[:mostProjects], "and "+Plural(len(projects)-mostProjects, "more project")+", listed above")
	}
	for _, project := range projects {
		lines = append(lines, "  "+project)
	}
	for i, line := range lines {
		lines[i] = clipped(Harmless(line), NarrowWidth-1)
	}
	if loss.Unknown != "" {
		lines = append(lines, "okdup cannot read etcd, so it can neither list that nor save it as manifests.")
	} else {
		lines = append(lines, "Manifests are saved first, in", "  "+Harmless(loss.SavedIn))
	}
	return strings.Join(lines, "\n") + "\n"
}
