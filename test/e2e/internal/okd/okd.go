//go:build linux

// Package okd runs OKD's own programs, in a lab that has been given them.
package okd

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

// Variable names the folder on the machine that holds a subfolder of programs for each release.
const Variable = "OKDUP_E2E_OKD"

// Dir is where the hosts and their containers find that folder.
const Dir = system.LabDir + "/okd"

// Present says whether this host or container is in a lab with OKD's programs.
func Present() bool { return system.Exists(Dir) }

// Check refuses a folder that lacks a program of the upgrade.
func Check(folder string) error {
	return check(folder, "3.9/openshift", "3.9/oc", "3.10/openshift", "3.10/oc", "3.10/openshift-node-config")
}

// CheckLast refuses a folder that lacks a program of the upgrade to 3.11.
func CheckLast(folder string) error {
	return check(folder, "3.11/openshift", "3.11/oc", "3.11/openshift-node-config")
}

func check(folder string, programs ...string) error {
	for _, program := range programs {
		file := filepath.Join(folder, program)
		// A link would lead nowhere on the lab's hosts.
		info, err := os.Lstat(file)
		if err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
			return fmt.Errorf("%s names %s, but %s is not an executable file; unpack OKD's server archive of that release there", Variable, folder, file)
		}
	}
	return nil
}

// Become replaces this process with the real program of a version's release. OKD's programs tell
// what to do from the name that they are called by.
func Become(version, name string, args []string) error {
	release := blueprint.Release(version)
	file := filepath.Join(Dir, release, fileOf(name, release))
	err := syscall.Exec(file, append([]string{name}, args...), os.Environ())
	return fmt.Errorf("running %s: %w", file, err)
}

func fileOf(name, release string) string {
	switch {
	case name == "kubectl", name == "openshift-deploy" && release == blueprint.LastRelease:
		return "oc"
	case name == "openshift-deploy":
		return "openshift"
	}
	return name
}

// Runs says whether the real program takes a command. It is a list of what may run, because
// "openshift start" and "openshift start node" hold the real kubelet, which probes cloud metadata addresses.
func Runs(name string, args []string) bool {
	switch name {
	case "oc", "kubectl", "openshift-node-config", "openshift-deploy":
		return true
	case "openshift":
		isVersion := len(args) == 1 && args[0] == "version"
		isMaster := len(args) >= 3 && args[0] == "start" && args[1] == "master" && (args[2] == "api" || args[2] == "controllers")
		isNetwork := len(args) >= 2 && args[0] == "start" && args[1] == "network"
		return isVersion || isMaster || isNetwork && slices.ContainsFunc(args, namesMissingKubeconfig)
	}
	return false
}

// Without its kubeconfig, "start network" validates the node's configuration and ends.
func namesMissingKubeconfig(arg string) bool {
	file, isKubeconfig := strings.CutPrefix(arg, "--kubeconfig=")
	return isKubeconfig && file != "" && !system.Exists(file)
}
