package steps

import (
	"cmp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/memo"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// The excluders are never lifted, so no failure can leave a host open to "yum update".
var excluders = Step{Name: "excluders", Title: "Update the excluders and keep them on",
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		if !in.Advancing() {
			return nil, nil
		}
		old := slices.DeleteFunc(slices.Clone(h.Excluders), func(name string) bool {
			// Only what keepPackages has stored may change, and that leaves out a host which has the build already.
			if in.Updating() && !in.HasWantedPackages(h) {
				// "yum update" may have taken an excluder further, since none excludes itself.
				return h.Packages[name].Is(settings.To) && settings.CompareBuilds(h.Packages[name].Build(), in.Update.To) >= 0
			}
			return h.Packages[name].Is(settings.To)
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
			changes = append(changes, change.InstallPackages{Names: old, Version: in.PackageVersion(), Fetch: true, Mend: exclude})
		}
		for _, command := range exclude {
			changes = append(changes, command)
		}
		return changes, nil
	},
}

var download = Step{Name: "download", Title: "Download packages and images", Recorded: true, ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		if in.Done || in.Cluster.Done(h) {
			return nil, nil
		}
		packages := downloadNodePackages(in, removedPackages(in)...)
		if !canPullAhead(h) && !in.Updating() {
			return append(packages, confirmImages(h, in.Images().Node, in.Images().Pod)...), nil
		}
		return append(packages, pullImages(in)...), nil
	},
}

// pullImages covers all that the host will run of the target release.
func pullImages(in Input) []change.Change {
	h, images := in.Host, in.Images()
	wanted, ofBuild := []string{images.Node, images.Pod}, []string{"pod"}
	if h.Master {
		wanted = append(wanted, images.ControlPlane)
	}
	if h.Master && h.Etcd && !in.Updating() {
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
	return append([]change.Change{change.PullImages(slices.Compact(wanted))}, pullBuildImages(in, ofBuild...)...)
}

// pullBuildImages covers the images that OpenShift names itself, with its full version as their tag.
func pullBuildImages(in Input, components ...string) []change.Change {
	format := in.Images().Format
	pull := change.PullBuildImages{Package: in.Settings.Package("-node")}
	if strings.Contains(format, "${version}") {
		for _, component := range components {
			pull.Formats = append(pull.Formats, strings.ReplaceAll(format, "${component}", component))
		}
	}
	// No pod starts, not even etcd's, without the pod image that the node's group names.
	if own := groupImageFormat(in); own != "" && own != format {
		pull.Formats = append(pull.Formats, strings.ReplaceAll(own, "${component}", "pod"))
	}
	if len(pull.Formats) == 0 {
		return nil
	}
	if in.Update != nil {
		version := settings.VersionOf(in.Update.To)
		if in.Update.Back {
			version = cmp.Or(in.Inspection().Before[in.Host.NodeUnit()], in.Host.Package("-node")).Version
		}
		return []change.Change{change.PullImages(facts.Needs{BuildImages: pull.Formats}.AllImages(version))}
	}
	return []change.Change{pull}
}

// groupImageFormat is empty for a group that is missing or unreadable, which the checks report.
func groupImageFormat(in Input) string {
	// An update leaves the node on the configuration that it has.
	if in.Update != nil {
		return in.Host.Kubelet.Config.Text(yamledit.At("imageConfig.format"))
	}
	group, _ := in.GroupOf(in.Host)
	return imageFormats.Of(group.Data[nodegroup.NodeConfigKey])
}

var imageFormats = memo.New(func(nodeConfig string) string {
	config, err := yamledit.Parse([]byte(nodeConfig))
	if err != nil {
		return ""
	}
	return config.Text(yamledit.At("imageConfig.format"))
})

// followers are the suffixes of the packages that require the node's at one exact version.
var followers = []string{"-master", "-sdn-ovs"}

func installNodePackages(in Input) change.InstallPackages {
	packages := change.InstallPackages{Version: in.PackageVersion()}
	for _, suffix := range facts.NodePackages {
		packages.Names = append(packages.Names, in.Settings.Prefix+suffix)
	}
	for _, suffix := range followers {
		if in.Host.Package(suffix).Installed() {
			packages.Followers = append(packages.Followers, in.Settings.Prefix+suffix)
		}
	}
	return packages
}

// downloadNodePackages also tests the removal of some packages.
func downloadNodePackages(in Input, removals ...string) []change.Change {
	if in.HasWantedPackages(in.Host) {
		return nil
	}
	installs := append([]change.InstallPackages{installNodePackages(in)}, runtimePackages(in.Host)...)
	return []change.Change{change.DownloadPackages{Installs: installs, Removals: removals}}
}

// removedPackages lists what the upgrade uninstalls while the host is out of service.
func removedPackages(in Input) (names []string) {
	h := in.Host
	if in.Updating() {
		return nil
	}
	if h.Packages["openvswitch"].Installed() && !h.KeepsOVS() {
		names = append(names, "openvswitch")
	}
	if h.Master && h.Package("-master").Installed() {
		names = append(names, in.Settings.Prefix+"-master")
	}
	return names
}
