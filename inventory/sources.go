package inventory

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/textfile"
)

const makeStatic = "Save its hosts and variables with `ansible-inventory -i SOURCE --list -y > hosts.yml`, and give that file with -i."

// readSources reads each -i in order, and then settles the groups.
func (l *loader) readSources() error {
	for _, path := range l.paths {
		dir := filepath.Dir(path)
		if isDir(path) {
			dir = filepath.Clean(path)
		}
		// A folder that comes twice counts at its later place.
		l.varsDirs = append(slices.DeleteFunc(l.varsDirs, func(earlier string) bool { return sameFile(earlier, dir) }), dir)
	}
	for _, path := range l.paths {
		if err := l.readSource(path); err != nil {
			return err
		}
	}
	return l.settleGroups()
}

func (l *loader) settleGroups() error {
	if err := l.checkDeclared(); err != nil {
		return err
	}
	return l.arrangeGroups(l.links)
}

func (l *loader) readSource(path string) error {
	at := Position{File: path}
	info, err := os.Stat(path)
	switch {
	case err != nil && strings.Contains(path, ","):
		return refusal(checkUnsupported, at, "a comma-separated list of hosts or inventories is not supported", "Put the hosts in a file, under their groups, and give each file its own -i.")
	case errors.Is(err, fs.ErrNotExist):
		return refusal(checkFile, at, "the inventory file does not exist", "Give its path with -i, ANSIBLE_INVENTORY, or inventory in ansible.cfg.")
	case err != nil || !info.IsDir():
		return l.readInventoryFile(path)
	}
	before := len(l.files)
	if err := l.readFolder(path, 0); err != nil || len(l.files) > before {
		return err
	}
	return refusal(checkFile, at, "the folder holds no inventory file that Ansible reads",
		"Give the file itself with -i. In a folder, Ansible skips hidden files and those that end in "+strings.Join(l.config.ignoredEndings, " ")+".")
}

func (l *loader) readFolder(dir string, depth int) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return unreadable(dir, errors.Unwrap(err))
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if l.bytes += fileBytes; l.bytes > maxBytes || depth > pyvalue.MaxDepth {
			return tooManyFiles(path)
		}
		switch {
		case l.skips(path):
		case isDir(path):
			err = l.readFolder(path, depth+1)
		default:
			err = inFolder(l.readInventoryFile(path))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// skips reports whether an entry of an inventory folder is no source, and notes those that surprise.
func (l *loader) skips(path string) bool {
	name, at := filepath.Base(path), Position{File: path}
	switch {
	case name[0] == '.' || name == "vars_plugins" || l.config.ignoresPattern(name):
	case name == "group_vars" || name == "host_vars":
		if !slices.ContainsFunc(l.varsDirs, func(dir string) bool { return sameFile(dir, filepath.Dir(path)) }) {
			l.note(checkIgnoredFile, at, "Ansible ignores this, because it is not at the top of the inventory folder", "Move it there, or give its folder an -i of its own.", never)
		}
	case slices.ContainsFunc(l.config.ignoredEndings, func(ending string) bool { return strings.HasSuffix(name, ending) }):
		if filepath.Ext(name) == ".ini" && !slices.ContainsFunc(l.paths, func(given string) bool { return sameFile(given, path) }) {
			l.note(checkIgnoredFile, at, "Ansible ignores this, because in a folder it skips the files that end in .ini", "If it is part of the inventory, drop the extension.", never)
		}
	case slices.ContainsFunc(l.vaults.ids, func(id VaultID) bool { return sameFile(id.File(), path) }):
		l.note(checkIgnoredFile, at, "okdup skips this vault password file; Ansible would take the password for a host", "Move it out of the inventory folder.", never)
	default:
		return false
	}
	return true
}

// inFolder adds to a file's refusal the way out for a file that was never meant as an inventory.
func inFolder(err error) error {
	if refused, ok := errors.AsType[diag.Findings](err); ok && (refused[0].Check == checkSyntax || refused[0].Check == checkFile) {
		refused[0].Fix = "If this file is no inventory, move it out of the folder. " + refused[0].Fix
	}
	return err
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (l *loader) readInventoryFile(path string) error {
	text, err := l.read(path)
	if info, errStat := os.Stat(path); errStat == nil && info.Mode()&0o111 != 0 && (strings.HasPrefix(text, "#!") || errors.Is(err, textfile.ErrEncoding)) {
		return refusal(checkUnsupported, Position{File: path}, "an executable (dynamic) inventory is not supported", makeStatic)
	} else if err != nil {
		return unreadable(path, err)
	}
	if text, err = l.admit(path, text); err != nil {
		return err
	}
	if l.files = append(l.files, path); startsAsYAML(text) {
		return l.readYAML(path, text)
	}
	return l.readINI(path, text)
}

// admit counts a file's text towards the limit, and decrypts it if it is a vault.
func (l *loader) admit(path, text string) (string, error) {
	if l.bytes += len(text); l.bytes > maxBytes {
		return "", tooManyFiles(path)
	}
	text, encrypted, err := l.decrypted(text)
	if failure, ok := errors.AsType[*vaultError](err); ok {
		return "", diag.Findings{failure.finding("the file", Position{path, 1})}
	} else if err != nil {
		return "", unreadable(path, err)
	}
	if encrypted {
		l.encrypted[path] = true
	}
	return text, nil
}

func tooManyFiles(path string) error {
	return refusal(checkLimit, Position{File: path}, "the inventory's files are too many, too large together, or nested too deep", "Keep only this cluster's files, and remove links that form a loop.")
}

// pastedLine is a mistake in either syntax, and is best explained by the reader of what follows it.
var pastedLine = regexp.MustCompile("^(?:```|//|/\\*)")

// startsAsYAML reports whether only YAML or JSON could start so. The file's name says nothing: people
// keep INI in inventory.yaml.
func startsAsYAML(text string) bool {
	for line := range strings.Lines(text) {
		words := strings.Fields(line[:min(len(line), 1024)])
		if len(words) == 0 || words[0][0] == '#' || words[0][0] == ';' || pastedLine.MatchString(words[0]) {
			continue
		}
		first := words[0]
		return first == "---" || first == "%YAML" || first == "-" || first[0] == '{' && !strings.HasPrefix(first, "{{") ||
			strings.HasSuffix(first, ":") && strings.Count(first, ":") == 1 || len(words) > 1 && words[1] == ":"
	}
	return false
}

const saveAsUTF8 = "Save the file as UTF-8."

func unreadable(path string, err error) error {
	check, fix := checkFile, "Give a readable text file of at most 16 MiB."
	switch {
	case errors.Is(err, textfile.ErrTooLarge):
		check = checkLimit
	case errors.Is(err, textfile.ErrEncoding):
		fix = saveAsUTF8
	}
	return refusal(check, Position{File: path}, fmt.Sprintf("cannot read the file: %v", err), fix)
}

func notUTF8(check string, at Position) error {
	return refusal(check, at, textfile.NotUTF8, saveAsUTF8)
}
