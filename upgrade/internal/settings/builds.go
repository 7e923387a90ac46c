package settings

import (
	"fmt"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/inventory"
)

// Pin is a variable that names one build, or one build's images. The zero Pin names none.
type Pin struct {
	Variable, Value string
	At              inventory.Position
}

// Builds is what the operator says about the build within the release.
type Builds struct {
	// To is what --to names, and Asked the same if that is a build of the release. Both may be empty.
	To, Asked string
	// Package has a build as its value, and Tag the tag of a build's images.
	Package, Tag Pin
}

// builds reads the variables that pin a build. It ignores openshift_release, which openshift-ansible's upgrade overwrites.
func builds(first *inventory.Host, own *release.Release) (b Builds) {
	for _, name := range []string{"openshift_version", "openshift_pkg_version", "openshift_image_tag"} {
		if !first.Has(name) {
			continue
		}
		var pkg, tag Pin
		value := first.String(name, "")
		if build := strings.Trim(value, "v-.*"); own.HasBuild(build) {
			pkg = Pin{name, build, first.Where(name)}
		}
		if own.TagVersion(value) != "" {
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

// AskFor takes the value of --to. A bare release asks for no build in particular.
func (s *Settings) AskFor(build string) diag.Findings {
	bare := strings.TrimPrefix(build, "v")
	named := release.Of(bare)
	if !named.After(release.Oldest) || bare != named.Name && !named.HasBuild(bare) {
		return diag.Findings{{
			Check: "update-target", Severity: diag.Error,
			Message: fmt.Sprintf("--to is %q, which is no release or build that okdup goes to", build),
			Fix: fmt.Sprintf("name %s, or a build such as %s.45 or %[2]s.0-2.el7; okdup goes back only with 'okdup rollback'",
				release.OneOf(release.WithNodeGroups()), release.Default),
		}}
	}
	s.Wanted, s.Builds.To = named, bare
	if s.Release.HasBuild(bare) {
		s.Builds.Asked = bare
	}
	return nil
}
