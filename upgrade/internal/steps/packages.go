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

// Excluders never switches the excluders off, so no failure can leave a host open to "yum update".
var Excluders = Step{Name: "excluders", Title: "Update the excluders and keep them on",
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		old := slices.DeleteFunc(slices.Clone(h.Excluders), func(name string) bool {
			// Only packages that KeepPackages has stored may change, and it skips a host that already has the build.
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
			install := change.InstallPackages{Names: old, Version: in.PackageVersion(), Planned: in.Packages, Fetch: true, Mend: exclude}
			changes = append(changes, install)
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

// DownloadNodePackages fetches the node's packages and those of others, and tests that removals can be uninstalled.
func DownloadNodePackages(in Input, others []change.InstallPackages, removals ...string) []change.Change {
	if in.HasPackages(in.Host) && !in.UpgradesCRIO(in.Host) {
		return nil
	}
	installs := append([]change.InstallPackages{InstallNodePackages(in)}, others...)
	return []change.Change{change.DownloadPackages{Installs: installs, Removals: removals}}
}

// PullImages pulls every image of the target release that the host may run.
func PullImages(in Input) []change.Change {
	h := in.Host
	images := in.Images()
	wanted := []string{in.ByDigest(images.Node), images.Pod}
	ofBuild := []string{"pod"}
	if h.Master {
		wanted = append(wanted, in.ByDigest(images.ControlPlane))
	}
	if h.Master && h.Etcd && !in.EtcdDone(h) {
		wanted = append(wanted, images.Etcd)
	}
	for _, addOn := range in.AddOns() {
		node := in.NodeOf(h)
		if !addOn.Updated() || node == nil || !addOn.Spec.Template.Spec.Allows(node) {
			continue
		}
		wanted = append(wanted, addOn.Target)
		if addOn.Kind != facts.Console {
			wanted = append(wanted, images.Deployer)
			ofBuild = []string{"pod", "deployer"}
		}
	}
	for _, part := range in.CatalogParts() {
		node := in.NodeOf(h)
		if part.Outdated() && node != nil && part.Spec.Template.Spec.Allows(node) {
			wanted = append(wanted, part.Target)
		}
	}
	slices.Sort(wanted)
	return append([]change.Change{change.RefreshImages(slices.Compact(wanted))}, PullBuildImages(in, ofBuild...)...)
}

// PullBuildImages pulls the images that OpenShift names itself, with its full version as their tag.
func PullBuildImages(in Input, components ...string) []change.Change {
	format := in.Images().Format
	pull := change.PullBuildImages{Package: in.Package("-node")}
	if strings.Contains(format, "${version}") {
		for _, component := range components {
			pull.Formats = append(pull.Formats, strings.ReplaceAll(format, "${component}", component))
		}
	}
	// No pod starts, not even etcd's, without the pod image that the node's group names.
	own := imageFormats.Of(facts.WithoutNodeIdentity([]byte(in.FinalConfig(in.Host))))
	if own != "" && own != format {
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

// imageFormats caches the image format of a node-config.yaml. It is empty for a missing or unreadable one, which the checks report.
var imageFormats = memo.New(func(nodeConfig string) string {
	config, err := yamledit.Parse([]byte(nodeConfig))
	if err != nil {
		return ""
	}
	return config.Text(yamledit.At("imageConfig.format"))
})

// followers are the suffixes of the packages that require the node's at one exact version.
var followers = []string{"-master", "-sdn-ovs"}

// InstallNodePackages installs the target's node packages, along with the installed ones that must keep the same version.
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

// CanPullAhead reports whether images can be pulled before the node's turn. That takes a running Docker, and no CRI-O.
func CanPullAhead(h *facts.Host) bool { return !h.CRIO() && h.Units["docker"].Running() }
