package host

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/remote"
)

// Packages maps names to one version of each.
type Packages map[string]Package

// Builds lists the packages as NAME-VERSION-RELEASE, in order.
func (ps Packages) Builds() []string {
	var builds []string
	for _, name := range slices.Sorted(maps.Keys(ps)) {
		builds = append(builds, name+"-"+ps[name].Version+"-"+ps[name].Release)
	}
	return builds
}

// Where keeps the packages that pass a test.
func (ps Packages) Where(test func(name string, p Package) bool) Packages {
	kept := maps.Clone(ps)
	maps.DeleteFunc(kept, func(name string, p Package) bool { return !test(name, p) })
	return kept
}

// DownloadPackages fills yum's cache, and fails unless every package can be had.
func DownloadPackages(packages ...string) remote.Command {
	return script("yum-install", append([]string{"download"}, packages...)...)
}

// InstallPackages installs or updates packages in one transaction.
func InstallPackages(packages ...string) remote.Command {
	return script("yum-install", append([]string{"install"}, packages...)...)
}

// RemovePackages removes packages, and those that depend on them.
func RemovePackages(packages ...string) remote.Command {
	return Command(append([]string{"yum", "-y", "-q", "--disableexcludes=main", "remove"}, packages...)...)
}

// PackageDir holds the packages that a rollback installs.
func (w Workspace) PackageDir() string { return path.Join(w.Dir, "packages") }

// KeepPackages notes what is installed, unless that is noted already, and stores some of it. The
// repository named retired is used even if it is disabled.
func (w Workspace) KeepPackages(installed, store Packages, retired string) remote.Command {
	var list strings.Builder
	for _, name := range slices.Sorted(maps.Keys(installed)) {
		fmt.Fprintln(&list, name, installed[name].Version, installed[name].Release)
	}
	return script("keep-packages", append([]string{w.PackageDir(), list.String(), retired}, store.Builds()...)...)
}

// ReturnPackages installs stored packages.
func (w Workspace) ReturnPackages(packages Packages) remote.Command {
	return script("return-packages", append([]string{w.PackageDir()}, packages.Builds()...)...)
}

// OfferedVersion is the version that installing a package such as "origin-node-3.10*" would bring.
func OfferedVersion(ctx context.Context, conn *remote.Host, pattern string) (string, error) {
	command := Command("yum", "-q", "--disableexcludes=main", "list", pattern)
	command.ReadOnly = true
	result, err := conn.Run(ctx, command)
	if err != nil {
		return "", err
	}
	for _, versions := range parseListing(string(result.Stdout)) {
		return versions[len(versions)-1].Version, nil
	}
	return "", fmt.Errorf("yum lists no version of %s", pattern)
}

// yum wraps long rows, so only the order of the words counts.
var listedPackage = regexp.MustCompile(`(\S+)\.(?:x86_64|noarch|ppc64le|aarch64)\s+(?:\d+:)?(\d[^\s-]*)-(\S+)`)

// parseListing reads "yum list", which gives each name's newest version last.
func parseListing(listing string) map[string][]Package {
	offered := map[string][]Package{}
	for _, row := range listedPackage.FindAllStringSubmatch(listing, -1) {
		offered[row[1]] = append(offered[row[1]], Package{Version: row[2], Release: row[3]})
	}
	return offered
}
