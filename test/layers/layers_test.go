// Package layers tests the architecture, by parsing the product's source. Test files are exempt.
package layers

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
)

const module = "github.com/okdup/okdup/"

// source is one parsed file. Its path is relative to the module.
type source struct {
	path string
	file *ast.File
}

// violation is a place that breaks a rule.
type violation struct {
	at      token.Pos
	message string
}

func check(t *testing.T, files *token.FileSet, name string, content []byte) []violation {
	t.Helper()
	file, err := parser.ParseFile(files, name, content, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	var violations []violation
	for _, rule := range rules {
		violations = append(violations, rule(source{name, file})...)
	}
	return violations
}

func productFiles(t *testing.T, root fs.FS) []string {
	t.Helper()
	var names []string
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		notProduct := strings.HasPrefix(entry.Name(), ".") || entry.Name() == "testdata" || within(name, "test", "internal/testkit")
		if entry.IsDir() && notProduct {
			return fs.SkipDir
		}
		if path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") {
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func TestTheProductKeepsToItsLayers(t *testing.T) {
	root := os.DirFS("../..")
	names := productFiles(t, root)
	if len(names) == 0 {
		t.Fatal("no source was found")
	}
	files := token.NewFileSet()
	for _, name := range names {
		content, err := fs.ReadFile(root, name)
		if err != nil {
			t.Fatal(err)
		}
		for _, v := range check(t, files, name, content) {
			t.Errorf("%s: %s", files.Position(v.at), v.message)
		}
	}
}

func TestEachRuleCanFail(t *testing.T) {
	const (
		journal = `import j "` + module + `upgrade/internal/journal"; `
		remote  = `import "` + module + `internal/remote"; `
	)
	for _, c := range []struct {
		path, code string
		want       int
	}{
		{"cmd/okdup/a.go", `var a, b, c = "at 3.9.", "v3.10.0", "origin311"`, 3},
		{"nodegroup/a.go", "var a = `^3\\.11`", 1},
		{"nodegroup/a.go", `var a, b, c = "3.10.0-862.31.1", "10.3.9.1", "3.100"`, 0},
		{"internal/release/a.go", `var a = "3.10"`, 0},
		{"nodegroup/internal/nodeconfig/release311.go", `var a = "3.11"`, 0},
		{"nodegroup/internal/nodeconfig/check.go", `var a = "3.11"`, 1},
		{"upgrade/a.go", journal + `var a, b, c = j.Upgrade, j.Update, j.Rollout`, 3},
		{"upgrade/internal/operation/a.go", journal + `var a = j.Update`, 0},
		{"upgrade/internal/steps/a.go", remote + `var a *remote.Host`, 1},
		{"upgrade/internal/steps/a.go", remote + `var a *remote.ExitError`, 0},
		{"upgrade/internal/facts/a.go", `import "` + module + `upgrade/internal/observe"`, 1},
		{"internal/kube/a.go", `import "` + module + `inventory"`, 1},
		{"internal/kube/a.go", `import "` + module + `internal/feature/report"`, 1},
		{"internal/feature/report/a.go", `import "` + module + `upgrade"`, 0},
	} {
		got := check(t, token.NewFileSet(), c.path, []byte("package a; "+c.code))
		if len(got) != c.want {
			t.Errorf("%s with %s: got %v, want %d", c.path, c.code, got, c.want)
		}
	}
}
