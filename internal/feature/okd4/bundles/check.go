// Package bundles checks operator packages against the catalog of a release of OKD 4.
package bundles

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/okd4/release"
)

type checker struct {
	target   release.Release
	findings diag.Findings
}

func (c *checker) add(check string, severity diag.Severity, at place, message, fix string) {
	c.findings = append(c.findings, diag.Finding{Check: check, Severity: severity, File: at.file, Line: at.line, Message: message, Fix: fix})
}

// Check reads every bundle at or below dir. It fails only when it is interrupted.
func Check(ctx context.Context, dir string, target release.Release) (*Report, error) {
	c := &checker{target: target}
	dirs := c.find(dir)
	if len(dirs) == 0 && len(c.findings) == 0 {
		c.add("bundle", diag.Error, place{file: dir}, "this folder holds no bundle",
			"name a folder whose bundles each have manifests/ and metadata/annotations.yaml; file-based catalogs and the old package manifests are not read")
	}
	// Two copies of a package, such as a release and its successor's draft, are two graphs.
	type key struct{ name, parent string }
	packages := map[key][]*bundle{}
	for _, dir := range dirs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		b := c.load(dir)
		if b == nil {
			continue
		}
		c.checkBundle(b)
		k := key{b.pkg, filepath.Dir(dir)}
		if i := slices.IndexFunc(packages[k], func(o *bundle) bool { return o.name == b.name }); i >= 0 {
			c.add("bundle", diag.Error, b.at.name, b.name+" is also the name of the bundle in "+packages[k][i].dir, "give each bundle its own metadata.name")
			continue
		}
		packages[k] = append(packages[k], b)
	}
	report := &Report{APIVersion: diag.APIVersion, Kind: "BundleCheck", To: target.String(), Packages: []Package{}}
	for _, k := range slices.SortedFunc(maps.Keys(packages), func(a, b key) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.parent, b.parent)) }) {
		report.Packages = append(report.Packages, c.checkPackage(packages[k], c.graphMode(packages[k])))
	}
	report.Findings = c.findings
	return report, nil
}

// checkBundle holds a bundle's annotations against its own content.
func (c *checker) checkBundle(b *bundle) {
	for _, n := range b.needs {
		if n.Doubtful && n.In <= c.target && b.catalogs.holds(c.target) {
			c.add("bundle-apis", diag.Warning, place{n.file, n.Line}, fmt.Sprintf("%s refers in %s to %s, which %s removes", b.name, n.Field, n.API, n.In),
				"if the operator still needs it, "+n.Advice())
		}
	}
	if first := b.firstRemoval(); first != nil {
		c.checkRemoval(b, first)
	}
	if b.maximum != 0 && !b.catalogs.holds(b.maximum) {
		c.add("bundle-maximum", diag.Error, b.at.maximum, fmt.Sprintf("the %s of %s is %s, outside its catalogs %s", maximumKey, b.name, b.maximum, b.catalogsText),
			"make the maximum one of the releases in "+rangeKey)
	}
	if runs := uint64(c.target.Kubernetes()); b.catalogs.holds(c.target) && (b.minKube.Major > 1 || b.minKube.Major == 1 && b.minKube.Minor > runs) {
		fix := "lower it"
		for r := c.target; r <= release.Last && b.minKube.Major == 1; r++ {
			if uint64(r.Kubernetes()) >= b.minKube.Minor {
				fix += ", or begin " + rangeKey + " at v" + r.String()
				break
			}
		}
		c.add("bundle-kubernetes", diag.Error, b.at.minKube,
			fmt.Sprintf("%s is in the catalog of %s, which runs Kubernetes 1.%d, but its minKubeVersion is %s", b.name, c.target, runs, b.minKube), fix)
	}
}

// firstRemoval is the need that ends the bundle's life, or nil.
func (b *bundle) firstRemoval() (first *need) {
	for i, n := range b.needs {
		if !n.Doubtful && (first == nil || n.In < first.In) {
			first = &b.needs[i]
		}
	}
	return first
}

// checkRemoval wants both annotations: the range keeps the bundle out of catalogs, and the maximum holds back the clusters that have it.
func (c *checker) checkRemoval(b *bundle, first *need) {
	last := first.In - 1
	for i := range b.needs {
		n := &b.needs[i]
		if n.Doubtful || b.badSpan || b.catalogs.to != 0 && b.catalogs.to < n.In {
			continue
		}
		fix := n.Advice()
		if b.catalogs.from <= last && last >= release.First {
			fix = fmt.Sprintf("in %s, set %s: %q\nor %s", b.at.catalogs.file, rangeKey, span{b.catalogs.from, last}, fix)
		}
		c.add("bundle-apis", c.severityFrom(n.In), place{n.file, n.Line},
			fmt.Sprintf("%s is published for %s, but its %s needs %s, which %s removes", b.name, cmp.Or(b.catalogsText, "every release"), n.object, n.APIVersion, n.In), fix)
	}
	if b.badMaximum || b.maximum != 0 && b.maximum <= last || last < max(b.catalogs.from, release.First) {
		return
	}
	if b.catalogs.to != 0 {
		last = min(last, b.catalogs.to)
	}
	has := "it has no " + maximumKey
	if b.maximum != 0 {
		has = "its " + maximumKey + " is " + b.maximum.String()
	}
	c.add("bundle-maximum", c.severityFrom(first.In), b.at.maximum,
		fmt.Sprintf("%s needs %s, but %s, so a cluster can update to %s and break it", b.name, first.API, has, first.In), "set the annotation "+maximumProperty(last))
}

// severityFrom is a warning for what goes wrong only after the target.
func (c *checker) severityFrom(r release.Release) diag.Severity {
	if r > c.target {
		return diag.Warning
	}
	return diag.Error
}
