package compat

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
)

const (
	checkRemoved     = "crd-removed"
	checkIdentity    = "crd-identity"
	checkVersion     = "crd-version"
	checkSubresource = "crd-subresource"
	checkSchema      = "crd-schema-added"
	checkPruning     = "crd-pruning"
	checkConversion  = "crd-conversion"
	checkCompatible  = "crd-compatible"
)

var fixes = map[Rule]string{
	Removed:  "keep the field and call it deprecated, or make the change in a new version with a conversion",
	Retyped:  "keep the type, and add a field for the new one",
	Required: "leave it optional: objects that lack it could no longer be created, and may fail to update",
	Narrowed: "accept all that was valid, or make the change in a new version; if no object has such a value, waive this",
	Default:  "keep the default as it was: a change alters every object that leaves the field out",
	Unknown:  "judge it yourself: does every object that was valid stay valid, and mean the same?",
}

// CheckCRDs compares the CRDs of two files or folders, of which one may be "-", and counts those of the old one.
func CheckCRDs(oldPath, newPath string, stdin io.Reader) (int, diag.Findings) {
	olds, findings := readCRDs(oldPath, stdin)
	news, unread := readCRDs(newPath, stdin)
	findings = append(findings, unread...)
	whole := findings.Err() == nil
	for path, crds := range map[string]map[string]*crd{oldPath: olds, newPath: news} {
		if len(crds) == 0 && whole {
			findings = append(findings, diag.Finding{Check: checkInput, Severity: diag.Error, File: path,
				Message: "there is no CustomResourceDefinition here", Fix: "name a CRD's file, or a folder with .yaml, .yml or .json files"})
		}
	}
	for _, name := range union(olds, news) {
		switch old, next := olds[name], news[name]; {
		case old == nil && (!whole || len(olds) == 0):
		case old == nil:
			findings = append(findings, next.finding(checkCompatible, diag.Info, next.line, "the CRD is added", "none"))
		case next != nil:
			findings = append(findings, compareCRDs(old, next)...)
		case unread.Err() == nil:
			// With a fault in the new files, it may be in what could not be read.
			findings = append(findings, removal(old, news))
		}
	}
	return len(olds), findings
}

func (c *crd) finding(check string, severity diag.Severity, line int, message, fix string) diag.Finding {
	return diag.Finding{Check: check, Severity: severity, File: c.file, Line: line, Message: c.name + ": " + message, Fix: fix}
}

func removal(old *crd, news map[string]*crd) diag.Finding {
	message := "the CRD is removed"
	for _, name := range slices.Sorted(maps.Keys(news)) {
		if kind := old.identity["names.kind"].value; news[name].identity["names.kind"].value == kind {
			message += fmt.Sprintf("; %s has the kind %s too, but is another resource, with none of its objects", name, kind)
		}
	}
	return old.finding(checkRemoved, diag.Error, old.line, message, "keep it until its objects are migrated: deleting a CRD deletes them all")
}

func compareCRDs(old, next *crd) diag.Findings {
	p := pair{old: old, next: next}
	for _, path := range slices.Sorted(maps.Keys(old.identity)) {
		if was, is := old.identity[path], next.identity[path]; was.value != is.value {
			p.add(next.finding(checkIdentity, diag.Error, is.line, fmt.Sprintf("spec.%s changes from %s to %s", path, was.value, is.value), "keep it, or make another CRD and migrate the objects"))
		}
	}
	for _, was := range old.versions {
		p.version(was, next.version(was.name))
	}
	for _, is := range next.versions {
		if old.version(is.name) == nil {
			p.compatible = append(p.compatible, "the version "+is.name+" is added")
		}
	}
	p.storage()
	return p.result()
}

// pair gathers what differs between two releases of one CRD.
type pair struct {
	old, next *crd
	findings  diag.Findings
	// changes are in order, and versions says which have each: in v1beta1, they share one schema.
	changes    []Change
	versions   map[Change][]string
	compatible []string
}

func (p *pair) add(f diag.Finding) { p.findings = append(p.findings, f) }

func (p *pair) version(was, is *version) {
	switch {
	case is == nil && was.stored:
		p.add(p.old.finding(checkVersion, diag.Error, was.line, "the stored version "+was.name+" is removed", "keep it until every object is rewritten in another, and it has left status.storedVersions"))
	case is == nil && was.served:
		p.add(p.old.finding(checkVersion, diag.Error, was.line, "the served version "+was.name+" is removed", "keep it; to retire it, deprecate it, and then make one release with served: false"))
	case is == nil:
		p.compatible = append(p.compatible, "the version "+was.name+", which was neither served nor stored, is removed")
	case was.served && !is.served:
		p.add(p.next.finding(checkVersion, diag.Error, is.line, "the version "+was.name+" is no longer served", "serve it; or waive this, once no client and no manifest uses it"))
	case !was.served && is.served:
		p.compatible = append(p.compatible, "the version "+was.name+" is served")
	}
	if is == nil || !was.served && !was.stored {
		return
	}
	p.subresources(was, is)
	switch {
	case was.schema != nil && is.schema != nil:
		for _, change := range Compare(was.schema, is.schema) {
			p.change(was.name, change)
		}
		if !p.old.prunes && p.next.prunes && !is.schema.flags[preserves] {
			p.add(p.next.finding(checkPruning, diag.Warning, p.next.line, "the server kept the fields that the schema does not name, and now drops them",
				"make sure that the schema names every field in use, or add "+preserves+": true"))
		}
	case is.schema != nil && !is.schema.takesAnything(!p.next.prunes):
		p.add(p.next.finding(checkSchema, diag.Error, is.schema.line, was.name+" gains a schema where it had none, and so refuses or trims objects that were valid",
			"check every existing object against it, and waive this"))
	case was.schema != nil:
		p.change(was.name, Change{Unknown, "", "loses its schema", is.line})
	}
}

// takesAnything is true for the schemas that stand for none in v1, which demands one. keeps says that nothing is pruned.
func (s *Schema) takesAnything(keeps bool) bool {
	for key := range s.lines {
		if key != "type" && key != preserves && (key != "properties" || !s.flags[embedded]) {
			return false
		}
	}
	for name, part := range s.properties {
		known := slices.Contains([]string{"apiVersion", "kind", "metadata"}, name) && part.bare()
		if !known && (name != "spec" && name != "status" || !part.takesAnything(keeps)) {
			return false
		}
	}
	return keeps || s.flags[preserves] || s.properties["spec"] != nil && s.properties["status"] != nil
}

func (p *pair) subresources(was, is *version) {
	for _, name := range union(was.subresources, is.subresources) {
		switch old, next := was.subresources[name], is.subresources[name]; {
		case next == "":
			p.add(p.next.finding(checkSubresource, diag.Error, is.line, was.name+" loses the subresource "+name, "keep it: its clients would get 404"))
		case old == "":
			p.change(was.name, Change{Added, "the subresource " + name, "is added", is.line})
		case old != next:
			p.change(was.name, Change{Unknown, "the subresource " + name, "changes from " + old + " to " + next, is.line})
		}
	}
	for _, path := range missing(was.selectable, is.selectable) {
		p.change(was.name, Change{Narrowed, strings.TrimPrefix(path, "."), "is no longer a selectable field", is.line})
	}
}

// storage also looks for what the new storage version cannot hold. Without a webhook, a conversion only changes apiVersion.
func (p *pair) storage() {
	if p.old.webhook != p.next.webhook {
		p.add(p.next.finding("crd-"+string(Unknown), diag.Warning, p.next.line, "unknown change, which no rule covers: the conversion strategy differs", fixes[Unknown]))
	}
	was, is := p.next.version(p.old.storage().name), p.next.storage()
	if was == nil || was == is {
		return
	}
	p.compatible = append(p.compatible, "storage moves from "+was.name+" to "+is.name)
	if p.next.webhook || was.schema == nil || is.schema == nil {
		return
	}
	for _, change := range Compare(was.schema, is.schema) {
		if change.Rule == Removed || change.Rule == Retyped {
			p.add(p.next.finding(checkConversion, diag.Warning, change.Line, fmt.Sprintf("from %s to the new storage version %s, %s, and no webhook converts it", was.name, is.name, change),
				"give both versions the field, or add a conversion webhook: the value can be lost when an object is next written"))
		}
	}
}

func (p *pair) change(version string, change Change) {
	if p.versions == nil {
		p.versions = map[Change][]string{}
	}
	if p.versions[change] == nil {
		p.changes = append(p.changes, change)
	}
	p.versions[change] = append(p.versions[change], version)
}

// result has a finding for each change that matters, and one for all that are compatible.
func (p *pair) result() diag.Findings {
	for _, change := range p.changes {
		text, check := "in "+strings.Join(p.versions[change], " and ")+", "+change.String(), "crd-"+string(change.Rule)
		switch {
		case change.Rule == Removed:
			p.add(p.old.finding(check, diag.Error, change.Line, text, fixes[Removed]))
		case change.Rule.Breaks():
			p.add(p.next.finding(check, diag.Error, change.Line, text, fixes[change.Rule]))
		case change.Rule == Unknown:
			p.add(p.next.finding(check, diag.Warning, change.Line, "unknown change, which no rule covers: "+text, fixes[Unknown]))
		default:
			p.compatible = append(p.compatible, text)
		}
	}
	if len(p.compatible) > 0 {
		p.add(p.next.finding(checkCompatible, diag.Info, p.next.line, "these changes break nothing:\n  "+strings.Join(p.compatible, "\n  "), "none"))
	}
	return p.findings
}
