package main

import (
	"fmt"
	"io"
	"slices"
)

var loginFlagNames = []string{"user", "private-key", "ask-pass", "become", "ask-become-pass", "ssh-common-args", "accept-new-host-keys"}

// idleBeside lists, for a flag, those that have no effect together with it.
var idleBeside = []struct {
	flag string
	idle []string
}{
	{"lab", loginFlagNames},
	{"offline", append([]string{"out", "backup-dir", "force-drain", "delete-emptydir-data"}, loginFlagNames...)},
	{"artifacts", []string{"out", "backup-dir", "force-drain", "delete-emptydir-data", "reboot", "max-unavailable", "detailed-exitcode"}},
	{"check", slices.Concat([]string{"inventory", "extra-vars", "lab", "limit", "skip-check", "backup-dir", "forks"}, loginFlagNames, vaultFlagNames)},
}

// warnOfIdleFlags covers what the command line alone shows. The check no-effect has what depends on the cluster.
func (l commandLine) warnOfIdleFlags(w io.Writer) {
	warn := func(flag, when string) { fmt.Fprintf(w, "okdup: warning: --%s has no effect %s\n", flag, when) }
	for _, rule := range idleBeside {
		for _, idle := range rule.idle {
			if l.gives(rule.flag) && l.gives(idle) {
				warn(idle, "with --"+rule.flag)
			}
		}
	}
	if l.gives("host-time") && !l.gives("stop-by") {
		warn("host-time", "without --stop-by")
	}
	if l.command() == "okdup plan" && l.gives("offline") && l.gives("detailed-exitcode") {
		warn("detailed-exitcode", "with --offline")
	}
}

// gives reports whether the line has a flag, and does not switch it off.
func (l commandLine) gives(name string) bool {
	return slices.ContainsFunc(l.flags, func(f givenFlag) bool { return f.name == name }) && l.value(name) != "false"
}
