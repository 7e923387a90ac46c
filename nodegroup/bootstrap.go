package nodegroup

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
)

// A converted node first starts on a copy of its own 3.9 file, until the sync pod brings the group's.

// Retired names the settings of a 3.9 node that 3.10 does not start with, and that nobody will miss.
// Those that somebody would are among the node's losses.
func (n Node) Retired() []string {
	// A file that cannot be read is lost whole.
	document, _ := nodeconfig.Parse(n.Config)
	var names []string
	for _, r := range nodeconfig.Retired(document) {
		if !r.Loses {
			names = append(names, r.What)
		}
	}
	return names
}

// RetiredFlags maps the dotted key of each flag that 3.10 does not take as the node has it, to the
// values that may stay. A flag without any has to go.
func (n Node) RetiredFlags() map[string][]string {
	document, _ := nodeconfig.Parse(n.Config)
	flags := map[string][]string{}
	for _, r := range nodeconfig.Retired(document) {
		flags[r.Key] = nodeconfig.Strings(r.Rest)
	}
	return flags
}

// onlyForPods are the keys that the kubelet's launcher does not judge.
var onlyForPods = []string{"dns", "iptablesSyncPeriod", "podManifestConfig", "proxyArguments", "servingInfo.namedCertificates"}

// KubeletRefusals says why a 3.10 kubelet would not start on a node-config.yaml.
func KubeletRefusals(nodeYAML string) []string {
	document, err := nodeconfig.Parse(nodeYAML)
	if err != nil {
		return []string{err.Error()}
	}
	var refusals []string
	for _, p := range nodeconfig.Check(release.Default, document) {
		unread := slices.ContainsFunc(onlyForPods, func(prefix string) bool { return strings.HasPrefix(p.Key, prefix) })
		if p.Fatal() && !unread {
			refusals = append(refusals, p.Key+": "+p.Reason)
		}
	}
	return refusals
}
