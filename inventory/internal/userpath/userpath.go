// Package userpath expands a path as Ansible does.
package userpath

import (
	"os"
	"path/filepath"
	"strings"
)

// Expand replaces a leading ~ and the environment variables that are set.
func Expand(path string) string {
	return ExpandHome(os.Expand(path, func(name string) string {
		if value, ok := os.LookupEnv(name); ok {
			return value
		}
		return "$" + name
	}))
}

// ExpandHome replaces a leading ~ with the home folder.
func ExpandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, path[1:])
		}
	}
	return path
}
