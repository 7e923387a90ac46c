package inventory

import (
	"cmp"
	"maps"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/textfile"
	"github.com/okdup/okdup/inventory/internal/rewrite"
)

// Editor changes variables in the text of an inventory's files, and writes none of them. It reads each
// result again, and drops one in which anything else has changed. What it cannot do, as in an encrypted
// file or on the command line, ByHand tells.
type Editor struct {
	original, now *Inventory
	// left is asked at the end, when the lines have their last numbers.
	left []func() diag.Findings
	// unwritten is set once a value is left to be written by hand.
	unwritten bool
}

// EditedFile is a file's text before and after, with its own line ends. Both are without the file's
// byte order mark, and in UTF-8 if the file is in UTF-16.
type EditedFile struct{ Path, Before, After string }

// Edit leaves the inventory itself as it is.
func (inv *Inventory) Edit() *Editor { return &Editor{original: inv, now: inv} }

// Result is the inventory as it is edited so far.
func (e *Editor) Result() *Inventory { return e.now }

// Files lists the files that changed, by path.
func (e *Editor) Files() []EditedFile {
	var files []EditedFile
	for _, path := range slices.Sorted(maps.Keys(e.now.edited)) {
		files = append(files, EditedFile{path, e.original.source(path), e.now.edited[path]})
	}
	return files
}

// Text is the edited inventory, if that is one file and not encrypted.
func (e *Editor) Text() (text string, ok bool) {
	if inv := e.now; len(inv.paths) == 1 && slices.Equal(inv.paths, inv.files) && inv.editable(inv.Path()) {
		return inv.source(inv.Path()), true
	}
	return "", false
}

// ByHand tells of each edit that was not made.
func (e *Editor) ByHand() diag.Findings {
	var findings diag.Findings
	for _, left := range e.left {
		findings = append(findings, left()...)
	}
	return e.original.Conceal(findings)
}

func (inv *Inventory) editable(path string) bool {
	return path != commandLine.File && !inv.encrypted[path]
}

// read gives the loader a file's text, as edited.
func (inv *Inventory) read(path string) (string, error) {
	if text, ok := inv.edited[path]; ok {
		return textfile.Normalize(text), nil
	}
	return textfile.Read(path, maxFileSize)
}

// source is a file's text with its own line ends.
func (inv *Inventory) source(path string) string {
	if text, ok := inv.edited[path]; ok {
		return text
	}
	// A file that has gone since it was loaded is empty here, and so takes no edit.
	data, _ := textfile.ReadBytes(path, maxFileSize)
	text, _ := textfile.Decode(data)
	return text
}

// edits holds the changes of one kind, by file.
type edits map[string][]func(rewrite.File)

func (ed edits) add(path string, edit func(rewrite.File)) { ed[path] = append(ed[path], edit) }

// touches says which variables of which hosts an edit may change.
type touches func(host, name string) bool

func only(names ...string) touches {
	return func(_, name string) bool { return slices.Contains(names, name) }
}

// apply reports whether any file changed.
func (e *Editor) apply(ed edits, touched touches) bool {
	texts := map[string]string{}
	for path, changes := range ed {
		if !e.now.editable(path) {
			continue
		}
		var file rewrite.File
		if e.now.ini[path] {
			file = rewrite.ParseINI(e.now.source(path))
		} else {
			file = rewrite.ParseYAML(e.now.source(path))
		}
		for _, change := range changes {
			change(file)
		}
		texts[path] = file.String()
	}
	return e.accept(texts, touched)
}

// accept takes all the new texts, or else those that are sound.
func (e *Editor) accept(texts map[string]string, touched touches) (changed bool) {
	maps.DeleteFunc(texts, func(path, text string) bool { return text == e.now.source(path) })
	if len(texts) == 0 {
		return false
	}
	return e.acceptSound(texts, slices.Sorted(maps.Keys(texts)), func(a, b *Inventory) bool { return sameBut(touched, a, b) })
}

// acceptSound finds the unsound texts by halving, since each try reads all the files.
func (e *Editor) acceptSound(texts map[string]string, paths []string, same func(before, after *Inventory) bool) (changed bool) {
	part := map[string]string{}
	for _, path := range paths {
		part[path] = texts[path]
	}
	if changed = e.try(part, same); changed || len(paths) == 1 {
		return changed
	}
	half := len(paths) / 2
	changed = e.acceptSound(texts, paths[:half], same)
	return e.acceptSound(texts, paths[half:], same) || changed
}

func (e *Editor) try(texts map[string]string, same func(before, after *Inventory) bool) bool {
	l := newLoader()
	l.edited, l.facts = map[string]string{}, e.now.facts
	l.knownVaults = e.now.vaults
	maps.Copy(l.edited, e.now.edited)
	maps.Copy(l.edited, texts)
	if l.load(e.now.options) != nil || !same(e.now, l.Inventory) {
		return false
	}
	e.now = l.Inventory
	return true
}

// assignment is a variable with the scope that holds it, and the first host that the scope applies to.
type assignment struct {
	*variable
	scope scope
	host  *Host
}

// assignments lists by place those that match and apply to any host, also where a stronger one overrides them.
func (inv *Inventory) assignments(match func(*variable) bool) []assignment {
	var found []assignment
	seen := map[*variable]bool{}
	seenGroups := map[*lineage]bool{}
	for _, h := range inv.hosts {
		scopes := []scope{h.files, h.inlineScope()}
		if !seenGroups[h.lineage] {
			seenGroups[h.lineage], scopes = true, slices.Collect(h.scopes())
		}
		for _, s := range scopes {
			for _, v := range s {
				for ; v != nil && !seen[v]; v = v.replaced {
					if seen[v] = true; match(v) {
						found = append(found, assignment{v, s, h})
					}
				}
			}
		}
	}
	slices.SortFunc(found, func(a, b assignment) int {
		return cmp.Or(cmp.Compare(a.at.File, b.at.File), cmp.Compare(a.at.Line, b.at.Line), cmp.Compare(a.name, b.name))
	})
	return found
}

func (inv *Inventory) assignmentsOf(name string) []assignment {
	if !inv.names()[name] {
		return nil
	}
	return inv.assignments(func(v *variable) bool { return v.name == name })
}

// listNames finds every name that is set for any host.
func (inv *Inventory) listNames() map[string]bool {
	names := map[string]bool{}
	inv.assignments(func(v *variable) bool {
		names[v.name] = true
		return false
	})
	return names
}
