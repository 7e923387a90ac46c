package steps

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/okdup/okdup/internal/memo"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

var diffs = memo.New(func(sides [2]string) string { return udiff.Unified("now", "after", sides[0], sides[1]) })

// InstallFiles writes those of okdup's own files that are missing or different on the host.
func InstallFiles(h *facts.Host, files ...templates.File) []change.Change {
	var changes []change.Change
	for _, file := range files {
		present := h.Files[file.Path]
		if present.Exists() && bytes.Equal(present.Content, file.Content) {
			continue
		}
		write := change.WriteFile{Path: file.Path, Content: file.Content, Mode: file.Mode}
		if present.Exists() {
			write.Diff = diffs.Of([2]string{string(present.Content), string(file.Content)})
		}
		changes = append(changes, write)
	}
	return changes
}

// RemoveFiles removes all the paths if any exists, since a package may install the others before the step runs.
func RemoveFiles(h *facts.Host, paths ...string) []change.Change {
	if !AnyExists(h, paths) {
		return nil
	}
	return []change.Change{change.RemoveFiles(paths)}
}

func AnyExists(h *facts.Host, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return h.Files[path].Exists() })
}

// CopyFile makes a private copy, unless the target has that content already.
func CopyFile(h *facts.Host, from, to string, mode fs.FileMode) []change.Change {
	if h.Files[to].Exists() && bytes.Equal(h.Files[to].Content, h.Files[from].Content) {
		return nil
	}
	// Without the node's name, all nodes share one entry in the plan.
	source := strings.Replace(from, "system:node:"+h.Kubelet.NodeName, "system:node:<node>", 1)
	return []change.Change{change.WriteFile{Path: to, Content: h.Files[from].Content, Mode: mode, Edits: []string{"a copy of " + source}}}
}

// YAMLEdits gathers the edits that a YAML file still needs, and describes each without showing the rest of the file.
type YAMLEdits struct {
	*yamledit.Document
	Made []string
	Err  error
}

// EditYAML parses a host's file afresh for editing, since the documents in the facts are shared.
func EditYAML(h *facts.Host, path string) (*YAMLEdits, error) {
	document, err := yamledit.Parse(h.Files[path].Content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &YAMLEdits{Document: document}, nil
}

// SetValue always counts as an edit. SetText, SetList and Remove count only if they change something.
func (e *YAMLEdits) SetValue(key yamledit.Path, value any) {
	shown, err := json.Marshal(value)
	if err == nil {
		err = e.Set(key, value)
	}
	if err != nil {
		e.Err = err
	}
	e.Made = append(e.Made, fmt.Sprintf("set %s to %s", key, shown))
}

func (e *YAMLEdits) SetText(key yamledit.Path, value string) {
	if !e.Has(key) || e.Text(key) != value {
		e.SetValue(key, value)
	}
}

func (e *YAMLEdits) SetList(key string, values ...string) {
	if !slices.Equal(e.Strings(yamledit.At(key)), values) {
		e.SetValue(yamledit.At(key), append([]string{}, values...))
	}
}

func (e *YAMLEdits) Remove(key yamledit.Path) {
	if e.Has(key) {
		e.Delete(key)
		e.Made = append(e.Made, "remove "+key.String())
	}
}

// Write returns no change if there were no edits.
func (e *YAMLEdits) Write(path string) ([]change.Change, error) {
	if e.Err != nil {
		return nil, fmt.Errorf("%s: %w", path, e.Err)
	}
	if len(e.Made) == 0 {
		return nil, nil
	}
	content, err := e.AsSaved()
	return []change.Change{change.WriteFile{Path: path, Content: content, Mode: 0o600, Edits: e.Made}}, err
}
