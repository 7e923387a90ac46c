package lab

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/testkit/corpus"
	"github.com/okdup/okdup/internal/testkit/depth"
	"github.com/okdup/okdup/inventory"
)

func start(t testing.TB, text string, faults ...string) *Lab {
	t.Helper()
	file := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	inv, err := inventory.Load(inventory.Options{Paths: []string{file}})
	if err != nil {
		t.Fatal(err)
	}
	depth.NeedsLab(t)
	l, err := Start(t.Context(), inv, t.TempDir(), faults...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

// run fails the test unless the script succeeds.
func run(t testing.TB, l *Lab, host, script string) string {
	t.Helper()
	output, code := l.Exec(host, "set -e\n"+script)
	if code != 0 {
		t.Fatalf("%s: exit status %d from\n%s\n%s", host, code, script, output)
	}
	return output
}

func TestExampleBootsHealthyAt39(t *testing.T) {
	l := start(t, string(Example()))
	before := l.State()
	nodes := run(t, l, "master2.example.com", "oc get nodes --no-headers")
	if strings.Count(nodes, " Ready ") != 8 || strings.Count(nodes, "v1.9.1") != 8 {
		t.Errorf("want eight Ready 1.9 nodes, got\n%s", nodes)
	}
	if got := run(t, l, "node1.example.com", "rpm -q origin-node; systemctl is-active origin-node openvswitch"); got != "origin-node-3.9.0-1.el7.x86_64\nactive\nactive\n" {
		t.Errorf("the node says %q", got)
	}
	if got := run(t, l, "master1.example.com", ". /etc/profile; etcdctl2 cluster-health"); strings.Count(got, "is healthy") != 4 {
		t.Errorf("want three healthy members, got\n%s", got)
	}
	if diff := cmp.Diff(before, l.State()); diff != "" {
		t.Errorf("reading changed the lab:\n%s", diff)
	}
	if violations := l.Violations(); len(violations) > 0 {
		t.Errorf("violations: %v", violations)
	}
}

func TestRealInventoriesBoot(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a lab for each inventory")
	}
	files, err := filepath.Glob(filepath.Join(corpus.Dir(t, "inventories", "real"), "*", "hosts"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no inventories: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(filepath.Dir(file)), func(t *testing.T) {
			t.Parallel()
			inv, err := inventory.Load(inventory.Options{Paths: []string{file}})
			// error.txt holds Ansible's own refusal.
			if _, errStat := os.Stat(filepath.Join(filepath.Dir(file), "error.txt")); errStat == nil {
				if err == nil {
					t.Error("the inventory was read, although Ansible refuses it")
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			l, err := Start(t.Context(), inv, t.TempDir())
			if findings, refused := errors.AsType[diag.Findings](err); refused && len(inv.Hosts("masters")) == 0 && findings[0].Check == "lab-no-masters" {
				return
			} else if err != nil {
				t.Fatal(err)
			}
			defer l.Close()
			if got, want := len(l.store.List(apiserver.Nodes, "")), len(l.cluster.Nodes()); got != want || want < len(inv.Hosts("nodes")) {
				t.Errorf("%d nodes registered, want %d", got, want)
			}
		})
	}
}

func BenchmarkStartExample(b *testing.B) {
	for b.Loop() {
		start(b, string(Example())).Close()
	}
}
