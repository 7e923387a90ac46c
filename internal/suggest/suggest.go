// Package suggest finds the name that a typo was meant to be.
package suggest

import "strings"

// Closest returns the known name nearest to word, or "" if none is near enough to be what was meant.
// Case, and the difference between dashes and underscores, cost nothing.
func Closest(word string, known []string) string {
	word = fold(word)
	mostEdits := min(len(word)/4+1, 3, len(word)-1)
	for edits := 0; edits <= mostEdits; edits++ {
		for _, name := range known {
			if WithinEdits(word, fold(name), edits) {
				return name
			}
		}
	}
	return ""
}

func fold(s string) string { return strings.ToLower(strings.ReplaceAll(s, "_", "-")) }

// WithinEdits reports whether at most n letters added, dropped, changed or swapped turn a into b.
func WithinEdits(a, b string, n int) bool {
	if len(a) > len(b)+n || len(b) > len(a)+n {
		return false
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	switch {
	case a == "" || b == "":
		return true
	case n == 0:
		return false
	case len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && WithinEdits(a[2:], b[2:], n-1):
		return true
	}
	return WithinEdits(a[1:], b[1:], n-1) || WithinEdits(a[1:], b, n-1) || WithinEdits(a, b[1:], n-1)
}
