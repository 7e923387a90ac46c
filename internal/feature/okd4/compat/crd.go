package compat

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/okd4/manifest"
)

const (
	checkInput = "crd-input"
	crdGroup   = "apiextensions.k8s.io"
)

// crd is a CustomResourceDefinition in the form of v1, whichever it was written in.
type crd struct {
	name, file string
	line       int
	// identity holds what every client names the resource by, and the scope.
	identity map[string]setting
	versions []*version
	// prunes is false if the server keeps fields that no schema names.
	prunes bool
	// webhook is true if one converts between the versions.
	webhook bool
}

type setting struct {
	value string
	line  int
}

type version struct {
	name string
	line int
	// stored is true for the storage version, and for one that the status says is still in etcd.
	served, storage, stored bool
	// schema is nil if there is none.
	schema *Schema
	// subresources holds the settings of each.
	subresources map[string]string
	selectable   []string
}

func (c *crd) version(name string) *version {
	if i := slices.IndexFunc(c.versions, func(v *version) bool { return v.name == name }); i >= 0 {
		return c.versions[i]
	}
	return nil
}

func (c *crd) storage() *version {
	return c.versions[slices.IndexFunc(c.versions, func(v *version) bool { return v.storage })]
}

// readCRDs takes the CRDs of a file or folder, by name, and passes over other objects.
func readCRDs(path string, stdin io.Reader) (map[string]*crd, diag.Findings) {
	crds := map[string]*crd{}
	var findings diag.Findings
	refuse := func(file string, line int, message, fix string) {
		findings = append(findings, diag.Finding{Check: checkInput, Severity: diag.Error, File: file, Line: line, Message: message, Fix: fix})
	}
	for file := range manifest.Read([]string{path}, stdin) {
		findings = append(findings, file.Findings...)
		for _, o := range file.Objects {
			if o.Kind != "CustomResourceDefinition" {
				continue
			}
			var r reader
			c := r.crd(o)
			switch first := crds[c.name]; {
			case r.fault != nil:
				refuse(o.File, cmp.Or(r.fault.line, o.Line), fmt.Sprintf("%s cannot be compared: %s", o, r.fault.message), "correct it; the API server would refuse it too")
			case first == nil:
				crds[c.name] = c
			case len(compareCRDs(first, c)) > 0:
				refuse(o.File, o.Line, fmt.Sprintf("%s is also defined at %s:%d, differently", c.name, first.file, first.line), "name the file or folder of one release")
			}
		}
	}
	return crds, findings
}

func (r *reader) crd(o manifest.Object) *crd {
	spec, beta := o.Body.Get("spec"), o.APIVersion == crdGroup+"/v1beta1"
	c := &crd{name: o.Name, file: o.File, line: o.Line, identity: map[string]setting{}, prunes: !beta, webhook: spec.Get("conversion", "strategy").Text() == "Webhook"}
	if !beta && o.APIVersion != crdGroup+"/v1" {
		r.fail(o.Body.Get("apiVersion"), "its apiVersion is neither %s/v1 nor v1beta1", crdGroup)
	} else if c.name == "" {
		r.fail(o.Body, "it has no metadata.name")
	}
	for _, path := range []string{"group", "names.kind", "names.plural", "scope"} {
		v := spec.Get(strings.Split(path, ".")...)
		if c.identity[path] = (setting{v.Text(), v.Line()}); v.Text() == "" && beta && path == "scope" {
			c.identity[path] = setting{"Namespaced", o.Line}
		} else if v.Text() == "" {
			r.fail(spec, "it has no spec.%s", path)
		}
	}
	if scope := c.identity["scope"].value; scope != "Namespaced" && scope != "Cluster" {
		r.fail(spec.Get("scope"), "its scope is %q, and has to be Namespaced or Cluster", scope)
	}
	if keeps := spec.Get("preserveUnknownFields"); !keeps.IsNull() {
		c.prunes = !r.boolean("preserveUnknownFields", keeps)
	}
	// In v1beta1, the spec holds what all versions share.
	shared := version{schema: r.rootSchema(spec.Get("validation")), subresources: r.subresources(spec)}
	if !beta && shared.schema != nil {
		r.fail(spec.Get("validation"), "v1 has no spec.validation, but a schema in each version")
	}
	stored := r.texts("storedVersions", o.Body.Get("status", "storedVersions"))
	for _, v := range r.list("versions", spec.Get("versions")) {
		own := r.version(v, shared)
		if own.stored = own.storage || slices.Contains(stored, own.name); validation.IsDNS1035Label(own.name) != nil || c.version(own.name) != nil {
			r.fail(v, "each version needs a name of its own, such as v1beta1, and one has %.70q", own.name)
		}
		c.versions = append(c.versions, own)
	}
	if only := spec.Get("version"); len(c.versions) == 0 && beta && only.Text() != "" {
		shared.name, shared.line, shared.served, shared.storage, shared.stored = only.Text(), only.Line(), true, true, true
		c.versions = []*version{&shared}
	}
	if n := len(slices.DeleteFunc(slices.Clone(c.versions), func(v *version) bool { return !v.storage })); n != 1 {
		r.fail(cmp.Or(spec.Get("versions"), spec), "it has %d versions with storage: true, and needs one", n)
	}
	return c
}

func (r *reader) version(v manifest.Value, shared version) *version {
	own := &version{
		name: v.Get("name").Text(), line: v.Line(), served: r.boolean("served", v.Get("served")), storage: r.boolean("storage", v.Get("storage")),
		schema: cmp.Or(r.rootSchema(v.Get("schema")), shared.schema), subresources: r.subresources(v),
	}
	if len(own.subresources) == 0 {
		own.subresources = shared.subresources
	}
	for _, field := range r.list("selectableFields", v.Get("selectableFields")) {
		own.selectable = append(own.selectable, field.Get("jsonPath").Text())
	}
	return own
}

func (r *reader) rootSchema(holder manifest.Value) *Schema {
	v := holder.Get("openAPIV3Schema")
	if v.IsNull() {
		return nil
	}
	s := r.schema(v, 0)
	// The root is a resource, and an object, without saying so.
	s.types, s.flags[embedded] = []string{"object"}, true
	return s
}

func (r *reader) subresources(holder manifest.Value) map[string]string {
	settings := map[string]string{}
	for name, v := range holder.Get("subresources").Fields() {
		if !v.IsNull() {
			settings[name] = r.canonical(name, v)
		}
	}
	return settings
}
