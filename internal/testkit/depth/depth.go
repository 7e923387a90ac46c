// Package depth chooses how much of the suite runs. docs/development.md has what each choice costs.
package depth

import (
	"os"
	"testing"
)

// Variable, if it is set, runs the slow tests too. CI sets it.
const Variable = "OKDUP_TEST_ALL"

// skipper is a test or a script.
type skipper interface{ Skip(args ...any) }

// All reports whether Variable is set.
func All() bool { return os.Getenv(Variable) != "" }

// Slow skips a test that would take "go test ./..." past a few minutes.
func Slow(t skipper) {
	if !All() {
		t.Skip("it is slow: set " + Variable + "=1")
	}
}

// NeedsLab skips a test under -short. With Variable, -short leaves out only what the race detector has no need of.
func NeedsLab(t skipper) {
	if testing.Short() && !All() {
		t.Skip("it needs a lab")
	}
}
