package rewrite

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/okdup/okdup/internal/pyvalue"
)

// YAML is a YAML inventory or variable file. It edits block mappings, and flow mappings that are on
// the line of their key. That leaves out JSON.
type YAML struct {
	// Each of lines becomes any number of texts.
	lines []textLine
	texts [][]string
	// entries holds every key of every mapping that can be edited, by its line.
	entries map[int][]*entry
	hosts   []*entry
	// comments holds each comment that the parser saw, which tells one from a # in a value.
	comments map[string]bool
}

// entry is one key and its value.
type entry struct {
	key, value, mapping *yaml.Node
	// first and last count lines from 0.
	first, last int
	// owner is set in a flow mapping: it is the entry whose line is written anew after an edit.
	owner *entry
	// group is set for a host.
	group string
}

// ParseYAML keeps what it cannot read as plain text.
func ParseYAML(text string) *YAML {
	f := &YAML{lines: splitLines(text), entries: map[int][]*entry{}, comments: map[string]bool{}}
	plain := make([]string, len(f.lines))
	for i, l := range f.lines {
		plain[i], f.texts = strings.ToValidUTF8(l.text, "?"), append(f.texts, []string{l.text})
	}
	var document yaml.Node
	// YAML also ends lines at these, so its numbers would not be the file's.
	if !strings.ContainsAny(text, "\u0085\u2028\u2029") && yaml.Unmarshal([]byte(strings.Join(plain, "\n")), &document) == nil && len(document.Content) == 1 {
		f.index(document.Content[0], nil, nil)
		f.noteComments(&document)
	}
	return f
}

func (f *YAML) noteComments(node *yaml.Node) {
	for comment := range strings.Lines(node.HeadComment + "\n" + node.LineComment + "\n" + node.FootComment) {
		f.comments[strings.TrimSpace(comment)] = true
	}
	for _, child := range node.Content {
		f.noteComments(child)
	}
}

func (f *YAML) index(mapping *yaml.Node, parent *entry, path []string) {
	var owner *entry
	if mapping.Kind != yaml.MappingNode {
		return
	} else if mapping.Style&yaml.FlowStyle != 0 {
		if parent == nil || parent.first != parent.last {
			return
		}
		owner = cmp.Or(parent.owner, parent)
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		e := &entry{key: pair[0], value: pair[1], mapping: mapping, first: pair[0].Line - 1, last: pair[0].Line - 1, owner: owner}
		if e.key.Kind != yaml.ScalarNode || e.first >= len(f.lines) || owner == nil && indentOf(f.lines[e.first].text) != e.key.Column-1 {
			continue
		}
		if owner == nil {
			e.last = f.lastLine(e)
			// The path of a host is GROUP, then children and GROUP any number of times, then hosts.
			if n := len(path); n%2 == 0 && n > 0 && path[n-1] == "hosts" && !slices.Contains(path, "vars") && slices.Index(path, "hosts") == n-1 {
				e.group, f.hosts = path[n-2], append(f.hosts, e)
			}
		}
		f.entries[e.key.Line] = append(f.entries[e.key.Line], e)
		f.index(e.value, e, append(slices.Clip(path), e.key.Value))
	}
}

func indentOf(text string) int { return len(text) - len(strings.TrimLeft(text, " ")) }

// lastLine leaves out the comments that follow the value.
func (f *YAML) lastLine(e *entry) int {
	last, indent := e.first, e.key.Column-1
	for i := e.first + 1; i < len(f.lines); i++ {
		content, depth := strings.TrimSpace(f.lines[i].text), indentOf(f.lines[i].text)
		switch {
		case content == "" || content[0] == '#':
		case depth > indent, content[0] == ']' || content[0] == '}', depth == indent && strings.HasPrefix(content+" ", "- "):
			last = i
		default:
			return last
		}
	}
	return last
}

func (f *YAML) String() string {
	var b strings.Builder
	for i, l := range f.lines {
		b.WriteString(joined(f.texts[i], l, lineEnd(f.lines)))
	}
	return b.String()
}

func (f *YAML) find(line int, name string) *entry {
	if i := slices.IndexFunc(f.entries[line], func(e *entry) bool { return e.key.Value == name }); i >= 0 {
		return f.entries[line][i]
	}
	return nil
}

// put gives an entry's lines new texts.
func (f *YAML) put(e *entry, texts []string) {
	clear(f.texts[e.first:e.last])
	f.texts[e.last] = texts
}

// source is the entry's lines as they are now.
func (f *YAML) source(e *entry) []string { return slices.Concat(f.texts[e.first : e.last+1]...) }

// afterKey is the rest of the entry's first line, from the colon.
func (f *YAML) afterKey(e *entry) string {
	text := f.lines[e.first].text[e.key.Column-1:]
	for i := range len(text) {
		if strings.HasPrefix(text[i:]+" ", ": ") || strings.HasPrefix(text[i:], ":\t") {
			return text[i:]
		}
	}
	return ":"
}

func (f *YAML) upToColon(e *entry) string {
	return strings.TrimSuffix(f.lines[e.first].text, f.afterKey(e))
}

// remark is the comment on the entry's first line, with the blanks before it.
func (f *YAML) remark(e *entry) string { return f.commentOn(f.lines[e.first].text) }

// opening matches a line up to a bracket that starts its value. The parser drops a comment after that.
var opening = regexp.MustCompile(`^[ -]*(?:[\w.-]+: +)?[\[{]$`)

// commentOn is the comment that ends a line, with the blanks before it.
func (f *YAML) commentOn(text string) string {
	for i := range len(text) {
		if text[i] != '#' {
			continue
		}
		before := strings.TrimRight(text[:i], blanks)
		if before == "" || len(before) < i && (f.comments[strings.TrimSpace(strings.ToValidUTF8(text[i:], "?"))] || opening.MatchString(before)) {
			return text[len(before):]
		}
	}
	return ""
}

// reflow writes the line of an entry whose flow mapping has been edited.
func (f *YAML) reflow(e *entry) {
	value := *e.value
	value.HeadComment, value.LineComment, value.FootComment = "", "", ""
	if text, err := yaml.Marshal(&value); err == nil {
		f.put(e, []string{f.upToColon(e) + ": " + strings.TrimSpace(string(text)) + f.remark(e)})
	}
}

// Remove keeps the comments, each on a line of its own.
func (f *YAML) Remove(line int, name string) {
	switch e := f.find(line, name); {
	case e == nil:
	case e.owner != nil:
		e.mapping.Content = slices.DeleteFunc(e.mapping.Content, func(n *yaml.Node) bool { return n == e.key || n == e.value })
		f.reflow(e.owner)
	default:
		f.put(e, f.commentsIn(f.source(e), e.key.Column-1))
	}
}

// commentsIn picks the comments of some lines, and indents them anew.
func (f *YAML) commentsIn(texts []string, indent int) []string {
	var comments []string
	for _, text := range texts {
		if text = strings.TrimSpace(f.commentOn(text)); text != "" {
			comments = append(comments, strings.Repeat(" ", indent)+text)
		}
	}
	return comments
}

// CommentOut passes over a flow mapping, which has no room for a comment.
func (f *YAML) CommentOut(line int, name string) {
	if e := f.find(line, name); e != nil && e.owner == nil {
		texts := f.source(e)
		for i, text := range texts {
			if indent := min(indentOf(text), e.key.Column-1); text != "" {
				texts[i] = text[:indent] + "#" + text[indent:]
			}
		}
		f.put(e, texts)
	}
}

// Replace implements File.
func (f *YAML) Replace(line int, name string, value pyvalue.Value) {
	switch e := f.find(line, name); {
	case e == nil:
	case e.owner != nil:
		*e.value = *flowNode(value)
		f.reflow(e.owner)
	case e.value.Kind == yaml.SequenceNode && e.value.Style&yaml.FlowStyle == 0 && value.Kind() == pyvalue.List && value.Len() > 0:
		texts := f.source(e)
		f.put(e, append(texts[:1:1], f.overItems(texts[1:], value)...))
	default:
		texts := blockLines(e.key.Column-1, name, value)
		texts[0] += f.remark(e)
		f.put(e, append(f.commentsIn(f.source(e)[1:], e.key.Column-1), texts...))
	}
}

// overItems writes a list over the lines of another. An item that stays keeps its text, and one that
// changes keeps its comments.
func (f *YAML) overItems(texts []string, list pyvalue.Value) []string {
	var (
		old           [][]string
		values        []pyvalue.Value
		start, indent = 0, -1
	)
	for i, text := range texts {
		content := strings.TrimSpace(text)
		if content == "" || content[0] == '#' {
			continue
		}
		if indent < 0 || indentOf(text) == indent {
			old, indent = append(old, nil), indentOf(text)
		}
		old[len(old)-1], start = append(old[len(old)-1], texts[start:i+1]...), i+1
	}
	for _, item := range old {
		// One with an alias cannot be read alone, and so is written anew.
		value, _ := pyvalue.ParseYAML(strings.ToValidUTF8(strings.Join(item, "\n"), "?") + "\n")
		values = append(values, value)
	}
	var lines []string
	for i, item := range list.Items() {
		one := pyvalue.NewList(item)
		if at := slices.IndexFunc(values, one.Equal); at >= 0 {
			lines, old[at], values[at] = append(lines, old[at]...), nil, pyvalue.Value{}
			continue
		}
		if i < len(old) && !slices.ContainsFunc(list.Items(), func(other pyvalue.Value) bool { return pyvalue.NewList(other).Equal(values[i]) }) {
			lines, old[i] = append(lines, f.commentsIn(old[i], indent)...), nil
		}
		lines = append(lines, itemLines(max(indent, 0), one)...)
	}
	return append(lines, f.commentsIn(slices.Concat(old...), indent)...)
}

// Rename implements File.
func (f *YAML) Rename(line int, name, to string) {
	switch e := f.find(line, name); {
	case e == nil:
	case e.owner != nil:
		e.key.Value = to
		f.reflow(e.owner)
	default:
		f.texts[e.first] = []string{strings.Replace(f.lines[e.first].text, name, to, 1)}
	}
}

// AddBeside implements File.
func (f *YAML) AddBeside(line int, sibling, name string, value pyvalue.Value) {
	switch e := f.find(line, sibling); {
	case e == nil:
	case e.owner != nil:
		f.addInto(e.mapping, e.owner, name, value)
	default:
		f.addInto(e.mapping, nil, name, value)
	}
}

// addInto takes the owner of a flow mapping.
func (f *YAML) addInto(mapping *yaml.Node, owner *entry, name string, value pyvalue.Value) {
	if owner != nil {
		mapping.Content = append(mapping.Content, flowNode(pyvalue.NewString(name)), flowNode(value))
		f.reflow(owner)
		return
	}
	key := mapping.Content[len(mapping.Content)-2]
	if last := f.find(key.Line, key.Value); last != nil {
		f.texts[last.last] = append(f.texts[last.last], blockLines(key.Column-1, name, value)...)
	}
}

// variable is the key under a host that has the name, or nil.
func (e *entry) variable(name string) *yaml.Node {
	for i, key := range e.value.Content {
		if i%2 == 0 && e.value.Kind == yaml.MappingNode && key.Value == name {
			return key
		}
	}
	return nil
}

// SetOnHosts implements File.
func (f *YAML) SetOnHosts(values HostValues) {
	var listings []listing
	for _, e := range f.hosts {
		listings = append(listings, listing{e.group, e.key.Value, func(name string) bool { return e.variable(name) != nil }})
	}
	for i, pieces := range values.place(listings) {
		e := f.hosts[i]
		var texts []string
		for _, p := range pieces {
			texts = append(texts, f.hostWith(e, p, len(pieces) > 1, values.Name)...)
		}
		f.put(e, texts)
	}
}

// hostWith edits a copy of a host's lines, as a file of their own.
func (f *YAML) hostWith(e *entry, p piece, isSplit bool, name string) []string {
	texts := f.source(e)
	if isSplit {
		texts[0] = strings.Repeat(" ", e.key.Column-1) + spellYAML(pyvalue.NewString(p.pattern)) + f.afterKey(e)
	}
	if p.value == "" {
		return texts
	}
	// Aliases stand for anchors outside these lines.
	part := ParseYAML(strings.Join(slices.Concat(anchorsFor(e.value), texts), "\n"))
	skipped, value := len(anchorsFor(e.value)), pyvalue.NewString(p.value)
	if len(part.entries[skipped+1]) == 0 {
		return texts
	}
	host := part.entries[skipped+1][0]
	under := blockLines(host.key.Column+1, name, value)
	switch key, isFlow := host.variable(name), host.value.Style&yaml.FlowStyle != 0; {
	case key != nil:
		part.Replace(key.Line, name, value)
	case host.value.Kind == yaml.AliasNode:
		part.put(host, slices.Concat([]string{part.upToColon(host) + ":" + part.remark(host), strings.Repeat(" ", host.key.Column+1) + "<<: *" + host.value.Value}, under))
	case host.value.Kind != yaml.MappingNode:
		part.put(host, slices.Concat([]string{part.upToColon(host) + ":" + part.remark(host)}, under))
	case !isFlow:
		part.addInto(host.value, nil, name, value)
	case host.first == host.last:
		part.addInto(host.value, host, name, value)
	}
	return slices.Concat(part.texts[skipped:]...)
}

// anchorsFor is lines that define each alias below a node, and then open a mapping for it.
func anchorsFor(node *yaml.Node) []string {
	var lines []string
	if node.Kind == yaml.AliasNode {
		lines = append(lines, "anchor: &"+node.Value+" {}", "hosts:")
	}
	for _, child := range node.Content {
		lines = append(lines, anchorsFor(child)...)
	}
	return lines
}
