// Package corpus finds the reference data that tests read from beside the repository.
package corpus

import (
	"os"
	"path/filepath"
	"testing"
)

// Dir returns the path of parts inside the folder "shared" beside the repository. Without that
// folder it skips the test. With it, a path that is absent fails the test.
func Dir(t testing.TB, parts ...string) string {
	t.Helper()
	shared := filepath.Join(filepath.Dir(moduleRoot(t)), "shared")
	if _, err := os.Stat(shared); err != nil {
		t.Skipf("reference data is absent: %v", err)
	}
	path := filepath.Join(append([]string{shared}, parts...)...)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("the reference data is incomplete: %v", err)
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
