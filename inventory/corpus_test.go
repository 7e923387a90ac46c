package inventory

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/testkit/corpus"
)

// TestMain keeps the machine's own Ansible settings out of the tests.
func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "ANSIBLE_") {
			os.Unsetenv(name)
		}
	}
	empty, _ := filepath.Abs("testdata/empty.cfg")
	os.Setenv("ANSIBLE_CONFIG", empty)
	os.Exit(m.Run())
}

func decodeJSON(t testing.TB, data []byte) (v any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil {
		t.Fatalf("%v in:\n%s", err, data)
	}
	return v
}

func listing(t testing.TB, inv *Inventory) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := inv.ListJSON(&out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestSyntaxCasesReadAsInAnsible(t *testing.T) { compareWithAnsible(t, "testdata/syntax") }

func TestRealInventoriesReadAsInAnsible(t *testing.T) {
	compareWithAnsible(t, corpus.Dir(t, "inventories", "real"))
}

func compareWithAnsible(t *testing.T, dir string) {
	paths, _ := filepath.Glob(filepath.Join(dir, "*", "hosts"))
	if len(paths) == 0 {
		t.Fatalf("no cases in %s", dir)
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			inv, err := Load(Options{Paths: []string{path}})
			text, _ := os.ReadFile(path)
			want, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "inventory.json"))
			if clean, marked := strings.CutPrefix(string(text), "\ufeff"); marked {
				want = listing(t, load(t, clean))
			} else if cause, errRead := os.ReadFile(filepath.Join(filepath.Dir(path), "error.txt")); errRead == nil {
				checkRefusal(t, err, path, cause)
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(decodeJSON(t, want), decodeJSON(t, listing(t, inv))); diff != "" {
				t.Errorf("(-Ansible +okdup):\n%s", diff)
			}
			checkListsAlike(t, Options{Paths: []string{path}})
		})
	}
}

func checkRefusal(t *testing.T, err error, path string, cause []byte) {
	t.Helper()
	findings, ok := errors.AsType[diag.Findings](err)
	if !ok {
		t.Fatalf("got %v, want a refusal like: %s", err, cause)
	}
	f := findings[0]
	if f.File != path || f.Line == 0 || f.Message == "" || f.Fix == "" {
		t.Errorf("the refusal lacks its file, line, cause or fix: %+v", f)
	}
	if line := regexp.MustCompile(`^hosts:(\d+):`).FindSubmatch(cause); line != nil && string(line[1]) != strconv.Itoa(f.Line) {
		t.Errorf("got %v, want the line of: %s", f, cause)
	}
}

// write makes a folder of files from alternating names and texts, and returns the path of the first.
func write(t testing.TB, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(files[i+1]), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, files[0])
}

func load(t testing.TB, text string, extraVars ...string) *Inventory {
	t.Helper()
	return loadPath(t, write(t, "hosts", text), extraVars...)
}

func loadPath(t testing.TB, path string, extraVars ...string) *Inventory {
	t.Helper()
	inv, err := Load(Options{Paths: []string{path}, ExtraVars: extraVars})
	if err != nil {
		t.Fatal(err)
	}
	return inv
}
