package settings

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/inventory"
)

// pin is a variable that names a release, with the form that it must have and its default. %s stands for the release.
type pin struct{ name, defaultFormat, form string }

var pins = []pin{
	{"openshift_release", "%s", `^v?%s(\.\d+){0,2}$`},
	{"openshift_version", "%s", `^v?%s(\.\d+){0,2}$`},
	{"openshift_image_tag", "v%s", `^v?%s([.-][\w.-]+)?$`},
	{"openshift_pkg_version", "-%s*", `^(-%s([.*][\w.*+-]*)?)?$`},
}

func (p pin) valid(value string, r *release.Release) bool {
	return regexp.MustCompile(fmt.Sprintf(p.form, regexp.QuoteMeta(r.Name))).MatchString(value)
}

func (p pin) defaultFor(r *release.Release) string { return fmt.Sprintf(p.defaultFormat, r) }

func (r *reader) checkPins(first *inventory.Host) {
	var lift []string
	stale := map[string]string{}
	for _, pin := range pins {
		lifted := pin.defaultFor(r.release)
		value := first.String(pin.name, lifted)
		switch {
		case pin.valid(value, r.release):
		case !pin.valid(value, r.pinned):
			stale[pin.name] = value
			lift = append(lift, fmt.Sprintf("-e '%s=%s'", pin.name, lifted))
		case r.release.After(r.pinned):
			r.add(diag.Warning, "version-pin", first.Where(pin.name), fmt.Sprintf("%s is %q, and okdup goes by %s instead", pin.name, value, r.release),
				fmt.Sprintf("once the cluster runs %s, change it to '%s', since openshift-ansible would install %s on a new host", r.release, lifted, r.pinned))
		}
	}
	for _, pin := range pins {
		if value, found := stale[pin.name]; found {
			r.refuse("version-pin", first.Where(pin.name), fmt.Sprintf("%s is %q, but %s", pin.name, value, r.whyNot()),
				"remove the line, or run with "+strings.Join(lift, " "))
		}
	}
}

// pin reads a pin, unless it is for another release than the one that is read for.
func (r *reader) pin(first *inventory.Host, name string) string {
	value := first.String(name, "")
	if r.pinned != r.release && release.Of(strings.Trim(value, "-*")) == r.pinned {
		return ""
	}
	return value
}

// whyNot says what speaks against a pin of another release.
func (r *reader) whyNot() string {
	if r.release == release.Default {
		return fmt.Sprintf("okdup upgrades %s to %s", r.release.Previous(), r.release)
	}
	return "the release is " + r.release.Name
}

func (r *reader) packageVersion(first *inventory.Host) string {
	version := r.pin(first, "openshift_pkg_version")
	// No package has the bare release as its version.
	if version == "" || version == "-"+r.release.Name {
		return "-" + r.release.Name + "*"
	}
	return version
}

// OldRepository is the id of the previous release's yum repository, which the documented procedure has operators disable.
func (s *Settings) OldRepository() string { return s.Release.Previous().Sources[s.Product].Repository }
