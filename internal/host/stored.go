package host

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/remote"
)

// PackageDir holds the packages that a rollback installs.
func (w Workspace) PackageDir() string { return path.Join(w.Dir, "packages") }

// KeepPackages notes what is installed, unless that is noted already, and stores some of it. The
// repository named retired is used even if it is disabled.
func (w Workspace) KeepPackages(installed, store Packages, retired string) remote.Command {
	var list strings.Builder
	for _, name := range slices.Sorted(maps.Keys(installed)) {
		fmt.Fprintln(&list, name, installed[name].Version, installed[name].Release)
	}
	return packageScript("keep-packages", append([]string{w.PackageDir(), list.String(), retired}, store.Builds()...)...)
}

// ReturnPackages installs stored packages.
func (w Workspace) ReturnPackages(packages Packages) remote.Command {
	return packageScript("return-packages", append([]string{"install", w.PackageDir()}, packages.Builds()...)...)
}

// TryReturn lists what would stop ReturnPackages once some other packages are erased. It changes nothing.
func (w Workspace) TryReturn(ctx context.Context, packages, erased Packages) ([]string, error) {
	failures, err := ask(ctx, w.Conn, packageScript("return-packages", append([]string{"try", w.PackageDir()}, packages.Builds()...)...))
	var problems []string
	for _, record := range failures {
		said, _ := base64.StdEncoding.DecodeString(record[len(record)-1]) // the failure counts even without its words
		problems = append(problems, rpmProblems(string(said), erased)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(problems))), err
}

var epoch = regexp.MustCompile(`-\d+:`)

// rpmProblems reads a failed test of a transaction. Each problem is an indented line, which ends with the
// package that is in the way, if one is. Those that are erased first are in nobody's way.
func rpmProblems(said string, erased Packages) []string {
	if !strings.Contains("\n"+said, "\n\t") {
		return []string{cmp.Or(strings.Join(strings.Fields(said), " "), "rpm failed without a word")}
	}
	var problems []string
	for line := range strings.Lines(said) {
		words := strings.Fields(line)
		if line[0] != '\t' || len(words) == 0 {
			continue
		}
		last := epoch.ReplaceAllString(words[len(words)-1], "-")
		if !slices.Contains(erased.Builds(), strings.TrimSuffix(last, path.Ext(last))) {
			problems = append(problems, strings.Join(words, " "))
		}
	}
	return problems
}
