package facts

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/memo"
	"github.com/okdup/okdup/nodegroup"
)

// NodeResolvConf names the upstream name servers in a stock configuration.
const NodeResolvConf = NodeDir + "/resolv.conf"

var (
	identityKeys = []string{"nodeName", "nodeIP", "dnsIP", "masterKubeConfig"}
	plainValue   = regexp.MustCompile(`^ +["']?[\w.:/-]+["']? *\n`)
)

// WithoutNodeIdentity strips a node-config.yaml of the lines that differ from node to node, so that results can be cached across nodes.
func WithoutNodeIdentity(config []byte) string {
	var rest strings.Builder
	rest.Grow(len(config))
	for line := range bytes.Lines(config) {
		key, value, _ := bytes.Cut(line, []byte(":"))
		if !slices.Contains(identityKeys, string(key)) || !plainValue.Match(value) {
			rest.Write(line)
		}
	}
	return rest.String()
}

var needs = memo.New(nodegroup.NeedsOf)

// NeedsOf is what a node-config.yaml asks of its host. Callers share the answer, and must not change it.
func NeedsOf(config string) nodegroup.HostNeeds { return needs.Of(WithoutNodeIdentity([]byte(config))) }

// NetworkSet is the DaemonSet whose pod reads the node's configuration: sdn, or proxy-and-dns beside another network.
func (h *Host) NetworkSet() kube.Ref {
	if h.SDN() {
		return sdnSet
	}
	return proxySet
}

// KubeletRoot is the folder that holds the pods' volumes.
func (h *Host) KubeletRoot() string {
	return NeedsOf(string(h.Files[h.Kubelet.ConfigPath].Content)).RootDirectory
}
