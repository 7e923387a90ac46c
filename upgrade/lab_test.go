package upgrade

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/okdup/okdup/internal/feature/lab"
	"github.com/okdup/okdup/internal/testkit/depth"
	"github.com/okdup/okdup/inventory"
)

func TestMain(m *testing.M) {
	lab.SpareCPU()
	m.Run()
}

// rehearsal is a lab, and a way to work on it.
type rehearsal struct {
	*lab.Lab
	options Options
}

// upgradeVars are what a cluster is upgraded with, and was not installed with.
var upgradeVars = map[string][]string{"containerized.ini": {"docker_version=1.13.1"}}

func rehearse(t *testing.T, name string, faults ...string) *rehearsal {
	t.Helper()
	return rehearseAt(t, "3.9", name, faults...)
}

func rehearseAt(t *testing.T, release, name string, faults ...string) *rehearsal {
	t.Helper()
	return rehearseInventory(t, release, clusterFile(name), faults...)
}

func clusterFile(name string) string {
	return filepath.Join("..", "cmd", "okdup", "testdata", "clusters", name)
}

func rehearseInventory(t *testing.T, release, path string, faults ...string) *rehearsal {
	t.Helper()
	depth.NeedsLab(t)
	name, dir := filepath.Base(path), t.TempDir()
	inv, err := inventory.Load(inventory.Options{Paths: []string{path}})
	if err != nil {
		t.Fatal(err)
	}
	running, err := lab.StartAt(t.Context(), inv, dir, release, faults...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = running.Close() })
	access, err := lab.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	r := &rehearsal{Lab: running}
	r.options = Options{Request: Request{Inventory: path, ExtraVars: upgradeVars[name], Reboot: name == "reboots.ini", BackupDir: filepath.Join(t.TempDir(), "backups")}, Lab: &Lab{ID: access.ID, PrivateKey: access.PrivateKey, Hosts: map[string]LabHost{}}}
	for name, endpoint := range access.Hosts {
		r.options.Lab.Hosts[name] = LabHost(endpoint)
	}
	return r
}

func (r *rehearsal) open(t *testing.T) *Client {
	t.Helper()
	client, err := Open(r.options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func (r *rehearsal) plan(t *testing.T) *Plan {
	t.Helper()
	plan, err := r.open(t).Plan(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func (r *rehearsal) must(t *testing.T, host, script string) string {
	t.Helper()
	output, code := r.Exec(host, script)
	if code != 0 {
		t.Fatalf("%s on %s ended with %d:\n%s", script, host, code, output)
	}
	return output
}

// patientWait is for waits that are meant to end, on a machine that may be busy.
const patientWait = 90 * time.Second

// await repeats a script until it succeeds.
func (r *rehearsal) await(t *testing.T, host, script string) {
	t.Helper()
	for deadline := time.Now().Add(patientWait); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, code := r.Exec(host, script); code == 0 {
			return
		}
	}
	r.must(t, host, script)
}
