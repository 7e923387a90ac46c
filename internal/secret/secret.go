// Package secret tells credentials from other values by their names and their form, and hides them.
package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const hidden = "<hidden>"

var (
	secretName = regexp.MustCompile(`(?i)pass(word|wd|phrase|$|_)|secret|token|credential|authorization$|(access|private|api|account)[_-]?key|key-data`)
	// People leave @ and / unescaped in passwords. Digits and a slash are a port and a path.
	urlPassword = regexp.MustCompile(`(://[^/\s:\[]*:)(\d*[^\d/\s,][^\s,]*|[^/\s]+)(@)`)
	// A proxy needs no scheme.
	proxyPassword = regexp.MustCompile(`(?i)(proxy["']?\s*[=:]\s*["']?[^/\s:]+:)([^/\s]\S*)(@)`)
	// A name with = or :, or a flag with its value in the next word.
	assignment = regexp.MustCompile(`([\w.-]+)["']?\s*[=:]\s*|(?:^|[\s"'=])(--[\w-]+)\s+`)
	blockStart = regexp.MustCompile(`^([|>][-+\d]*|[\[{])?\s*$`)
	keyBorder  = regexp.MustCompile(`-----(BEGIN|END) [A-Z ]*PRIVATE KEY-----`)
)

// Named reports whether a variable or key of this name is likely to hold a credential.
func Named(name string) bool { return mayName(name) && secretName.MatchString(name) }

// In lists the credentials in a named value.
func In(name, value string) []string {
	var found []string
	if Named(name) {
		found = append(found, value)
	}
	found = append(found, inAddresses(name+"="+value)...)
	for _, start := range valueStarts(value) {
		word := value[start:]
		if end := strings.IndexAny(word, " \t\n"); end >= 0 {
			word = word[:end]
		}
		found = append(found, strings.Trim(word, `"'`))
	}
	return slices.Compact(slices.DeleteFunc(found, func(s string) bool { return s == "" }))
}

func inAddresses(text string) (passwords []string) {
	for _, pattern := range []*regexp.Regexp{urlPassword, proxyPassword} {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			decoded, _ := url.PathUnescape(match[2])
			passwords = append(passwords, match[2], decoded)
		}
	}
	return passwords
}

// valueStarts finds where the values of secrets' names begin.
func valueStarts(text string) []int {
	var starts []int
	for _, at := range assignment.FindAllStringSubmatchIndex(text, -1) {
		if Named(text[max(at[2], at[4]):max(at[3], at[5])]) {
			starts = append(starts, at[1])
		}
	}
	return starts
}

// Mask hides what has the form of a credential, the rest of any line after a secret's name, and
// the YAML block under such a name. It keeps the number of lines, and works on unified diffs too.
func Mask(text string) string {
	lines := strings.Split(text, "\n")
	inKey, blockIndent := false, -1
	for i, line := range lines {
		// The signs of a diff and the dashes of a list count as indentation.
		indent := len(line) - len(strings.TrimLeft(line, " \t\r+-"))
		if indent == len(line) {
			continue
		}
		if indent <= blockIndent {
			blockIndent = -1
		}
		border := keyBorder.FindAllStringSubmatchIndex(line, -1)
		if inKey || blockIndent >= 0 {
			lines[i] = line[:indent] + hidden
		} else {
			if border != nil {
				line = line[:border[0][0]] + hidden
			}
			var opens bool
			if lines[i], opens = maskLine(line); opens {
				blockIndent = indent
			}
		}
		if last := len(border) - 1; last >= 0 {
			inKey = border[last][3]-border[last][2] == len("BEGIN")
		}
	}
	return strings.Join(lines, "\n")
}

// maskLine also reports whether the line names a secret whose value is on the lines below.
func maskLine(line string) (masked string, opens bool) {
	line = maskForms(line)
	starts := valueStarts(line)
	if len(starts) == 0 {
		return line, false
	}
	name, value := line[:starts[0]], line[starts[0]:]
	if blockStart.MatchString(value) {
		return line, strings.HasSuffix(strings.TrimSpace(name), ":")
	}
	return name + hidden, false
}
