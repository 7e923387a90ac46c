package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/localfile"
	"github.com/okdup/okdup/upgrade"
)

// spentPlanFile has the checksum of the saved plan, once that has been finished or set aside.
var spentPlanFile = filepath.Join(stateDir, "plan.spent")

// checksumOf is nil for a file that cannot be read.
func checksumOf(path string) []byte {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	return fmt.Appendf(nil, "%x\n", sha256.Sum256(content))
}

// unspentPlan is the saved plan that may bind "apply -i", or nil.
func unspentPlan() (*upgrade.Plan, error) {
	spent, err := os.ReadFile(spentPlanFile)
	if err == nil && bytes.Equal(spent, checksumOf(defaultPlanFile)) {
		return nil, nil
	}
	plan, err := savedPlan()
	return plan, withFix(err, "add --replan to set it aside")
}

// spendPlan does nothing if the checksum is not the saved plan's: another may have been saved during the run.
func spendPlan(checksum []byte) error {
	if checksum == nil || !bytes.Equal(checksum, checksumOf(defaultPlanFile)) {
		return nil
	}
	if err := localfile.Replace(spentPlanFile, checksum); err != nil {
		return fmt.Errorf("write %s: %w", spentPlanFile, err)
	}
	return nil
}

// settingAside spends the saved plan as soon as a run for its cluster is confirmed, so that the run can be resumed without --replan.
func settingAside(confirm func(*upgrade.Plan) error) func(*upgrade.Plan) error {
	checksum := checksumOf(defaultPlanFile)
	saved, _ := savedPlan() // one that is damaged is set aside too
	return func(left *upgrade.Plan) error {
		if err := confirm(left); err != nil {
			return err
		}
		if saved != nil && !planTarget(saved).sameCluster(target{cluster: left.Cluster}) {
			return nil
		}
		return spendPlan(checksum)
	}
}

// checkPlanIsMeant refuses a bare apply if the environment, or a run since the plan was saved, names another cluster.
func checkPlanIsMeant(c *cli.Context, plan *upgrade.Plan) error {
	targets := []target{planTarget(plan)}
	last, err := lastRunTarget()
	if err != nil {
		return err
	}
	if last != nil && last.reachable(c) && last.saved.After(targets[0].saved) {
		targets = append(targets, *last)
	}
	_, err = agreedTarget(targets, "name the plan, with 'okdup apply "+defaultPlanFile+"', or the cluster, with -i INVENTORY")
	return err
}
