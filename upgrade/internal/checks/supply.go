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
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// The checks that a disconnected site fails until it has mirrored what "plan --artifacts" lists.
const (
	PackageAvailability = "package-availability"
	ImageAvailability   = "image-availability"
)

// Supplies judges whether each host, by name, can get its packages and images.
func Supplies(in Input, supplies map[string]*facts.Supply) diag.Findings {
	j := newJudge(in)
	if j.Updating() {
		j.sameBuild(supplies)
	} else {
		j.oneBuild(supplies)
	}
	for _, h := range j.Hosts {
		s := supplies[h.Name]
		if s == nil {
			continue
		}
		// A repository that is dead today has a finding of its own.
		if j.Inspections[h.Name].YumFailure == "" {
			j.packagesOffered(h, s)
		}
		j.imagesOffered(h, s)
	}
	return j.findings
}

// oneBuild matters because each host resolves "3.10*" by itself.
func (j *judge) oneBuild(supplies map[string]*facts.Supply) {
	// A rollout installs nothing, and must end before an update can mend builds that differ.
	if !j.Advancing() {
		return
	}
	var first *facts.Host
	for _, h := range j.Where(func(h *facts.Host) bool { return supplies[h.Name] != nil && supplies[h.Name].NodeVersion != "" }) {
		if first = cmp.Or(first, h); supplies[h.Name].NodeVersion != supplies[first.Name].NodeVersion {
			j.hinder(PackageAvailability, h, fmt.Sprintf("the host would get %s, and %s %s", supplies[h.Name].NodeVersion, first.Name, supplies[first.Name].NodeVersion),
				"give the hosts the same repositories, or pin one build with openshift_pkg_version")
		}
	}
}

func (j *judge) packagesOffered(h *facts.Host, s *facts.Supply) {
	fix := "enable a repository of " + settings.To + " on the host, or name one in openshift_additional_repos"
	if h.OriginRepo {
		fix = "name a mirror of OKD " + settings.To + " with --repo-url"
	}
	if len(s.Missing) > 0 && j.Updating() {
		j.hinder(PackageAvailability, h, "no repository offers "+few(s.Missing), "choose a build that they have, or "+fix)
	} else if len(s.Missing) > 0 {
		j.hinder(PackageAvailability, h, "no repository offers "+few(s.Missing), fix+"; check openshift_pkg_version too")
	} else if s.Failure != "" {
		j.hinder(PackageAvailability, h, "yum could not install "+settings.To+": "+s.Failure, fix+", and make sure that it has what these packages require")
	} else if s.Resolution.Packages != nil {
		j.versionsAskedFor(h, s)
	}
	if inspection := j.Inspections[h.Name]; inspection.OwnRepositoryWorks {
		j.add(diag.Info, "repository-kept", h, "yum already finds "+settings.To+", so the host keeps its repository file and does not use --repo-url", "remove the file to use the mirror")
	}
}

// versionsAskedFor matters because yum 3 succeeds with other versions, or with doing nothing.
func (j *judge) versionsAskedFor(h *facts.Host, s *facts.Supply) {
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
		j.refuse("package-version", h, "yum would leave the host with "+few(wrong),
			"disable the repository that has the other version; if that is installed already, downgrade it with yum")
	}
}

func (j *judge) imagesOffered(h *facts.Host, s *facts.Supply) {
	doubt, later := diag.Info, "none: the prepare phase pulls the images before anything restarts"
	if h.CRIO() {
		doubt, later = diag.Warning, "make sure of them yourself: CRI-O pulls them only while the node is down"
	}
	if errors.Is(s.Err, host.ErrNoSkopeo) {
		j.add(doubt, ImageAvailability, h, "the host has no skopeo, so its registries were not asked for the images", later)
	} else if s.Err != nil {
		j.hinder("readiness", h, "the host's packages and images could not be checked: "+s.Err.Error(), "repair that, and plan again")
	}
	doubtful := map[string][]string{}
	for _, image := range slices.Sorted(maps.Keys(s.Refused)) {
		if reason := s.Refused[image]; host.MayStillPull(image, reason) || awaitsLogin(s, reason) {
			doubtful[reason] = append(doubtful[reason], image)
		} else {
			j.hinder(ImageAvailability, h, fmt.Sprintf("the host cannot get %s: %s", image, reason),
				"check oreg_url, openshift_image_tag and the host's login, or load the image onto the host; if a pull does work, "+disable("docker_image_availability"))
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(doubtful)) {
		j.add(doubt, ImageAvailability, h, fmt.Sprintf("skopeo could not confirm %s: %s", few(doubtful[reason]), reason), later)
	}
}

// awaitsLogin covers a registry that refuses a host whose login okdup has yet to store.
func awaitsLogin(s *facts.Supply, reason string) bool {
	return s.Login && slices.ContainsFunc([]string{"unauthorized", "denied", "auth"}, func(word string) bool { return strings.Contains(strings.ToLower(reason), word) })
}
