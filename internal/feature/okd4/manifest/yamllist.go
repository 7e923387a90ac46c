package manifest

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// errUncut means that a document must be parsed whole.
var errUncut = errors.New("the document cannot be cut into items")

// cutList is a List or Template in YAML, cut at the dashes of its items, since the library parses
// only whole documents. A cut in the wrong place, as inside quotes, leaves a piece that does not parse.
type cutList struct {
	text, key string
	// first is the text's line in its file.
	first int
	// starts has the start of each item, and then that of the text after them.
	starts []position
	// parsed counts the items that are known to be sound.
	parsed int
	// err is why the next one is not.
	err error
}

// position counts its lines from 0.
type position struct{ offset, line int }

// yamlList reads a document one item at a time. Unless it succeeds, it takes its notes back.
func (p *parser[T]) yamlList(text string, first int) error {
	l := cutAtItems(text, first)
	if len(l.starts) < 3 {
		return errUncut
	}
	if _, _, err := l.frame(len(text), 0); err != nil {
		return errUncut
	}
	before := p.Summary
	l.parsed = 1
	root, list, err := l.frameFrom(len(l.starts) - 1)
	if err == nil {
		p.document(root, unparsed{list.node: l.laterItems})
	}
	// What is no List has not had its items read, and they may hold a fault.
	for l.err == nil && l.parsed < len(l.starts)-1 {
		l.item(l.parsed)
	}
	if err == nil && l.err == nil {
		return nil
	}
	p.Summary = before
	if errors.Is(l.err, errUncut) {
		return errUncut
	}
	// With the sound items left out, the parser finds the fault that it would find in the whole.
	if _, _, err = l.frameFrom(l.parsed); err != nil {
		return err
	}
	return errUncut
}

func cutAtItems(text string, first int) *cutList {
	l := &cutList{text: text, first: first}
	var at position
	indent := ""
	for line := range strings.Lines(text) {
		content := strings.TrimSpace(line)
		dash := content == "-" || strings.HasPrefix(content, "- ")
		switch {
		case l.key == "":
			if key, found := strings.CutSuffix(strings.TrimRight(line, " \n"), ":"); found && (key == listKey || key == templateKey) {
				l.key = key
			}
		case content == "" || content[0] == '#':
		case len(l.starts) == 0 && !dash:
			return l
		case len(l.starts) == 0:
			indent = line[:strings.IndexByte(line, '-')]
			l.starts = append(l.starts, at)
		case dash && strings.IndexByte(line, '-') == len(indent) && strings.HasPrefix(line, indent):
			l.starts = append(l.starts, at)
		case line[0] != ' ' && line[0] != '\t':
			l.starts = append(l.starts, at)
			return l
		}
		at = position{at.offset + len(line), at.line + lineBreaks(line)}
	}
	l.starts = append(l.starts, at)
	return l
}

// lineBreaks counts as the parser does.
func lineBreaks(text string) (count int) {
	for _, lineBreak := range []string{"\n", "\u0085", "\u2028", "\u2029"} {
		count += strings.Count(text, lineBreak)
	}
	return count
}

// frameFrom is the document with empty lines in place of the items between the first and item i.
func (l *cutList) frameFrom(i int) (root, list Value, err error) {
	return l.frame(l.starts[i].offset, l.starts[i].line-l.starts[1].line)
}

// frame parses the text up to the second item, so many empty lines, and the text from the offset on.
func (l *cutList) frame(offset, emptyLines int) (root, list Value, err error) {
	roots, err := decodeYAML(l.first, largestSkimmed+emptyLines, l.text[:l.starts[1].offset], strings.Repeat("\n", emptyLines), l.text[offset:])
	if len(roots) == 0 && err != nil {
		return root, list, err
	}
	if len(roots) != 1 || err != nil {
		return root, list, errUncut
	}
	root = roots[0]
	list = root.Get(l.key)
	if !list.IsList() || list.Line() != l.first+l.starts[0].line || hasAnchor(root.node) {
		return root, list, errUncut
	}
	return root, list, nil
}

// laterItems yields all but the first, up to one that is not sound.
func (l *cutList) laterItems(yield func(Value) bool) {
	for i := 1; i < len(l.starts)-1; i++ {
		if item := l.item(i); !item.Exists() || !yield(item) {
			return
		}
	}
}

// item parses one under its key. It is absent if it sets err.
func (l *cutList) item(i int) Value {
	start, end := l.starts[i], l.starts[i+1]
	roots, err := decodeYAML(l.first+start.line-1, largestSkimmed, l.key+":\n", l.text[start.offset:end.offset])
	if err != nil {
		l.err = err
		return Value{}
	}
	items := roots[0].Get(l.key).Items()
	// An anchor ties items together.
	if len(roots) != 1 || len(roots[0].node.Content) != 2 || len(items) != 1 || hasAnchor(roots[0].node) {
		l.err = errUncut
		return Value{}
	}
	l.parsed = max(l.parsed, i+1)
	return items[0]
}

func hasAnchor(node *yaml.Node) bool {
	return node.Anchor != "" || slices.ContainsFunc(node.Content, hasAnchor)
}
