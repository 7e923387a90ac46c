package factstest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/okdup/okdup/internal/yamledit"
)

// YAML parses a configuration file.
func YAML(t testing.TB, text string) *yamledit.Document {
	t.Helper()
	config, err := yamledit.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return config
}

// WantEach wants one result for each text, in order, and each to hold its text.
func WantEach[T any](t testing.TB, input string, found []T, want ...string) {
	t.Helper()
	if len(found) != len(want) {
		t.Errorf("%s: got %v, want %q", input, found, want)
		return
	}
	for i, result := range found {
		if !strings.Contains(fmt.Sprint(result), want[i]) {
			t.Errorf("%s: got %v, want %q", input, result, want[i])
		}
	}
}
