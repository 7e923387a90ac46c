package steps

import (
	"bytes"
	"fmt"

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
