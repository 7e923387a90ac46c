package upgrade

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

// These tests use one Client for several calls, and expect of each what a new Client gives.

func TestABackupFollowsAnApplyOnOneClient(t *testing.T) {
	if testing.Short() {
		t.Skip("it adds no concurrency")
	}
	t.Parallel()
	client := rehearse(t, "small.ini").open(t)
	options := ApplyOptions{Phase: "prepare", RunOptions: RunOptions{WaitTimeout: patientWait}}
	if _, err := client.Apply(t.Context(), nil, options); err != nil {
		t.Fatal(err)
	}
	taken, err := client.Backup(t.Context(), BackupOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if !taken.Whole || len(taken.Files) != 3 {
		t.Errorf("the backup has %d files, not a snapshot and two archives: %v", len(taken.Files), taken.Findings)
	}
}

func TestAPlanIsTheSameAfterOtherCalls(t *testing.T) {
	if testing.Short() {
		t.Skip("it adds no concurrency")
	}
	t.Parallel()
	// A backup and a rollback pass over the broken node-config.yaml, which a plan has to refuse.
	broken := rehearse(t, "small.ini", "host-config")
	t.Run("backup", func(t *testing.T) {
		client := broken.open(t)
		if _, err := client.Backup(t.Context(), BackupOptions{}); err != nil {
			t.Fatal(err)
		}
		broken.mustPlanAsANewClient(t, client)
	})
	t.Run("rollback", func(t *testing.T) {
		client := broken.open(t)
		if _, err := client.Rollback(t.Context(), RollbackOptions{}); err == nil {
			t.Fatal("a cluster that was never upgraded was rolled back")
		}
		broken.mustPlanAsANewClient(t, client)
	})
	// An offline plan assumes the upgrade, whatever release the inventory names.
	t.Run("offline plan", func(t *testing.T) {
		last := rehearseAt(t, "3.11", "small.ini")
		last.options.ExtraVars = []string{"openshift_release=3.11"}
		client := last.open(t)
		client.PlanOffline()
		last.mustPlanAsANewClient(t, client)
	})
}

func (r *rehearsal) mustPlanAsANewClient(t *testing.T, used *Client) {
	t.Helper()
	got, err := used.Plan(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	want := r.plan(t)
	if diff := cmp.Diff(want.Findings, got.Findings); diff != "" {
		t.Errorf("the findings differ from a new client's:\n%s", diff)
	}
	if len(got.Steps) != len(want.Steps) {
		t.Errorf("the plan has %d steps, and a new client's has %d", len(got.Steps), len(want.Steps))
	}
}
