package upgrade

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"github.com/okdup/okdup/diag"
)

// released holds what the first release stored. Its README says how.
const released = "testdata/d55d936"

const hostStateDir = "/var/lib/okdup"

func releasedBackup(t *testing.T) (dir string) {
	t.Helper()
	archive, err := zip.OpenReader(filepath.Join(released, "backup.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	dir = t.TempDir()
	if err := os.CopyFS(dir, archive); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestTheFirstReleasesBackupIsRead(t *testing.T) {
	t.Parallel()
	dir := releasedBackup(t)
	checked, err := CheckBackup(dir)
	if err != nil {
		t.Fatal(err)
	}
	if !checked.Whole || len(checked.Files) != 3 || checked.Files[0].Keys != 172 {
		t.Fatalf("the backup is not a whole one of a snapshot and two archives: %+v", checked)
	}

	if err := os.Truncate(filepath.Join(dir, "hosts", "n1.test.tar.gz"), 100); err != nil {
		t.Fatal(err)
	}
	if checked, err = CheckBackup(dir); err != nil || checked.Whole {
		t.Errorf("a damaged archive was not found: %+v, %v", checked, err)
	}
}

// The lab that the backup is from has ended, so the manifest is given this one's CA. The test ends at the plan,
// since a lab's etcd loads only its own snapshots.
func TestTheFirstReleasesBackupCanBeRestored(t *testing.T) {
	if testing.Short() {
		t.Skip("it adds no concurrency")
	}
	t.Parallel()
	r := rehearse(t, "small.ini")
	options := RestoreOptions{RunOptions: patiently, Backup: releasedBackup(t), DiscardWrites: true}
	plan, err := r.open(t).PlanRestore(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.ContainsFunc(plan.Findings, func(f diag.Finding) bool { return f.Check == "backup-cluster" && f.Blocking }) {
		t.Fatalf("another cluster's backup is not refused: %v", plan.Findings)
	}

	checked, err := CheckBackup(options.Backup)
	if err != nil {
		t.Fatal(err)
	}
	manifest := filepath.Join(options.Backup, "manifest.json")
	text, err := os.ReadFile(manifest)
	if err != nil {
		t.Fatal(err)
	}
	writePrivate(t, manifest, []byte(strings.Replace(string(text), checked.Cluster.CA, plan.Cluster.CA, 1)))
	if plan, err = r.open(t).PlanRestore(t.Context(), options); err != nil {
		t.Fatal(err)
	}
	if err := plan.Findings.Err(); err != nil || plan.WayBack.Restores != checked.Files[0].Path {
		t.Errorf("the plan is not to restore the backup's snapshot: %+v, %v", plan.WayBack, err)
	}
}

func TestTheFirstReleasesPlanIsAppliedOrRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("it adds no concurrency")
	}
	t.Parallel()
	r := rehearse(t, "small.ini")
	r.applyOrRefuseReleasedPlan(t)
	r.mustBeClean(t)
}

func TestTheFirstReleasesUnfinishedUpgrade(t *testing.T) {
	if testing.Short() {
		t.Skip("the sweep has its concurrency")
	}
	t.Parallel()
	t.Run("is finished, and then rolled back", func(t *testing.T) {
		t.Parallel()
		r := rehearse(t, "small.ini")
		before := r.lasting()
		operation := r.stopAsReleased(t)
		r.mustHaveOnly(t, operation, "Partial")

		r.applyOrRefuseReleasedPlan(t)
		if err := applyAll(t.Context(), r.open(t)); err != nil {
			t.Fatal(err)
		}
		r.mustHaveOnly(t, operation, "Completed")
		if nodes := r.must(t, "m1.test", "oc get nodes"); strings.Contains(nodes, "SchedulingDisabled") {
			t.Errorf("the stored cordon was not lifted:\n%s", nodes)
		}
		r.mustBeClean(t)
		if checked, err := CheckBackup(filepath.Join(r.options.BackupDir, operation)); err != nil || !checked.Whole {
			t.Errorf("the operation's backups are not whole: %+v, %v", checked, err)
		}

		if err := rollBackAll(t.Context(), r.open(t)); err != nil {
			t.Fatal(err)
		}
		r.mustBeAsBefore(t, before)
	})
	t.Run("is rolled back", func(t *testing.T) {
		t.Parallel()
		r := rehearse(t, "small.ini")
		before := r.lasting()
		operation := r.stopAsReleased(t)
		if err := rollBackAll(t.Context(), r.open(t)); err != nil {
			t.Fatal(err)
		}
		r.mustBeAsBefore(t, before)
		r.mustHaveOnly(t, operation, "RolledBack")
	})
}

// applyOrRefuseReleasedPlan allows a refusal, since a later okdup may have work that the plan did not approve.
func (r *rehearsal) applyOrRefuseReleasedPlan(t *testing.T) {
	t.Helper()
	saved, err := LoadPlan(filepath.Join(released, "plan.json"))
	if err != nil {
		t.Fatal(err)
	}
	saved.Cluster = r.plan(t).Cluster
	outcome, err := r.open(t).Apply(t.Context(), saved, ApplyOptions{RunOptions: RunOptions{WaitTimeout: patientWait}})
	refusal, refused := errors.AsType[diag.Findings](err)
	if !refused {
		if err != nil || !outcome.Complete {
			t.Fatalf("the plan was neither refused nor applied to its end: %v", err)
		}
		return
	}
	if outcome.Changed {
		t.Error("the plan was refused after a change")
	}
	for _, f := range refusal {
		if f.Severity == diag.Error && (f.Check != "plan-stale" || !strings.Contains(f.Fix, "plan again")) {
			t.Errorf("the refusal does not say to plan again: %v", f)
		}
	}
}

func (r *rehearsal) mustHaveOnly(t *testing.T, operation, state string) {
	t.Helper()
	status, err := r.open(t).Status(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	history := status.History
	if len(history) != 1 || history[0].ID != operation || history[0].Kind != "upgrade" || history[0].State != state {
		t.Errorf("the history is not that of %s alone, as %s: %+v", operation, state, history)
	}
}

// releasedManifest is the part of a backup's manifest that differs from lab to lab.
type releasedManifest struct {
	Operation string
	Cluster   struct{ CA string }
	Files     []struct {
		Kind, Path, Host, OnHost, SHA256 string
		Size                             int
	}
}

// stopAsReleased takes the lab to where the first release stopped, and leaves only that release's records of it.
func (r *rehearsal) stopAsReleased(t *testing.T) (operation string) {
	t.Helper()
	text := readFixture(t, "manifest.json")
	var manifest releasedManifest
	if err := json.Unmarshal([]byte(text), &manifest); err != nil {
		t.Fatal(err)
	}
	// The records wait here, as they would have been before the first change.
	const staged = "/root/released"
	hosts := []string{"m1.test", "n1.test"}
	for _, host := range hosts {
		r.copyOriginals(t, host, staged, manifest.Operation)
	}

	local := filepath.Join(r.options.BackupDir, manifest.Operation)
	pairs := []string{manifest.Cluster.CA, r.plan(t).Cluster.CA, "/srv/okd/" + DefaultBackupDir, r.options.BackupDir}
	for _, file := range manifest.Files {
		content := r.makeBackupFile(t, file.Host, file.Kind, staged+strings.TrimPrefix(file.OnHost, hostStateDir))
		writePrivate(t, filepath.Join(local, file.Path), content)
		pairs = append(pairs, file.SHA256, fmt.Sprintf("%x", sha256.Sum256(content)))
		for _, form := range []string{`"size":%d,`, `"size": %d,`} {
			pairs = append(pairs, fmt.Sprintf(form, file.Size), fmt.Sprintf(form, len(content)))
		}
	}
	forThisLab := strings.NewReplacer(pairs...)
	writePrivate(t, filepath.Join(local, "manifest.json"), []byte(forThisLab.Replace(text)))

	r.stopAtWorkersPackages(t)
	for _, host := range hosts {
		r.copyRecords(t, host, staged, forThisLab)
		r.must(t, host, "rm -rf "+hostStateDir+" && mv "+staged+" "+hostStateDir+" && chmod 700 "+hostStateDir)
	}
	return manifest.Operation
}

// copyOriginals keeps the files that the stored list marks as kept.
func (r *rehearsal) copyOriginals(t *testing.T, host, staged, operation string) {
	t.Helper()
	script := []string{"set -e"}
	for entry := range strings.SplitSeq(readFixture(t, "hosts", host, operation, "originals.list"), "\x00") {
		if original, kept := strings.CutPrefix(entry, "+"); kept {
			copied := path.Join(staged, operation, "originals", original)
			script = append(script, "mkdir -p "+shellescape.Quote(path.Dir(copied)), "cp -a "+shellescape.QuoteCommand([]string{original, copied}))
		}
	}
	r.must(t, host, strings.Join(script, "\n"))
}

func (r *rehearsal) makeBackupFile(t *testing.T, host, kind, file string) []byte {
	t.Helper()
	command := "tar -czf " + file + " -C / etc/origin"
	if kind == "etcd" {
		command = ". /etc/profile.d/etcdctl.sh; etcdctl3 snapshot save " + file
	}
	r.must(t, host, command)
	return r.readFile(t, host, file)
}

// stopAtWorkersPackages leaves the master converted, and the worker drained and stopped. Its backups go elsewhere.
func (r *rehearsal) stopAtWorkersPackages(t *testing.T) {
	t.Helper()
	hook := filepath.Join(t.TempDir(), "hide-yum.sh")
	writePrivate(t, hook, []byte("#!/bin/bash\nmv /usr/bin/yum /root/\n"))
	stopping := *r
	stopping.options.ExtraVars = []string{"openshift_node_upgrade_pre_hook=" + hook}
	stopping.options.BackupDir = t.TempDir()
	if err := applyAll(t.Context(), stopping.open(t)); err == nil || !strings.Contains(err.Error(), "yum") {
		t.Fatalf("the upgrade did not stop at the worker's packages: %v", err)
	}
	r.must(t, "n1.test", "mv /root/yum /usr/bin/")
}

func (r *rehearsal) copyRecords(t *testing.T, host, staged string, forThisLab *strings.Replacer) {
	t.Helper()
	records := os.DirFS(filepath.Join(released, "hosts", host))
	err := fs.WalkDir(records, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content := base64.StdEncoding.EncodeToString([]byte(forThisLab.Replace(readFixture(t, "hosts", host, name))))
		file := path.Join(staged, name)
		r.must(t, host, fmt.Sprintf("mkdir -p %s && echo %s | base64 -d >%s", path.Dir(file), content, file))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func readFixture(t *testing.T, parts ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(slices.Insert(parts, 0, released)...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func writePrivate(t *testing.T, file string, content []byte) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, content, 0o600)); err != nil {
		t.Fatal(err)
	}
}
