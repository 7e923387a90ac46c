package secret

import (
	"regexp"
	"strings"
)

const hostVariable = `[ \t]+\w+=(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|[^\s"'\\#])*`

var (
	// hostLine is a host, its variables, and perhaps a comment.
	hostLine      = regexp.MustCompile(`^(\s*[\w.\[\]:-]*[\w\]])((?:` + hostVariable + `)+)([ \t]+#.*|\s*)$`)
	hostVariables = regexp.MustCompile(hostVariable)
)

// MaskInventory is Mask for an inventory. On a host's line a value ends with its word, so the variables after a secret stay.
func MaskInventory(text string) string {
	plain, masked := strings.Split(text, "\n"), strings.Split(Mask(text), "\n")
	for i, line := range plain {
		if masked[i] == line {
			continue
		}
		parts := hostLine.FindStringSubmatch(line)
		// Without its host, the line is part of a secret that began further up.
		if parts == nil || !strings.HasPrefix(masked[i], parts[1]) {
			continue
		}
		masked[i] = parts[1] + hostVariables.ReplaceAllStringFunc(parts[2], Mask)
		if comment := strings.TrimSpace(parts[3]); comment != "" {
			masked[i] += " # " + hidden
		}
	}
	return strings.Join(masked, "\n")
}
