// Package lab simulates the OKD cluster that an inventory describes, and serves it over real
// SSH, SFTP and HTTPS on loopback. docs/development.md says what it simulates and what it records.
package lab

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"net/http"
	"os"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/audit"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/fault"
	"github.com/okdup/okdup/internal/feature/lab/machine"
	"github.com/okdup/okdup/internal/feature/lab/master"
	"github.com/okdup/okdup/inventory"
)

//go:embed example.ini
var example []byte

// Example is the built-in example inventory.
func Example() []byte { return slices.Clone(example) }

// ExampleAt is the example for a lab that starts at this release.
func ExampleAt(release string) []byte {
	if release != blueprint.LastRelease {
		return Example()
	}
	return bytes.Replace(example, []byte(`openshift_release="3.10"`), []byte(`openshift_release="3.11"`), 1)
}

// Violation is something that a real cluster would have let happen, and suffered from.
type Violation = audit.Violation

// Lab is a running cluster.
type Lab struct {
	dir      string
	options  Options
	cluster  *blueprint.Cluster
	store    *apiserver.Store
	plane    *master.Plane
	watcher  *audit.Watcher
	machines map[string]*machine.Machine
	faults   *fault.Set
	site     fault.Site

	ctx     context.Context
	cancel  context.CancelFunc
	control *http.Server
	closers []func() error
	close   func() error
	done    chan struct{}

	mu sync.Mutex
	// final holds the violations as they stood when the lab was closed.
	final *[]Violation
}

// Start builds the inventory's cluster at 3.9 in this process, writes the files that reach it into
// dir, and returns once all its pods are ready. ctx limits only that wait: the lab runs until Close.
//
// Each of faults is a NAME or NAME@HOST from fault.All. A wrong one is a *fault.SpecError.
//
// The lab reads many settings, and inv then counts them as used. Give it an Inventory of its own.
func Start(ctx context.Context, inv *inventory.Inventory, dir string, faults ...string) (*Lab, error) {
	return StartAt(ctx, inv, dir, blueprint.OldRelease, faults...)
}

// StartAt is Start for a cluster that was installed at "3.9", "3.10" or "3.11".
func StartAt(ctx context.Context, inv *inventory.Inventory, dir, release string, faults ...string) (*Lab, error) {
	return StartWith(ctx, inv, dir, Options{Release: release, Faults: faults})
}

// StartWith is Start with every option.
func StartWith(ctx context.Context, inv *inventory.Inventory, dir string, options Options) (*Lab, error) {
	cluster, err := blueprint.ReadAt(inv, options.Release)
	if err != nil {
		return nil, err
	}
	l := &Lab{options: options, cluster: cluster, store: apiserver.NewStore(), machines: map[string]*machine.Machine{}, done: make(chan struct{})}
	if l.faults, err = fault.Choose(cluster, options.Faults); err != nil {
		return nil, err
	}
	if l.dir, err = claim(dir); err != nil {
		return nil, err
	}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	l.close = sync.OnceValue(l.shutDown)
	if err := l.build(ctx); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// SpareCPU lets the whole process's heap grow to five times what is live, unless GOGC is set or that is
// gigabytes. A lab keeps little and allocates much, so collecting takes a fifth of its CPU otherwise.
func SpareCPU() (undo func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	percent, limit := debug.SetGCPercent(400), debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(limit, 8<<30))
	return func() { debug.SetGCPercent(percent); debug.SetMemoryLimit(limit) }
}

// Close ends the lab and removes its credentials from its folder.
func (l *Lab) Close() error { return l.close() }

// Done is closed when the lab has ended, by Close or by Stop.
func (l *Lab) Done() <-chan struct{} { return l.done }

// Violations lists the rules that have been broken so far.
func (l *Lab) Violations() []Violation {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.final != nil {
		return slices.Clone(*l.final)
	}
	return l.watcher.Violations()
}

// syncScratch is where a node's sync pod downloads its ConfigMap, again and again.
const syncScratch = "/etc/origin/node/tmp"

// State describes every host and every API object, apart from heartbeats. It stays the same for as
// long as nothing is changed.
func (l *Lab) State() map[string]string {
	// What the controllers make of an earlier write belongs to that write.
	l.plane.Settle()
	state := map[string]string{}
	for key, value := range l.store.Dump() {
		state["api "+key] = value
	}
	for name, m := range l.machines {
		for key, value := range m.State(syncScratch, "/var/cache") {
			state[name+" "+key] = value
		}
	}
	return state
}

// Exec runs a bash script as root on the host with this inventory name, and returns all that it
// printed. What it changes does not count as a change before the backup.
func (l *Lab) Exec(host, script string) (output string, code int) {
	m := l.machines[host]
	if m == nil {
		return fmt.Sprintf("the lab has no host named %q\n", host), 255
	}
	l.watcher.Excuse(func() { output, code = m.Run(l.ctx, script) })
	return output, code
}
