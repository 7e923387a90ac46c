// Package rpm is the package database of a simulated host, with the rpm and yum 3 commands.
package rpm

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// Scriptlet runs during a transaction. count is rpm's $1: how many versions
// of the package will be installed, the outgoing one included during an update's install.
type Scriptlet func(p *proc.Process, count int)

// Package is one RPM. It must not change once a host or a mirror has it.
type Package struct {
	Name, Version, Release string
	Arch                   string // default x86_64
	Epoch                  int
	Files                  []vfs.Entry
	Config                 []string // the paths that are %config(noreplace)

	// Each is a name, a path, or "name OP [epoch:]version[-release]".
	Requires, Provides, Obsoletes, Conflicts []string

	PostInstall, PreRemove, PostRemove Scriptlet
}

func (p *Package) arch() string { return cmp.Or(p.Arch, "x86_64") }

// String is name-version-release.arch.
func (p *Package) String() string {
	return p.Name + "-" + p.Version + "-" + p.Release + "." + p.arch()
}

// evr is [epoch:]version-release.
func (p *Package) evr() string {
	if p.Epoch == 0 {
		return p.Version + "-" + p.Release
	}
	return strconv.Itoa(p.Epoch) + ":" + p.Version + "-" + p.Release
}

func (p *Package) compare(other *Package) int { return compareEVR(p.evr(), other.evr()) }

func (p *Package) file(name string) *vfs.Entry {
	if i := slices.IndexFunc(p.Files, func(e vfs.Entry) bool { return e.Path == name }); i >= 0 {
		return &p.Files[i]
	}
	return nil
}

// spellings are the ways to name a package on a command line.
func (p *Package) spellings() []string {
	versioned := p.Name + "-" + p.Version
	epoch := strconv.Itoa(p.Epoch) + ":"
	return []string{p.Name, p.Name + "." + p.arch(), versioned, versioned + "-" + p.Release, p.String(),
		epoch + p.String(), p.Name + "-" + epoch + p.Version + "-" + p.Release + "." + p.arch()}
}

func (p *Package) matches(patterns ...string) bool {
	if !slices.ContainsFunc(patterns, p.mayMatch) {
		return false
	}
	return slices.ContainsFunc(p.spellings(), func(spelling string) bool { return matchAny(patterns, spelling) })
}

// mayMatch saves most packages their spellings, each of which starts with the name or the epoch.
func (p *Package) mayMatch(pattern string) bool {
	if wild := strings.IndexAny(pattern, `*?[\`); wild >= 0 {
		pattern = pattern[:wild]
	}
	return strings.HasPrefix(pattern, p.Name) || strings.HasPrefix(p.Name, pattern) || pattern[0] >= '0' && pattern[0] <= '9'
}

func matchAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, name)
		return ok
	})
}

// satisfies reports whether the package meets a dependency by name, by Provides or by a file.
func (p *Package) satisfies(dependency string) bool {
	if strings.HasPrefix(dependency, "/") {
		return p.file(dependency) != nil
	}
	return p.is(dependency) || slices.ContainsFunc(p.Provides, func(provided string) bool { return meets(provided, dependency) })
}

func (p *Package) is(dependency string) bool { return meets(p.Name+" = "+p.evr(), dependency) }

func (p *Package) obsoletes(other *Package) bool {
	return p.Name != other.Name && slices.ContainsFunc(p.Obsoletes, other.is)
}

func meets(provided, dependency string) bool {
	have, want := strings.Fields(provided), strings.Fields(dependency)
	if len(have) == 0 || len(want) == 0 || have[0] != want[0] {
		return false
	}
	if len(have) < 3 || len(want) < 3 {
		return true
	}
	return strings.Contains(want[1], []string{"<", "=", ">"}[compareEVR(have[2], want[2])+1])
}

// compareEVR ignores the release if either side has none.
func compareEVR(a, b string) int {
	split := func(evr string) (epoch, version, release string) {
		epoch, rest, found := strings.Cut(evr, ":")
		if !found {
			epoch, rest = "0", evr
		}
		version, release, _ = strings.Cut(rest, "-")
		return epoch, version, release
	}
	epochA, versionA, releaseA := split(a)
	epochB, versionB, releaseB := split(b)
	if releaseA == "" || releaseB == "" {
		releaseA, releaseB = "", ""
	}
	return cmp.Or(compareVersions(epochA, epochB), compareVersions(versionA, versionB), compareVersions(releaseA, releaseB))
}

var versionSegment = regexp.MustCompile(`[0-9]+|[A-Za-z]+|~`)

// compareVersions orders as rpm does: numbers beat letters, which beat the end, which beats "~".
func compareVersions(a, b string) int {
	rank := func(segment string) int {
		switch {
		case segment == "~":
			return 0
		case segment == "":
			return 1
		case segment[0] > '9':
			return 2
		}
		return 3
	}
	as, bs := append(versionSegment.FindAllString(a, -1), ""), append(versionSegment.FindAllString(b, -1), "")
	for i := range min(len(as), len(bs)) {
		x, y := as[i], bs[i]
		order := cmp.Compare(rank(x), rank(y))
		if order == 0 && rank(x) == 3 {
			x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
			order = cmp.Compare(len(x), len(y))
		}
		if order = cmp.Or(order, strings.Compare(x, y)); order != 0 {
			return order
		}
	}
	return 0
}
