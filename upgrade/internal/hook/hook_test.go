package hook

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

var samples = map[string]string{
	"#!/bin/bash\ntrue":                      "script for /bin/bash",
	"#! /usr/bin/env  python -u \n":          "script for python -u",
	"#!/bin/bash\r\n":                        "has Windows line ends",
	"\ufeff#!/bin/bash\n":                    "byte-order mark",
	"#!bash\n":                               "names no program",
	"#!/usr/bin/ansible-playbook\n- hosts:":  "is a playbook",
	"- import_playbook: a.yml":               "is a playbook",
	"tasks:\n- ping:":                        "nor a list of Ansible tasks",
	"- a\n- b: [":                            "nor YAML",
	"---\n# nothing yet\n":                   "is empty",
	"$ANSIBLE_VAULT;1.1;AES256\n3030":        "tasks",
	"- block:\n  - pause: {prompt: Go on}":   "tasks that ask",
	"- ansible.builtin.pause:":               "tasks that ask",
	"- pause: seconds=5":                     "tasks",
	"- pause: {minutes: 1, prompt: Wait}":    "tasks",
	"- command: ping openshift.master.test":  "tasks",
	"- debug: msg={{ openshift.common.ip }}": "tasks with openshift.common.ip",

	"- ping:\n  loop: [1, 2]\n  loop_control: {pause: 5}":            "tasks",
	"- set_fact: {pause: true}":                                      "tasks",
	"- pause:\n  args: {seconds: 5}":                                 "tasks",
	"- name: Give it a few minutes\n  pause: {prompt: Go on}":        "tasks that ask",
	"- block: []\n  always:\n  - pause:":                             "tasks that ask",
	"- ping:\n  when: openshift.common.is_containerized | bool":      "tasks with openshift.common.is_containerized",
	"- assert: {that: [a, not openshift.node.schedulable]}":          "tasks with openshift.node.schedulable",
	"- ping:\n  when: inventory_hostname == 'openshift.master.test'": "tasks",
}

func verdict(f *File) string {
	switch {
	case f.Fault != nil:
		return f.Fault.Problem
	case !f.IsTasks():
		return "script for " + f.Program()
	case f.Asks:
		return "tasks that ask"
	case f.Fact != "":
		return "tasks with " + f.Fact
	}
	return "tasks"
}

func TestWhatAFileIs(t *testing.T) {
	for text, want := range samples {
		f := parse("/hook", []byte(text))
		if got := verdict(f); got != want && (f.Fault == nil || !strings.Contains(got, want)) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestTheFirstLineIsSplitAsByLinux(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		gap := rapid.StringMatching(`[ \t]{1,3}`).Draw(t, "gap")
		want := []string{rapid.StringMatching(`/[a-z/$'"]{1,9}`).Draw(t, "program"), rapid.StringMatching(`-[a-z ;$]{0,9}x`).Draw(t, "argument")}
		want = want[:rapid.IntRange(1, 2).Draw(t, "words")]
		if got := parse("/hook", []byte("#!"+gap+strings.Join(want, gap)+gap+"\nrest")).Interpreter; !slices.Equal(got, want) {
			t.Fatalf("got %q", got)
		}
	})
}

func FuzzFile(f *testing.F) {
	for text := range samples {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if file := parse("/hook", content); verdict(file) == "" || file.Fault != nil && file.Fault.Fix == "" {
			t.Errorf("no cause or no fix: %+v", file.Fault)
		}
	})
}

// The real-parts lab runs tasks on its hosts. This covers what that has no occasion for.
func TestRealAnsible(t *testing.T) {
	if _, err := exec.LookPath(Program); err != nil || testing.Short() {
		t.Skip("it needs " + Program + ", which takes seconds to start")
	}
	dir := filepath.Join(t.TempDir(), "it's $(a) b=c")
	if err := os.CopyFS(dir, os.DirFS("../../../inventory/testdata/vault/site")); err != nil {
		t.Fatal(err)
	}
	write := func(name, text string) string {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("ANSIBLE_CONFIG", write("ansible.cfg", "[defaults]\ntransport = local\ngathering = explicit\nask_vault_pass = True\nask_pass = True\n"))
	a := &Ansible{
		Inventories: []string{filepath.Join(dir, "hosts"), write("more", "[masters]\nz.test\na.test")}, Flags: []string{"--extra-vars=given=too"},
		Groups: map[string][]string{"ordered": {"z.test", "m1.test", "a.test"}}, Password: "{{ typed }}", Vaults: []Vault{{"default", "plain sailing 1.1"}},
		Hide: strings.NewReplacer("sudo-in-ini", "HIDDEN").Replace,
	}
	write("beside", "near")
	tasks := Read(write("tasks.yml", `
- debug:
    msg: "{{ [inventory_hostname, l_kubelet_node_name, groups.ordered[0], given, ansible_password, lookup('file', 'beside'), inventory_dir | basename] | join('|') }}"
- fail:
    msg: "it is {{ ansible_become_pass }}"
`))
	var said []string
	err := a.Run(t.Context(), tasks, Target{Host: "m1.test", Node: "node.test"}, func(line string) { said = append(said, line) })
	if want := `"m1.test|node.test|z.test|too|{{ typed }}|near|it's $(a) b=c"`; strings.Count(strings.Join(said, "\n"), want) != 1 {
		t.Errorf("want %s in:\n%s", want, strings.Join(said, "\n"))
	}
	if err == nil || !strings.HasSuffix(err.Error(), `"msg": "it is HIDDEN"}`) {
		t.Errorf("the error is to end with the failed task: %v", err)
	}

	unknown := Read(write("tasks.yml", "- oc_obj: {password: hunter2}"))
	if err := a.Check(t.Context(), unknown); err == nil || !strings.Contains(err.Error(), "oc_obj") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the check is to name the module, and not to quote the file: %v", err)
	}
	if err := a.Run(t.Context(), tasks, Target{Host: "m1.test", Node: "node.test"}, nil); err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Errorf("a changed file gave %v", err)
	}
}
