package fault

import (
	"slices"
	"strings"
	"sync"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/catalog"
	"github.com/okdup/okdup/internal/feature/lab/machine/docker"
	"github.com/okdup/okdup/internal/feature/lab/machine/event"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

var published = []Fault{
	{Name: "newer-build", On: Cluster, Effect: "A newer build of 3.10 is published as soon as every node has 3.10", inject: publishNewer},
	{Name: "bad-build", On: Node, Effect: "As newer-build, and that build crashes on this host: a master's API, or a worker's sdn pod", inject: inTurn(damageNewer, publishNewer)},
}

func damageNewer(s *scene) error {
	component := map[bool]string{false: "node", true: "control-plane"}[s.Host.Master]
	damaged := s.crash(2, "panic: runtime error: invalid memory address or nil pointer dereference")
	s.machine.Docker.InTransit(func(image *docker.Image) error {
		for i, file := range image.Files {
			if strings.HasSuffix(image.Name, "-"+component+":v"+catalog.Newer(s.Cluster.Product)) && file.Path == "/usr/bin/openshift" {
				image.Files[i] = proc.Binary(file.Path, damaged, "")
			}
		}
		return nil
	})
	return nil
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
