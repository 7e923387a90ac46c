// Package nodegroup turns an inventory's node groups into the ConfigMaps that OKD 3.10 and 3.11 nodes read
// their configuration from. It validates, renders and compares them, and does no I/O.
package nodegroup

import (
	"fmt"
	"maps"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup/internal/yedit"
)

// Where a group's ConfigMap lives, and the files in it.
const (
	Namespace       = "openshift-node"
	NodeConfigKey   = "node-config.yaml"
	VolumeConfigKey = "volume-config.yaml"
)

// ConfigMap is one group's configuration: file names and their contents.
type ConfigMap struct {
	Name string
	Data map[string]string
	// Record belongs in the ConfigMap's RecordAnnotation.
	Record string
}

// Set is the node groups of one inventory, and which host is in which.
type Set struct {
	groups   []*group
	byName   map[string]*group
	groupOf  map[string]string
	settings settings
	passage  passage
	// hostLabels is keyed by host.
	hostLabels map[string]map[string]string
	// where is the place of openshift_node_groups, if the inventory sets it.
	where inventory.Position
}

type group struct {
	name string
	// entry is the definition, as openshift_node_groups has it.
	entry inventory.Value
	// labels are KEY=VALUE, one label each.
	labels      []string
	labelValues map[string]string
	edits       []edit
	hosts       []string
	passage     passage
	// config is the group's node-config.yaml as far as the inventory alone decides it.
	config inventory.Value
}

type edit struct {
	yedit.Edit
	// number is the edit's place in the group's list, from 1.
	number int
}

// Load reads and validates the groups, their edits and their members, reporting every fault at once.
// The Set is nil only if there is no list of groups to work from. Inventory.Findings, called
// afterwards, adds whatever Ansible would misread in the variables that Load used.
// ReleaseOf gives the release where no cluster tells it.
func Load(inv *inventory.Inventory, r *release.Release) (*Set, diag.Findings) {
	known := release.WithNodeGroups()
	if !slices.Contains(known, r) {
		message := fmt.Sprintf("okdup knows no node groups of the release %q", r)
		return nil, diag.Findings{finding(checkSetting, diag.Error, inventory.Position{}, message, "name "+release.OneOf(known))}
	}
	master, findings := firstMaster(inv)
	if master == nil {
		return nil, findings
	}
	s := &Set{byName: map[string]*group{}, groupOf: map[string]string{}, where: master.Where(groupsVariable)}
	s.passage = passageTo(r, pinnedRelease(inv))
	s.settings, findings = readSettings(master, r)
	s.settings.base = retagged(r, s.settings.base)
	findings = append(findings, s.settings.check()...)
	// The deployment type must be valid even if oreg_url names the images, since it also decides the packages.
	_, unknownType := defaultImageFormat(master, r)
	findings = append(findings, unknownType...)

	entries, unusable := entriesForMembers(inv, master)
	findings = append(findings, unusable...)
	for i, entry := range entries {
		findings = append(findings, s.define(i+1, entry)...)
	}
	findings = append(findings, s.checkRoles()...)
	findings = append(findings, s.assign(inv)...)
	for _, g := range s.groups {
		findings = append(findings, s.checkPerNode(g)...)
		findings = append(findings, s.checkTaints(g)...)
		findings = append(findings, s.checkReservations(g)...)
	}
	findings = append(findings, s.readHostLabels(inv)...)
	findings = append(findings, s.checkSelectors(inv, master)...)
	findings = append(findings, s.ignoredVariables(inv, master)...)
	if len(s.groups) == 0 {
		return nil, findings.Sorted()
	}
	return s, findings.Sorted()
}

// Names lists the groups in the order of their definition.
func (s *Set) Names() []string {
	names := make([]string, len(s.groups))
	for i, g := range s.groups {
		names[i] = g.name
	}
	return names
}

// GroupOf is the group of an inventory host, or "" if it is in none that is defined.
func (s *Set) GroupOf(host string) string { return s.groupOf[host] }

// Labels are the labels that a group gives its nodes, or nil for an unknown group.
func (s *Set) Labels(group string) map[string]string {
	if g := s.byName[group]; g != nil {
		return maps.Clone(g.labelValues)
	}
	return nil
}

func finding(check string, severity diag.Severity, where inventory.Position, message, fix string) diag.Finding {
	return diag.Finding{Check: check, Severity: severity, File: where.File, Line: where.Line, Message: message, Fix: fix}
}

// about is a finding on one group's definition.
func (s *Set) about(group, check string, severity diag.Severity, message, fix string) diag.Finding {
	return finding(check, severity, s.where, fmt.Sprintf("group %s: %s", group, message), fix)
}
