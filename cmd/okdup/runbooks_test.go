package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/internal/feature/lab"
	"github.com/okdup/okdup/internal/testkit/depth"
	"github.com/okdup/okdup/inventory"
)

var runbooks = []string{"upgrading.md", "changing-nodes.md", "nodes.md", "patching.md", "certificates.md", "restore.md", "recovery.md"}

// A story follows sections of the runbooks, one after another, on one lab of testdata/clusters/runbooks.ini.
type story struct {
	name, release string
	faults        []string
	// built holds replacements in the inventory before the lab is built, and edited those that the operator makes afterwards.
	built, edited []string
	sections      []string
}

var (
	threeMasters = []string{"master1.", "master[1:3].", "[OSEv3:vars]\n", "[OSEv3:vars]\nopenshift_master_cluster_hostname=api.example.com\n"}
	moreWorkers  = []string{
		"node1.", "node[1:2].",
		"[OSEv3:children]\n", "[new_nodes]\nnode4.example.com openshift_node_group_name=node-config-compute\n[OSEv3:children]\nnew_nodes\n",
	}
)

var stories = []story{
	{
		name: "upgrade and back to 3.9", release: "3.9",
		sections: []string{
			"upgrading.md#prepare-the-inventory", "upgrading.md#upgrade-to-310", "recovery.md#go-on",
			"recovery.md#one-worker-back-to-39", "recovery.md#the-whole-cluster-back-to-39",
		},
	},
	{
		name: "upgrade and back to 3.10", release: "3.10",
		sections: []string{"upgrading.md#upgrade-to-311", "recovery.md#back-to-310"},
	},
	{
		name: "update", release: "3.11", faults: []string{"newer-build"},
		sections: []string{"upgrading.md#update-to-a-newer-build", "recovery.md#roll-back"},
	},
	{
		name: "rollout", release: "3.11", edited: []string{"['80']", "['60']"},
		sections: []string{"changing-nodes.md#roll-the-change-out", "changing-nodes.md#going-back"},
	},
	{
		name: "nodes", release: "3.11", faults: []string{"host-lost@node1.example.com", "os-updates"}, built: moreWorkers,
		sections: []string{"nodes.md#replace-a-lost-node", "nodes.md#add-nodes", "nodes.md#remove-nodes", "patching.md#patch-the-hosts"},
	},
	{
		name: "certificates and backups", release: "3.11",
		sections: []string{
			"restore.md#take-a-backup", "restore.md#restore-a-backup",
			"certificates.md#approve-the-nodes-requests", "certificates.md#list-and-renew-them", "certificates.md#extend-the-cas",
		},
	},
	{
		name: "lost quorum", release: "3.11", faults: []string{"quorum-lost"}, built: threeMasters,
		sections: []string{"restore.md#recover-from-a-member"},
	},
	{
		name: "lost master", release: "3.11", faults: []string{"master-lost"}, built: threeMasters,
		sections: []string{"restore.md#rebuild-a-master-or-a-member"},
	},
}

// Every command in a runbook's code blocks has to succeed as it is printed, and do the cluster no harm.
func TestRunbooksWorkOnTheLab(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("a lab for each story")
	}
	t.Parallel()
	commands := runbookCommands(t)
	for section := range commands {
		if !slices.ContainsFunc(stories, func(s story) bool { return slices.Contains(s.sections, section) }) {
			t.Errorf("no story follows %s", section)
		}
	}
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			running := s.start(t, dir)
			for _, section := range s.sections {
				if len(commands[section]) == 0 {
					t.Fatalf("%s has no commands", section)
				}
				for _, line := range commands[section] {
					command := exec.CommandContext(t.Context(), "okdup", argumentsOnLab(t, dir, line)...)
					command.Dir = dir
					if output, err := command.CombinedOutput(); err != nil {
						t.Fatalf("%s: okdup %s: %v\n%s", section, line, err, output)
					}
				}
			}
			if violations := running.Violations(); len(violations) > 0 {
				t.Errorf("violations: %v", violations)
			}
		})
	}
}

// start leaves the operator's inventory in dir/hosts, and its lab in dir/lab.
func (s story) start(t *testing.T, dir string) *lab.Lab {
	t.Helper()
	hosts, text := filepath.Join(dir, "hosts"), fileText(t, "testdata/clusters/runbooks.ini")
	edit := func(replacements []string) {
		text = strings.NewReplacer(replacements...).Replace(text)
		if err := os.WriteFile(hosts, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	edit(s.built)
	inv, err := inventory.Load(inventory.Options{Paths: []string{hosts}})
	if err != nil {
		t.Fatal(err)
	}
	running, err := lab.StartAt(t.Context(), inv, filepath.Join(dir, "lab"), s.release, s.faults...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = running.Close() })
	edit(s.edited)
	return running
}

// runbookCommands lists what follows "okdup" in the shell blocks of each section, without the comments.
func runbookCommands(t *testing.T) map[string][]string {
	t.Helper()
	commands := map[string][]string{}
	for _, page := range runbooks {
		section, inShell := page, false
		for line := range strings.SplitSeq(fileText(t, filepath.Join(docsFolder, page)), "\n") {
			switch {
			case strings.HasPrefix(line, "```"):
				inShell = line == "```sh"
			case inShell:
				line, _, _ = strings.Cut(line, " #")
				arguments, isOurs := strings.CutPrefix(strings.TrimSpace(line), "okdup ")
				if !isOurs {
					t.Fatalf("%s has a command that this test cannot run: %s", section, line)
				}
				commands[section] = append(commands[section], arguments)
			case strings.HasPrefix(line, "#"):
				section = page + "#" + anchorOf(line)
			}
		}
	}
	return commands
}

var (
	asksFirst     = regexp.MustCompile(`^(apply|rollback|restore|nodes|certs renew)\b`)
	needsNoAnswer = regexp.MustCompile(`--(dry-run|yes)\b`)
	reachesNoHost = regexp.MustCompile(`--(offline|check)\b`)
)

// argumentsOnLab points a command at the lab, answers its question, and takes the newest backup for BACKUP.
func argumentsOnLab(t *testing.T, dir, line string) []string {
	t.Helper()
	args := strings.Fields(line)
	if i := slices.Index(args, "BACKUP"); i >= 0 {
		backups, err := filepath.Glob(filepath.Join(dir, ".okdup", "backups", "backup-*"))
		if len(backups) == 0 {
			t.Fatalf("no backup for %q: %v", line, err)
		}
		args[i] = slices.Max(backups)
	}
	if asksFirst.MatchString(line) && !needsNoAnswer.MatchString(line) {
		args = append(args, "--yes")
	}
	if !reachesNoHost.MatchString(line) {
		args = append(args, "--lab", "lab")
	}
	return args
}
