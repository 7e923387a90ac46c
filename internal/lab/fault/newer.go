package fault

import (
	"slices"
	"sync"

	"github.com/okdup/okdup/internal/lab/blueprint"
	"github.com/okdup/okdup/internal/lab/catalog"
	"github.com/okdup/okdup/internal/lab/machine/event"
)

var published = []Fault{
	{Name: "newer-build", On: Cluster, Effect: "A newer build of 3.10 is published as soon as every node has 3.10", inject: publishNewer},
}

// publishNewer waits for the upgrade, which would otherwise go straight to that build.
func publishNewer(s *scene) error {
	node := s.Cluster.Product.Prefix + "-node"
	publish := sync.OnceFunc(func() {
		s.Registry.PublishNewer()
		catalog.PublishNewer(s.Mirror, s.Cluster.Product)
	})
	look := func() {
		if !slices.ContainsFunc(s.Cluster.Nodes(), func(h *blueprint.Host) bool { return !isNew(s.Machines[h.Name].Packages.Get(node)) }) {
			publish()
		}
	}
	for _, h := range s.Cluster.Nodes() {
		s.Machines[h.Name].Events.OnChange(func(c event.Change) {
			if c.Kind == event.Package && c.Name == node {
				look()
			}
		})
	}
	look()
	return nil
}
