// Package secret tells credentials from other values by their names and their form.
package secret

import (
	"regexp"
	"strings"
)

const hidden = "<hidden>"

var (
	secretName  = regexp.MustCompile(`(?i)pass(word|wd|phrase|$|_)|secret|token|credential|access_?key|private_?key|api_?key`)
	urlPassword = regexp.MustCompile(`(://[^/\s:@]*:)([^/\s]+)(@)`)
	assignment  = regexp.MustCompile(`([\w.-]+)["']?\s*[=:]\s*`)
)

// Named reports whether a variable or key of this name is likely to hold a credential.
func Named(name string) bool { return secretName.MatchString(name) }

// In lists the credentials in a named value.
func In(name, value string) []string {
	if Named(name) {
		return []string{value}
	}
	var found []string
	for _, match := range urlPassword.FindAllStringSubmatch(value, -1) {
		found = append(found, match[2])
	}
	return found
}

// Mask hides the passwords in URLs, and the rest of any line after a secret's name and = or :.
func Mask(text string) string {
	lines := strings.Split(urlPassword.ReplaceAllString(text, "${1}"+hidden+"${3}"), "\n")
	for i, line := range lines {
		for _, at := range assignment.FindAllStringSubmatchIndex(line, -1) {
			if Named(line[at[2]:at[3]]) && at[1] < len(line) {
				lines[i] = line[:at[1]] + hidden
				break
			}
		}
	}
	return strings.Join(lines, "\n")
}
