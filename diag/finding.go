// Package diag holds what okdup tells its operator: findings about what it read, diffs of what
// it would change, and events about what it is doing.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// APIVersion marks every JSON document that okdup prints or stores.
const APIVersion = "okdup/v1"

// Severity says whether a finding stops the run.
type Severity string

// Only an Error stops the run.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// Finding is one thing that a check found. It never holds a secret.
type Finding struct {
	// Check names the rule, as --skip-check takes it.
	Check string `json:"check"`
	// Severity is error if the finding stops the run.
	Severity Severity `json:"severity"`
	// Message gives the cause.
	Message string `json:"message"`
	// Fix says what to do about it.
	Fix string `json:"fix"`
	// Host is the inventory's name of the host concerned.
	Host string `json:"host,omitempty"`
	// File is the file concerned, or -e for a variable on the command line.
	File string `json:"file,omitempty"`
	// Line is the line in that file, counted from 1.
	Line int `json:"line,omitempty"`
	// Waived is set on an error that --skip-check turned into a warning.
	Waived bool `json:"waived,omitempty"`
	// Blocking is set on an error that no waiver changes, since what it finds is sure to fail.
	Blocking bool `json:"-"`
}

// Place is "file:line", "file" or empty, by what the finding knows.
func (f Finding) Place() string {
	if f.File != "" && f.Line > 0 {
		return fmt.Sprintf("%s:%d", f.File, f.Line)
	}
	return f.File
}

func (f Finding) String() string {
	parts := slices.DeleteFunc([]string{f.Place(), f.Host, f.Message}, func(s string) bool { return s == "" })
	return strings.Join(parts, ": ")
}

// Findings is a list of findings. As an error it means that input or checks were refused and that
// nothing was changed.
type Findings []Finding

func (fs Findings) Error() string {
	var lines []string
	for _, f := range fs {
		if f.Severity == Error {
			lines = append(lines, f.String())
		}
	}
	return strings.Join(lines, "\n")
}

// Count is the number of findings of one severity.
func (fs Findings) Count(severity Severity) int {
	n := 0
	for _, f := range fs {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

// Err returns the findings as an error if any of them stops the run, and otherwise nil.
func (fs Findings) Err() error {
	if fs.Count(Error) == 0 {
		return nil
	}
	return fs
}

// Sorted returns the findings without repeats: errors first, then by place in the inventory.
func (fs Findings) Sorted() Findings {
	seen := make(map[Finding]bool, len(fs))
	out := make(Findings, 0, len(fs))
	for _, f := range fs {
		if !seen[f] {
			seen[f] = true
			out = append(out, f)
		}
	}
	rank := map[Severity]int{Error: 0, Warning: 1, Info: 2}
	slices.SortStableFunc(out, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(rank[a.Severity], rank[b.Severity]), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return out
}

// Waive turns the errors that a waiver names into warnings. A waiver is NAME or NAME@HOST.
func (fs Findings) Waive(waivers []string) Findings {
	out := slices.Clone(fs)
	for i, f := range out {
		if slices.ContainsFunc(waivers, f.namedBy) && f.Severity == Error && !f.Blocking {
			out[i].Severity, out[i].Waived = Warning, true
		}
	}
	return out
}

// IdleWaivers warns of each waiver that looks like a misspelling: it names no finding, and an error is left that it may have meant.
func (fs Findings) IdleWaivers(waivers []string) Findings {
	var left []string
	for _, f := range fs.Waive(waivers) {
		if f.Severity == Error && !f.Blocking && !slices.Contains(left, f.Check) {
			left = append(left, f.Check)
		}
	}
	var idle Findings
	for _, waiver := range waivers {
		if len(left) > 0 && !slices.ContainsFunc(fs, func(f Finding) bool { return f.namedBy(waiver) }) {
			idle = append(idle, Finding{
				Check: "waiver", Severity: Warning, Message: "--skip-check " + waiver + " waives nothing",
				Fix: "check its spelling: the errors that can be waived are " + strings.Join(left, ", "),
			})
		}
	}
	return idle
}

func (f Finding) namedBy(waiver string) bool {
	return waiver == f.Check || f.Host != "" && waiver == f.Check+"@"+f.Host
}

// Block is the same findings, with errors that no waiver changes.
func (fs Findings) Block() Findings {
	blocked := slices.Clone(fs)
	for i, f := range blocked {
		blocked[i].Blocking = f.Severity == Error
	}
	return blocked
}
