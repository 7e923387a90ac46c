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
	{Name: "newer-build", On: Cluster, Effect: "A newer build of 3.10 or 3.11 is published as soon as every node has that release", inject: publishNewer},
	{Name: "bad-build", On: Node, Effect: "As newer-build, and that build crashes on this host: a master's API, or a worker's sdn pod", inject: inTurn(damageNewer, publishNewer)},
	{Name: "stale-image", On: Node, Effect: "The host pulled the node images of 3.10 and 3.11 before their tags last moved", inject: cacheEarlier},
}

func damageNewer(s *scene) error {
	component := map[bool]string{false: "node", true: "control-plane"}[s.Host.Master]
	damaged := s.crash(2, "panic: runtime error: invalid memory address or nil pointer dereference")
	s.machine.Docker.InTransit(func(image *docker.Image) error {
		for i, file := range image.Files {
			if catalog.IsNewer(image, s.Cluster.Product) && strings.Contains(image.Name, "-"+component) && file.Path == "/usr/bin/openshift" {
				image.Files[i] = proc.Binary(file.Path, damaged, "")
			}
		}
		return nil
	})
	return nil
}

func publishNewer(s *scene) error {
	s.onceEveryNodeHas(blueprint.NewRelease, func() {
		s.Registry.PublishNewer()
		catalog.PublishNewer(s.Mirror, s.Cluster.Product)
	})
	s.onceEveryNodeHas(blueprint.LastRelease, func() {
		s.Registry.PublishRebuilt()
		catalog.PublishRebuilt(s.Mirror, s.Cluster.Product)
	})
	return nil
}

// onceEveryNodeHas waits for the upgrade, which would otherwise go straight to the newer build.
func (s *scene) onceEveryNodeHas(release string, publish func()) {
	node := s.Cluster.Product.Prefix + "-node"
	publish = sync.OnceFunc(publish)
	lacks := func(h *blueprint.Host) bool {
		m := s.Machines[h.Name]
		installed := m.Packages.Get(node)
		if installed == nil {
			// A bare machine in a lost one's place is no node to wait for.
			return m.FS.Exists("/etc/origin/node")
		}
		return blueprint.Release(installed.Version) != release
	}
	look := func() {
		if !slices.ContainsFunc(s.Cluster.Nodes(), lacks) {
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
}

// cacheEarlier also restarts the sync container, if the host has one, which then runs the earlier image.
func cacheEarlier(s *scene) error {
	for _, engine := range []*docker.Engine{s.machine.Docker, s.machine.CRIO.Engine} {
		if !engine.Running() {
			continue
		}
		for _, release := range []string{blueprint.NewRelease, blueprint.LastRelease} {
			engine.Cache(catalog.Earlier(s.Cluster, release, "node"))
		}
		for _, container := range engine.Containers() {
			if container.Running() && container.Spec.Labels["io.kubernetes.container.name"] == "sync" {
				container.Stop(0)
				return s.Await(func() string { return s.syncAwaited(engine.ImageID(container.Spec.Image)) })
			}
		}
	}
	return nil
}

func (s *scene) syncAwaited(imageID string) string {
	for _, pod := range s.Store.PodsOn(s.Host.NodeName) {
		for _, status := range pod.List("status", "containerStatuses") {
			if status.Str("name") == "sync" && status.Str("imageID") == imageID && pod.Ready() {
				return ""
			}
		}
	}
	return "the sync pod of " + s.Host.Name
}
