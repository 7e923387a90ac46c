// Package report shows findings, changes and events, as text for people and as JSON for programs.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/okdup/okdup/diag"
)

// Findings writes findings as text, the weightiest first, and counts them if there are errors or warnings.
func Findings(w io.Writer, findings diag.Findings) error {
	_, err := io.WriteString(w, StyleOf(w).Findings(findings))
	return err
}

// FindingsDocument is what check crds prints, and what any refused command prints in the place of its result.
type FindingsDocument struct {
	// APIVersion is the format, which later releases only add to.
	APIVersion string `json:"apiVersion"`
	// Kind says which document this is.
	Kind string `json:"kind"`
	// Findings lists what was found, errors first, with one entry for each host.
	Findings diag.Findings `json:"findings"`
	// Down is what a refused apply or rollback has found out of service, if anything.
	Down *diag.Down `json:"down,omitempty"`
}

func documentOf(findings diag.Findings) FindingsDocument {
	return FindingsDocument{APIVersion: diag.APIVersion, Kind: "Findings", Findings: findings.Sorted()}
}

// FindingsJSON writes findings as a versioned document, one entry for each host.
func FindingsJSON(w io.Writer, findings diag.Findings) error {
	return JSON(w, documentOf(findings))
}

// FindingsLine is FindingsJSON on one line, for a stream. Like an event, it ignores a reader that has gone.
func FindingsLine(w io.Writer, findings diag.Findings) {
	_ = json.NewEncoder(w).Encode(documentOf(findings))
}

// Findings is the text that the function of the same name writes.
func (s Style) Findings(findings diag.Findings) string {
	var (
		blocks []string
		shown  diag.Findings
	)
	for _, f := range foldCauses(foldLost(foldHosts(byWeight(findings)))) {
		blocks, shown = append(blocks, s.finding(f)), append(shown, f.Finding)
	}
	var counts []string
	for _, severity := range []diag.Severity{diag.Error, diag.Warning} {
		if n := shown.Count(severity); n > 0 {
			counts = append(counts, Plural(n, string(severity)))
		}
	}
	if len(counts) > 0 {
		blocks = append(blocks, s.Bold(strings.Join(counts, ", "))+"\n")
	}
	return strings.Join(blocks, "\n")
}

func (s Style) finding(f foldedFinding) string {
	paint := s.Cyan
	switch f.Severity {
	case diag.Error:
		paint = s.Red
	case diag.Warning:
		paint = s.Yellow
	}
	var b strings.Builder
	b.WriteString(s.Bold(paint(string(f.Severity))) + " [" + Harmless(f.Check) + "]")
	for _, check := range f.otherChecks {
		b.WriteString(" [" + Harmless(check) + "]")
	}
	if f.Waived {
		b.WriteString(" (waived)")
	}
	if place := f.Place(); place != "" {
		b.WriteString(" " + s.Bold(Harmless(place)))
	}
	switch {
	case len(f.hosts) == 1:
		b.WriteString(" on " + Names(f.hosts))
	case len(f.hosts) > 1:
		fmt.Fprintf(&b, " on %d hosts: %s", len(f.hosts), Names(f.hosts))
	}
	text := s.wrapLine(b.String(), len("error ")) + "\n"
	text += s.Wrap("  "+hang(f.Message, "  ")) + "\n"
	if f.Fix != "" {
		text += s.after("  "+s.Green("fix:")+" ", s.Aim(f.Fix))
	}
	return text
}

// hang indents every line but the first, so that no value can pass for the start of a finding.
func hang(text, indent string) string {
	return strings.ReplaceAll(Harmless(strings.TrimRight(text, "\n")), "\n", "\n"+indent)
}
