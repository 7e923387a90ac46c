package facts

import (
	"context"
	"slices"

	"github.com/okdup/okdup/internal/kube"
)

// Claimants maps the name of each node that has a pending request to the hosts that say they are that node, read in full.
func (o *Observer) Claimants(ctx context.Context, g *Glance) map[string][]*Host {
	claimants := map[string][]*Host{}
	for _, request := range g.Pending() {
		claimants[request.NodeName()] = nil
	}
	named := g.Where(func(h *Host) bool {
		if !h.Node {
			return false
		}
		_, asks := claimants[h.Kubelet.NodeName]
		return asks
	})
	o.each(named, func(h *Host) {
		ctx, cancel := context.WithTimeout(ctx, glanceTimeout)
		defer cancel()
		whole := o.Host(ctx, h.Host)
		g.mu.Lock()
		defer g.mu.Unlock()
		claimants[h.Kubelet.NodeName] = append(claimants[h.Kubelet.NodeName], whole)
	})
	return claimants
}

// Identity is what the host's node may have certified. A bootstrap token is every node's, and so counts for none.
func (h *Host) Identity() kube.NodeIdentity {
	identity := kube.NodeIdentity{Name: h.Kubelet.NodeName, Addresses: slices.Concat([]string{h.Kubelet.NodeName, h.Hostname, h.FQDN}, h.Addresses)}
	if bootstrap, err := h.BootstrapIdentity(); err == nil {
		identity.Bootstrap = bootstrap.Certificate.Leaf.Subject.CommonName
	}
	return identity
}
