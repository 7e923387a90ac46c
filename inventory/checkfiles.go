package inventory

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// checkFolderName notes the files in a folder that is named for nearly group_vars or host_vars.
func (l *loader) checkFolderName(dir, name string, owners map[string]*scope) {
	// What cannot be listed is of no use to Ansible either.
	siblings, _ := os.ReadDir(dir)
	for _, sibling := range siblings {
		if closest(sibling.Name(), []string{name}) == "" {
			continue
		}
		entries, _ := os.ReadDir(filepath.Join(dir, sibling.Name()))
		for _, entry := range entries {
			for _, extension := range varsExtensions {
				if owner, ok := strings.CutSuffix(entry.Name(), extension); ok && owners[owner] != nil {
					l.noteIgnored(filepath.Join(dir, sibling.Name(), entry.Name()), owners[owner],
						"Ansible ignores this, because its folder is not called "+name, fmt.Sprintf("Rename %s to %s.", sibling.Name(), name))
				}
			}
		}
	}
}

// wrongExtension matches what editors and habit put at the end of a file that is meant to be read.
// A copy that is set aside as .bak or .orig is not.
var wrongExtension = regexp.MustCompile(`(?i)(?:\.(?:ya?ml|json|txt|ini))+$`)

// checkExtension notes a file that has its owner's name and an extension that Ansible does not know.
func (l *loader) checkExtension(path string, owners map[string]*scope) bool {
	owner := wrongExtension.ReplaceAllString(filepath.Base(path), "")
	if owners[owner] == nil {
		return false
	}
	l.noteIgnored(path, owners[owner], "Ansible ignores this, because of its extension", fmt.Sprintf("Keep its variables, as YAML, in %s.yml.", owner))
	return true
}

// checkOwner notes a file that is named for nearly a group, or for a host but for its case or domain.
func (l *loader) checkOwner(path, owner string, ofGroup bool, owners map[string]*scope) {
	if l.work += len(l.groups) + len(l.hosts); l.work > 10*maxWork {
		return
	}
	var meant string
	var target *scope
	if ofGroup {
		for _, g := range l.groups {
			if len(g.members) > 0 && (strings.EqualFold(owner, g.name) || isNameLike(owner, g.name) && closest(owner, []string{g.name}) != "") {
				meant, target = g.name, owners[g.name]
			}
		}
	} else {
		for _, h := range l.hosts {
			if short, _, _ := strings.Cut(h.Name, "."); strings.EqualFold(owner, h.Name) || owner == short {
				meant, target = h.Name, &h.files
			}
		}
	}
	if target != nil {
		l.noteIgnored(path, target, fmt.Sprintf("Ansible ignores this, because the inventory has no %s; did you mean %s?", shownName(owner), meant),
			fmt.Sprintf("Rename it to %s.", meant+strings.TrimPrefix(filepath.Base(path), owner)))
	}
}

// noteIgnored notes a file that matters if it sets something that is needed and that kept lacks.
func (l *loader) noteIgnored(path string, kept *scope, message, fix string) {
	names := slices.Collect(maps.Keys(l.readIgnored(path)))
	l.note(checkIgnoredFile, Position{File: path}, message, fix, func() bool {
		return slices.ContainsFunc(names, func(name string) bool { return l.needs(name) && (*kept)[name] == nil })
	})
}

// readIgnored returns the variables of a file or folder that does not count.
func (l *loader) readIgnored(path string) scope {
	ignored, firstMisread := scope{}, len(l.misreads)
	l.ignoring = true
	_ = l.readVariableTree(path, ignored, 0) // Whatever else is wrong with it has no effect.
	l.misreads, l.ignoring = l.misreads[:firstMisread], false
	return ignored
}

// isNameLike rules out short names, and numbered siblings such as zone1 and zone2.
func isNameLike(owner, group string) bool {
	return len(owner) > 3 && (group == groupOSEv3 || !strings.ContainsAny(owner+group, "0123456789-_"))
}
