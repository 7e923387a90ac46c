package settings

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/removed"
	"github.com/okdup/okdup/inventory"
)

const (
	hostnameVariable = "openshift_hostname"
	overrideVariable = "openshift_kubelet_name_override"
)

// Modernise makes the edits, other than node groups, that a 3.9 inventory needs for a later release. nodeNames maps
// a host to its Node's name, where 3.10 would otherwise choose another.
func Modernise(editor *inventory.Editor, wanted *release.Release, nodeNames map[string]string) diag.Findings {
	keepNodeNames(editor, nodeNames)
	liftPins(editor, wanted)
	editor.Remove("openshift_set_node_ip")
	dropHtpasswdPath(editor)
	return dropRemoved(editor, wanted)
}

func keepNodeNames(editor *inventory.Editor, read map[string]string) {
	editor.Rename(hostnameVariable, overrideVariable)
	names := map[string]string{}
	for _, h := range editor.Result().Hosts("nodes") {
		// 3.9 put the name into lower case, and 3.10 does not.
		if written, ok := h.Peek(overrideVariable); ok && written.Truth() {
			names[h.Name] = strings.ToLower(written.Written())
		}
		if name := read[h.Name]; name != "" {
			names[h.Name] = name
		}
	}
	editor.SetOnHosts(overrideVariable, names, "openshift_node_group_name")
}

var (
	// Only pins of older releases are rewritten. That of a later one says where the cluster is to go.
	oldRelease = regexp.MustCompile(`^[-v]?` + upToOldest() + `($|\D)`)
	oldTag     = regexp.MustCompile(`:v?` + upToOldest() + `($|[.-][\w.-]*$)`)

	formatVariables = []string{"oreg_url", "oreg_url_master", "oreg_url_node"}
	// Logging, metrics and etcd keep their images.
	taggedVariables = []string{
		"osn_image", "osn_pod_image", "osm_image", "openshift_web_console_image",
		"openshift_hosted_router_registryurl", "openshift_hosted_registry_registryurl",
		"openshift_service_catalog_image", "template_service_broker_image", "ansible_service_broker_image",
	}
)

// upToOldest is a pattern for the releases from 3.2 to the oldest in the table. 3.1 may be a misread 3.10.
func upToOldest() string {
	major, minor, _ := strings.Cut(release.Oldest.Name, ".")
	return major + `\.[2-` + minor + `]`
}

func liftPins(editor *inventory.Editor, wanted *release.Release) {
	for _, pin := range pins {
		lifted := pin.defaultFor(wanted)
		editor.Change(pin.name, "set it to '"+lifted+"'", func(written, expanded inventory.Value) (inventory.Value, bool) {
			// Without quotes, Ansible takes 3.10 for 3.1.
			misread := written.IsNumber() && strings.TrimPrefix(written.Written(), "-") == release.Default.Name
			return pyvalue.NewString(lifted), misread || oldRelease.MatchString(expanded.Written())
		})
	}
	for _, name := range slices.Concat(formatVariables, taggedVariables) {
		tag := ":" + wanted.FloatingTag()
		if slices.Contains(formatVariables, name) {
			tag = ":${version}"
		}
		editor.Change(name, "end it with "+tag+" in place of its tag", func(written, _ inventory.Value) (inventory.Value, bool) {
			return pyvalue.NewString(oldTag.ReplaceAllLiteralString(written.String(), tag)), oldTag.MatchString(written.String())
		})
	}
}

// dropRemoved leaves those that went after the conversion's release, which still acts on some of them.
func dropRemoved(editor *inventory.Editor, wanted *release.Release) diag.Findings {
	var findings diag.Findings
	for _, old := range removed.RefusedBy(release.Default) {
		if !slices.Contains(removed.RefusedBy(wanted), old) {
			continue
		}
		fix := "none: nothing takes its place"
		if old.Successor != "" {
			fix = "if you need the setting, give it in " + old.Successor
		}
		for _, at := range editor.CommentOut(old.Name) {
			findings = append(findings, diag.Finding{
				Check: "suggest-not-carried", Severity: diag.Warning, File: at.File, Line: at.Line,
				Message: fmt.Sprintf("%s no longer exists in %s, and is taken out", old.Name, wanted), Fix: fix,
			})
		}
	}
	return findings
}

// dropHtpasswdPath matters only where the operator manages the file: then openshift-ansible 3.10
// refuses any path, even the one that it assumes.
func dropHtpasswdPath(editor *inventory.Editor) {
	first := editor.Result().Hosts("masters")[0]
	if first.Bool("openshift_master_manage_htpasswd", true) {
		return
	}
	const edit = "take the file's path out of the htpasswd provider"
	editor.Change("openshift_master_identity_providers", edit, func(written, _ inventory.Value) (inventory.Value, bool) {
		providers := written.Items()
		changed := false
		for i, provider := range providers {
			for _, key := range []string{"file", "fileName", "file_name", "filename"} {
				if path, _ := provider.Get(key); path.String() == "/etc/origin/master/htpasswd" {
					providers[i] = providers[i].Without(key)
					changed = true
				}
			}
		}
		return pyvalue.NewList(providers...), changed && written.Kind() == pyvalue.List
	})
}

// StopsAnsible reports whether a warning of Read is one that openshift-ansible would stop at.
func StopsAnsible(f diag.Finding) bool { return strings.Contains(f.Message, onlyAnsibleMinds) }
