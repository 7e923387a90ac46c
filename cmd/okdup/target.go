package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/upgrade"
)

const inventoryVariable = "ANSIBLE_INVENTORY"

// target is a cluster that a command without -i may be meant for.
type target struct {
	// source says what names it.
	source  string
	saved   time.Time
	cluster upgrade.Identity
	request upgrade.Request
}

func (t target) inventories() []string {
	return append([]string{t.request.Inventory}, t.request.MoreInventories...)
}

func (t target) String() string {
	return fmt.Sprintf("%s names %s (%s)", t.source, report.Path(t.request.Inventory), t.cluster.URL)
}

func (t target) sameCluster(other target) bool {
	return t.cluster.CA == other.cluster.CA && t.cluster.Lab == other.cluster.Lab
}

// reachable keeps a lab's files from leading to real hosts, and the reverse.
func (t target) reachable(c *cli.Context) bool { return (t.cluster.Lab != "") == c.IsSet("lab") }

// savedPlan is nil if there is none.
func savedPlan() (*upgrade.Plan, error) {
	if _, err := os.Lstat(defaultPlanFile); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return upgrade.LoadPlan(defaultPlanFile)
}

func planTarget(plan *upgrade.Plan) target {
	return target{source: "the saved plan", saved: modified(defaultPlanFile), cluster: plan.Cluster, request: plan.Request}
}

// modified is zero for a file that cannot be seen.
func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// knownTargets lists the saved plan's and the last run's, the newer first.
func knownTargets(c *cli.Context) (targets []target, err error) {
	plan, err := savedPlan()
	if err != nil {
		return nil, withFix(err, "name the cluster with -i INVENTORY")
	}
	if plan != nil {
		targets = append(targets, planTarget(plan))
	}
	last, err := lastRunTarget()
	if err != nil {
		return nil, err
	}
	if last != nil {
		targets = append(targets, *last)
	}
	slices.SortStableFunc(targets, func(a, b target) int { return b.saved.Compare(a.saved) })
	return slices.DeleteFunc(targets, func(t target) bool { return !t.reachable(c) }), nil
}

// agreedTarget refuses unless the targets and the environment all name one cluster. There is at least one target.
func agreedTarget(targets []target, fix string) (target, error) {
	chosen := slices.IndexFunc(targets, agreesWithEnvironment)
	if chosen >= 0 && !slices.ContainsFunc(targets, func(t target) bool { return !t.sameCluster(targets[chosen]) }) {
		return targets[chosen], nil
	}
	lines := []string{"it is not clear which cluster is meant:"}
	for _, t := range targets {
		lines = append(lines, t.String())
	}
	if paths := os.Getenv(inventoryVariable); paths != "" {
		lines = append(lines, inventoryVariable+" names "+paths)
	}
	return target{}, diag.Findings{{Check: "which-cluster", Severity: diag.Error, Message: strings.Join(lines, "\n"), Fix: fix}}
}

// agreesWithEnvironment goes by the files, since two inventories can give different hosts the same names.
func agreesWithEnvironment(t target) bool {
	paths := os.Getenv(inventoryVariable)
	return paths == "" || slices.EqualFunc(strings.Split(paths, ","), t.inventories(), func(named, stored string) bool {
		a, _ := os.Stat(strings.TrimSpace(named)) // a file that cannot be seen is the same as no other
		b, _ := os.Stat(stored)
		return os.SameFile(a, b)
	})
}

// recoveryRequest is the command line. If that names no inventory, it is laid over the way to the hosts
// that the saved plan or the last run took.
func recoveryRequest(c *cli.Context) (upgrade.Request, error) {
	if c.IsSet("inventory") {
		return requestOf(c, upgrade.Request{}), nil
	}
	targets, err := knownTargets(c)
	if err != nil || len(targets) == 0 {
		return requestOf(c, upgrade.Request{}), err
	}
	agreed, err := agreedTarget(targets, "name it with -i INVENTORY")
	was := agreed.request
	return requestOf(c, upgrade.Request{
		Inventory: was.Inventory, MoreInventories: was.MoreInventories, VaultIDs: was.VaultIDs, ExtraVars: was.ExtraVars,
		MaxUnavailable: was.MaxUnavailable, BackupDir: was.BackupDir,
		User: was.User, PrivateKeyFile: was.PrivateKeyFile, Become: was.Become, SSHArgs: was.SSHArgs,
	}), err
}

// openRecovery opens the cluster of recoveryRequest. It takes a nil log for none.
func openRecovery(c *cli.Context, log io.Writer) (*upgrade.Client, error) {
	request, err := recoveryRequest(c)
	if err != nil {
		return nil, err
	}
	return openCluster(c, request, log)
}

// rollbackTarget also gives the saved plan, or nil. With -i a rollback needs none, and a damaged one does not hold it up.
func rollbackTarget(c *cli.Context) (upgrade.Request, *upgrade.Plan, error) {
	request, err := recoveryRequest(c)
	if err != nil {
		return request, nil, err
	}
	plan, err := savedPlan()
	if damage, is := errors.AsType[diag.Findings](err); is {
		damage[0].Severity, damage[0].Fix = diag.Warning, "none: the rollback goes on without it"
		err = report.Findings(c.App.ErrWriter, damage)
	}
	return request, plan, err
}

// withFix puts another remedy before those of a refusal.
func withFix(refusal error, fix string) error {
	findings, _ := errors.AsType[diag.Findings](refusal)
	for i := range findings {
		findings[i].Fix = fix + "; or " + findings[i].Fix
	}
	return refusal
}
