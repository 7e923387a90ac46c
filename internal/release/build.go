package release

import (
	"cmp"
	"regexp"
	"strings"
)

// A build is a version of the packages, with or without their rpm release: 3.10.45, or 3.10.0-2.el7.
var (
	buildForm = regexp.MustCompile(`^\d+\.\d+\.\d+(-\d[\w.+]*)?$`)
	tagForm   = regexp.MustCompile(`^v?(\d+\.\d+\.\d+)(-[\w.-]+)?$`)
	preview   = regexp.MustCompile(`-(alpha|beta|rc)`)
	segment   = regexp.MustCompile(`\d+|[A-Za-z]+`)
)

// HasBuild reports whether the text names one build of the release.
func (r *Release) HasBuild(text string) bool { return buildForm.MatchString(text) && Of(text) == r }

// FloatingTag is the image tag that moves on with each build.
func (r *Release) FloatingTag() string { return "v" + r.Name }

// TagVersion is the version that a tag such as v3.10.45-2 stands for. It is empty for a tag that floats, or is of another release.
func (r *Release) TagVersion(tag string) string {
	match := tagForm.FindStringSubmatch(tag)
	if match == nil || preview.MatchString(tag) || Of(tag) != r {
		return ""
	}
	return match[1]
}

// ImageVersion is TagVersion for an image's tag.
func (r *Release) ImageVersion(image string) string { return r.TagVersion(TagOf(image)) }

// VersionOf is a build without its rpm release.
func VersionOf(build string) string {
	version, _, _ := strings.Cut(build, "-")
	return version
}

// PlainVersion is 3.10.0 for "v3.10.0+0c4577e-1".
func PlainVersion(reported string) string {
	version, _, _ := strings.Cut(strings.TrimPrefix(reported, "v"), "+")
	return VersionOf(version)
}

// PackagePattern follows a package's name to pick a build. A star after 3.10.1 would also take 3.10.183.
func PackagePattern(build string) string {
	_, rpmRelease, _ := strings.Cut(build, "-")
	switch {
	case rpmRelease == "":
		return "-" + build
	case !strings.Contains(rpmRelease, "."):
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
	longer := cmp.Compare(len(segment.FindAllString(a, -1)), len(segment.FindAllString(b, -1)))
	return cmp.Or(CompareBuilds(a, b), longer)
}

// Numbers come after letters, and may be of any length.
func compareSegments(a, b string) int {
	aNumber, bNumber := a[0] <= '9', b[0] <= '9'
	switch {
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
