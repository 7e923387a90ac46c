package host

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/remote"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t rapid.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func refused(t rapid.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

// programs maps the names of stand-ins to their shell code.
type programs map[string]string

// run runs a command under real bash, with the stand-ins first on its PATH.
func run(t *testing.T, command remote.Command, standIns programs) (string, error) {
	t.Helper()
	dir := t.TempDir()
	for name, code := range standIns {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+code+"\n"), 0o700))
	}
	process := exec.Command(command.Args[0], command.Args[1:]...)
	process.Dir, process.Env = dir, []string{"LC_ALL=C", "PATH=" + dir + ":" + os.Getenv("PATH")}
	process.Stdin = bytes.NewReader(command.Stdin)
	out, err := process.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, failure.Stderr)
	}
	return string(out), err
}

func TestObserve(t *testing.T) {
	machine := programs{
		"hostname":   `case $1 in -f) echo n1.example ;; *) echo n1 ;; esac`,
		"ip":         `printf '1: lo    inet 127.0.0.1/8 scope host lo\n2: eth0    inet 192.0.2.1/24 brd 192.0.2.255\n2: eth0    inet6 fe80::1/64 scope link\n'`,
		"getenforce": "echo Permissive",
		"rpm":        `printf 'package\torigin\t3.1.0\t1.el7\npackage\torigin-node\t3.10.0\t2.el7\n'`,
		"systemctl":  `printf 'LoadState=loaded\nActiveState=activating\nUnitFileState=enabled\n\nLoadState=not-found\nActiveState=inactive\nUnitFileState=\n'`,
	}
	units := []string{"origin-node", "etcd"}
	out, err := run(t, script("observe", units...), machine)
	must(t, err)
	state, err := parseState(out, units)
	must(t, err)
	same(t, State{
		Hostname: "n1", FQDN: "n1.example", Addresses: []string{"192.0.2.1", "fe80::1"}, SELinux: true,
		Packages: map[string]Package{"origin": {"3.1.0", "1.el7"}, "origin-node": {"3.10.0", "2.el7"}},
		Units:    map[string]Unit{"origin-node": {"loaded", "activating", "enabled"}, "etcd": {"not-found", "inactive", ""}},
	}, state)
	same(t, []bool{true, false, true, false}, []bool{
		state.Packages["origin-node"].Is("3.10"), state.Packages["origin-node"].Is("3.1"), state.Units["origin-node"].Running(), state.Units["etcd"].Running(),
	})
	for _, broken := range []string{"systemctl", "rpm"} {
		machine[broken] = "echo " + broken + " is broken >&2; exit 1"
		_, err := run(t, script("observe", units...), machine)
		refused(t, err, broken+" is broken")
	}
}

func TestYumGetsAllPackagesOrNone(t *testing.T) {
	yum := programs{"yum": `all="$*"; case "$all" in *"list absent") exit 1 ;; *" -y -q "*) echo "${all#* -y -q }" ;; esac`}
	out, err := run(t, DownloadPackages("a", "b-3.10*"), yum)
	must(t, err)
	same(t, "--setopt=tsflags=test --setopt=keepcache=1 install a b-3.10*\n", out)
	out, err = run(t, InstallPackages("a"), yum)
	must(t, err)
	same(t, "--setopt=keepcache=0 install a\n", out)
	out, err = run(t, InstallPackages("a", "absent"), yum)
	refused(t, err, "offers absent")
	same(t, "", out)
	_, err = run(t, InstallPackages("a"), programs{"yum": "exit 1"})
	refused(t, err, "repository does not answer")
}

func TestOnlyMissingImagesArePulled(t *testing.T) {
	docker := programs{"docker": `case $1 in inspect) [ "$3" = present ] ;; pull) echo "$2"; [ "$2" != unknown ] ;; esac`}
	out, err := run(t, PullImages("present", "missing", "unknown", "later"), docker)
	refused(t, err, "exit status 1")
	same(t, "missing\nunknown\n", out)
}

func placing(file, content, expected, originals string) remote.Command {
	command := keepingScript("place-files", originals, file, strconv.Itoa(len(content)), "0600", expected)
	command.Stdin = []byte(content)
	return command
}

func TestInputThatEndsEarlyChangesNothing(t *testing.T) {
	dir := t.TempDir()
	put(t, dir+"/etc/present", "old")
	for name, expected := range map[string]string{"present": digest("old"), "missing": "absent"} {
		command := placing(dir+"/etc/"+name, "the whole text", expected, dir+"/originals")
		command.Stdin = command.Stdin[:9]
		_, err := run(t, command, nil)
		refused(t, err, "only part of the new")
		same(t, map[string]string{"present": "old"}, tree(t, dir+"/etc"))
	}
}

func TestAFailedCopyChangesNothing(t *testing.T) {
	// Each stand-in writes a little and then finds the disk full.
	for program, code := range map[string]string{"cp": `echo part >"$4"`, "dd": `echo part >"${1#of=}"`} {
		dir := t.TempDir()
		file, originals := put(t, dir+"/etc/file", "old"), dir+"/originals"
		_, err := run(t, placing(file, "new", digest("old"), originals), programs{program: code + "; echo full >&2; exit 1"})
		refused(t, err, "full")
		same(t, map[string]string{"file": "old"}, tree(t, dir+"/etc"))

		_, err = run(t, keepingScript("retire", originals, file), nil)
		must(t, err)
		same(t, map[string]string{"file": "old"}, tree(t, originals+dir+"/etc"))
	}
}

func TestLabelsAreSetUnderSELinux(t *testing.T) {
	dir := t.TempDir()
	selinux := programs{"selinuxenabled": "", "chcon": `echo chcon "$@"`, "restorecon": `echo restorecon "$@"`}
	for _, c := range [][2]string{{"absent", "restorecon -- D/file\n"}, {digest("text"), "chcon --reference=D/file -- D/.file.okdup\n"}} {
		out, err := run(t, placing(dir+"/file", "text", c[0], dir+"/originals"), selinux)
		must(t, err)
		same(t, c[1], strings.ReplaceAll(out, dir, "D"))
	}
}

func TestShellcheck(t *testing.T) {
	if _, err := exec.LookPath("shellcheck"); err != nil {
		t.Skip(err)
	}
	files, err := filepath.Glob("scripts/*.sh")
	must(t, err)
	if out, err := exec.Command("shellcheck", files...).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
