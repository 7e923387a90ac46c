package upgrade_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/explain"
	"github.com/okdup/okdup/internal/feature/okd4/compat"
	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/internal/testkit/schemagen"
	"github.com/okdup/okdup/upgrade"
	"github.com/okdup/okdup/upgrade/internal/backup"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// These tests are here, and not beside the schemas, since only this folder may import the journal and the backup.

var updateSchemas = flag.Bool("update", false, "rewrite the JSON Schemas from the Go types")

const schemaDir, releasedDir = "../schemas", "../schemas/released"

// documents is keyed by the name that okdup explain takes. A line of a stream has no kind.
var documents = map[string]struct {
	kind string
	of   reflect.Type
}{
	"plan":         {"Plan", reflect.TypeFor[upgrade.Plan]()},
	"status":       {"Status", reflect.TypeFor[upgrade.Status]()},
	"certificates": {"Certificates", reflect.TypeFor[upgrade.Certificates]()},
	"findings":     {"Findings", reflect.TypeFor[report.FindingsDocument]()},
	"events":       {"", reflect.TypeFor[diag.Event]()},
	"journal":      {"", reflect.TypeFor[journal.Entry]()},
	"backup":       {"Backup", reflect.TypeFor[backup.Manifest]()},
}

func generateSchemas(t *testing.T) map[string][]byte {
	t.Helper()
	generator, texts := schemagen.Generator{Module: "github.com/okdup/okdup", Root: ".."}, map[string][]byte{}
	for name, document := range documents {
		var released *explain.Schema
		text, err := os.ReadFile(filepath.Join(releasedDir, name+".json"))
		if err == nil {
			err = json.Unmarshal(text, &released)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			t.Fatal(err)
		}
		schema, err := generator.Generate(document.of, released)
		if err != nil {
			t.Fatal(err)
		}
		schema.Title, schema.Properties["apiVersion"].Enum = name, []string{diag.APIVersion}
		_, predicate, _ := strings.Cut(schema.Description, " ")
		schema.Description = "This document " + predicate
		if document.kind != "" {
			schema.Properties["kind"].Enum = []string{document.kind}
		}
		var b bytes.Buffer
		if err := report.JSON(&b, schema); err != nil {
			t.Fatal(err)
		}
		texts[name+".json"] = b.Bytes()
	}
	return texts
}

func TestSchemasAreFresh(t *testing.T) {
	generated := generateSchemas(t)
	for name, want := range generated {
		path := filepath.Join(schemaDir, name)
		if *updateSchemas {
			if err := os.WriteFile(path, want, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is stale (%v); run: go test ./upgrade -run Schemas -update\n%s", path, err, udiff.Unified("committed", "generated", string(got), string(want)))
		}
	}
	for _, name := range explain.Documents() {
		if generated[name+".json"] == nil {
			t.Errorf("no Go type generates %s.json", name)
		}
	}
}

// breaks is what okdup check crds would not pass, and also a field that a reader can no longer count on.
func breaks(t *testing.T, released, current []byte) (found []string) {
	t.Helper()
	old, errOld := compat.ParseSchema(released)
	next, errNext := compat.ParseSchema(current)
	if err := errors.Join(errOld, errNext); err != nil {
		t.Fatal(err)
	}
	for _, change := range compat.Compare(old, next) {
		if change.Rule.Breaks() || change.Rule == compat.Unknown || change.Rule == compat.Optional {
			found = append(found, change.String())
		}
	}
	return found
}

func TestSchemasKeepTheReleasedPromise(t *testing.T) {
	generated := generateSchemas(t)
	entries, err := os.ReadDir(releasedDir)
	if err != nil || len(entries) == 0 {
		t.Fatalf("no released schemas: %v", err)
	}
	for _, entry := range entries {
		released, err := os.ReadFile(filepath.Join(releasedDir, entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		if generated[entry.Name()] == nil {
			t.Errorf("%s was released, and is gone", entry.Name())
		} else if found := breaks(t, released, generated[entry.Name()]); found != nil {
			t.Errorf("%s breaks the released schema:\n%s", entry.Name(), strings.Join(found, "\n"))
		}
	}
}

func TestSchemasCannotBreakUnnoticed(t *testing.T) {
	current := generateSchemas(t)["findings.json"]
	for _, c := range []struct{ from, to, want string }{
		{`"host": {`, `"node": {`, "findings[].host is removed"},
		{`"warning",`, ``, `findings[].severity loses "warning" from its enum`},
		{`"integer"`, `"string"`, "findings[].line changes its type from integer to string"},
		{`"check",`, `"check", "file",`, "findings[].file becomes required"},
		{`"check",`, ``, "findings[].check is no longer required"},
		{`"warning",`, `"warning", "notice",`, ""},
	} {
		if got := strings.Join(breaks(t, current, bytes.Replace(current, []byte(c.from), []byte(c.to), 1)), "\n"); got != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.from, c.to, got, c.want)
		}
	}
}
