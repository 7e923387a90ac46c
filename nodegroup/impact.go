package nodegroup

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
)

// Impact is what it means for a running node to go from one configuration to another.
type Impact struct {
	// Keys lists all that differ, and Disruptive those that running pods would suffer from or not get.
	Keys, Disruptive []string
	// Network is true if a key differs that the sdn pod, or the proxy-and-dns pod, reads when it starts.
	Network bool
	// Dropped are the labels that the node no longer gets, and Added those that are new to it.
	Dropped, Added map[string]string
}

var (
	// harmless keys decide nothing about the pods that run already. Any other key gets a drain.
	harmless = regexp.MustCompile(`^(authConfig\.|imageConfig\.|masterClientConnectionOverrides\.|servingInfo\.(minTLSVersion|cipherSuites)|kubeletArguments\.(` +
		`image-|minimum-|maximum-dead-|event-|register-with-taints$|registry-|kube-api-|tls-|serialize-image-pulls|runtime-request-timeout|node-status-update-frequency|` +
		`(sync|file-check|http-check)-frequency|volume-stats-agg-period|streaming-connection-idle-timeout|v$|vmodule$))`)
	readBySDN = regexp.MustCompile(`^(networkConfig\.|proxyArguments\.|dns|iptablesSyncPeriod|enableUnidling|nodeIP|servingInfo\.bindAddress|kubeletArguments\.cluster-domain)`)
)

// ImpactOf compares two sets of a node's files, by name. A node's own nodeName line does not count.
func ImpactOf(now, next map[string]string) Impact {
	// A file that cannot be read shares no key with the other.
	before, _ := nodeconfig.Parse(now[NodeConfigKey])
	after, _ := nodeconfig.Parse(next[NodeConfigKey])
	impact := Impact{Keys: slices.DeleteFunc(differing(before, after), func(key string) bool { return key == "nodeName" })}
	old, fresh := labelsOf(before), labelsOf(after)
	impact.Dropped, impact.Added = maps.Clone(old), maps.Clone(fresh)
	maps.DeleteFunc(impact.Dropped, func(key, _ string) bool { _, kept := fresh[key]; return kept })
	maps.DeleteFunc(impact.Added, func(key, _ string) bool { _, had := old[key]; return had })
	for _, key := range impact.Keys {
		impact.Network = impact.Network || readBySDN.MatchString(key)
		switch {
		case harmless.MatchString(key):
		// A restarted kubelet ends the pods whose selector no longer matches, or that no longer fit.
		case key == labelsKey && !slices.ContainsFunc(slices.Collect(maps.Keys(old)), func(name string) bool { value, kept := fresh[name]; return !kept || value != old[name] }):
		case (key == "kubeletArguments.max-pods" || key == "kubeletArguments.pods-per-core") && raised(get(before, key), get(after, key)):
		default:
			impact.Disruptive = append(impact.Disruptive, key)
		}
	}
	// The sync pod never removes this file, and a quota reaches only new volumes.
	if volumes, given := next[VolumeConfigKey]; given && Diff("", "", now[VolumeConfigKey], volumes) != "" {
		impact.Keys = append(impact.Keys, VolumeConfigKey)
	}
	return impact
}

// raised takes 0 for no limit, as the kubelet does with pods-per-core.
func raised(before, after pyvalue.Value) bool {
	old, oldErr := strconv.Atoi(strings.Join(nodeconfig.Strings(before), ""))
	fresh, freshErr := strconv.Atoi(strings.Join(nodeconfig.Strings(after), ""))
	return oldErr == nil && freshErr == nil && old > 0 && fresh > old
}
