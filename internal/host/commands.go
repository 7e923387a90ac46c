package host

import (
	"context"
	"embed"
	"fmt"
	"regexp"

	"github.com/okdup/okdup/internal/remote"
)

//go:embed scripts/*.sh
var scripts embed.FS

func script(name string, args ...string) remote.Command {
	return remote.Script(name, source(name), args...)
}

// keepingScript may call the shell function keep.
func keepingScript(name string, args ...string) remote.Command {
	return remote.Script(name, source("keep")+source(name), args...)
}

func source(name string) string {
	text, err := scripts.ReadFile("scripts/" + name + ".sh")
	if err != nil {
		panic(err) // Every name is a constant of this package.
	}
	return string(text)
}

// Command is a program with its arguments.
func Command(args ...string) remote.Command { return remote.Command{Args: args} }

// DownloadPackages fills yum's cache, and fails unless every package can be had.
func DownloadPackages(packages ...string) remote.Command {
	return script("yum-install", append([]string{"download"}, packages...)...)
}

// InstallPackages installs or updates packages in one transaction.
func InstallPackages(packages ...string) remote.Command {
	return script("yum-install", append([]string{"install"}, packages...)...)
}

// OfferedVersion is the version that installing a package such as "origin-node-3.10*" would bring.
func OfferedVersion(ctx context.Context, conn *remote.Host, pattern string) (string, error) {
	result, err := conn.Run(ctx, Command("yum", "-q", "--disableexcludes=main", "list", pattern))
	if err != nil {
		return "", err
	}
	// yum wraps long rows, so only the order of the words counts. The newest comes last.
	found := listedVersion.FindAllStringSubmatch(string(result.Stdout), -1)
	if len(found) == 0 {
		return "", fmt.Errorf("yum lists no version of %s", pattern)
	}
	return found[len(found)-1][1], nil
}

var listedVersion = regexp.MustCompile(`\.(?:x86_64|noarch|ppc64le|aarch64)\s+(?:\d+:)?(\d[\w.]*)-`)

// RemovePackages removes packages, and those that depend on them.
func RemovePackages(packages ...string) remote.Command {
	return Command(append([]string{"yum", "-y", "-q", "--disableexcludes=main", "remove"}, packages...)...)
}

// PullImages pulls the images that the host lacks.
func PullImages(images ...string) remote.Command { return script("pull-images", images...) }

// UnitLog prints the last lines that a unit logged.
func UnitLog(unit string) remote.Command {
	return remote.Command{Args: []string{"journalctl", "-u", unit, "-n", "15", "--no-pager"}, ReadOnly: true}
}
