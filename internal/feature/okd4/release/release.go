// Package release numbers the minor releases of OKD 4.
package release

import (
	"fmt"
	"regexp"
	"strconv"
)

// Release is a major and a minor number, and compares as a number: 4.10 is after 4.9. Zero stands for none.
type Release int

const (
	perMajor = 1000
	// First and Last bound the releases whose APIs are known.
	First Release = 4*perMajor + 1
	Last  Release = 4*perMajor + 23
)

// Four is 4.minor.
func Four(minor int) Release { return Release(4*perMajor + minor) }

var (
	minorForm = regexp.MustCompile(`^v?([1-9]\d?)\.(\d{1,3})$`)
	fullForm  = regexp.MustCompile(`^(v?\d+\.\d+)\.\d+(?:-\S+)?$`)
)

// Parse takes 4.16 or v4.16. It reads 5.0 as 4.23, as OLM does.
func Parse(text string) (Release, bool) {
	match := minorForm.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	major, _ := strconv.Atoi(match[1]) // the pattern allows only short numbers
	minor, _ := strconv.Atoi(match[2])
	if major == 5 && minor == 0 {
		return Last, true
	}
	return Release(major*perMajor + minor), true
}

// ParseTarget also takes a whole version, such as 4.17.0-okd-scos.1, and refuses a release that is not known.
func ParseTarget(text string) (Release, error) {
	r, ok := Parse(fullForm.ReplaceAllString(text, "$1"))
	if !ok || r < First || r > Last {
		return 0, fmt.Errorf("%q is no release that okdup knows: name one from %s to %s (which is also 5.0)", text, First, Last)
	}
	return r, nil
}

func (r Release) String() string {
	if r == 0 {
		return ""
	}
	return fmt.Sprintf("%d.%d", r/perMajor, r%perMajor)
}

// Kubernetes is the minor version of Kubernetes 1 in a release from First to Last.
func (r Release) Kubernetes() int {
	minor := int(r % perMajor)
	if minor < 3 {
		return minor + 12 // no release ran 1.15
	}
	return minor + 13
}
