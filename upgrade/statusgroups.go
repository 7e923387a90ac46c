package upgrade

import (
	"maps"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/operation"
)

// GroupStatus is a node group, in the terms of OKD 4's machine config pools.
type GroupStatus struct {
	// Name is the group's name in the inventory.
	Name string `json:"name"`
	// Config is the ConfigMap that its nodes are on or on their way to. It is empty if there is none, as at 3.9.
	Config string `json:"config"`
	// Updated says whether all its nodes are on that configuration: True, False or Unknown.
	Updated string `json:"updated"`
	// Updating says whether its nodes are on their way there: True, False or Unknown.
	Updating string `json:"updating"`
	// Degraded says whether one of its nodes has an error: True, False or Unknown.
	Degraded string `json:"degraded"`

	// NodeCount counts its nodes.
	NodeCount int `json:"nodeCount"`
	// ReadyCount counts those that are ready. It is null while the API cannot be read.
	ReadyCount *int `json:"readyCount"`
	// UpdatedCount counts those that are updated. It is null while the API cannot be read.
	UpdatedCount *int `json:"updatedCount"`
	// DegradedCount counts those with an error.
	DegradedCount int `json:"degradedCount"`
	// Outdated names the hosts that are not updated.
	Outdated []string `json:"outdatedHosts"`
	// DegradedHosts names the hosts with an error.
	DegradedHosts []string `json:"degradedHosts"`

	// staged is true while the group's rollout has not ended.
	staged bool
}

func groupStatuses(g *facts.Quick, op *operation.Operation, findings diag.Findings) []GroupStatus {
	degraded, members := map[string]bool{}, map[string][]*facts.Host{}
	for _, f := range findings {
		degraded[f.Host] = degraded[f.Host] || f.Severity == diag.Error
	}
	for _, h := range slices.Concat(g.Hosts, g.Unread) {
		if h.Node {
			members[h.LiveGroup()] = append(members[h.LiveGroup()], h)
		}
	}
	rows, nodes := []GroupStatus{}, g.NodesByHost()
	for _, name := range slices.Sorted(maps.Keys(members)) {
		row := GroupStatus{Name: name, Updated: isUnknown, Updating: isUnknown, NodeCount: len(members[name]), Outdated: []string{}, DegradedHosts: []string{}}
		ready := 0
		for _, h := range members[name] {
			if degraded[h.Name] {
				row.DegradedHosts = append(row.DegradedHosts, h.Name)
			}
			if node := nodes[h.Name]; node != nil && node.Ready() {
				ready++
			}
		}
		row.DegradedCount, row.Degraded = len(row.DegradedHosts), truth(len(row.DegradedHosts) > 0)
		if g.API != nil {
			row.ReadyCount = &ready
			row.measure(g, op, members[name])
		}
		rows = append(rows, row)
	}
	return rows
}

// measure counts the nodes that already run their group's newest configuration.
func (row *GroupStatus) measure(g *facts.Quick, op *operation.Operation, members []*facts.Host) {
	heading, exists := g.API.TargetConfigMap(row.Name)
	row.Config, row.staged = heading.Metadata.Name, facts.IsRendered(heading)
	for _, h := range members {
		if !h.Readable() || h.ConfigMapName() == "" {
			row.Outdated = append(row.Outdated, h.Name)
			continue
		}
		row.staged = row.staged || h.ConfigMapName() != row.Name
		awaited := op.Progress.Arrived != nil && !op.Progress.Arrived(h)
		if !exists || awaited || checks.Unsettled(op.View, h) || len(h.Differences(heading)) > 0 {
			row.Outdated = append(row.Outdated, h.Name)
		}
	}
	updated := len(members) - len(row.Outdated)
	left := len(row.Outdated) > 0 || row.staged
	row.UpdatedCount, row.Updated, row.Updating = &updated, truth(!left && *row.ReadyCount == len(members)), truth(left && g.AtWork())
}
