package nodegroup

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
)

const quotaKey = "volumeConfig.localQuota.perFSGroup"

// convertedKeys change on every node. dnsIP is the node's own address in 3.9, and stands for it in 3.10;
// labels stay on the Node object; the node's name is kept by other means.
var convertedKeys = []string{"apiVersion", "kind", "nodeName", "dnsIP", "masterKubeConfig", labelsKey,
	"servingInfo.certFile", "servingInfo.keyFile", "servingInfo.clientCA"}

// stock39 holds what openshift-ansible 3.9 writes when nobody asks for anything else. The network
// settings and the volume directory are absent on purpose: a change of those always matters.
var stock39 = map[string][]string{
	"allowDisabledDocker":    {"False"},
	"dnsBindAddress":         {"127.0.0.1:53"},
	"dnsRecursiveResolvConf": {"/etc/origin/node/resolv.conf"},
	"imageConfig.latest":     {"False"},
	"iptablesSyncPeriod":     {"30s"},
	imageFormatKey: {"openshift/origin-${component}:${version}", "openshift3/ose-${component}:${version}",
		imageFormats["origin"], imageFormats["openshift-enterprise"]},

	"masterClientConnectionOverrides.acceptContentTypes": {"application/vnd.kubernetes.protobuf,application/json"},
	"masterClientConnectionOverrides.contentType":        {"application/vnd.kubernetes.protobuf"},
	"masterClientConnectionOverrides.burst":              {"200"},
	"masterClientConnectionOverrides.qps":                {"100"},

	"proxyArguments.proxy-mode": {"iptables"},
	"servingInfo.bindAddress":   {"0.0.0.0:10250"},
}

func isStock(key string, value pyvalue.Value) bool {
	return slices.Contains(stock39[key], shown(value))
}

// Losses lists, sorted, the dotted keys of a 3.9 node's node-config.yaml whose values are not stock and
// that the group's files drop or change. It leaves out what every conversion changes, dnsIP
// among that. A node's file that cannot be parsed is lost whole, as NodeConfigKey.
func (c ConfigMap) Losses(nodeYAML string) []string {
	node, err := nodeconfig.Parse(nodeYAML)
	if err != nil {
		return []string{NodeConfigKey}
	}
	group, _ := nodeconfig.Parse(c.Data[NodeConfigKey])
	if volume, _ := nodeconfig.Parse(c.Data[VolumeConfigKey]); volume.Len() > 0 {
		group = set(group, quotaKey, get(volume, "localQuota.perFSGroup"))
	}
	// 3.9 names the plugin twice, and 3.10 once.
	if plugin := get(node, "networkPluginName"); !get(node, pluginKey).Truth() {
		node = set(node, pluginKey, plugin)
	}
	lost := lostKeys("", node.Without("networkPluginName"), group)
	slices.Sort(lost)
	return lost
}

func lostKeys(prefix string, node, group pyvalue.Value) []string {
	var lost []string
	for name, value := range node.All() {
		key := prefix + name.String()
		kept, _ := group.Lookup(name)
		unset := !value.Truth() && !value.IsNumber()
		switch {
		case unset || slices.Contains(convertedKeys, key) || isStock(key, value):
		case value.Kind() == pyvalue.Dict:
			lost = append(lost, lostKeys(key+".", value, kept)...)
		case !keeps(key, value, kept):
			lost = append(lost, key)
		}
	}
	return lost
}

// keeps reports whether a new value says all that an old one did. The parts of a flag may be spread
// over a list's elements or joined with commas, in any order, and may gain company.
func keeps(key string, old, kept pyvalue.Value) bool {
	if !strings.HasPrefix(key, "kubeletArguments.") && !strings.HasPrefix(key, "proxyArguments.") {
		return old.Equal(kept)
	}
	parts := func(value pyvalue.Value) []string {
		joined := strings.Join(nodeconfig.Strings(nodeconfig.AsStrings(value)), ",")
		return strings.FieldsFunc(joined, func(r rune) bool { return r == ',' || r == ' ' })
	}
	have := parts(kept)
	return !slices.ContainsFunc(parts(old), func(part string) bool { return !slices.Contains(have, part) })
}
