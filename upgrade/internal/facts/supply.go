package facts

import (
	"context"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/remote"
)

// Needs is what one host has to fetch.
type Needs struct {
	// Repositories maps the paths of the files that the host is still to get to their content.
	Repositories map[string][]byte
	// Packages are as yum takes them, such as "origin-node-3.10*".
	Packages []string
	// BuildImages have ${version} for the node package's version, which only the repository knows.
	Images, BuildImages []string
	// Login is true if the host is still to get a registry's login.
	Login bool
}

// Supply is whether a host could fetch what it needs.
type Supply struct {
	Needs
	host.Resolution
	// NodeVersion is the node package's version after the upgrade, if that is known.
	NodeVersion string
	// Refused maps images to the reason that the host cannot get them.
	Refused map[string]string
	// Err is why the host could not be asked, or not about everything.
	Err error

	lacking []string
}

// AllImages leaves ${version} in if the node package's version is empty.
func (n Needs) AllImages(version string) []string {
	images := slices.Clone(n.Images)
	for _, image := range n.BuildImages {
		if version != "" {
			image = strings.ReplaceAll(image, "${version}", "v"+version)
		}
		images = append(images, image)
	}
	return slices.Compact(slices.Sorted(slices.Values(images)))
}

// Supplies asks each host that has needs, by name, whether it could meet them.
func (o *Observer) Supplies(ctx context.Context, c *Cluster, needs map[string]Needs) map[string]*Supply {
	hosts := c.Where(func(h *Host) bool { _, found := needs[h.Name]; return found })
	supplies := map[string]*Supply{}
	for _, h := range hosts {
		supplies[h.Name] = &Supply{Needs: needs[h.Name]}
	}
	taken := map[string]bool{}
	// No more hosts at a time than stay connected between the two visits.
	for some := range slices.Chunk(hosts, remote.MostHosts()) {
		o.each(some, func(h *Host) { supplies[h.Name].Err = o.takeStock(ctx, c, h, supplies[h.Name]) })
		o.askRegistries(ctx, some, supplies, taken)
	}
	return supplies
}

// askRegistries adds to taken the images that some host has asked for.
func (o *Observer) askRegistries(ctx context.Context, hosts []*Host, supplies map[string]*Supply, taken map[string]bool) {
	// Registries limit requests. So one host asks for each image, and the others only show that they reach its registry.
	questions := map[string][]string{}
	for _, h := range hosts {
		reached := map[string]bool{}
		for _, image := range supplies[h.Name].lacking {
			if registry, _, _ := strings.Cut(image, "/"); !taken[image] || !reached[registry] {
				questions[h.Name], taken[image], reached[registry] = append(questions[h.Name], image), true, true
			}
		}
	}
	o.each(hosts, func(h *Host) {
		if s := supplies[h.Name]; len(questions[h.Name]) > 0 {
			s.Refused, s.Err = host.AskRegistries(ctx, o.Conns[h.Name], questions[h.Name])
		}
	})
}

func (o *Observer) takeStock(ctx context.Context, c *Cluster, h *Host, s *Supply) (err error) {
	// A job of an earlier run holds yum's lock.
	if len(s.Needs.Packages) > 0 && h.Job() == "" {
		if s.Resolution, err = host.ResolvePackages(ctx, o.Conns[h.Name], s.Repositories, s.Needs.Packages); err != nil {
			return err
		}
	}
	if s.NodeVersion = s.Resolution.Packages[h.NodeUnit()].Version; c.HasWantedPackages(h) {
		s.NodeVersion = h.Package("-node").Version
	}
	known := slices.DeleteFunc(s.AllImages(s.NodeVersion), func(image string) bool { return strings.Contains(image, "${") })
	if len(known) > 0 && h.Minimums.Images && h.CRIO() {
		// Whatever the host has now is Docker's, or is about to be deleted.
		s.lacking = known
	} else if len(known) > 0 && h.Minimums.Images {
		s.lacking, err = host.MissingImages(ctx, o.Conns[h.Name], known)
	}
	return err
}
