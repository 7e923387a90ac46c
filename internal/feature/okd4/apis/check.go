// Package apis finds the objects whose API a release of OKD 4 has removed, in files and in a cluster.
package apis

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/okd4/manifest"
	"github.com/okdup/okdup/internal/feature/okd4/release"
)

// Checker gathers one report from any number of inputs.
type Checker struct {
	target release.Release
	report Report
	// later counts the uses that the target still serves.
	later map[Removal]int
	// platform holds what seems to be OKD 3's own, and is removed.
	platform map[string]bool
}

// NewChecker checks against one release.
func NewChecker(target release.Release) *Checker {
	return &Checker{
		target: target, later: map[Removal]int{}, platform: map[string]bool{},
		report: Report{APIVersion: diag.APIVersion, Kind: "APICheck", To: target.String(), Uses: []Use{}},
	}
}

// Files takes paths as manifest.Read does. It fails only when it is interrupted.
func (c *Checker) Files(ctx context.Context, paths []string, stdin io.Reader) error {
	inFile := func(o manifest.Object) []sighting {
		return c.sightings(o, Use{Source: FromFile, Within: templateAround(o)})
	}
	faults := 0
	for f := range manifest.Skim(paths, stdin, inFile) {
		if err := ctx.Err(); err != nil {
			return err
		}
		c.report.Files++
		c.report.Objects += f.Objects
		c.report.Findings = append(c.report.Findings, f.Findings...)
		faults += f.Findings.Count(diag.Error)
		c.record(f.Notes)
	}
	if c.report.Objects == 0 && faults == 0 {
		// A pipe whose first command has failed must not pass for clean manifests.
		c.add("no-objects", diag.Error, "the input holds no Kubernetes object", "check the paths; in a folder, only .yaml, .yml and .json files are read")
	}
	return nil
}

func templateAround(o manifest.Object) string {
	for parent := o.Parent; parent != nil; parent = parent.Parent {
		if parent.IsTemplate() {
			return parent.String()
		}
	}
	return ""
}

func (c *Checker) add(check string, severity diag.Severity, message, fix string) {
	c.report.Findings = append(c.report.Findings, diag.Finding{Check: check, Severity: severity, Message: message, Fix: fix})
}

// sighting is a use, with the need behind it.
type sighting struct {
	use  Use
	need Need
}

// object takes a use that says only where the object was seen.
func (c *Checker) object(o manifest.Object, seen Use) { c.record(c.sightings(o, seen)) }

func (c *Checker) sightings(o manifest.Object, seen Use) (found []sighting) {
	for _, need := range Needs(o, c.target) {
		use := seen
		use.Object, use.Field, use.APIVersion, use.Kind = o.String(), need.Field, need.APIVersion, need.Kind
		use.RemovedIn, use.Removed = need.In.String(), need.In <= c.target
		use.Replacement, use.Changes, use.RenameOnly = need.Replacement, need.Changes, need.Changes == ""
		if use.Source == FromFile {
			use.File, use.Line = o.File, need.Line
		}
		found = append(found, sighting{use, need})
	}
	return found
}

func (c *Checker) record(sightings []sighting) {
	for _, s := range sightings {
		use, need := s.use, s.need
		c.report.Uses = append(c.report.Uses, use)
		switch {
		case use.Platform && (use.Removed || need.legacy()):
			c.platform[cmp.Or(use.Within, use.Object)] = true
		case use.Platform:
		case use.Removed || need.legacy():
			c.report.Findings = append(c.report.Findings, finding(use, need))
		default:
			c.later[need.Removal]++
		}
	}
}

func finding(use Use, need Need) diag.Finding {
	f := diag.Finding{Check: "removed-api", Severity: diag.Error, File: use.File, Line: use.Line, Fix: need.Advice()}
	subject, verb, api := use.Object, "uses", need.APIVersion
	if use.Within != "" {
		subject += " in " + use.Within
	}
	switch use.Source {
	case FromLastApplied:
		verb, f.Fix = "was last applied as", "in the file that it came from, "+f.Fix
	case FromTemplate:
		f.Fix = "in the Template, " + f.Fix
	case FromHelm:
		f.Fix = "in the chart, " + f.Fix
	}
	if need.Field != "" {
		verb, api = "refers in "+need.Field+" to", need.String()
	}
	if need.legacy() {
		f.Check, api = "legacy-api", "the legacy "+api
	}
	f.Message = fmt.Sprintf("%s %s %s, which %s removes", subject, verb, api, need.In)
	if !use.Removed {
		f.Message += "; until then oc rewrites it, and other clients fail"
	}
	if need.Doubtful || !use.Removed {
		f.Severity = diag.Warning
	}
	return f
}

// Report concludes the check.
func (c *Checker) Report() *Report {
	for _, r := range slices.SortedFunc(maps.Keys(c.later), func(a, b Removal) int {
		return cmp.Or(cmp.Compare(a.In, b.In), strings.Compare(a.String(), b.String()))
	}) {
		c.add("removed-later", diag.Info, fmt.Sprintf("%s still serves %s, but %s removes it (uses: %d)", c.target, r.API, r.In, c.later[r]), r.laterAdvice(c.target))
	}
	if len(c.platform) > 0 {
		c.add("platform-api", diag.Info,
			"these use removed APIs too, but seem to be part of OKD 3 itself, and need not move: "+some(slices.Sorted(maps.Keys(c.platform))),
			"if you added any of them, correct it as well; -o json lists them all")
	}
	return &c.report
}

// some lists the first few and counts the rest.
func some(names []string) string {
	const most = 5
	if len(names) > most+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
