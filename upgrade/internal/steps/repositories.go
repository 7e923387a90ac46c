package steps

import (
	"bytes"
	"fmt"
	"slices"

	"gopkg.in/ini.v1"

	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

var Repositories = Step{Name: "repositories", Title: "Add the yum repositories",
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		if in.HasPackages(h) {
			return nil, nil
		}
		changes, err := originRepository(in)
		if err != nil {
			return nil, err
		}
		for _, repository := range h.Repositories {
			write, err := repositoryFile(h, facts.RepoFile(repository.Name), repository)
			if err != nil {
				return nil, err
			}
			changes = append(changes, write...)
		}
		return changes, nil
	},
}

// originRepository writes OKD's .repo file. An existing one may have been pointed at a mirror by hand, so it is
// changed only if it lacks the release and the operator names a mirror.
func originRepository(in Input) ([]change.Change, error) {
	h := in.Host
	url := in.Settings.RepositoryURL
	fresh, err := templates.OriginRepository(in.Release, url)
	present := h.Files[fresh.Path]
	switch {
	// A host at the release has found its packages somewhere.
	case err != nil || !h.OriginRepo || h.HasPackagesOf(in.Release) && url == "":
		return nil, err
	case !present.Exists() && url == "":
		return InstallFiles(h, fresh), nil
	case !present.Exists():
		return []change.Change{change.WriteFile{Path: fresh.Path, Content: fresh.Content, Mode: fresh.Mode, Edits: []string{"set baseurl=" + url}}}, nil
	case url == "" || in.Inspection().OwnRepositoryWorks:
		return nil, nil
	case !bytes.Contains(present.Content, []byte("["+in.Settings.OriginRepository()+"]")):
		content := slices.Concat(present.Content, []byte("\n"), fresh.Content)
		return []change.Change{change.WriteFile{Path: fresh.Path, Content: content, Edits: []string{"set baseurl=" + url}}}, nil
	}
	return repositoryFile(h, fresh.Path, settings.Repository{
		Name: in.Settings.OriginRepository(), Options: []settings.Option{{Key: "baseurl", Value: url}, {Key: "enabled", Value: "1"}},
	})
}

// ParseRepositories reads a .repo file, which may be empty.
func ParseRepositories(content []byte) (*ini.File, error) {
	options := ini.LoadOptions{IgnoreInlineComment: true, AllowPythonMultilineValues: true, KeyValueDelimiters: "="}
	return ini.LoadSources(options, append([]byte{}, content...))
}

// repositoryFile sets some options in a .repo file, and keeps the file's others.
func repositoryFile(h *facts.Host, path string, repository settings.Repository) ([]change.Change, error) {
	file, err := ParseRepositories(h.Files[path].Content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	section := file.Section(repository.Name)
	// An existing section that omits an option has yum's default for it, and okdup's default must not override that.
	present := len(section.Keys()) > 0
	var edits []string
	for _, option := range repository.Options {
		if present && slices.Contains(repository.Defaulted, option.Key) {
			continue
		}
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

// DropRepository removes the .repo file of the release that a rollback leaves, if it is as okdup wrote it.
// Otherwise a plain "yum update" would take the excluders, or the whole host, to that release again.
var DropRepository = Step{Name: "drop-repository", Title: "Remove the newer release's yum repository",
	Changes: func(in Input) ([]change.Change, error) {
		path := facts.OriginRepository(in.Leaves)
		present := in.Host.Files[path].Content
		file, err := ParseRepositories(present)
		if err != nil {
			return nil, nil //nolint:nilerr // Such a file is not okdup's.
		}
		address := file.Section(in.Leaves.Sources[release.Origin].Repository).Key("baseurl").Value()
		written, err := templates.OriginRepository(in.Leaves, address)
		if err != nil || !bytes.Equal(present, written.Content) {
			return nil, nil //nolint:nilerr // Nor is this one.
		}
		return RemoveFiles(in.Host, path), nil
	},
}
