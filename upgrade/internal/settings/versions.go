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

func (r *reader) checkPins(first *inventory.Host) {
	var lift []string
	stale := map[string]string{}
	for _, pin := range pins {
		if value := first.String(pin.name, pin.lifted); !pin.valid.MatchString(value) {
			stale[pin.name] = value
			lift = append(lift, fmt.Sprintf("-e '%s=%s'", pin.name, pin.lifted))
		}
	}
	for _, pin := range pins {
		if value, found := stale[pin.name]; found {
			r.refuse("version-pin", first.Where(pin.name),
				fmt.Sprintf("%s is %q, but okdup upgrades %s to %s", pin.name, value, From, To),
				"remove the line, or run with "+strings.Join(lift, " "))
		}
	}
}

func packageVersion(first *inventory.Host) string {
	version := first.String("openshift_pkg_version", "")
	// No package has the bare release as its version.
	if version == "" || version == "-"+To {
		return "-" + To + "*"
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
