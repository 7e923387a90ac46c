package host

import (
	"embed"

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
