package observe

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// reading is one look at a host. It takes one round trip if the host's files name the same paths as last time.
type reading struct {
	host.Look
	known []string
}

func newReading(h *facts.Host, product templates.Product, foreseen []string) (reading, error) {
	units := []string{h.NodeUnit(), h.APIUnit(), h.ControllersUnit(), "etcd", "openvswitch", "docker", "cri-o", facts.EtcdContainer, "dnsmasq", "NetworkManager", "tuned"}
	known, err := h.KnownPaths(product)
	if foreseen == nil && h.Node {
		foreseen = []string{facts.NodeDir + "/system:node:" + strings.ToLower(h.Name) + ".kubeconfig"}
	}
	return reading{host.Look{Units: slices.Concat(units, host.Jobs, []string{facts.GlusterUnit}), Paths: slices.Concat(known, foreseen)}, known}, err
}

// finish takes the results of the reading's commands, and reads the files that those files name, which it
// also returns. A cloud provider's files may name more.
func (r reading) finish(ctx context.Context, conn *remote.Host, h *facts.Host, results []remote.Result) (named []string, err error) {
	var found host.Files
	if h.State, found, err = r.Parse(results); err != nil {
		return nil, err
	}
	h.Files = host.Files{}
	take := func(paths []string) {
		for _, path := range paths {
			if file, exists := found[path]; exists {
				h.Files[path] = file
			}
		}
	}
	take(r.known)
	h.Parse()
	readBricks(ctx, conn, h)
	for _, more := range []func() []string{h.NamedPaths, h.CloudFiles} {
		paths := more()
		unforeseen, err := host.ReadFiles(ctx, conn, slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return slices.Contains(r.Paths, path) }))
		if err != nil {
			return nil, err
		}
		take(paths)
		maps.Copy(h.Files, unforeseen)
		named = append(named, paths...)
	}
	return named, nil
}
