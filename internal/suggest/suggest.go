// Package suggest finds the name that a typo was meant to be.
package suggest

import "strings"

// Closest returns the known name nearest to word, or "" if none is near enough to be what was meant.
// Case, and the difference between dashes and underscores, cost nothing.
func Closest(word string, known []string) string {
	folded := fold(word)
	best, bestDistance := "", min(len(folded)/4+1, 3)+1
	for _, name := range known {
		other := fold(name)
		if abs(len(other)-len(folded)) >= bestDistance {
			continue
		}
		if d := distance(folded, other); d < bestDistance && d < len(folded) {
			best, bestDistance = name, d
		}
	}
	return best
}

func fold(s string) []rune { return []rune(strings.ToLower(strings.ReplaceAll(s, "_", "-"))) }

func abs(n int) int { return max(n, -n) }

// distance counts insertions, deletions, substitutions and swaps of neighbours.
func distance(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, old, row = old, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			cost := 1
			if a[i-1] == b[j-1] {
				cost = 0
			}
			row[j] = min(old[j]+1, row[j-1]+1, old[j-1]+cost)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
