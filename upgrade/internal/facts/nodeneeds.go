package facts

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/memo"
	"github.com/okdup/okdup/nodegroup"
)

// NodeResolvConf names the upstream name servers in a stock configuration.
const NodeResolvConf = NodeDir + "/resolv.conf"

var identityLine = regexp.MustCompile(`(?m)^(nodeName|nodeIP|dnsIP|masterKubeConfig): +["']?[\w.:/-]+["']? *\n`)

// Anonymous is a node-config.yaml without the lines that differ from node to node, so that work on it can be shared.
func Anonymous(config []byte) string { return string(identityLine.ReplaceAll(config, nil)) }

var needs = memo.New(nodegroup.NeedsOf)

// NeedsOf is what a node-config.yaml asks of its host. Callers share the answer, and must not change it.
func NeedsOf(config string) nodegroup.HostNeeds { return needs.Of(Anonymous([]byte(config))) }

// FutureFiles maps each file that a node will read when the operation restarts it to the key that names the file.
func (c *Cluster) FutureFiles(h *Host) map[string]string {
	files := map[string]string{}
	add := func(config, prefix string) {
		named := NeedsOf(config).Files
		for _, key := range slices.Sorted(maps.Keys(named)) {
			if strings.HasPrefix(key, prefix) {
				files[named[key]] = key
			}
		}
	}
	own := string(h.Files[h.Kubelet.ConfigPath].Content)
	group, defined := c.GroupOf(h)
	switch {
	case c.Update != nil:
		if !c.Done(h) {
			add(own, "")
		}
	case !h.NodeConverted():
		// Only the kubelet reads the bootstrap copy.
		add(own, "kubeletArguments.")
		add(group.Data[nodegroup.NodeConfigKey], "")
	case defined && c.API != nil && c.Behind(h, group):
		add(group.Data[nodegroup.NodeConfigKey], "")
	}
	return files
}

// findMissingFiles lists, by host, the FutureFiles that are not there. It asks only for those that the first look did not find.
func (o *Observer) findMissingFiles(ctx context.Context, c *Cluster) (map[string][]string, error) {
	var mu sync.Mutex
	var failure error
	missing := map[string][]string{}
	o.each(c.Nodes(), func(h *Host) {
		paths := absent(h.Files, slices.Sorted(maps.Keys(c.FutureFiles(h))))
		found, err := host.ReadFiles(ctx, o.Conns[h.Name], paths)
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			failure = errors.Join(failure, err)
			return
		}
		missing[h.Name] = absent(found, paths)
	})
	return missing, failure
}

// absent also counts a link that leads nowhere.
func absent(files host.Files, paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return files[path].Resolved != "" })
}

// NetworkSet is the DaemonSet whose pod reads the node's configuration: sdn, or proxy-and-dns beside another network.
func (h *Host) NetworkSet() kube.Ref {
	if h.SDN() {
		return sdnSet
	}
	return proxySet
}
