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
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// reading is one look at a host. It takes one round trip if the host's files name the same paths as last time.
type reading struct {
	wanted       *settings.Host
	units, known []string
	// named lists the paths that the host's files name. Until the reading is finished, both are the last one's.
	named []string
	files host.Files
}

// newReading takes a nil last for a host's first.
func newReading(h *facts.Host, product templates.Product, last *reading) (_ *reading, err error) {
	var r reading
	if last != nil {
		r = *last
	} else if h.Node {
		r.named = []string{facts.NodeDir + "/system:node:" + strings.ToLower(h.Name) + ".kubeconfig"}
	}
	if r.wanted != h.Host {
		units := []string{h.NodeUnit(), h.APIUnit(), h.ControllersUnit(), "etcd", "openvswitch", "docker", "cri-o", facts.EtcdContainer, "dnsmasq", "NetworkManager", "tuned"}
		r.wanted, r.units = h.Host, slices.Concat(units, host.Jobs, []string{facts.GlusterUnit})
		r.known, err = h.KnownPaths(product)
	}
	return &r, err
}

func (r *reading) look() host.Look {
	return host.Look{Units: r.units, Paths: slices.Concat(r.known, r.named), Earlier: r.files}
}

// finish takes the results of the look's commands, and reads the files that those files name. A cloud
// provider's files may name more.
func (r *reading) finish(ctx context.Context, conn *remote.Host, h *facts.Host, look host.Look, results []remote.Result) (err error) {
	var found host.Files
	if h.State, found, err = look.Parse(results); err != nil {
		return err
	}
	h.Files = make(host.Files, len(found))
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
	r.named, r.files = nil, h.Files
	for _, more := range []func() []string{h.NamedPaths, h.CloudFiles} {
		paths := more()
		unforeseen, err := host.ReadFiles(ctx, conn, slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return slices.Contains(look.Paths, path) }))
		if err != nil {
			return err
		}
		take(paths)
		maps.Copy(h.Files, unforeseen)
		r.named = append(r.named, paths...)
	}
	return nil
}
