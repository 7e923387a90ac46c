package host

import (
	"context"
	"fmt"
	"regexp"

	"github.com/okdup/okdup/internal/memo"
	"github.com/okdup/okdup/internal/remote"
)

// packageScript may call the shell functions of yum.sh and stored.sh.
func packageScript(name string, args ...string) remote.Command {
	return remote.Script(name, source("yum")+source("stored")+source(name), args...)
}

// DownloadPackages fills okdup's yum cache. It fails unless every package can be had, is signed as its
// repository demands, and passes rpm's test of the transaction.
func DownloadPackages(packages ...string) remote.Command {
	return packageScript("yum-install", append([]string{"download"}, packages...)...)
}

// InstallPackages installs or updates, in one transaction, what DownloadPackages has tested.
func InstallPackages(packages ...string) remote.Command {
	return packageScript("yum-install", append([]string{"install"}, packages...)...)
}

// FetchAndInstallPackages is InstallPackages where no download went before.
func FetchAndInstallPackages(packages ...string) remote.Command {
	return packageScript("yum-install", append([]string{"fetch-and-install"}, packages...)...)
}

// RemovePackages removes packages, and those that depend on them.
func RemovePackages(packages ...string) remote.Command {
	return packageScript("yum-remove", append([]string{"remove"}, packages...)...)
}

// TryRemovingPackages fails if RemovePackages would, and removes nothing.
func TryRemovingPackages(packages ...string) remote.Command {
	return packageScript("yum-remove", append([]string{"try"}, packages...)...)
}

// list runs "yum list" on fresh indexes.
func list(ctx context.Context, conn *remote.Host, args ...string) (map[string][]Package, error) {
	command := packageScript("yum-list", args...)
	command.ReadOnly = true
	result, err := conn.Run(ctx, command)
	return parseListing(string(result.Stdout)), err
}

// OfferedVersion is the version that installing a package such as "origin-node-3.10*" would bring.
func OfferedVersion(ctx context.Context, conn *remote.Host, pattern string) (string, error) {
	offered, err := list(ctx, conn, pattern)
	if err != nil {
		return "", err
	}
	for _, versions := range offered {
		return versions[len(versions)-1].Version, nil
	}
	return "", fmt.Errorf("yum lists no version of %s", pattern)
}

// yum wraps long rows, so only the order of the words counts.
var listedPackage = regexp.MustCompile(`(\S+)\.(?:` + architectures + `)\s+(?:\d+:)?(\d[^\s-]*)-(\S+)`)

// parseListing reads "yum list", which gives each name's newest version last.
// Hosts share the answer, which must not be changed.
var parseListing = memo.New(func(listing string) map[string][]Package {
	offered := map[string][]Package{}
	for _, row := range listedPackage.FindAllStringSubmatch(listing, -1) {
		offered[row[1]] = append(offered[row[1]], Package{Version: row[2], Release: row[3]})
	}
	return offered
}).Of

// asPattern spells a repository's id as a pattern that matches it alone. yum 3 fails for an id that
// does not exist, but not for a pattern.
func asPattern(id string) string {
	if id == "" {
		return ""
	}
	return "[" + id[:1] + "]" + id[1:]
}
