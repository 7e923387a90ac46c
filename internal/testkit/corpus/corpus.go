// Package corpus finds the reference data that tests read from beside the repository.
package corpus

import (
	"os"
	"path/filepath"
	"testing"
)

// Dir returns the path of parts inside the folder "shared" beside the repository. Where that path
// is absent it skips the test, or fails it if CI is "true".
func Dir(t testing.TB, parts ...string) string {
	t.Helper()
	path := filepath.Join(append([]string{filepath.Dir(moduleRoot(t)), "shared"}, parts...)...)
	if _, err := os.Stat(path); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatalf("reference data is required when CI=true: %v", err)
		}
		t.Skipf("reference data is absent: %v", err)
	}
	return path
}

// startDir is read before any test can change directory.
var startDir, errStartDir = os.Getwd()

func moduleRoot(t testing.TB) string {
	t.Helper()
	if errStartDir != nil {
		t.Fatal(errStartDir)
	}
	for dir := startDir; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			t.Fatalf("no go.mod in or above %s", startDir)
		}
	}
}
