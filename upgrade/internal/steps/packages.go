package steps

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/memo"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// The excluders are never lifted, so no failure can leave a host open to "yum update".
var Excluders = Step{Name: "excluders", Title: "Update the excluders and keep them on",
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		old := slices.DeleteFunc(slices.Clone(h.Excluders), func(name string) bool {
			// Only what keepPackages has stored may change, and that leaves out a host which has the build already.
			if in.Exact && !in.HasPackages(h) {
				// "yum update" may have taken an excluder further, since none excludes itself.
				return h.Packages[name].Is(in.Release.Name) && release.CompareBuilds(h.Packages[name].Build(), in.Build) >= 0
			}
			return h.Packages[name].Is(in.Release.Name)
		})
		var exclude []change.Command
		for _, name := range h.Excluders {
			if slices.Contains(old, name) || !h.Excluding(name) {
				exclude = append(exclude, change.Exec("/sbin/"+name, "exclude"))
			}
		}
		if len(exclude) == 0 {
			return nil, nil
		}
		changes := []change.Change{change.Remember{Paths: []string{facts.YumConfig}}}
		if len(old) > 0 {
			// An excluder lifts itself for the time of its own update.
			changes = append(changes, change.InstallPackages{Names: old, Version: in.PackageVersion(), Planned: in.Packages, Fetch: true, Mend: exclude})
		}
		for _, command := range exclude {
			changes = append(changes, command)
		}
		return changes, nil
	},
}

const downloadName = "download"

// Download is the step that fetches, ahead of any restart, what a host will need.
func Download(fetch func(Input) []change.Change) Step {
	return Step{Name: downloadName, Title: "Download packages and images", Recorded: true, ReadsAPI: true,
		Changes: func(in Input) ([]change.Change, error) {
			if in.StepDone || in.Done(in.Host) {
				return nil, nil
			}
			return fetch(in), nil
		},
	}
}

// DownloadNodePackages also fetches some other installs, and tests the removal of some packages.
func DownloadNodePackages(in Input, others []change.InstallPackages, removals ...string) []change.Change {
	if in.HasPackages(in.Host) {
		return nil
	}
	installs := append([]change.InstallPackages{InstallNodePackages(in)}, others...)
	return []change.Change{change.DownloadPackages{Installs: installs, Removals: removals}}
}

// PullImages covers all that the host will run of the target release.
func PullImages(in Input) []change.Change {
	h, images := in.Host, in.Images()
	wanted, ofBuild := []string{images.Node, images.Pod}, []string{"pod"}
	if h.Master {
		wanted = append(wanted, images.ControlPlane)
	}
	if h.Master && h.Etcd && !in.EtcdArrived(h) {
		wanted = append(wanted, images.Etcd)
	}
	for _, addOn := range in.AddOns() {
		node := in.NodeOf(h)
		if !addOn.Updated() || node == nil || !addOn.Spec.Template.Spec.Allows(node) {
			continue
		}
		wanted = append(wanted, addOn.Target)
		if addOn.Kind != facts.Console {
			wanted, ofBuild = append(wanted, images.Deployer), []string{"pod", "deployer"}
		}
	}
	for _, part := range in.CatalogParts() {
		if node := in.NodeOf(h); part.Outdated() && node != nil && part.Spec.Template.Spec.Allows(node) {
			wanted = append(wanted, part.Target)
		}
	}
	slices.Sort(wanted)
	return append([]change.Change{change.PullImages(slices.Compact(wanted))}, PullBuildImages(in, ofBuild...)...)
}

// PullBuildImages covers the images that OpenShift names itself, with its full version as their tag.
func PullBuildImages(in Input, components ...string) []change.Change {
	format := in.Images().Format
	pull := change.PullBuildImages{Package: in.Package("-node")}
	if strings.Contains(format, "${version}") {
		for _, component := range components {
			pull.Formats = append(pull.Formats, strings.ReplaceAll(format, "${component}", component))
		}
	}
	// No pod starts, not even etcd's, without the pod image that the node's group names.
	if own := imageFormats.Of(facts.Anonymous([]byte(in.FinalConfig(in.Host)))); own != "" && own != format {
		pull.Formats = append(pull.Formats, strings.ReplaceAll(own, "${component}", "pod"))
	}
	if len(pull.Formats) == 0 {
		return nil
	}
	if version := in.NodeVersion(in.View, in.Host); version != "" {
		return []change.Change{change.PullImages(facts.Needs{BuildImages: pull.Formats}.AllImages(version))}
	}
	return []change.Change{pull}
}

// imageFormats gives nothing for a configuration that is missing or unreadable, which the checks report.
var imageFormats = memo.New(func(nodeConfig string) string {
	config, err := yamledit.Parse([]byte(nodeConfig))
	if err != nil {
		return ""
	}
	return config.Text(yamledit.At("imageConfig.format"))
})

// followers are the suffixes of the packages that require the node's at one exact version.
var followers = []string{"-master", "-sdn-ovs"}

func InstallNodePackages(in Input) change.InstallPackages {
	packages := change.InstallPackages{Version: in.PackageVersion(), Planned: in.Packages}
	for _, suffix := range in.Release.NodePackages {
		packages.Names = append(packages.Names, in.Settings.Prefix+suffix)
	}
	for _, suffix := range followers {
		if in.Host.Package(suffix).Installed() {
			packages.Followers = append(packages.Followers, in.Settings.Prefix+suffix)
		}
	}
	return packages
}

// CanPullAhead is false for CRI-O, and for a Docker whose update was cut short.
func CanPullAhead(h *facts.Host) bool { return !h.CRIO() && h.Units["docker"].Running() }
