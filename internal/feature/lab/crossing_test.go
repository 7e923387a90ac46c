package lab_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/lab"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/catalog"
	"github.com/okdup/okdup/internal/feature/lab/fault"
	"github.com/okdup/okdup/internal/testkit/depth"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/upgrade"
)

// These tests are here, and not beside the upgrade, because a rollback meets a fault that came after its
// operation, and only a test of this package can put one into a running lab. crossingtable_test.go has the table.

var (
	crossAll  = flag.Bool("cross", false, "cross every standing fault with every operation, and not a sample")
	crossSeed = flag.Uint64("cross-seed", 1, "the seed of that sample")
)

// sampledLabs is how many of the table's labs each situation gets by default.
const sampledLabs = 4

type operation string

const (
	upgrading     operation = "upgrade"
	upgradingOn   operation = "upgrade to 3.11"
	updating      operation = "update"
	rollingOut    operation = "rollout"
	undoUpgrade   operation = "rollback of the upgrade"
	undoWorkers   operation = "rollback of the workers"
	undoUpgradeOn operation = "rollback to 3.10"
	undoUpdating  operation = "rollback of an update"
	undoRollout   operation = "rollback of a rollout"
)

// situation is a cluster's past, and the operations that can be planned from there.
type situation struct {
	name      string
	installed string
	// done is applied first, unless it is empty.
	done    operation
	planned []operation
}

var situations = []situation{
	{name: "3.9", installed: "3.9", planned: []operation{upgrading}},
	{name: "3.10", installed: "3.10", planned: []operation{updating, rollingOut, upgradingOn}},
	{name: "upgraded", installed: "3.9", done: upgrading, planned: []operation{undoUpgrade, undoWorkers}},
	{name: "upgraded-on", installed: "3.10", done: upgradingOn, planned: []operation{undoUpgradeOn}},
	{name: "updated", installed: "3.10", done: updating, planned: []operation{undoUpdating}},
	{name: "rolled-out", installed: "3.10", done: rollingOut, planned: []operation{undoRollout}},
}

func (s situation) release() string {
	switch s.done {
	case upgrading:
		return "3.10"
	case upgradingOn:
		return "3.11"
	}
	return s.installed
}

func TestTheTableHasEachStandingFault(t *testing.T) {
	var want, got []string
	for _, f := range fault.All() {
		if f.Kind == fault.Standing {
			want = append(want, f.Name)
		}
	}
	for _, shared := range table {
		for _, row := range shared.rows {
			got = append(got, row.name())
			for _, s := range situations {
				shared.mustState(t, row, s)
			}
		}
	}
	for _, name := range want {
		if i := slices.Index(got, name); i >= 0 {
			got = slices.Delete(got, i, i+1)
		} else {
			t.Errorf("the fault %s has no row", name)
		}
	}
	if len(got) > 0 {
		t.Errorf("these rows are repeated, or of no standing fault: %v", got)
	}
}

// mustState also makes sure that a cell is left out only where the lab cannot have the fault.
func (shared sharedLab) mustState(t *testing.T, row row, s situation) {
	t.Helper()
	_, refusal := fault.Choose(shared.blueprint(t, s.release()), []string{row.fault})
	for _, op := range s.planned {
		switch cell := row.cells.of(op); {
		case cell.check == "" && cell.why == "":
			t.Errorf("%s, %s: the cell names neither a finding nor a reason", row.fault, op)
		case (cell.why == notInLab.why) != (refusal != nil):
			t.Errorf("%s, %s: the cell is %+v, and the lab says: %v", row.fault, op, cell, refusal)
		}
	}
}

func TestEachOperationMeetsEachStandingFault(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("a lab for every few faults")
	}
	t.Cleanup(lab.SpareCPU())
	random := rand.New(rand.NewPCG(*crossSeed, 0))
	// Not t.Parallel: the testing package would keep each lab in memory until the last had ended.
	var running errgroup.Group
	running.SetLimit(runtime.GOMAXPROCS(0))
	for _, s := range situations {
		labs := slices.DeleteFunc(slices.Clone(table), func(shared sharedLab) bool { return len(shared.rowsFor(s)) == 0 })
		if !*crossAll {
			random.Shuffle(len(labs), func(i, j int) { labs[i], labs[j] = labs[j], labs[i] })
			labs = labs[:sampledLabs]
		}
		for _, shared := range labs {
			running.Go(func() error {
				t.Run(s.name+"/"+shared.name, func(t *testing.T) { shared.cross(t, s) })
				return nil
			})
		}
	}
	_ = running.Wait() // the subtests report for themselves
}

func (shared sharedLab) rowsFor(s situation) []row {
	return slices.DeleteFunc(slices.Clone(shared.rows), func(r row) bool { return r.cells.of(s.planned[0]).unplanned })
}

// cross adds one fault after the other, and judges what each adds to the findings.
func (shared sharedLab) cross(t *testing.T, s situation) {
	// One plan that panics must not hide the other labs' results.
	defer func() {
		if cause := recover(); cause != nil {
			t.Fatalf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	c := shared.start(t, s)
	before := map[operation]diag.Findings{}
	for _, op := range s.planned {
		if shared.fromStart {
			break
		}
		before[op] = c.findings(t, op)
		if err := before[op].Err(); err != nil {
			t.Fatalf("the %s is refused without a fault: %v", op, err)
		}
	}
	for _, row := range shared.rowsFor(s) {
		if !shared.fromStart {
			if err := c.Inject(t.Context(), shared.blueprint(t, s.release()), row.fault); err != nil {
				t.Fatal(err)
			}
		}
		for _, op := range s.planned {
			now := c.findings(t, op)
			added := addedTo(before[op], now)
			if shared.fromStart {
				added = slices.DeleteFunc(added, func(f diag.Finding) bool { return slices.Contains(ofAnyLab, f.Check) })
			}
			if problem := row.cells.of(op).judge(before[op], added); problem != "" {
				t.Errorf("%s, %s: %s; the fault adds [%s]", row.fault, op, problem, summary(added))
			}
			before[op] = now
		}
	}
}

// ofAnyLab are the checks that have something to say of a small lab without faults.
var ofAnyLab = []string{"backup", "data-loss", "examples", "loose-labels", "new-add-on", "no-effect", "no-room", "node-selector", "not-done", "outage"}

// ofPlacement are the checks that follow where pods happen to run, and so any fault that moves one.
var ofPlacement = []string{"add-on-room", "disruption-budget", "no-room", "outage"}

// judge returns what is wrong with the findings that a fault has added, if anything is.
func (c cell) judge(before, added diag.Findings) string {
	if c.check != "" {
		if slices.ContainsFunc(added, c.matches) {
			return ""
		}
		return fmt.Sprintf("%s [%s] is expected", cmp.Or(string(c.severity), "an error or warning"), c.check)
	}
	for _, f := range added {
		// A warning that was there already may list other things now.
		reworded := f.Severity != diag.Error && slices.ContainsFunc(before, func(old diag.Finding) bool { return old.Check == f.Check })
		if !reworded && !slices.Contains(c.allowed, f.Check) && !slices.Contains(ofPlacement, f.Check) {
			return "no finding is expected, since " + c.why
		}
	}
	return ""
}

func (c cell) matches(f diag.Finding) bool {
	severe := f.Severity == c.severity || c.severity == "" && f.Severity != diag.Info
	return severe && slices.Contains(strings.Split(c.check, "|"), f.Check)
}

// passing matches what changes in a message while nothing happens: ages, free space and the like.
var passing = regexp.MustCompile(`\b\d+(\.\d+)? ?([smh]|[kMG]i?B)\b|\b(\d+[mh])+\d+[sm]\b`)

func addedTo(before, now diag.Findings) diag.Findings {
	key := func(f diag.Finding) string {
		return fmt.Sprint(f.Severity, f.Check, f.Host, passing.ReplaceAllString(f.Message, ""))
	}
	return slices.DeleteFunc(slices.Clone(now), func(f diag.Finding) bool {
		return slices.ContainsFunc(before, func(old diag.Finding) bool { return key(old) == key(f) })
	})
}

func summary(findings diag.Findings) string {
	var names []string
	for _, f := range findings {
		names = append(names, string(f.Severity)+" "+f.Check)
	}
	return strings.Join(slices.Compact(names), ", ")
}

// crossing is a running lab, and the way to it.
type crossing struct {
	*lab.Lab
	options upgrade.Options
	// newer is the build of the update, and changed the inventory of the rollout.
	newer, changed string
}

func (shared sharedLab) inventoryFile() string {
	return filepath.Join("..", "..", "..", "cmd", "okdup", "testdata", "clusters", cmp.Or(shared.cluster, "one-master.ini"))
}

func (shared sharedLab) inventory(t *testing.T) *inventory.Inventory {
	t.Helper()
	inv, err := inventory.Load(inventory.Options{Paths: []string{shared.inventoryFile()}, ExtraVars: shared.vars})
	if err != nil {
		t.Fatal(err)
	}
	return inv
}

func (shared sharedLab) blueprint(t *testing.T, release string) *blueprint.Cluster {
	t.Helper()
	cluster, err := blueprint.ReadAt(shared.inventory(t), release)
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

func (shared sharedLab) start(t *testing.T, s situation) *crossing {
	t.Helper()
	dir, faults := t.TempDir(), []string{"newer-build"}
	// That would move 3.11's tags while the last node still has images to pull.
	if s.done == upgradingOn {
		faults = nil
	}
	if shared.fromStart {
		faults = append(faults, shared.rows[0].fault)
	}
	running, err := lab.StartAt(t.Context(), shared.inventory(t), dir, s.installed, faults...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = running.Close() })
	access, err := lab.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	c := &crossing{Lab: running, changed: reservingCPU(t, shared.inventoryFile())}
	c.newer = catalog.Newer(shared.blueprint(t, s.installed).Product)
	c.options.Inventory, c.options.BackupDir = shared.inventoryFile(), t.TempDir()
	c.options.ExtraVars = slices.Concat(shared.vars, shared.upgradeVars)
	c.options.Lab = &upgrade.Lab{ID: access.ID, PrivateKey: access.PrivateKey, Hosts: map[string]upgrade.LabHost{}}
	for name, endpoint := range access.Hosts {
		c.options.Lab.Hosts[name] = upgrade.LabHost(endpoint)
	}
	if s.done == "" {
		return c
	}
	options := c.optionsFor(s.done)
	options.SkipChecks, options.RepoURL = shared.waivers, shared.repoURL
	outcome, err := open(t, options).Apply(t.Context(), nil, upgrade.ApplyOptions{RunOptions: patiently})
	if err != nil || !outcome.Complete {
		t.Fatalf("the %s did not end: %v", s.done, err)
	}
	return c
}

var patiently = upgrade.RunOptions{WaitTimeout: 90 * time.Second}

// reservingCPU writes an inventory whose workers have to be drained for their new configuration, and for their old one.
func reservingCPU(t *testing.T, file string) string {
	t.Helper()
	const edit = "{'key': 'kubeletArguments.system-reserved', 'value': ['cpu=100m']}"
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	old, edited := "'name': 'workers',", "'name': 'workers', 'edits': ["+edit+"],"
	if strings.Contains(string(content), "'edits': [") {
		old, edited = "'edits': [", "'edits': ["+edit+", "
	}
	changed := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(changed, []byte(strings.Replace(string(content), old, edited, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	return changed
}

func (c *crossing) optionsFor(op operation) upgrade.Options {
	options := c.options
	switch op {
	case updating:
		options.To = c.newer
	case upgradingOn:
		options.To = "3.11"
	case rollingOut, undoRollout:
		options.Inventory = c.changed
	case undoWorkers:
		options.Limit = "nodes:!masters"
	}
	return options
}

func open(t *testing.T, options upgrade.Options) *upgrade.Client {
	t.Helper()
	client, err := upgrade.Open(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

var errDeclined = errors.New("declined")

// findings plans an operation. A rollback shows its plan when it asks, and the answer is no.
func (c *crossing) findings(t *testing.T, op operation) diag.Findings {
	t.Helper()
	client := open(t, c.optionsFor(op))
	defer client.Close()
	if op == upgrading || op == upgradingOn || op == updating || op == rollingOut {
		plan, err := client.Plan(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return plan.Findings
	}
	var shown diag.Findings
	options := upgrade.RollbackOptions{RunOptions: patiently, DiscardWrites: op == undoUpgrade}
	options.Confirm = func(plan *upgrade.Plan) error {
		shown = plan.Findings
		return errDeclined
	}
	_, err := client.Rollback(t.Context(), options)
	if refusal, refused := errors.AsType[diag.Findings](err); refused {
		return refusal
	}
	if !errors.Is(err, errDeclined) {
		t.Fatalf("the %s neither asked nor was refused: %v", op, err)
	}
	return shown
}
