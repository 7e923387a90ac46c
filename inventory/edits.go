package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/secret"
	"github.com/okdup/okdup/inventory/internal/rewrite"
)

const checkByHand = "suggest-by-hand"

func (e *Editor) byHand(at Position, what, fix string) diag.Finding {
	why := "okdup cannot edit text of this form"
	switch {
	case at == commandLine:
		why = "it is given on the command line"
	case e.now.encrypted[at.File]:
		why, fix = "the file is encrypted", "in `ansible-vault edit`, "+fix
	}
	return finding(checkByHand, diag.Warning, at, what+", and "+why, fix)
}

// spelled is an assignment as the file takes it.
func (e *Editor) spelled(file, name string, value Value) string {
	if e.now.ini[file] || file == commandLine.File {
		return secret.Mask(name + "=" + rewrite.SpellINI(value))
	}
	return secret.Mask(rewrite.SpellYAML(name, value))
}

// Remove takes out every assignment of a variable whose content has been written elsewhere. If that
// is left to be done by hand, so is this.
func (e *Editor) Remove(name string) {
	if !e.unwritten {
		e.retire(name, rewrite.File.Remove)
		return
	}
	e.left = append(e.left, func() (findings diag.Findings) {
		for _, a := range e.now.assignmentsOf(name) {
			findings = append(findings, finding(checkByHand, diag.Warning, a.at, name+" stays for as long as it is the only record of its values", "remove it after the other edits"))
		}
		return findings
	})
}

// CommentOut disables every assignment of a variable, and returns where they were in the original files.
func (e *Editor) CommentOut(name string) []Position {
	var places []Position
	for _, a := range e.original.assignmentsOf(name) {
		places = append(places, a.at)
	}
	e.retire(name, rewrite.File.CommentOut)
	return places
}

// retire keeps a variable that templates refer to, under another name.
func (e *Editor) retire(name string, edit func(f rewrite.File, line int, name string)) {
	if e.now.names()[name] && len(e.now.referencesTo(name)) > 0 {
		e.Rename(name, "old_"+name)
		return
	}
	e.untilGone(name, only(name), "remove it", func(f rewrite.File, a assignment) { edit(f, a.at.Line, name) })
}

// untilGone goes on because an assignment may hide an earlier one in the same section.
func (e *Editor) untilGone(name string, touched touches, fix string, edit func(rewrite.File, assignment)) {
	for progress := true; progress; {
		ed := edits{}
		for _, a := range e.now.assignmentsOf(name) {
			ed.add(a.at.File, func(f rewrite.File) { edit(f, a) })
		}
		progress = e.apply(ed, touched)
	}
	e.left = append(e.left, func() (findings diag.Findings) {
		for _, a := range e.now.assignmentsOf(name) {
			findings = append(findings, e.byHand(a.at, name+" has to go", fix))
		}
		return findings
	})
}

func (inv *Inventory) referencesTo(name string) []assignment {
	reference := regexp.MustCompile(`(?s)\{[{%].*\b` + regexp.QuoteMeta(name) + `\b.*[}%]\}`)
	return inv.assignments(func(v *variable) bool {
		return v.value.Contains(func(part Value) bool { return part.Kind() == pyvalue.String && reference.MatchString(part.String()) })
	})
}

// Rename changes a variable's name, in templates too. Where both names are set, the new one stays.
func (e *Editor) Rename(name, to string) {
	if !e.now.names()[name] {
		return
	}
	texts, referring := map[string]string{}, []string(nil)
	for _, a := range e.now.referencesTo(name) {
		if referring = append(referring, a.name); e.now.editable(a.at.File) && texts[a.at.File] == "" {
			texts[a.at.File] = rewrite.RenameInTemplates(e.now.source(a.at.File), name, to)
		}
	}
	e.accept(texts, only(referring...))
	e.untilGone(name, only(name, to), "rename it to "+to, func(f rewrite.File, a assignment) {
		switch other := a.scope[to]; {
		case other == nil:
			f.Rename(a.at.Line, name, to)
		case other.value.Equal(a.value):
			f.Remove(a.at.Line, name)
		case other.at.File == a.at.File && strings.Contains(other.value.String(), to):
			// It referred to the old name, and would now refer to itself.
			f.Remove(other.at.Line, to)
		default:
			f.CommentOut(a.at.Line, name)
		}
	})
	e.left = append(e.left, func() (findings diag.Findings) {
		for _, a := range e.now.referencesTo(name) {
			findings = append(findings, e.byHand(a.at, a.name+" refers to "+name, "write "+to+" there"))
		}
		return findings
	})
}

// Change offers each assignment of a variable, as written and as expanded, for a new value. expanded
// is written where a stronger assignment overrides it. how tells the change to a person, who is never
// shown the new value: it may be made of a secret.
func (e *Editor) Change(name, how string, change func(written, expanded Value) (Value, bool)) {
	each := func(visit func(at Position, value Value)) {
		for _, a := range e.now.assignmentsOf(name) {
			expanded, ok := a.host.Peek(name)
			if !ok || a.host.find(name) != a.variable {
				expanded = a.value
			}
			if value, wanted := change(a.value, expanded); wanted {
				visit(a.at, value)
			}
		}
	}
	ed := edits{}
	each(func(at Position, value Value) {
		if !holdsVault(value) {
			ed.add(at.File, func(f rewrite.File) { f.Replace(at.Line, name, value) })
		}
	})
	e.apply(ed, only(name))
	e.left = append(e.left, func() (findings diag.Findings) {
		each(func(at Position, _ Value) { findings = append(findings, e.byHand(at, name+" has to change", how)) })
		return findings
	})
}

func holdsVault(value Value) bool {
	return value.Contains(func(part Value) bool { return part.Kind() == pyvalue.Vault })
}

// Set gives a variable a value for one host and those that share the assignment with it. A new one
// goes to the whole cluster. The items of a list that stay the same keep their templates, and no
// secret from a vault is written.
func (e *Editor) Set(host *Host, name string, value Value) {
	value, undefined := e.withReferences(host, keepTemplates(host, name, value))
	isSet := func() bool {
		v := e.now.hostsByName[host.Name].find(name)
		return v != nil && v.value.Equal(value)
	}
	if v := e.now.hostsByName[host.Name].find(name); v != nil {
		e.apply(edits{v.at.File: {func(f rewrite.File) { f.Replace(v.at.Line, name, value) }}}, only(name))
	} else {
		e.add(e.now.hostsByName[host.Name], name, value)
	}
	e.unwritten = e.unwritten || !isSet() || len(undefined) > 0
	e.left = append(e.left, func() diag.Findings {
		at, what := e.now.hostsByName[host.Name].Where(name), "write:\n"
		if at == (Position{}) {
			at, what = Position{File: host.Position.File}, "add to the variables of the group "+clusterGroup(host)+":\n"
		}
		var findings diag.Findings
		for _, u := range undefined {
			findings = append(findings, finding(checkByHand, diag.Warning, at,
				fmt.Sprintf("the value for %s comes from a vault, so %s has {{ %s }} in its place", u.purpose, name, u.name), "set "+u.name+" to that value, in the vault"))
		}
		if !isSet() {
			findings = append(findings, e.byHand(at, name+" has to be set", what+e.spelled(at.File, name, value)))
		}
		return findings
	})
}

func clusterGroup(h *Host) string {
	if h.InGroup(groupOSEv3) {
		return groupOSEv3
	}
	return groupAll
}

// add puts a variable beside the cluster's others, in the inventory itself if it can.
func (e *Editor) add(h *Host, name string, value Value) {
	g := e.now.groupByName[clusterGroup(h)]
	all := e.now.groupByName[groupAll]
	for _, s := range slices.Concat([]scope{g.inline}, g.files, []scope{all.inline}, all.files) {
		tried := map[string]bool{}
		for _, sibling := range slices.Sorted(maps.Keys(s)) {
			at := s[sibling].at
			if !tried[at.File] && e.apply(edits{at.File: {func(f rewrite.File) { f.AddBeside(at.Line, sibling, name, value) }}}, only(name)) {
				return
			}
			tried[at.File] = true
		}
	}
	if path := h.Position.File; e.now.IsINI(path) {
		file := rewrite.ParseINI(e.now.source(path))
		file.Add(g.name, name, value)
		e.accept(map[string]string{path: file.String()}, only(name))
	}
}

// SetOnHosts gives each host its own text for a variable, unless it has it. Of a host's lines it
// prefers one that needs no splitting, then one that sets beside, then one in [nodes].
func (e *Editor) SetOnHosts(name string, values map[string]string, beside string) {
	pending := func() []*Host {
		return slices.DeleteFunc(slices.Clone(e.now.hosts), func(h *Host) bool {
			now, _ := h.Peek(name)
			return values[h.Name] == "" || now.Written() == values[h.Name]
		})
	}
	// A host gets it where it has the variable or beside already, and failing that where it first appears.
	for _, near := range [][]string{{name, beside}, nil} {
		ed, byFile := edits{}, map[string]map[string]string{}
		for _, h := range pending() {
			v, inHostVars := h.ownAssignment(near)
			value, file := pyvalue.NewString(values[h.Name]), h.Position.File
			if v != nil {
				file = v.at.File
			}
			switch {
			case e.now.extra[name] != nil, v == nil && h.files[name] != nil:
			case inHostVars && v.name == name:
				ed.add(file, func(f rewrite.File) { f.Replace(v.at.Line, name, value) })
			case inHostVars:
				ed.add(file, func(f rewrite.File) { f.AddBeside(v.at.Line, beside, name, value) })
			case byFile[file] == nil:
				byFile[file] = map[string]string{}
				ed.add(file, func(f rewrite.File) {
					f.SetOnHosts(rewrite.HostValues{Name: name, ByHost: byFile[file], Beside: beside, Home: "nodes"})
				})
				fallthrough
			default:
				byFile[file][h.Name] = values[h.Name]
			}
		}
		e.apply(ed, func(host, changed string) bool { return changed == name && values[host] != "" })
	}
	e.unwritten = e.unwritten || len(pending()) > 0
	e.left = append(e.left, func() diag.Findings { return e.hostsByHand(name, values, pending()) })
}

// ownAssignment is the first of the variables that is set for this host itself, or nil.
func (h *Host) ownAssignment(names []string) (v *variable, inHostVars bool) {
	for _, name := range names {
		if v := cmp.Or(h.files[name], h.inlineScope()[name]); v != nil {
			return v, v == h.files[name]
		}
	}
	return nil, false
}

func (e *Editor) hostsByHand(name string, values map[string]string, hosts []*Host) diag.Findings {
	type task struct {
		at    Position
		value string
	}
	var tasks []task
	names := map[task][]string{}
	for _, h := range hosts {
		t := task{Position{File: h.Position.File}, values[h.Name]}
		if v := cmp.Or(e.now.extra[name], h.files[name], h.inlineScope()[name]); v != nil {
			t.at = v.at
		}
		if names[t] = append(names[t], h.Name); len(names[t]) == 1 {
			tasks = append(tasks, t)
		}
	}
	var findings diag.Findings
	for _, t := range tasks {
		findings = append(findings, e.byHand(t.at, name+" has to be set for "+strings.Join(names[t], ", "),
			"give each of these hosts "+e.spelled(t.at.File, name, pyvalue.NewString(t.value))))
	}
	return findings
}
