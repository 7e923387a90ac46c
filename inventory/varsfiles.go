package inventory

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/textfile"
	"github.com/okdup/okdup/inventory/internal/vault"
)

// varsExtensions is in the order in which Ansible looks; it takes only the first that exists.
var varsExtensions = []string{"", ".yml", ".yaml", ".json"}

const (
	maxFileSize = 16 << 20
	// maxBytes bounds all files together. Each counts for fileBytes more, so that
	// folders which link to each other end too.
	maxBytes  = 4 * maxFileSize
	fileBytes = 512
)

func (l *loader) readVariableFolders() error {
	if err := l.spend((len(l.varsDirs)-1)*(len(l.groups)+len(l.hosts)), Position{File: l.Path()}); err != nil {
		return err
	}
	for _, g := range l.groups {
		g.files = make([]scope, len(l.varsDirs))
	}
	hosts := map[string]*scope{}
	for _, h := range l.hosts {
		hosts[h.Name] = &h.files
	}
	for i, dir := range l.varsDirs {
		groups := map[string]*scope{}
		for _, g := range l.groups {
			// Ansible never opens the files of a group without hosts.
			if groups[g.name] = nil; len(g.members) > 0 {
				groups[g.name] = &g.files[i]
			}
		}
		if err := l.readVariableFolder(dir, "group_vars", groups); err != nil {
			return err
		}
		if err := l.readVariableFolder(dir, "host_vars", hosts); err != nil {
			return err
		}
	}
	return nil
}

// readVariableFolder fills the scope of each owner that has a file or folder there.
func (l *loader) readVariableFolder(parent, name string, owners map[string]*scope) error {
	dir := filepath.Join(parent, name)
	if !isDir(dir) {
		l.checkFolderName(parent, name, owners)
		return nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return unreadable(dir, errors.Unwrap(err))
	}
	rank := func(entry os.DirEntry) int {
		if _, exact := owners[entry.Name()]; exact {
			return 0
		}
		return slices.Index(varsExtensions, filepath.Ext(entry.Name()))
	}
	slices.SortStableFunc(entries, func(a, b os.DirEntry) int { return rank(a) - rank(b) })
	taken := map[string]string{}
	for _, entry := range entries {
		path, owner := filepath.Join(dir, entry.Name()), entry.Name()
		if rank(entry) > 0 {
			owner = strings.TrimSuffix(owner, filepath.Ext(owner))
		}
		target, known := owners[owner]
		switch {
		case !known && l.checkExtension(path, owners):
		case !known:
			l.checkOwner(path, owner, name == "group_vars", owners)
		case target == nil:
		case taken[owner] != "":
			l.noteIgnored(path, target, fmt.Sprintf("Ansible ignores this, because it reads only %s", taken[owner]), fmt.Sprintf("Move its variables into %s.", taken[owner]))
		default:
			if taken[owner] = path; *target == nil {
				*target = scope{}
			}
			if err := l.readVariableTree(path, *target, 0); err != nil {
				return err
			}
		}
	}
	return nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (l *loader) readVariableTree(path string, into scope, depth int) error {
	if l.bytes += fileBytes; l.bytes > maxBytes || depth > pyvalue.MaxDepth {
		return tooManyFiles(path)
	}
	if !isDir(path) {
		return l.readVariableFile(path, into)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return unreadable(path, errors.Unwrap(err))
	}
	for _, entry := range entries {
		name, child := entry.Name(), filepath.Join(path, entry.Name())
		extension := filepath.Ext(name)
		if name[0] == '.' || strings.HasSuffix(name, "~") || !slices.Contains(varsExtensions, extension) || extension != "" && isDir(child) {
			continue
		}
		if err := l.readVariableTree(child, into, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) readVariableFile(path string, into scope) error {
	text, err := l.read(path)
	if err != nil {
		return unreadable(path, err)
	} else if l.ignoring && vault.Is(text) {
		return nil
	}
	if text, err = l.admit(path, text); err != nil {
		return err
	}
	return l.readDocument(text, into, checkSyntax, func(line int) Position { return Position{path, line} })
}

// parseDocument reads YAML or JSON. place gives the position of one of its lines.
func parseDocument(text, check string, place func(line int) Position) (pyvalue.Document, error) {
	text, err := textfile.ForYAML(text)
	if invalid, ok := errors.AsType[*textfile.NotUTF8Error](err); ok {
		return pyvalue.Document{}, notUTF8(check, place(invalid.Line))
	}
	document, err := pyvalue.ParseDocument(text)
	if problem, ok := errors.AsType[*pyvalue.DocumentError](err); ok {
		err = refusal(check, place(problem.Line), "cannot read the YAML or JSON: "+problem.Reason, yamlAdvice(text, problem.Line))
	}
	return document, err
}

func (l *loader) readDocument(text string, into scope, check string, place func(line int) Position) error {
	document, err := parseDocument(text, check, place)
	if err != nil {
		return err
	}
	return l.takeVariables(document, into, check, place)
}

func (l *loader) takeVariables(document pyvalue.Document, into scope, check string, place func(line int) Position) error {
	if kind := document.Value.Kind(); kind != pyvalue.Dict && kind != pyvalue.None {
		return refusal(check, place(1), fmt.Sprintf("variables must be a YAML or JSON mapping, not a %s", kind), "Write each as name: value, with a colon and a space, not name=value.")
	}
	for key, value := range document.Value.All() {
		v := &variable{name: key.String(), value: value, at: place(key.Line())}
		override(into, v)
		l.checkYAMLVariable(v)
	}
	for _, repeat := range document.Repeats {
		if v := into[repeat.Top()]; v != nil {
			what := shownName(repeat.Top())
			if len(repeat.Path) > 0 {
				what = "a key of " + what
			}
			l.note(checkSetTwice, place(repeat.Line), fmt.Sprintf("%s is also set at line %d, to another value; Ansible takes this one", what, repeat.FirstLine),
				"Keep one of the two.", func() bool { return v.usedAs(useAny) })
		}
	}
	return nil
}

var foreignComment = regexp.MustCompile(`(?m)^\s*(?://|/\*|;)`)

func yamlAdvice(text string, line int) string {
	lines := strings.SplitN(text, "\n", line+2)
	near := strings.Join(lines[min(max(line-3, 0), len(lines)):min(line+1, len(lines))], "\n")
	switch {
	case strings.Contains("\n"+near, "\n\t"):
		return "Indent with spaces, not tabs."
	case strings.Contains(near, "```"):
		return "Remove the ``` lines around the text."
	case foreignComment.MatchString(near):
		return "Remove the comment, or start it with #."
	case plainText(near) != near:
		return "Retype the typographic quotes or non-breaking spaces at or near this line."
	case len(assignedNames("\n"+near)) > 0 && !strings.Contains(near, `"`):
		return "Write each variable as name: value, not name=value, and check the indentation."
	}
	return "Check the indentation, quotes and brackets at or just after this line. A value that starts with {{ needs quotes."
}

func (l *loader) checkYAMLVariable(v *variable) {
	switch lost := assignedNames(" " + v.name); {
	case len(lost) > 0:
		l.note(checkVariableName, v.at, fmt.Sprintf("%s is set with =, so Ansible takes the whole assignment for a name", l.quoted(v.at, lost[0])),
			"Write each variable as name: value, on a line of its own.", l.needsAny(lost...))
	case !isName(v.name):
		l.checkName(v, "")
	default:
		_ = l.checkYAMLText(v) || l.checkData(v, inYAML) || valueCheck{loader: l, variable: v, dialect: inYAML}.quotedCollection()
	}
}

// checkYAMLText notes pasted quotes and spaces, which YAML takes as part of a plain string.
func (l *loader) checkYAMLText(v *variable) bool {
	return v.value.Contains(func(part Value) bool {
		if part.Kind() != pyvalue.String || part.String() == "" {
			return false
		}
		text := part.String()
		plain := plainText(text)
		if plain == text {
			return false
		}
		runes := []rune(text)
		first, last := runes[0], runes[len(runes)-1]
		check := checkInvisible
		if strings.ContainsRune(smartQuotes, first) && strings.ContainsRune(smartQuotes, last) {
			check = checkQuotes
		} else if !isInvisible(first) && !isInvisible(last) {
			return false
		}
		l.noteValue(v, useAny, check, fmt.Sprintf("%s has typographic quotes or an invisible character around a value, which Ansible keeps as part of it", v.name),
			corrected("Retype it", v.name, strings.TrimSpace(plain)))
		return true
	})
}
