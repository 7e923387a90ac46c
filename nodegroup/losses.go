package nodegroup

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
)

const (
	quotaKey = "volumeConfig.localQuota.perFSGroup"
	dnsIPKey = "dnsIP"

	crioSocketPath = "/var/run/crio/crio.sock"
)

// convertedKeys change on every node. The node's name is kept by other means.
var convertedKeys = []string{"apiVersion", "kind", "nodeName", "masterKubeConfig"}

// stock39 holds what openshift-ansible 3.9 writes when nobody asks for anything else. The network
// settings and the volume directory are absent on purpose: a change of those always matters.
var stock39 = map[string][]string{
	"allowDisabledDocker":    {"False"},
	"dnsBindAddress":         {"127.0.0.1:53"},
	dnsIPKey:                 {"0.0.0.0"},
	"dnsRecursiveResolvConf": {"/etc/origin/node/resolv.conf"},
	"imageConfig.latest":     {"False"},
	"iptablesSyncPeriod":     {"30s"},
	imageFormatKey:           slices.Concat(imageFormats(release.Oldest), imageFormats(release.Default)),

	"masterClientConnectionOverrides.acceptContentTypes": {"application/vnd.kubernetes.protobuf,application/json"},
	"masterClientConnectionOverrides.contentType":        {"application/vnd.kubernetes.protobuf"},
	"masterClientConnectionOverrides.burst":              {"200"},
	"masterClientConnectionOverrides.qps":                {"100"},

	"proxyArguments.proxy-mode": {"iptables"},
	"servingInfo.bindAddress":   {"0.0.0.0:10250"},
	"servingInfo.certFile":      {"server.crt"},
	"servingInfo.keyFile":       {"server.key"},
	"servingInfo.clientCA":      {"ca.crt", "client-ca.crt"},
}

// isContainerPluginDir knows the folder that 3.9 gives a containerized node, which cannot write to the kubelet's own.
func isContainerPluginDir(key string, value pyvalue.Value) bool {
	return key == "kubeletArguments.volume-plugin-dir" && shown(value) == "/etc/origin/kubelet-plugins/volume/exec"
}

func isStock(key string, value pyvalue.Value) bool {
	text := shown(value)
	if strings.HasPrefix(key, "servingInfo.") && path.Dir(text) == "/etc/origin/node" {
		text = path.Base(text)
	}
	return slices.Contains(stock39[key], text)
}

// Node is what a node has before its conversion.
type Node struct {
	// Config is the text of its node-config.yaml.
	Config string
	// Labels are those of its Node object.
	Labels map[string]string
	// Addresses are those of its own that dnsIP may name and lose nothing: pods find the same DNS where 3.10 sends them.
	Addresses []string
	// Follows is the group of a node that is converted already.
	Follows string
}

// setting is one key of a node's configuration.
type setting struct {
	key   string
	value pyvalue.Value
}

// Losses lists, sorted, the dotted keys of a 3.9 node's configuration whose values are not stock and
// that the group's files drop or change, and then its lost labels. It leaves out what every
// conversion changes. A node's file that cannot be parsed is lost whole, as NodeConfigKey.
func (c ConfigMap) Losses(node Node) []string {
	own, err := node.settings()
	if err != nil {
		return []string{NodeConfigKey}
	}
	group, _ := nodeconfig.Parse(c.Data[NodeConfigKey])
	volume, _ := nodeconfig.Parse(c.Data[VolumeConfigKey])
	var lost []string
	for _, s := range lostSettings(own, group, get(volume, "localQuota.perFSGroup")) {
		lost = append(lost, s.key)
	}
	for _, label := range spellLabels(node.lostLabels(own, group)) {
		lost = append(lost, "the label "+label)
	}
	return lost
}

var (
	pinnedTag  = regexp.MustCompile(`:v?3\.\d+[\w.-]*$`)
	crioSocket = regexp.MustCompile(`^(unix://)?/var/run/(crio/)?crio\.sock$`)
)

// settings is the node's configuration as 3.10 would say it, without what has no effect.
func (n Node) settings() (pyvalue.Value, error) {
	document, err := nodeconfig.Parse(n.Config)
	if err != nil {
		return document, err
	}
	// 3.9 names the plugin twice, and 3.10 once.
	if plugin := get(document, "networkPluginName"); !get(document, pluginKey).Truth() {
		document = set(document, pluginKey, plugin)
	}
	document = document.Without("networkPluginName")
	if slices.Contains(n.Addresses, get(document, dnsIPKey).String()) {
		document = document.Without(dnsIPKey)
	}
	if format := get(document, imageFormatKey); format.Truth() {
		document = set(document, imageFormatKey, pyvalue.NewString(unpinned(format)))
	}
	for _, r := range nodeconfig.Retired(document) {
		if !r.Loses {
			document = set(document, r.Key, r.Rest)
		}
	}
	for _, p := range nodeconfig.Check(release.Default, document) {
		if p.Check == nodeconfig.CheckKey && !isArgument(p.Key) {
			document = set(document, p.Key, pyvalue.Value{})
		}
	}
	return document, nil
}

// unpinned is an image format without its release, which the upgrade is meant to change.
func unpinned(format pyvalue.Value) string {
	return pinnedTag.ReplaceAllLiteralString(format.String(), ":${version}")
}

// lostSettings compares a node's settings with a group's configuration and quota.
func lostSettings(node, group, quota pyvalue.Value) []setting {
	// 3.10 reads the quota from a file of its own, and static pods from the folder that bootstrapping names.
	group = set(group, quotaKey, quota)
	group = set(group, "podManifestConfig.path", pyvalue.NewString(shown(get(group, "kubeletArguments.pod-manifest-path"))))
	lost := lostBelow("", node, group)
	slices.SortFunc(lost, func(a, b setting) int { return strings.Compare(a.key, b.key) })
	return lost
}

func lostBelow(prefix string, node, group pyvalue.Value) []setting {
	var lost []setting
	for name, value := range node.All() {
		key := prefix + name.String()
		kept, _ := group.Lookup(name)
		switch {
		case key == labelsKey || wasStock(key, value) || isContainerPluginDir(key, value):
		case value.Kind() == pyvalue.Dict:
			lost = append(lost, lostBelow(key+".", value, kept)...)
		case !keeps(key, value, kept):
			lost = append(lost, setting{key, value})
		}
	}
	return lost
}

func isArgument(key string) bool {
	return strings.HasPrefix(key, "kubeletArguments.") || strings.HasPrefix(key, "proxyArguments.")
}

// keeps reports whether a new value says all that an old one did. The parts of a flag may be spread
// over a list's elements or joined with commas, in any order, and may gain company that overrides none of them.
func keeps(key string, old, kept pyvalue.Value) bool {
	switch {
	case key == imageFormatKey:
		return unpinned(old) == unpinned(kept)
	case key == quotaKey:
		return old.String() == kept.String()
	case !isArgument(key):
		return old.Equal(kept)
	}
	have := flagParts(key, kept)
	return !slices.ContainsFunc(flagParts(key, old), func(part string) bool { return !slices.Contains(have, part) })
}

// flagParts is what takes effect of a flag's values. Pairs come sorted, since their order says nothing.
func flagParts(key string, value pyvalue.Value) []string {
	elements := nodeconfig.Strings(nodeconfig.AsStrings(value))
	if len(elements) > 1 && nodeconfig.TakesOne(key) {
		elements = elements[len(elements)-1:]
	}
	var parts []string
	pairs := map[string]string{}
	for _, part := range strings.FieldsFunc(strings.Join(elements, ","), func(r rune) bool { return r == ',' || r == ' ' }) {
		// Taints may share a key.
		if at := strings.IndexAny(part, "=<"); at > 0 && !strings.Contains(part, ":") {
			pairs[part[:at]] = part
		} else {
			parts = append(parts, crioSocket.ReplaceAllLiteralString(part, crioSocketPath))
		}
	}
	return append(parts, slices.Sorted(maps.Values(pairs))...)
}
