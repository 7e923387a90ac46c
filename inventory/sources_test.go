package inventory

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/testkit/seeded"
)

var record = flag.Bool("ansible", false, "record the answers in testdata again, with the ansible-inventory on PATH")

const rejected = "rejected\n"

// askAnsible runs the real ansible-inventory in the working directory.
func askAnsible(t *testing.T, args ...string) []byte {
	t.Helper()
	command := exec.Command("ansible-inventory", append(args, "--list")...)
	command.Env = append(os.Environ(), "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=1", "LC_ALL=C.UTF-8")
	answer, err := command.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Logf("Ansible says: %s", failure.Stderr)
		return []byte(rejected)
	} else if err != nil {
		t.Fatal(err)
	}
	return answer
}

// sameAsAnsible overlooks what changed after Ansible 2.7: the order in a group, and that empty entries are left out.
func sameAsAnsible(t *testing.T, answer []byte, inv *Inventory) {
	t.Helper()
	type entry struct {
		Hosts, Children []string
		HostVars        map[string]map[string]any
	}
	read := func(text []byte) (entries map[string]entry) {
		if err := json.Unmarshal(text, &entries); err != nil {
			t.Fatalf("%v in:\n%s", err, text)
		}
		for name, e := range entries {
			slices.Sort(e.Hosts)
			slices.Sort(e.Children)
			for host, variables := range e.HostVars {
				if len(variables) == 0 {
					delete(e.HostVars, host)
				}
			}
			if len(e.Hosts)+len(e.Children)+len(e.HostVars) == 0 {
				delete(entries, name)
			}
		}
		return entries
	}
	if diff := cmp.Diff(read(answer), read(listing(t, inv))); diff != "" {
		t.Errorf("(-Ansible +okdup):\n%s", diff)
	}
}

func TestSourcesReadAsInAnsible(t *testing.T) {
	const name = "testdata/sources.txtar"
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	for i := range archive.Files {
		answer := &archive.Files[i]
		if path.Base(answer.Name) != "answer" {
			continue
		}
		t.Run(path.Dir(answer.Name), func(t *testing.T) {
			enterCase(t, archive, path.Dir(answer.Name))
			paths := []string{"hosts.yml"}
			if args, err := os.ReadFile("args"); err == nil {
				paths = strings.Fields(string(args))
			}
			if *record {
				answer.Data = askAnsible(t, strings.Fields("-i "+strings.Join(paths, " -i "))...)
			}
			inv, err := Load(Options{Paths: paths})
			switch {
			case string(answer.Data) == rejected:
				checkRefused(t, err, true)
			case err != nil:
				t.Fatal(err)
			default:
				sameAsAnsible(t, answer.Data, inv)
			}
		})
	}
	if *record {
		if err := os.WriteFile(name, txtar.Format(archive), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestYAMLAndJSONReadLikeTheSameINI(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		var ini, yaml strings.Builder
		document := pyvalue.NewDict()
		indent := strings.Repeat(" ", rapid.IntRange(1, 4).Draw(t, "indent"))
		groups := rapid.Permutation([]string{"OSEv3", "masters", "nodes"}).Draw(t, "groups")
		for i, group := range groups {
			shared, hosts, children := anyValue.Draw(t, "shared"), pyvalue.NewDict(), pyvalue.NewDict()
			fmt.Fprintf(&ini, "[%s:vars]\na=%s\n[%[1]s]\n", group, shared.Repr())
			fmt.Fprintf(&yaml, "%s: # a group\n%svars:\n%[2]s%[2]sa: %s\n\n%[2]shosts:\n", group, indent, shared.AppendJSON(nil, pyvalue.JSONStyle{}))
			for _, host := range rapid.SliceOfDistinct(rapid.SampledFrom([]string{"m1", "n1", "n[1:3]", "n4:2222"}), rapid.ID).Draw(t, "hosts") {
				name, own := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "name"), anyValue.Draw(t, "own")
				hosts = hosts.With(host, pyvalue.NewDict().With(name, own))
				fmt.Fprintf(&ini, "%s %s\n", host, onHostLine.spell(name, own.Repr()))
				fmt.Fprintf(&yaml, "%s%[1]s%s:\n%[1]s%[1]s%[1]s%[3]s: %s\n", indent, host, name, own.AppendJSON(nil, pyvalue.JSONStyle{}))
			}
			if i > 0 && rapid.Bool().Draw(t, "nested") {
				children = children.With(groups[i-1], Value{})
				fmt.Fprintf(&ini, "[%s:children]\n%s\n", group, groups[i-1])
				fmt.Fprintf(&yaml, "%schildren:\n%[1]s%[1]s%s:\n", indent, groups[i-1])
			}
			document = document.With(group, pyvalue.NewDict().With("vars", pyvalue.NewDict().With("a", shared)).With("hosts", hosts).With("children", children))
		}
		list := func(text string) string {
			var out bytes.Buffer
			if err := mustParse(t, text).ListJSON(&out); err != nil {
				t.Fatal(err)
			}
			return out.String()
		}
		for _, text := range []string{yaml.String(), string(document.AppendJSON(nil, pyvalue.JSONStyle{}))} {
			if diff := cmp.Diff(list(ini.String()), list(text)); diff != "" {
				t.Fatalf("(-INI +this):\n%s\nfrom:\n%s", diff, text)
			}
		}
	})
}

func FuzzYAMLInventory(f *testing.F) {
	archive, err := txtar.ParseFile("testdata/sources.txtar")
	if err != nil {
		f.Fatal(err)
	}
	for _, file := range archive.Files {
		if strings.HasPrefix(path.Base(file.Name), "hosts.") {
			f.Add(strings.TrimPrefix(string(file.Data), "---\n"))
		}
	}
	f.Add("n:\n  hosts:\n    n1:\n      a: !vault |\n        $ANSIBLE_VAULT;1.1;AES256\n        3030\n")
	f.Fuzz(func(t *testing.T, text string) { checkINI(t, "---\n"+text) })
}

func TestAFolderThatHoldsItselfIsRefused(t *testing.T) {
	dir := filepath.Dir(write(t, "hosts", "n1"))
	if err := errors.Join(os.Symlink(".", filepath.Join(dir, "a")), os.Symlink(".", filepath.Join(dir, "b"))); err != nil {
		t.Fatal(err)
	}
	_, err := Load(Options{Paths: []string{dir}})
	checkRefused(t, err, false)
}
