package manifest

import (
	"cmp"
	"iter"
	"strings"

	"github.com/okdup/okdup/diag"
)

// The keys under which a List and a Template hold their objects.
const (
	listKey     = "items"
	templateKey = "objects"
)

// Object is one Kubernetes object.
type Object struct {
	APIVersion, Kind, Namespace, Name string
	File                              string
	// Line is that of its apiVersion.
	Line int
	// Parent is the List or Template that holds it, or nil.
	Parent *Object
	Body   Value
	rest   unparsed
}

// String is "Deployment shop/web".
func (o Object) String() string {
	if o.Namespace != "" && o.Name != "" {
		return o.Kind + " " + o.Namespace + "/" + o.Name
	}
	return strings.TrimSpace(o.Kind + " " + o.Name)
}

// IsList goes by the items, as oc does, so it is false for a custom kind that is only named like a list.
func (o Object) IsList() bool {
	items := o.Body.Get(listKey)
	return o.Kind == "List" || items.IsList() || strings.HasSuffix(o.Kind, "List") && items.Exists()
}

// IsTemplate is true for OpenShift's Template, with or without its group, and for a misspelt one that has objects.
func (o Object) IsTemplate() bool {
	return o.Body.Get(templateKey).IsList() && strings.HasPrefix(strings.ToLower(o.Kind), "template") ||
		o.Kind == "Template" && (o.APIVersion == "v1" || o.APIVersion == "template.openshift.io/v1")
}

// Items yields those of a List. Unlike Body, it has them all in a skimmed file too.
func (o Object) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		list := o.Body.Get(listKey)
		for _, item := range list.Items() {
			if !yield(item) {
				return
			}
		}
		o.rest.of(list)(yield)
	}
}

// collect takes notes of the objects in v. It takes an aliased one once, which also ends loops.
func (p *parser[T]) collect(v Value, parent *Object, rest unparsed, seen map[Value]bool) {
	if seen[v] {
		return
	}
	seen[v] = true
	for _, item := range v.Items() {
		p.collect(item, parent, rest, seen)
	}
	for item := range rest.of(v) {
		// Each has a set of its own, or none could be freed.
		p.collect(item, parent, nil, map[Value]bool{})
	}
	o, ok := p.object(v, parent)
	if !ok {
		return
	}
	o.rest = rest
	p.Objects++
	p.Notes = append(p.Notes, p.note(o)...)
	key := listKey
	if o.IsTemplate() {
		key = templateKey
	} else if !o.IsList() {
		return
	}
	if held := v.Get(key); held.IsList() {
		p.collect(held, &o, rest, seen)
	} else if !held.IsNull() {
		p.report(diag.Error, held.Line(), "the "+key+" of "+o.String()+" are not a list, and were not checked", `begin each of them with "- "`)
	}
}

func (p *parser[T]) object(v Value, parent *Object) (Object, bool) {
	version, kind, metadata := v.Get("apiVersion"), v.Get("kind"), v.Get("metadata")
	o := Object{
		APIVersion: version.Text(), Kind: kind.Text(), Namespace: metadata.Get("namespace").Text(),
		Name: cmp.Or(metadata.Get("name").Text(), metadata.Get("generateName").Text()),
		File: p.name, Line: cmp.Or(version.Line(), v.Line()), Parent: parent, Body: v,
	}
	if parent != nil && strings.HasSuffix(parent.Kind, "List") && parent.Kind != "List" && v.IsMap() {
		// The server leaves both out of the items of a typed list.
		o.APIVersion, o.Kind = cmp.Or(o.APIVersion, parent.APIVersion), cmp.Or(o.Kind, strings.TrimSuffix(parent.Kind, "List"))
	}
	if line := repeatedHead(v); line > 0 {
		p.report(diag.Error, line, "apiVersion or kind is given twice in one object, so that only the last counts", `put a line "---" between two objects`)
	}
	switch head := o.APIVersion + o.Kind; {
	case version.Exists() && kind.Exists() && (version.IsMap() || kind.IsMap() || strings.Contains(head, "{{")):
		p.report(diag.Error, o.Line, "the apiVersion or kind is not plain text, so the object was not checked", renderFix)
	case strings.ContainsFunc(head, func(r rune) bool { return r <= ' ' || r > '~' }) && version.Exists() && kind.Exists():
		p.report(diag.Error, o.Line, "the apiVersion or kind holds a space, a curly quote or another character that none has, so the object was not checked", "type it again in plain ASCII")
	case strings.Contains(head, "$") && version.Exists() && kind.Exists():
		p.report(diag.Warning, o.Line, "the apiVersion or kind is a parameter, so the object was not checked", "fill it in, and check the result: oc process --local -f FILE | okdup check apis --to 4.N -")
	case o.APIVersion != "" && o.Kind != "":
		return o, true
	case parent != nil && v.IsMap(), head != "" && (metadata.Exists() || v.Get("spec").Exists() || v.Get(listKey).Exists()):
		p.report(diag.Warning, o.Line, "this looks like an object, but lacks apiVersion or kind, and was not checked", "give it both, spelt just so")
	}
	return o, false
}

// repeatedHead is the line of a second apiVersion or kind, or 0.
func repeatedHead(v Value) int {
	if !v.IsMap() {
		return 0
	}
	given := map[string]bool{}
	for i := 0; i < len(v.node.Content); i += 2 {
		if key := v.node.Content[i]; key.Value == "apiVersion" || key.Value == "kind" {
			if given[key.Value] {
				return key.Line
			}
			given[key.Value] = true
		}
	}
	return 0
}
