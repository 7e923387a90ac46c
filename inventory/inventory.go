// Package inventory reads an inventory, its variable files and vaults, extra variables and ansible.cfg
// as Ansible 2.7 does, and reports where that is not what the author meant.
//
// Read settings through a Host first and call Findings last: a mistake is an error only if it
// touches a variable that was asked for.
package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/secret"
)

// Value is an immutable Python value: what a variable holds for Ansible.
type Value = pyvalue.Value

// Options says what to load.
type Options struct {
	// Paths holds each -i: an inventory file or folder, of which a later one wins. If there is none, they
	// come from ANSIBLE_INVENTORY or ansible.cfg, or it is /etc/ansible/hosts.
	Paths []string
	// ExtraVars holds each -e: key=value words, JSON or YAML, or @file.
	ExtraVars []string
	// VaultIDs say where vault passwords come from, besides the environment and ansible.cfg.
	VaultIDs []VaultID
	// Keyring may be nil if no password is to be typed.
	Keyring *Keyring
	// ForListing spells each host line as it is read, which saves ListJSON from parsing it again. It changes no result.
	ForListing bool
}

// Position is a place in the input. File is "-e" for a variable from the command line.
type Position struct {
	File string
	Line int
}

func (p Position) String() string { return diag.Finding{File: p.File, Line: p.Line}.Place() }

// seenFrom names the place in a message about another.
func (p Position) seenFrom(other Position) string {
	if p.File == other.File {
		return fmt.Sprintf("line %d", p.Line)
	}
	return p.String()
}

// Inventory is the hosts, groups and variables of a cluster. It is safe for concurrent use.
type Inventory struct {
	paths, files []string
	// varsDirs are the folders that may hold group_vars and host_vars, weakest first.
	varsDirs []string
	// ini and encrypted are sets of files.
	ini, encrypted map[string]bool
	config         config
	vaults         *vaults
	// options are what it was loaded with, and edited holds the texts that an Editor put in the place of files.
	options Options
	edited  map[string]string

	hosts       []*Host
	hostsByName map[string]*Host
	groups      []*group
	groupByName map[string]*group
	extra       scope
	// facts is keyed by host, and guarded by the lock of usage.
	facts map[string]Facts

	// misreads is complete once Load returns.
	misreads []misread
	usage    usage
	// redactor is kept between calls of Conceal, since a read may fail on each of thousands of hosts.
	redactor secret.Redactor
	// templates holds each parsed template by its text.
	templates          sync.Map
	groupsValue        func() Value
	names              func() map[string]bool
	writtenCredentials func() []string
}

// Load reads an inventory. Its error is a diag.Findings.
func Load(options Options) (*Inventory, error) {
	l := newLoader()
	if err := l.load(options); err != nil {
		if refused, ok := errors.AsType[diag.Findings](err); ok {
			err = l.withoutForms(refused)
		}
		return nil, err
	}
	return l.Inventory, nil
}

// loader is an inventory while it is being read.
type loader struct {
	*Inventory
	// work counts what ranges and nested groups multiply, and bytes what the files hold.
	work, bytes int
	links       []link
	listed      map[membership]bool
	// entries counts the host lines, and their like in YAML.
	entries int
	// placeholders holds, for each one in a host name, the groups that such hosts are listed in.
	placeholders map[string][]*group
	// ignoring is set while a file is read that Ansible never opens, and so needs no password for.
	ignoring bool
	// knownVaults is set when an inventory is read again, since opening a vault is slow by design.
	knownVaults *vaults
}

func newLoader() *loader {
	inv := &Inventory{hostsByName: map[string]*Host{}, groupByName: map[string]*group{}, extra: scope{},
		ini: map[string]bool{}, encrypted: map[string]bool{}, vaults: newVaults(nil, nil)}
	inv.usage.decrypted = map[string]bool{}
	inv.groupsValue, inv.names = sync.OnceValue(inv.listGroups), sync.OnceValue(inv.listNames)
	inv.writtenCredentials = sync.OnceValue(inv.listWrittenCredentials)
	l := &loader{Inventory: inv, listed: map[membership]bool{}, placeholders: map[string][]*group{}}
	l.group(groupAll, Position{}).declared = true
	l.group(groupUngrouped, Position{}).declared = true
	return l
}

func (l *loader) load(options Options) (err error) {
	l.options = options
	if l.config, err = l.readConfig(); err != nil {
		return err
	}
	l.vaults = cmp.Or(l.knownVaults, newVaults(slices.Concat(options.VaultIDs, l.config.vaultIDs), options.Keyring))
	l.paths = slices.DeleteFunc(slices.Clone(options.Paths), func(path string) bool { return path == "" })
	if len(l.paths) == 0 {
		l.paths = l.config.inventories
	}
	if err := l.readSources(); err != nil {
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
	l.checkWorkingFolder()
	return nil
}

// Path is the first inventory file or folder that was read.
func (inv *Inventory) Path() string { return inv.paths[0] }

// Paths lists every inventory file or folder that was given, in order.
func (inv *Inventory) Paths() []string { return slices.Clone(inv.paths) }

// Files lists the files that the hosts and groups were read from, in order.
func (inv *Inventory) Files() []string { return slices.Clone(inv.files) }

// IsINI reports whether one of Files is INI in plain text, and so neither YAML nor encrypted.
func (inv *Inventory) IsINI(file string) bool { return inv.ini[file] && !inv.encrypted[file] }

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
