package report

import (
	"strings"

	"github.com/okdup/okdup/upgrade"
)

// Verification lists what holds and what does not, and then why not.
func (s Style) Verification(v *upgrade.Verification) string { return s.verification("", v) }

// NamedVerification is a Verification that stands alone, and so has to name its cluster.
func (s Style) NamedVerification(v *upgrade.Verification) string {
	return s.verification(s.clusterName(v.Cluster)+"\n", v)
}

func (s Style) verification(heading string, v *upgrade.Verification) string {
	var b strings.Builder
	b.WriteString(heading)
	for _, result := range v.Results {
		mark := s.Green("ok    ")
		if !result.OK {
			mark = s.Red("FAILED")
		}
		b.WriteString(s.after(mark+" ", result.Claim))
	}
	text := paragraphs([]string{b.String(), s.Findings(v.Findings)})
	return s.Repeating(text, s.recap(v.Findings))
}
