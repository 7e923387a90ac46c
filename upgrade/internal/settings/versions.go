package settings

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/templates"
)

// pins are the variables that name a release, with the form that each must have and its default.
var pins = []struct {
	name, lifted string
	valid        *regexp.Regexp
}{
	{"openshift_release", To, regexp.MustCompile(`^v?3\.10(\.\d+){0,2}$`)},
	{"openshift_version", To, regexp.MustCompile(`^v?3\.10(\.\d+){0,2}$`)},
	{"openshift_image_tag", "v" + To, regexp.MustCompile(`^v?3\.10([.-][\w.-]+)?$`)},
	{"openshift_pkg_version", "-" + To + "*", regexp.MustCompile(`^(-3\.10([.*][\w.*+-]*)?)?$`)},
}

// lastPin is a pin of Last, in any of those forms.
var lastPin = regexp.MustCompile(`^[-v]?3\.11([.*-][\w.*+-]*)?$`)

func (r *reader) checkPins(first *inventory.Host) {
	var lift []string
	stale := map[string]string{}
	for _, pin := range pins {
		lifted := strings.Replace(pin.lifted, To, r.release, 1)
		value := first.String(pin.name, lifted)
		if r.release == To && !pin.valid.MatchString(value) || r.release == Last && value != "" && !lastPin.MatchString(value) {
			stale[pin.name] = value
			lift = append(lift, fmt.Sprintf("-e '%s=%s'", pin.name, lifted))
		}
	}
	for _, pin := range pins {
		if value, found := stale[pin.name]; found {
			fix := "remove the line, or run with " + strings.Join(lift, " ")
			if r.release == To && lastPin.MatchString(value) {
				fix = "that upgrade takes openshift-ansible " + Last + "; for okdup, " + fix
			}
			r.refuse("version-pin", first.Where(pin.name), fmt.Sprintf("%s is %q, but %s", pin.name, value, r.whyNot(value)), fix)
		}
	}
}

// whyNot says what speaks against a pin of another release.
func (r *reader) whyNot(pin string) string {
	switch {
	case r.release == Last:
		return "the release is " + Last
	case lastPin.MatchString(pin):
		return "okdup does not do the upgrade from " + To + " to " + Last
	}
	return "okdup upgrades " + From + " to " + To
}

func (r *reader) packageVersion(first *inventory.Host) string {
	version := first.String("openshift_pkg_version", "")
	// No package has the bare release as its version.
	if version == "" || version == "-"+r.release {
		return "-" + r.release + "*"
	}
	return version
}

// OldRepository is the id of 3.9's yum repository, which the documented procedure has operators disable.
func (s *Settings) OldRepository() string {
	if s.Product == templates.Enterprise {
		return "rhel-7-server-ose-" + From + "-rpms"
	}
	return "centos-openshift-origin39"
}
