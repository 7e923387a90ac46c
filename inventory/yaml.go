package inventory

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory/internal/hostrange"
	"github.com/okdup/okdup/inventory/internal/shellwords"
)

var groupSections = []string{"hosts", "vars", "children"}

// yamlReader reads a YAML or JSON inventory: groups, each with hosts, vars and children.
type yamlReader struct {
	*fileReader
	// variables lets the aliases of one assignment share it, and so its findings.
	variables map[pyvalue.Entry]*variable
	// repeats holds the keys that are set twice, by the path of each mapping that holds them.
	repeats map[keyPath][]int
	// matters says for each of those whether what it loses is needed.
	matters []func() bool
}

// keyPath leads from the top of the document to a value. It is empty if no key is repeated below.
type keyPath string

const documentTop keyPath = "\x00"

func (l *loader) readYAML(path, text string) error {
	place := func(line int) Position { return Position{path, line} }
	document, err := parseDocument(text, checkSyntax, place)
	if err != nil {
		return err
	}
	r := &yamlReader{fileReader: l.newFileReader(path), variables: map[pyvalue.Entry]*variable{}}
	if err := r.checkIsInventory(document.Value); err != nil {
		return err
	}
	r.indexRepeats(document.Repeats)
	for name, definition := range document.Value.All() {
		if err := r.readGroup(nil, name, definition, documentTop); err != nil {
			return err
		}
	}
	for i, repeat := range document.Repeats {
		r.note(checkSetTwice, place(repeat.Line), fmt.Sprintf("%s is also at line %d of the same mapping; Ansible drops all that is under that one", shownName(repeat.Key), repeat.FirstLine),
			"Merge the two, or keep one.", r.matters[i])
	}
	return nil
}

func (r *yamlReader) checkIsInventory(top Value) error {
	r.at.Line = 1
	if kind := top.Kind(); kind != pyvalue.Dict && kind != pyvalue.None {
		return r.syntaxError(fmt.Sprintf("a YAML inventory must be a mapping of groups, not a %s", kind), "Start it with all:, and put hosts:, vars: and children: under that.")
	}
	for key, value := range top.All() {
		_, listed := value.Get("hostvars")
		switch at := (Position{r.at.File, key.Line()}); {
		case key.String() == "plugin" && value.Truth():
			return refusal(checkUnsupported, at, fmt.Sprintf("the inventory plugin %s is not supported", r.quoted(at, shownName(value.String()))), makeStatic)
		case key.String() == "_meta" && listed:
			return refusal(checkUnsupported, at, "this is the JSON that a dynamic inventory prints, which Ansible does not read from a file", makeStatic)
		}
	}
	return nil
}

func (r *yamlReader) indexRepeats(repeats []pyvalue.Repeat) {
	r.repeats, r.matters = map[keyPath][]int{}, make([]func() bool, len(repeats))
	for i, repeat := range repeats {
		r.matters[i] = never
		path := documentTop
		for _, key := range append(slices.Clip(repeat.Path), repeat.Key) {
			path += keyPath(key) + documentTop
			r.repeats[path] = append(r.repeats[path], i)
		}
	}
}

// enter moves to a key, and says when the repeats of it and under it matter. A deeper key has the last word.
func (r *yamlReader) enter(path keyPath, key Value, matters func() bool) keyPath {
	r.at.Line = key.Line()
	if path == "" || len(r.repeats) == 0 {
		return ""
	}
	path += keyPath(key.String()) + documentTop
	for _, i := range r.repeats[path] {
		r.matters[i] = matters
	}
	if len(r.repeats[path]) == 0 {
		return ""
	}
	return path
}

// touchesCluster reports whether the group gives hosts or variables to what okdup works on.
func (inv *Inventory) touchesCluster(g *group) bool {
	return g.name == groupAll || g.name == groupOSEv3 || inv.feedsCluster(g) ||
		slices.ContainsFunc(g.members, func(h *Host) bool { return slices.ContainsFunc(clusterGroups, h.InGroup) })
}

func (r *yamlReader) readGroup(parent *group, key, definition Value, path keyPath) error {
	r.at.Line = key.Line()
	name := key.Written()
	switch kind := definition.Kind(); {
	case !key.Truth() || key.Kind() == pyvalue.Vault:
		return r.syntaxError("the group's name is empty or not text", "Give it a name, in quotes.")
	case kind == pyvalue.Dict || kind == pyvalue.None:
	case parent != nil:
		return r.syntaxError(fmt.Sprintf("the group %s must be a mapping, not a %s", shownName(name), kind), "Put its hosts under hosts:, each on a line that ends with a colon.")
	default:
		needed := r.needsAny(name)
		r.note(checkIgnoredKey, r.at, fmt.Sprintf("Ansible skips %s, because a key at the top must be a group, and this one holds a %s", shownName(name), kind),
			"Put a variable under a group's vars:, and a group's hosts under its hosts:.", func() bool { return needed() || slices.Contains(clusterGroups, name) })
		return nil
	}
	g := r.group(name, r.at)
	if g.declared = true; parent != nil {
		r.links = append(r.links, link{parent: parent, child: g, at: r.at})
	}
	if err := r.spend(1, r.at); err != nil {
		return err
	}
	touches := func() bool { return r.touchesCluster(g) }
	path = r.enter(path, key, touches)
	stray := func(e pyvalue.Entry) bool { return !slices.Contains(groupSections, e.Key.String()) }
	misplaced := parent == nil && slices.Contains(groupSections, name) && slices.ContainsFunc(definition.Entries(), stray)
	if misplaced {
		r.noteSectionAsGroup(name, definition)
	}
	for section, content := range definition.All() {
		if misplaced && stray(pyvalue.Entry{Key: section}) {
			continue
		}
		if err := r.readSection(g, section, content, r.enter(path, section, touches)); err != nil {
			return err
		}
	}
	return nil
}

func (r *yamlReader) noteSectionAsGroup(name string, content Value) {
	r.note(checkIgnoredKey, r.at, fmt.Sprintf("%s is at the top, so Ansible takes it for a group and skips what is under it", name),
		"Indent it under all: or another group.", r.losesAny(content))
}

// losesAny makes a skipped mapping matter if it holds a needed variable or one of the cluster's groups.
func (r *yamlReader) losesAny(content Value) func() bool {
	return func() bool {
		return content.Contains(func(part Value) bool {
			return slices.ContainsFunc(part.Entries(), func(e pyvalue.Entry) bool {
				return r.needs(e.Key.String()) || slices.Contains(clusterGroups, e.Key.String())
			})
		})
	}
}

func (r *yamlReader) readSection(g *group, section, content Value, path keyPath) (err error) {
	name := section.String()
	if !slices.Contains(groupSections, name) {
		r.noteStrayKey(g, section, content)
		return nil
	}
	switch kind := content.Kind(); kind {
	case pyvalue.String:
		content = pyvalue.NewDict(pyvalue.Entry{Key: content})
	case pyvalue.Dict, pyvalue.None:
	default:
		return r.syntaxError(fmt.Sprintf("the %s of %s must be a mapping, not a %s", name, shownName(g.name), kind), "Put each on a line of its own, with no dash before it and a colon after its name.")
	}
	for key, value := range content.All() {
		switch name {
		case "hosts":
			err = r.readHosts(g, key, value, path)
		case "children":
			err = r.readGroup(g, key, value, path)
		default:
			if err = r.assignToGroup(g, r.readVariable(key, value, path)); err == nil {
				err = r.spend(1, r.at)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *yamlReader) noteStrayKey(g *group, key, content Value) {
	name := key.String()
	fix := "Move it under hosts:, vars: or children:."
	meant := closest(name, groupSections)
	if meant != "" {
		fix = fmt.Sprintf("Write %s:", meant)
	}
	loses := r.losesAny(pyvalue.NewDict(pyvalue.Entry{Key: key, Value: content}))
	mayBeHosts := meant == "hosts" || meant == "children" || content.Kind() == pyvalue.None && meant == ""
	r.note(checkIgnoredKey, r.at, fmt.Sprintf("Ansible skips %s in the group %s, which may hold only hosts, vars and children", shownName(name), shownName(g.name)), fix,
		func() bool { return r.touchesCluster(g) && loses() || mayBeHosts && r.feedsCluster(g) })
}

func (r *yamlReader) readVariable(key, value Value, path keyPath) *variable {
	entry := pyvalue.Entry{Key: key, Value: value}
	v := r.variables[entry]
	if v == nil {
		v = &variable{name: key.String(), value: value, at: Position{r.at.File, key.Line()}}
		r.variables[entry] = v
		r.checkYAMLVariable(v)
	}
	r.enter(path, key, func() bool { return v.usedAs(useAny) })
	return v
}

func (r *yamlReader) readHosts(g *group, key, settings Value, path keyPath) error {
	r.current, path = g, r.enter(path, key, func() bool { return r.touchesCluster(g) })
	at, pattern := r.at, key.String()
	switch {
	case key.Kind() != pyvalue.String || pattern == "":
		return r.syntaxError("the host's name is empty or not text", "Put the name in quotes.")
	case settings.Truth() && settings.Kind() != pyvalue.Dict:
		return r.syntaxError(fmt.Sprintf("the variables of %s must be a mapping, not a %s", shownName(pattern), settings.Kind()), "Put each under the host, further indented, as name: value.")
	}
	if err := r.refuseSecretAsHost(pattern); err != nil {
		return err
	}
	hosts, err := hostrange.Expand(pattern, maxHosts)
	if errors.Is(err, hostrange.ErrTooMany) {
		return r.tooManyHosts()
	} else if err != nil {
		return r.syntaxError(err.Error(), rangeAdvice)
	}
	r.checkHostKey(pattern, hosts, settings)
	variables := scope{}
	for name, value := range settings.All() {
		variables[name.String()] = r.readVariable(name, value, path)
	}
	r.at = at
	if err := r.spend(len(variables), at); err != nil {
		return err
	}
	return r.addHosts(hosts, variables)
}

func (r *yamlReader) checkHostKey(pattern string, hosts hostrange.Hosts, settings Value) {
	g := r.current
	switch loses := r.losesAny(settings); {
	case strings.ContainsAny(pattern, " \t\n="):
		r.note(checkHostName, r.at, fmt.Sprintf("Ansible takes all of %q for one host's name", r.quoted(r.at, shownName(pattern))),
			"End each host's name with a colon, and put its variables under it.", func() bool { return r.feedsCluster(g) })
	case slices.Contains(groupSections, pattern):
		r.note(checkHostName, r.at, fmt.Sprintf("%s is among the hosts, so Ansible takes it for one", pattern), "Indent it as far as hosts:.", func() bool { return r.feedsCluster(g) || loses() })
	default:
		r.checkHostPattern(shellwords.Word{Text: pattern, Source: pattern}, hosts)
	}
}
