package upgrade

import (
	"context"
	"regexp"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/operation"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Diff compares the node groups that the inventory describes with their live ConfigMaps, with the file
// that each node runs on, and with each Node's taints and labels. The error is a diag.Findings if they cannot be compared.
func (c *Client) Diff(ctx context.Context) ([]diag.ConfigDiff, diag.Findings, error) {
	s := c.newSession(false)
	defer s.close()
	s.readFor(s.request(operation.Apply))
	cluster, unreadable, err := s.observe(ctx)
	if err != nil {
		return nil, nil, err
	}
	if cluster != nil && cluster.API == nil {
		unreadable = append(unreadable, checks.APIUnread(cluster, "the API could not be read", "repair the masters first"))
	}
	if err := s.applyWaivers(s.findings, unreadable.Block()).Err(); err != nil {
		return nil, nil, err
	}
	op := s.nextOperation(cluster)
	leftovers := s.checkInput(op, op.View).Run(checks.ForeignMarks, checks.LeftGroups)
	diffs := append(s.diffs(op.View, op.Chosen, true), s.markDiffs(op.View, op.Chosen)...)
	return diffs, s.applyWaivers(s.findings, unreadable.Block(), leftovers), nil
}

// markDiffs shows the taints and labels that okdup would set and remove.
func (s *session) markDiffs(cluster *target.View, wanted func(*facts.Host) bool) []diag.ConfigDiff {
	var diffs []diag.ConfigDiff
	for _, h := range cluster.Nodes() {
		if edit := steps.PendingMarks(cluster, h); edit.Needed && wanted(h) {
			diffs = append(diffs, diag.ConfigDiff{Kind: diag.NodeDiff, Names: []string{h.Name}, Diff: s.secrets.Redact(edit.Diff("live", "wanted"))})
		}
	}
	return diag.FoldDiffs(diffs)
}

// diffs, unless whole, leaves out new groups and what every conversion changes.
func (s *session) diffs(cluster *target.View, wanted func(*facts.Host) bool, whole bool) []diag.ConfigDiff {
	var diffs []diag.ConfigDiff
	configMaps := cluster.Live().ConfigMaps
	for _, group := range cluster.Groups() {
		if live, exists := configMaps[group.Name]; exists || whole {
			diff := nodegroup.DiffFiles("live:"+group.Name, "inventory:"+group.Name, live, group.Data)
			diffs = append(diffs, diag.ConfigDiff{Kind: diag.GroupDiff, Names: []string{group.Name}, Diff: s.secrets.Redact(diff)})
		}
	}
	type comparison struct{ path, group, now, after string }
	known := map[comparison]string{}
	for _, h := range cluster.Nodes() {
		group, defined := cluster.GroupOf(h)
		if !defined || !wanted(h) {
			continue
		}
		path := h.Kubelet.ConfigPath
		sides := comparison{path, group.Name, anonymous(h, string(h.Files[path].Content)), anonymous(h, h.SyncedContent(group.Data[nodegroup.NodeConfigKey]))}
		if _, seen := known[sides]; !seen && whole {
			known[sides] = nodegroup.Diff(path, group.Name, sides.now, sides.after)
		} else if !seen {
			known[sides] = group.ConversionDiff(path, sides.now)
		}
		diffs = append(diffs, diag.ConfigDiff{Kind: diag.NodeDiff, Names: []string{h.Name}, Diff: s.secrets.Redact(known[sides])})
	}
	return diag.FoldDiffs(diffs)
}

var ownValue = regexp.MustCompile(`(?m)^((?:nodeName|nodeIP|dnsIP): "?|masterKubeConfig: "?system:node:)(\S+?)((?:\.kubeconfig)?"?)$`)

// anonymous takes a node's own name and address out of its configuration, so that nodes that differ
// in nothing else share one diff.
func anonymous(h *facts.Host, config string) string {
	return ownValue.ReplaceAllStringFunc(config, func(line string) string {
		switch parts := ownValue.FindStringSubmatch(line); {
		case parts[2] == h.Kubelet.NodeName:
			return parts[1] + "<node>" + parts[3]
		case slices.Contains(h.Addresses, parts[2]):
			return parts[1] + "<address>" + parts[3]
		}
		return line
	})
}
