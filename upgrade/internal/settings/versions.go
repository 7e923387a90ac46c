package settings

import (
	"fmt"
	"regexp"
	"strings"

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

// anyForm is enough for a release of which okdup installs nothing.
const anyForm = `^([-v]?%s([.*-][\w.*+-]*)?)?$`

func hasForm(value, form string, r *release.Release) bool {
	return regexp.MustCompile(fmt.Sprintf(form, regexp.QuoteMeta(r.Name))).MatchString(value)
}

func (p pin) valid(value string, r *release.Release) bool {
	if r.Installable {
		return hasForm(value, p.form, r)
	}
	return hasForm(value, anyForm, r)
}

func (p pin) defaultFor(r *release.Release) string { return fmt.Sprintf(p.defaultFormat, r) }

func (r *reader) checkPins(first *inventory.Host) {
	var lift []string
	stale := map[string]string{}
	for _, pin := range pins {
		lifted := pin.defaultFor(r.release)
		value := first.String(pin.name, lifted)
		if !pin.valid(value, r.release) {
			stale[pin.name] = value
			lift = append(lift, fmt.Sprintf("-e '%s=%s'", pin.name, lifted))
		}
	}
	for _, pin := range pins {
		value, found := stale[pin.name]
		if !found {
			continue
		}
		fix := "remove the line, or run with " + strings.Join(lift, " ")
		if r.namesNext(value) {
			fix = "that upgrade takes openshift-ansible " + r.release.Next().Name + "; for okdup, " + fix
		}
		r.refuse("version-pin", first.Where(pin.name), fmt.Sprintf("%s is %q, but %s", pin.name, value, r.whyNot(value)), fix)
	}
}

func (r *reader) namesNext(pin string) bool {
	next := r.release.Next()
	return next != nil && pin != "" && hasForm(pin, anyForm, next)
}

// whyNot says what speaks against a pin of another release.
func (r *reader) whyNot(pin string) string {
	switch {
	case !r.release.Installable:
		return "the release is " + r.release.Name
	case r.namesNext(pin):
		return fmt.Sprintf("okdup does not do the upgrade from %s to %s", r.release, r.release.Next())
	}
	return fmt.Sprintf("okdup upgrades %s to %s", r.release.Previous(), r.release)
}

func (r *reader) packageVersion(first *inventory.Host) string {
	version := first.String("openshift_pkg_version", "")
	// No package has the bare release as its version.
	if version == "" || version == "-"+r.release.Name {
		return "-" + r.release.Name + "*"
	}
	return version
}

// OldRepository is the id of the oldest release's yum repository, which the documented procedure has operators disable.
func (s *Settings) OldRepository() string { return release.Oldest.Sources[s.Product].Repository }
