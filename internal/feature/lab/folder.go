package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/okdup/okdup/diag"
)

// The files in a lab's folder.
const (
	SSHConfigFile  = "ssh_config"
	KubeconfigFile = "kubeconfig"
	// ExampleFile and LogFile are written by "okdup lab up".
	ExampleFile = "hosts"
	LogFile     = "lab.log"

	knownHostsFile = "known_hosts"
	keyFile        = "id_ed25519"
	// recordFile marks the folder as a lab's, and says where that lab listens while it runs.
	recordFile = "lab.json"
	recordKind = "okdup-lab"
)

var credentialFiles = []string{SSHConfigFile, KubeconfigFile, knownHostsFile, keyFile}

type record struct {
	Kind    string  `json:"kind"`
	Control string  `json:"control,omitempty"`
	Token   string  `json:"token,omitempty"`
	Access  *Access `json:"access,omitempty"`
}

// readRecord returns nil unless the folder is a lab's.
func readRecord(dir string) *record {
	content, err := os.ReadFile(filepath.Join(dir, recordFile))
	var r record
	if err != nil || json.Unmarshal(content, &r) != nil || r.Kind != recordKind {
		return nil
	}
	return &r
}

func writeRecord(dir string, r record) error {
	r.Kind = recordKind
	content, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(dir, recordFile, append(content, '\n'))
}

// writeFile replaces the file in one step, readable by its owner alone.
func writeFile(dir, name string, content []byte) error {
	file, err := os.CreateTemp(dir, "."+name+"-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), filepath.Join(dir, name))
}

func refuseFolder(dir, message, fix string) error {
	return diag.Findings{{Check: "lab-folder", Severity: diag.Error, File: dir, Message: message, Fix: fix}}
}

// claim makes dir a lab's folder, unless a lab runs there or it has files of the same names that no lab wrote.
func claim(dir string) (string, error) {
	if _, err := Open(dir); err == nil {
		return "", refuseFolder(dir, "a lab is already running in this folder", "end it with: okdup lab down --dir "+dir)
	}
	if readRecord(dir) == nil {
		for _, name := range append([]string{recordFile}, credentialFiles...) {
			if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
				return "", refuseFolder(dir, fmt.Sprintf("the lab would overwrite %s, which no lab wrote", name), "give the lab a new or empty folder")
			}
		}
	}
	absolute, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(absolute, 0o700)
	}
	if err == nil {
		err = writeRecord(absolute, record{})
	}
	if err != nil {
		return "", refuseFolder(dir, err.Error(), "give the lab a folder that you can write to")
	}
	return absolute, nil
}

// Reserve makes dir a lab's folder. It must be new, empty, or hold only what an earlier lab left,
// okdup's own .okdup folder and the inventory file, if one is named.
func Reserve(dir, inventoryFile string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return refuseFolder(dir, err.Error(), "give the lab a new or empty folder")
	}
	known := []string{".okdup"}
	if readRecord(dir) != nil {
		known = append(append(known, recordFile, ExampleFile, LogFile), credentialFiles...)
	}
	for _, entry := range entries {
		if !slices.Contains(known, entry.Name()) && !sameFile(filepath.Join(dir, entry.Name()), inventoryFile) {
			return refuseFolder(dir, fmt.Sprintf("the folder holds %s, which no lab wrote", entry.Name()), "give the lab a new or empty folder")
		}
	}
	_, err = claim(dir)
	return err
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// release removes what only a running lab can use.
func release(dir string) (err error) {
	for _, name := range credentialFiles {
		if failure := os.Remove(filepath.Join(dir, name)); !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	if readRecord(dir) != nil {
		err = errors.Join(err, writeRecord(dir, record{}))
	}
	return err
}
