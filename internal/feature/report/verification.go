package report

import (
	"strings"

	"github.com/okdup/okdup/upgrade"
)

// Verification lists what holds and what does not, and then why not.
func (s Style) Verification(v *upgrade.Verification) string {
	var b strings.Builder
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
