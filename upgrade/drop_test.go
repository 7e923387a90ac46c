package upgrade

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/okdup/okdup/internal/lab"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// rehearsal is a lab, and a way to work on it.
type rehearsal struct {
	*lab.Lab
	options Options
	backups string
}

func rehearse(t *testing.T, name string) *rehearsal {
	t.Helper()
	path, dir := filepath.Join("..", "cmd", "okdup", "testdata", "clusters", name), t.TempDir()
	inv, err := inventory.Load(inventory.Options{Path: path})
	if err != nil {
		t.Fatal(err)
	}
	running, err := lab.Start(t.Context(), inv, dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = running.Close() })
	access, err := lab.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	r := &rehearsal{Lab: running, backups: filepath.Join(dir, "backups")}
	r.options = Options{Request: Request{Inventory: path}, Lab: &Lab{ID: access.ID, PrivateKey: access.PrivateKey, Hosts: map[string]LabHost{}}}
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

// without is the procedure with a step that does nothing.
func without(name string) []steps.Stage {
	procedure := slices.Clone(steps.To310)
	for i := range procedure {
		procedure[i].Steps = slices.Clone(procedure[i].Steps)
		for j, step := range procedure[i].Steps {
			if step.Name == name {
				procedure[i].Steps[j].Changes = func(steps.Input) ([]change.Change, error) { return nil, nil }
			}
		}
	}
	return procedure
}

// missed says how the lab or the verification tells that a step was left out.
var missed = map[string]string{}

func TestTheLabMissesEveryConvertingStep(t *testing.T) {
	var names []string
	for _, stage := range steps.To310 {
		for _, step := range stage.Steps {
			if !slices.Contains(names, step.Name) {
				names = append(names, step.Name)
			}
		}
	}
	var group sync.WaitGroup
	slots := make(chan struct{}, 5)
	for _, name := range names {
		group.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			t.Run(name, func(t *testing.T) {
				r := rehearse(t, "one-master.ini")
				client := r.open(t)
				client.procedure = without(name)
				_, err := client.Apply(t.Context(), nil, ApplyOptions{BackupDir: r.backups, WaitTimeout: 5 * time.Second})
				sign := fmt.Sprint(err, r.Violations())
				fmt.Fprintf(os.Stderr, "%s: %.400s\n", name, strings.ReplaceAll(sign, "\n", " | "))
			})
		})
	}
	group.Wait()
}
