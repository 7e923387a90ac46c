package inventory

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/okdup/okdup/diag"
)

var update = flag.Bool("update", false, "rewrite the expected findings in testdata")

// TestFindings runs testdata/findings/*.txtar. A case is a folder with the file hosts, any other
// files of Ansible's, each -e on a line of "extra", and the expected "findings".
func TestFindings(t *testing.T) {
	archives, _ := filepath.Glob("testdata/findings/*.txtar")
	if len(archives) == 0 {
		t.Fatal("no cases")
	}
	for _, name := range archives {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for i, file := range archive.Files {
			if path.Base(file.Name) != "findings" {
				continue
			}
			t.Run(path.Dir(file.Name), func(t *testing.T) {
				got := describe(runCase(t, archive, path.Dir(file.Name)))
				if archive.Files[i].Data = []byte(got); !*update && got != string(file.Data) {
					t.Errorf("%s (-want +got):\n%s", name, cmp.Diff(string(file.Data), got))
				}
				if strings.Contains(got, "hunter2") {
					t.Errorf("a secret is shown:\n%s", got)
				}
			})
		}
		if *update {
			if err := os.WriteFile(name, txtar.Format(archive), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

// visible lets a case spell out the characters that a reader could not see.
var visible = strings.NewReplacer("<NBSP>", "\u00a0", "<ZWSP>", "\u200b", "<TAB>", "\t")

// enterCase writes out the files of a case, moves to their folder, and returns all their text.
func enterCase(t *testing.T, archive *txtar.Archive, name string) string {
	var files []string
	for _, file := range archive.Files {
		if inside, ok := strings.CutPrefix(file.Name, name+"/"); ok && inside != "findings" {
			files = append(files, inside, visible.Replace(string(file.Data)))
		}
	}
	t.Chdir(strings.TrimSuffix(write(t, files...), filepath.FromSlash(files[0])))
	if _, err := os.Stat("ansible.cfg"); err == nil {
		t.Setenv("ANSIBLE_CONFIG", "ansible.cfg")
	}
	return strings.Join(files, "\n")
}

func runCase(t *testing.T, archive *txtar.Archive, name string) diag.Findings {
	text, options := enterCase(t, archive, name), Options{Paths: []string{"hosts"}}
	if extra, err := os.ReadFile("extra"); err == nil {
		options.ExtraVars = strings.Split(strings.TrimSpace(string(extra)), "\n")
	}
	inv, err := Load(options)
	if refused, ok := errors.AsType[diag.Findings](err); ok {
		return refused
	} else if err != nil {
		t.Fatal(err)
	}
	readLikeOkdup(inv, text)
	return inv.Findings()
}

var readName = regexp.MustCompile(`\b(used|text|int|bool|list|ports)_[a-z]+`)

// readLikeOkdup reads a few real variables, and each name in text by the method that its prefix names.
func readLikeOkdup(inv *Inventory, text string) {
	names := readName.FindAllStringSubmatch(text, 100)
	for _, h := range inv.hosts[:min(len(inv.hosts), 20)] {
		h.Connection(Connection{})
		h.String("openshift_deployment_type", "")
		// Errors come back through Findings.
		_, _ = h.Value("openshift_release")
		_, _ = h.Value("openshift_node_groups")
		for _, match := range names {
			switch name := match[0]; match[1] {
			case "used":
				_, _ = h.Value(name)
			case "text":
				h.String(name, "")
			case "int":
				h.Int(name, 0)
			case "bool":
				h.Bool(name, false)
			case "list":
				h.Strings(name)
			case "ports":
				h.Decode(name, new([]struct{ Port int }))
			}
		}
	}
}

func describe(findings diag.Findings) string {
	var text strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&text, "%s: %s [%s] %s\n    %s\n", f.Place(), f.Severity, f.Check, f.Message, f.Fix)
	}
	return text.String()
}
