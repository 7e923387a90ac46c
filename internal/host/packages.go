package host

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Packages maps names to one version of each.
type Packages map[string]Package

// Builds lists the packages as NAME-VERSION-RELEASE, in order.
func (ps Packages) Builds() []string {
	var builds []string
	for _, name := range slices.Sorted(maps.Keys(ps)) {
		builds = append(builds, name+"-"+ps[name].Version+"-"+ps[name].Release)
	}
	return builds
}

// Where keeps the packages that pass a test.
func (ps Packages) Where(test func(name string, p Package) bool) Packages {
	kept := maps.Clone(ps)
	maps.DeleteFunc(kept, func(name string, p Package) bool { return !test(name, p) })
	return kept
}

const architectures = "x86_64|noarch|ppc64le|aarch64"

var specForm = regexp.MustCompile(`(?s)^(.*?)(-\d.*)?$`)

// SplitSpec parts a package as yum takes it, such as "origin-node-3.10*", into its name and what follows that.
func SplitSpec(spec string) (name, version string) {
	parts := specForm.FindStringSubmatch(spec)
	return parts[1], parts[2]
}

// Matches reports whether the package is one that yum takes for its name followed by version, as in "-3.10*".
func (p Package) Matches(version string) bool {
	spellings := []string{"", "-" + p.Version, "-" + p.Build()}
	for arch := range strings.SplitSeq(architectures, "|") {
		spellings = append(spellings, "-"+p.Build()+"."+arch)
	}
	return p.Installed() && slices.ContainsFunc(spellings, func(spelling string) bool {
		matches, _ := path.Match(version, spelling) // a bad pattern matches nothing
		return matches
	})
}
