package steps

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

var repositories = Step{Name: "repositories", Title: "Add the 3.10 yum repositories",
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		if h.HasTargetPackages() {
			return nil, nil
		}
		var changes []change.Change
		origin, err := templates.OriginRepository("")
		if err != nil {
			return nil, err
		}
		// A file that is there may have been pointed at a mirror by hand.
		if h.OriginRepo && !h.Files[origin.Path].Exists() {
			changes = install(h, origin)
		}
		for _, repository := range h.Repositories {
			write, err := repositoryFile(h, repository)
			if err != nil {
				return nil, err
			}
			changes = append(changes, write...)
		}
		return changes, nil
	},
}

// repositoryFile sets the inventory's options in a .repo file, and keeps the file's others.
func repositoryFile(h *facts.Host, repository settings.Repository) ([]change.Change, error) {
	path := facts.RepoFile(repository.Name)
	options := ini.LoadOptions{IgnoreInlineComment: true, AllowPythonMultilineValues: true, KeyValueDelimiters: "="}
	file, err := ini.LoadSources(options, append([]byte{}, h.Files[path].Content...))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	section := file.Section(repository.Name)
	var edits []string
	for _, option := range repository.Options {
		if key := section.Key(option.Key); key.Value() != option.Value {
			key.SetValue(option.Value)
			edits = append(edits, fmt.Sprintf("set %s=%s", option.Key, option.Value))
		}
	}
	if len(edits) == 0 {
		return nil, nil
	}
	// The library's own writer would put values with several lines in quotes, which yum does not read.
	var content bytes.Buffer
	for _, section := range file.Sections()[1:] {
		if section.Comment != "" {
			fmt.Fprintln(&content, section.Comment)
		}
		fmt.Fprintf(&content, "[%s]\n", section.Name())
		for _, key := range section.Keys() {
			if key.Comment != "" {
				fmt.Fprintln(&content, key.Comment)
			}
			fmt.Fprintf(&content, "%s=%s\n", key.Name(), bytes.ReplaceAll([]byte(key.Value()), []byte("\n"), []byte("\n ")))
		}
	}
	return []change.Change{change.WriteFile{Path: path, Content: content.Bytes(), Mode: 0o644, Edits: edits}}, nil
}

// The excluders are never lifted, so no failure can leave a host open to "yum update".
var excluders = Step{Name: "excluders", Title: "Update the excluders and keep them on",
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		if !in.Upgrading() {
			return nil, nil
		}
		old := slices.DeleteFunc(slices.Clone(h.Excluders), func(name string) bool { return h.Packages[name].Is(settings.To) })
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
			changes = append(changes, change.InstallPackages{Names: old, Version: in.Settings.PackageVersion, Release: settings.To, Mend: exclude})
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
		if in.Done || h.Converted() {
			return nil, nil
		}
		images := in.Images()
		wanted, ofBuild := []string{images.Node, images.Pod}, []string{"pod"}
		if h.Master {
			wanted = append(wanted, images.ControlPlane)
		}
		if h.Master && h.Etcd {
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
		slices.Sort(wanted)
		return slices.Concat(downloadNodePackages(in), []change.Change{change.PullImages(slices.Compact(wanted))}, pullBuildImages(in, ofBuild...)), nil
	},
}

// pullBuildImages covers the images that OpenShift names itself, with its full version as their tag.
func pullBuildImages(in Input, components ...string) []change.Change {
	format := in.Images().Format
	if !strings.Contains(format, "${version}") {
		return nil
	}
	pull := change.PullBuildImages{Package: in.Settings.Package("-node")}
	for _, component := range components {
		pull.Formats = append(pull.Formats, strings.ReplaceAll(format, "${component}", component))
	}
	return []change.Change{pull}
}

func downloadNodePackages(in Input) []change.Change {
	if in.Host.HasTargetPackages() {
		return nil
	}
	var packages change.DownloadPackages
	for _, suffix := range facts.NodePackages {
		packages = append(packages, in.Settings.Package(suffix))
	}
	return []change.Change{packages}
}
