// Package examples reads the default templates from a copy of openshift-ansible. okdup does not ship them.
package examples

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
)

const (
	// DigestAnnotation tells a template that okdup loaded from one that it has yet to.
	DigestAnnotation = "okdup/example-digest"

	installed = "/usr/share/ansible/openshift-ansible"
)

var (
	inCheckout = "roles/openshift_examples/files/examples/v" + release.Default.Name
	fix        = "pass --examples with openshift-ansible " + release.Default.Name + "'s folder, or its " + inCheckout
)

// Set is the templates to load.
type Set struct {
	Templates []Template
	// Asked is true if the operator named the folder.
	Asked bool
}

// Template is one template.openshift.io/v1 Template.
type Template struct {
	Name, Digest string
	metadata     metadata
	fields       map[string]json.RawMessage
}

type metadata struct {
	Name            string            `json:"name"`
	Namespace       string            `json:"namespace,omitempty"`
	ResourceVersion string            `json:"resourceVersion,omitempty"`
	Labels          map[string]string `json:"labels,omitempty"`
	Annotations     map[string]string `json:"annotations,omitempty"`
}

// Object is the template as the API takes it.
func (t Template) Object(namespace, resourceVersion string) map[string]any {
	meta := t.metadata
	meta.Namespace, meta.ResourceVersion = namespace, resourceVersion
	meta.Annotations = map[string]string{}
	maps.Copy(meta.Annotations, t.metadata.Annotations)
	meta.Annotations[DigestAnnotation] = t.Digest
	object := map[string]any{}
	for name, value := range t.fields {
		object[name] = value
	}
	object["apiVersion"], object["metadata"] = "template.openshift.io/v1", meta
	return object
}

// Load reads the named folders under dir, or under an installed openshift-ansible if dir is empty.
func Load(dir string, folders []string) (Set, diag.Findings) {
	set := Set{Asked: dir != ""}
	if !set.Asked {
		dir = installed
	}
	if _, err := os.ReadDir(dir); err != nil && set.Asked {
		return set, diag.Findings{{Check: "examples", Severity: diag.Error, File: dir, Message: err.Error(), Fix: fix}}
	}
	root := dir
	if _, err := os.Stat(filepath.Join(dir, inCheckout)); err == nil {
		root = filepath.Join(dir, inCheckout)
	}
	var findings diag.Findings
	byName := map[string]Template{}
	for _, folder := range folders {
		entries, err := os.ReadDir(filepath.Join(root, folder))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			findings = append(findings, diag.Finding{Check: "examples", Severity: diag.Error, File: dir, Message: err.Error(), Fix: fix})
		}
		for _, entry := range entries {
			// Editors and macOS leave dot-files with the same endings.
			if name := strings.ToLower(entry.Name()); strings.HasPrefix(name, ".") || !slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(name)) {
				continue
			}
			file := filepath.Join(root, folder, entry.Name())
			templates, err := readFile(file)
			if err != nil {
				findings = append(findings, diag.Finding{Check: "examples", Severity: diag.Error, File: file, Message: err.Error(), Fix: "mend or remove the file"})
			}
			for _, template := range templates {
				byName[template.Name] = template
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		set.Templates = append(set.Templates, byName[name])
	}
	if set.Asked && len(folders) > 0 && len(byName) == 0 && len(findings) == 0 {
		findings = append(findings, diag.Finding{Check: "examples", Severity: diag.Error, File: dir, Message: "the folder holds no example templates", Fix: fix})
	}
	return set, findings
}

// Skipped is the warning for a plan that has no templates to load.
func Skipped() diag.Finding {
	return diag.Finding{Check: "examples", Severity: diag.Warning, Fix: fix,
		Message: fmt.Sprintf("the default templates stay at %s, because no copy of openshift-ansible %s's examples was found", release.Oldest, release.Default)}
}
