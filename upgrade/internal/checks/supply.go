package checks

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// The checks that a disconnected site fails until it has mirrored what "plan --artifacts" lists.
const (
	PackageAvailability = "package-availability"
	ImageAvailability   = "image-availability"
)

// supplies judges whether each host can get its packages and images.
func supplies(c *Checker) {
	for _, h := range c.Hosts {
		s := c.Preflight.Supplies[h.Name]
		if s == nil {
			continue
		}
		// A repository that is dead today has a finding of its own.
		if c.Inspections[h.Name].YumFailure == "" {
			c.packagesOffered(h, s)
		}
		c.imagesOffered(h, s)
	}
}

// oneBuild matters because a pattern, or a version alone, leaves each host to pick its build.
func oneBuild(c *Checker) {
	var first *facts.Host
	var expected string
	for _, h := range c.Nodes() {
		build, arrived := h.Build(), c.HasPackages(h)
		if supply := c.Preflight.Supplies[h.Name]; !arrived && supply != nil {
			build = supply.Resolution.Packages[h.NodeUnit()].Build()
		} else if !arrived {
			continue
		}
		switch {
		case build == "":
		case first == nil:
			first, expected = h, build
		// A host that has the release already changes its build only in an update or its rollback.
		case build != expected && (!arrived || c.Exact):
			c.RefuseUnlessResuming(PackageAvailability, h, fmt.Sprintf("the host would have %s, and %s %s", build, first.Name, expected),
				"give the hosts the same repositories, or name one build with its rpm release, in openshift_pkg_version or --to")
		}
	}
}

func (c *Checker) packagesOffered(h *facts.Host, s *facts.Supply) {
	fix := "enable a repository of " + c.Release.Name + " on the host, or name one in openshift_additional_repos"
	if h.OriginRepo {
		fix = "name a mirror of OKD " + c.Release.Name + " with --repo-url"
	}
	if len(s.Missing) > 0 && c.Exact {
		c.RefuseUnlessResuming(PackageAvailability, h, "no repository offers "+Few(s.Missing), "choose a build that they have, or "+fix)
	} else if len(s.Missing) > 0 && c.Build != "" {
		c.RefuseUnlessResuming(PackageAvailability, h, "no repository offers the masters' build: "+Few(s.Missing), fix)
	} else if len(s.Missing) > 0 {
		c.RefuseUnlessResuming(PackageAvailability, h, "no repository offers "+Few(s.Missing), fix+"; check openshift_pkg_version too")
	} else if s.Failure != "" {
		c.RefuseUnlessResuming(PackageAvailability, h, "yum could not install "+c.Release.Name+": "+s.Failure, fix+", and make sure that it has what these packages require")
	} else if s.Resolution.Packages != nil {
		c.versionsAskedFor(h, s)
	}
	if inspection := c.Inspections[h.Name]; inspection.OwnRepositoryWorks {
		c.Add(diag.Info, "repository-kept", h, "yum already finds "+c.Release.Name+", so the host keeps its repository file and does not use --repo-url", "remove the file to use the mirror")
	}
}

// versionsAskedFor matters because yum 3 succeeds with other versions, or with doing nothing.
func (c *Checker) versionsAskedFor(h *facts.Host, s *facts.Supply) {
	var wrong []string
	for _, spec := range s.Needs.Packages {
		name, version := host.SplitSpec(spec)
		switch after := cmp.Or(s.Resolution.Packages[name], h.Packages[name]); {
		case !after.Installed():
			wrong = append(wrong, "nothing for "+spec)
		case !after.Matches(version):
			wrong = append(wrong, name+"-"+after.Build()+" for "+spec)
		}
	}
	if len(wrong) > 0 {
		c.Refuse("package-version", h, "yum would leave the host with "+Few(wrong),
			"disable the repository that has the other version; if that is installed already, downgrade it with yum")
	}
}

func (c *Checker) imagesOffered(h *facts.Host, s *facts.Supply) {
	doubt, later := diag.Info, "none: the prepare phase pulls the images before anything restarts"
	if h.CRIO() {
		doubt, later = diag.Warning, "make sure of them yourself: CRI-O pulls them only while the node is down"
	}
	if errors.Is(s.Err, host.ErrNoSkopeo) {
		c.Add(doubt, ImageAvailability, h, "the host has no skopeo, so its registries were not asked for the images", later)
	} else if s.Err != nil {
		c.RefuseUnlessResuming("readiness", h, "the host's packages and images could not be checked: "+s.Err.Error(), "repair that, and plan again")
	}
	doubtful := map[string][]string{}
	for _, image := range slices.Sorted(maps.Keys(s.Refused)) {
		if reason := s.Refused[image]; host.MayStillPull(image, reason) || awaitsLogin(s, reason) {
			doubtful[reason] = append(doubtful[reason], image)
		} else {
			c.RefuseUnlessResuming(ImageAvailability, h, fmt.Sprintf("the host cannot get %s: %s", image, reason),
				"check oreg_url, openshift_image_tag and the host's login, or load the image onto the host; if a pull does work, "+disable("docker_image_availability"))
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(doubtful)) {
		c.Add(doubt, ImageAvailability, h, fmt.Sprintf("skopeo could not confirm %s: %s", Few(doubtful[reason]), reason), later)
	}
}

// awaitsLogin covers a registry that refuses a host whose login okdup has yet to store.
func awaitsLogin(s *facts.Supply, reason string) bool {
	return s.Login && slices.ContainsFunc([]string{"unauthorized", "denied", "auth"}, func(word string) bool { return strings.Contains(strings.ToLower(reason), word) })
}
