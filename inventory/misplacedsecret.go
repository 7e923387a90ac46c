package inventory

import (
	"regexp"
	"strings"

	"github.com/okdup/okdup/inventory/internal/hostrange"
)

var (
	// secretAssignment finds the name of a variable that is set within what should be a host's name.
	secretAssignment = regexp.MustCompile(`([A-Za-z_]\w*)\s*[=:]`)
	// rangeOrPort matches the colons that belong in a host's pattern.
	rangeOrPort = regexp.MustCompile(`\[\w*:\w+(?::\d+)?\]|:\d{1,5}$`)
)

// refuseSecretAsHost stops the reading, since every finding, plan and log would print the host's name.
func (r *fileReader) refuseSecretAsHost(pattern string) error {
	name := rangeOrPort.ReplaceAllString(pattern, "")
	if !strings.ContainsAny(name, "=:") || hostrange.IsAddress(name) || !looksSecret(name) {
		return nil
	}
	what := "a password"
	if match := secretAssignment.FindStringSubmatch(name); match != nil && looksSecret(match[1]) {
		what = shownName(match[1])
	}
	return refusal(checkHostName, r.at, what+" stands where a host belongs, so Ansible takes it for a host's name",
		"Make it a variable of its host, or of the group OSEv3.")
}
