package main

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/secret"
)

var (
	askingFlags   = []string{"ask-pass", "ask-become-pass", "ask-vault-pass"}
	joinedToAsk   = regexp.MustCompile(`^-[kKJ].`)
	assignedValue = regexp.MustCompile(`^([A-Za-z_]\w*)=`)
)

// withoutSecrets refuses a command line on which a password may stand in the wrong place, before
// any message repeats it. fault is the parser's own error, which it otherwise returns.
func (l commandLine) withoutSecrets(args []string, fault error) error {
	const asks = "-k, -K and -J take no password, and ask for it"
	for _, word := range args {
		if fault != nil && joinedToAsk.MatchString(word) && strings.Contains(fault.Error(), word[:3]) {
			return usagef("unknown flag %s...; %s", word[:2], asks)
		}
	}
	// The parser has taken all other commands' arguments for theirs.
	var stray []string
	if fault != nil || l.command() == "okdup apply" {
		stray = slices.Clone(l.arguments)
	}
	if fault != nil && len(l.path) == 0 && len(args) > 0 {
		stray = append(stray, args[0])
	}
	nearSecret := false
	for _, f := range l.flags {
		asking := slices.Contains(askingFlags, f.name)
		nearSecret = nearSecret || asking || f.name == "extra-vars" && secret.Mask(f.value) != f.value
		if _, err := strconv.ParseBool(f.value); asking && f.hasValue && err != nil {
			return usagef("--%s takes no password, and asks for it", f.name)
		}
		if match := assignedValue.FindStringSubmatch(f.value); f.name == "inventory" && match != nil && !exists(f.value) {
			return usagef("-i %s=... names no file; a variable needs -e", match[1])
		}
	}
	for _, word := range slices.DeleteFunc(stray, exists) {
		if match := assignedValue.FindStringSubmatch(word); match != nil {
			return usagef("unexpected argument %s=...; give each variable its own -e", match[1])
		}
		if nearSecret {
			return usagef("an argument names no file, and is not shown since it may be a password; %s, and a value of -e with spaces needs quotes", asks)
		}
	}
	if options := l.value("ssh-common-args"); l.command() == "okdup plan" && secret.HasForm(options) {
		return usagef("--ssh-common-args holds a password, which the plan would have to store; give the options in the variable ansible_ssh_common_args")
	}
	return fault
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
