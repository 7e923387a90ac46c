package report

import (
	"fmt"
	"strings"

	"github.com/okdup/okdup/internal/feature/okd4/apis"
)

// APICheck shows the findings, and what was looked at.
func (s Style) APICheck(r *apis.Report) string {
	var read []string
	if r.Files > 0 || r.Cluster == nil {
		read = append(read, Plural(r.Objects, "object")+" in "+Plural(r.Files, "file"))
	}
	if c := r.Cluster; c != nil {
		read = append(read, fmt.Sprintf("the cluster's %s, %s and %s", Plural(c.Applied, "applied object"), Plural(c.Templates, "Template"), Plural(c.HelmReleases, "Helm release")))
	}
	summary := "Checked " + strings.Join(read, ", and ") + " against OKD " + r.To + ".\n"
	return paragraphs([]string{s.Findings(r.Findings), summary})
}
