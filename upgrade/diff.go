package upgrade

import (
	"context"
	"regexp"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Diff compares the node groups that the inventory describes with their live ConfigMaps, and with
// the file that each node runs on. The error is a diag.Findings if they cannot be compared.
func (c *Client) Diff(ctx context.Context) ([]diag.ConfigDiff, diag.Findings, error) {
	cluster, firm, err := c.observe(ctx)
	if err != nil {
		return nil, nil, err
	}
	if cluster != nil && cluster.API == nil {
		firm = append(firm, checks.APIUnread(cluster, "the API could not be read", "repair the masters first"))
	}
	findings := c.conclude(c.findings, firm)
	if err := findings.Err(); err != nil {
		return nil, nil, err
	}
	return c.diffs(cluster, c.chosen(cluster), true), findings, nil
}

// diffs, unless whole, leaves out new groups and what every conversion changes.
func (c *Client) diffs(cluster *facts.Cluster, wanted func(*facts.Host) bool, whole bool) []diag.ConfigDiff {
	var diffs []diag.ConfigDiff
	configMaps := cluster.Live().ConfigMaps
	for _, group := range cluster.Groups {
		if live, exists := configMaps[group.Name]; exists || whole {
			diff := nodegroup.DiffFiles("live:"+group.Name, "inventory:"+group.Name, live, group.Data)
			diffs = append(diffs, diag.ConfigDiff{Kind: diag.GroupDiff, Names: []string{group.Name}, Diff: c.secrets.Redact(diff)})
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
		diffs = append(diffs, diag.ConfigDiff{Kind: diag.NodeDiff, Names: []string{h.Name}, Diff: c.secrets.Redact(known[sides])})
	}
	return diag.FoldDiffs(diffs)
}

// rolloutDiffs shows each group that changes, and beside those only the nodes that change in another way.
func (c *Client) rolloutDiffs(cluster *facts.Cluster, chosen func(*facts.Host) bool) []diag.ConfigDiff {
	otherwise := func(h *facts.Host) bool {
		group, defined := cluster.GroupOf(h)
		if !defined || cluster.API == nil || !chosen(h) || !cluster.Behind(h, group) {
			return false
		}
		return h.Follows() != group.Name || h.SyncedContent(cluster.API.ConfigMaps[group.Name].Data[nodegroup.NodeConfigKey]) != string(h.Files[facts.NodeConfig].Content)
	}
	return c.diffs(cluster, otherwise, true)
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
