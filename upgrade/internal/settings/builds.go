package settings

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/inventory"
)

// A build is a version of the packages, with or without their release: 3.10.45, or 3.10.0-2.el7.
var (
	buildForm = regexp.MustCompile(`^3\.10\.\d+(-\d[\w.+]*)?$`)
	tagForm   = regexp.MustCompile(`^v?(3\.10\.\d+)(-[\w.-]+)?$`)
	preview   = regexp.MustCompile(`-(alpha|beta|rc)`)
	segment   = regexp.MustCompile(`\d+|[A-Za-z]+`)
)

// Pin is a variable that names one build, or one build's images. The zero Pin names none.
type Pin struct {
	Variable, Value string
	At              inventory.Position
}

// Builds is what the operator says about the build within the release.
type Builds struct {
	// Asked is that of --to, or empty.
	Asked string
	// Package has a build as its value, and Tag the tag of a build's images.
	Package, Tag Pin
}

// openshift_release counts for nothing here, since openshift-ansible's upgrade overwrites it.
func builds(first *inventory.Host) (b Builds) {
	for _, name := range []string{"openshift_version", "openshift_pkg_version", "openshift_image_tag"} {
		if !first.Has(name) {
			continue
		}
		var pkg, tag Pin
		value := first.String(name, "")
		if build := strings.Trim(value, "v-.*"); buildForm.MatchString(build) {
			pkg = Pin{name, build, first.Where(name)}
		}
		if TagVersion(value) != "" {
			tag = Pin{name, value, first.Where(name)}
		}
		switch name {
		case "openshift_image_tag":
			b.Tag = tag
		default:
			b.Package = pkg
		}
	}
	return b
}

// AskFor takes the value of --to. The bare release asks for no build in particular.
func (s *Settings) AskFor(build string) diag.Findings {
	if bare := strings.TrimPrefix(build, "v"); buildForm.MatchString(bare) {
		s.Builds.Asked = bare
	} else if bare != To {
		return diag.Findings{{
			Check: "update-target", Severity: diag.Error, Message: fmt.Sprintf("--to is %q, which is no build of %s", build, To),
			Fix: "name one such as 3.10.45 or 3.10.0-2.el7; okdup goes to no later release, and back only with 'okdup rollback'",
		}}
	}
	return nil
}

// VersionOf is a build without its release.
func VersionOf(build string) string {
	version, _, _ := strings.Cut(build, "-")
	return version
}

// TagVersion is the version that a tag such as v3.10.45-2 stands for. It is empty for one that moves, as v3.10 does.
func TagVersion(tag string) string {
	if match := tagForm.FindStringSubmatch(tag); match != nil && !preview.MatchString(tag) {
		return match[1]
	}
	return ""
}

// PackagePattern follows a package's name to pick a build. A star after 3.10.1 would also take 3.10.183.
func PackagePattern(build string) string {
	switch _, release, _ := strings.Cut(build, "-"); {
	case release == "":
		return "-" + build
	case !strings.Contains(release, "."):
		return "-" + build + ".*"
	}
	return "-" + build + "*"
}

// CompareBuilds orders two builds as rpm does, but only as far as both go: 3.10.1 equals 3.10.1-2.el7.
func CompareBuilds(a, b string) int {
	first, second := segment.FindAllString(a, -1), segment.FindAllString(b, -1)
	for i := range min(len(first), len(second)) {
		if order := compareSegments(first[i], second[i]); order != 0 {
			return order
		}
	}
	return 0
}

// CompareTags is CompareBuilds, except that v3.10.1-2 comes after v3.10.1.
func CompareTags(a, b string) int {
	a, b = strings.TrimPrefix(a, "v"), strings.TrimPrefix(b, "v")
	return cmp.Or(CompareBuilds(a, b), cmp.Compare(len(segment.FindAllString(a, -1)), len(segment.FindAllString(b, -1))))
}

// Numbers come after letters, and may be of any length.
func compareSegments(a, b string) int {
	switch aNumber, bNumber := a[0] <= '9', b[0] <= '9'; {
	case aNumber && bNumber:
		a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	case aNumber:
		return 1
	case bNumber:
		return -1
	}
	return cmp.Compare(a, b)
}
