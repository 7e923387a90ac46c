// Package host reads and changes the packages, units and files of one host.
package host

import (
	"io/fs"
	"strings"
)

// State is what a host said about itself.
type State struct {
	Hostname  string
	FQDN      string
	Addresses []string
	SELinux   bool
	// Packages holds the installed ones that the upgrade cares about.
	Packages Packages
	// Doubled names those of them that are there in two versions.
	Doubled []string
	Units   map[string]Unit
	Files   Files
	// Program is the file that the first unit's main process runs, as /proc names it, or empty.
	Program string
}

// Package is an installed RPM. The zero Package is one that is not installed.
type Package struct{ Version, Release string }

// Installed reports whether any version is there.
func (p Package) Installed() bool { return p.Version != "" }

// Build is VERSION-RELEASE, or empty.
func (p Package) Build() string { return strings.Trim(p.Version+"-"+p.Release, "-") }

// Is reports whether the version belongs to a release such as "3.10".
func (p Package) Is(release string) bool {
	return p.Version == release || strings.HasPrefix(p.Version, release+".")
}

// Unit is a systemd unit's state.
type Unit struct{ Load, Active, FileState string }

// Loaded reports whether the unit has a file and is not masked.
func (u Unit) Loaded() bool { return u.Load == "loaded" }

// Running reports whether the unit has, or is about to have, a process.
func (u Unit) Running() bool { return u.Active != "" && u.Active != "inactive" && u.Active != "failed" }

// Files maps the paths that were asked for, and exist, to what is there.
type Files map[string]File

// Kind is the type of a file, with symbolic links followed.
type Kind string

// Other covers dangling links, devices, and files too large to be configuration.
const (
	Regular   Kind = "regular"
	Directory Kind = "directory"
	Other     Kind = "other"
)

// File is one path. The zero File is a path that does not exist.
type File struct {
	Kind Kind
	Mode fs.FileMode
	// Link is the target, if the path is a symbolic link.
	Link string
	// Resolved is the path with every link followed.
	Resolved string
	Content  []byte
}

// Exists is also true of a dangling link.
func (f File) Exists() bool { return f.Kind != "" }
