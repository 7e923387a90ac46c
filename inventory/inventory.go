// Package inventory reads an INI inventory, its variable files, extra variables and ansible.cfg as
// Ansible 2.7 does, and reports where that is not what the author meant.
//
// Read settings through a Host first and call Findings last: a mistake is an error only if it
// touches a variable that was asked for.
package inventory

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory/internal/textfile"
)

// Value is an immutable Python value: what a variable holds for Ansible.
type Value = pyvalue.Value

// Options says what to load.
type Options struct {
	// Path is the inventory file. If empty, it comes from ANSIBLE_INVENTORY or ansible.cfg, or is
	// /etc/ansible/hosts.
	Path string
	// ExtraVars holds each -e: key=value words, JSON or YAML, or @file.
	ExtraVars []string
}

// Position is a place in the input. File is "-e" for a variable from the command line.
type Position struct {
	File string
	Line int
}

func (p Position) String() string { return diag.Finding{File: p.File, Line: p.Line}.Place() }

// Inventory is the hosts, groups and variables of a cluster. It is safe for concurrent use.
type Inventory struct {
	path string
	// dir is the absolute folder of path.
	dir    string
	config config

	hosts       []*Host
	hostsByName map[string]*Host
	groups      []*group
	groupByName map[string]*group
	extra       scope

	// misreads is complete once Load returns.
	misreads []misread
	usage    usage
	// templates holds each parsed template by its text.
	templates   sync.Map
	groupsValue func() Value
}

// Load reads an inventory. Its error is a diag.Findings.
func Load(options Options) (*Inventory, error) {
	l := newLoader()
	if err := l.load(options); err != nil {
		return nil, err
	}
	return l.Inventory, nil
}

// loader is an inventory while it is being read.
type loader struct {
	*Inventory
	// work counts what ranges and nested groups multiply, and bytes what variable files hold.
	work, bytes int
}

func newLoader() *loader {
	inv := &Inventory{hostsByName: map[string]*Host{}, groupByName: map[string]*group{}, extra: scope{}}
	inv.groupsValue = sync.OnceValue(inv.listGroups)
	l := &loader{Inventory: inv}
	l.group(groupAll, Position{}).declared = true
	l.group(groupUngrouped, Position{}).declared = true
	return l
}

func (l *loader) load(options Options) (err error) {
	if l.config, err = l.readConfig(); err != nil {
		return err
	}
	if l.path = options.Path; l.path == "" {
		l.path = l.config.inventory
	}
	text, err := readInventoryFile(l.path)
	if err != nil {
		return err
	}
	if l.dir, err = filepath.Abs(filepath.Dir(l.path)); err != nil {
		return unreadable(l.path, err)
	}
	if err := l.readINI(text); err != nil {
		return err
	}
	if err := l.readVariableFolders(); err != nil {
		return err
	}
	for _, argument := range options.ExtraVars {
		if err := l.readExtraVars(argument); err != nil {
			return err
		}
	}
	l.checkGroups()
	return nil
}

func readInventoryFile(path string) (string, error) {
	const convert = "Give one INI file with -i. `ansible-inventory --list` shows the hosts and variables to put in it."
	at := Position{File: path}
	info, err := os.Stat(path)
	switch {
	case err != nil && strings.Contains(path, ","):
		return "", refusal(checkUnsupported, at, "a comma-separated list of hosts or inventories is not supported", convert)
	case errors.Is(err, fs.ErrNotExist):
		return "", refusal(checkFile, at, "the inventory file does not exist", "Give its path with -i, ANSIBLE_INVENTORY, or inventory in ansible.cfg.")
	case err == nil && info.IsDir():
		return "", refusal(checkUnsupported, at, "an inventory folder is not supported", convert)
	}
	text, errRead := textfile.Read(path)
	executable := err == nil && info.Mode()&0o111 != 0
	switch {
	case executable && (strings.HasPrefix(text, "#!") || errors.Is(errRead, textfile.ErrBinary)):
		return "", refusal(checkUnsupported, at, "an executable (dynamic) inventory is not supported", convert)
	case errRead != nil:
		return "", unreadable(path, errRead)
	case isVault(text):
		return "", vaultRefusal(path)
	}
	if line := yamlStart(text); line > 0 {
		return "", refusal(checkUnsupported, Position{path, line}, "a YAML or JSON inventory is not supported", convert)
	}
	return text, nil
}

// yamlStart is the first line of content if only YAML or JSON could start so, and otherwise 0.
// The file's name says nothing: people keep INI in inventory.yaml.
func yamlStart(text string) int {
	number := 0
	for line := range strings.Lines(text) {
		number++
		words := strings.SplitN(strings.TrimSpace(line), " ", 2)
		switch first := words[0]; {
		case first == "" || first[0] == '#' || first[0] == ';':
		case first == "---" || first == "%YAML" || first[0] == '{' && !strings.HasPrefix(first, "{{"),
			strings.HasSuffix(first, ":") && strings.Count(first, ":") == 1:
			return number
		default:
			return 0
		}
	}
	return 0
}

func isVault(text string) bool { return strings.HasPrefix(text, "$ANSIBLE_VAULT;") }

func vaultRefusal(path string) error {
	return refusal(checkUnsupported, Position{path, 1}, "a file encrypted with Ansible Vault is not supported",
		"Decrypt a private copy with `ansible-vault decrypt`, or move the file aside if okdup needs none of its variables.")
}

func unreadable(path string, err error) error {
	check := checkFile
	if errors.Is(err, textfile.ErrTooLarge) {
		check = checkLimit
	}
	return refusal(check, Position{File: path}, fmt.Sprintf("cannot read the file: %v", err), "Give a readable text file of at most 16 MiB.")
}

// Path is the inventory file that was read.
func (inv *Inventory) Path() string { return inv.path }

// Hosts returns the hosts of a group in Ansible's order: those of its descendants, then its own.
// "all" is in the order of the file. An unknown group has none.
func (inv *Inventory) Hosts(group string) []*Host {
	if g := inv.groupByName[group]; g != nil {
		return slices.Clone(g.members)
	}
	return nil
}

// Host returns the host of that name, or nil.
func (inv *Inventory) Host(name string) *Host { return inv.hostsByName[name] }

// Forks is how many hosts ansible.cfg or the environment allow at once, or 0 if they do not say.
func (inv *Inventory) Forks() int { return inv.config.forks }
