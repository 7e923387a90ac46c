package rewrite

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory/internal/shellwords"
)

// INI is an inventory in Ansible's dialect of INI.
type INI struct {
	lines []*iniLine
	end   string
}

// iniLine is lead, pattern, words and tail on a host line, and lead, one word and tail in a :vars
// section. Any other line is all lead.
type iniLine struct {
	// group and kind are the section's. Its header is a line of it.
	group, kind   string
	lead, pattern string
	words         []word
	tail, end     string

	removed bool
	// added are the new lines that follow.
	added []string
}

// word is one name=value. name and text have lost the quotes of a host line.
type word struct{ space, source, name, text string }

const (
	hostsKind = "hosts"
	varsKind  = "vars"
)

var header = regexp.MustCompile(`^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?$`)

// ParseINI keeps what it cannot read as plain text.
func ParseINI(text string) *INI {
	lines := splitLines(text)
	f := &INI{end: lineEnd(lines)}
	group, kind := "ungrouped", hostsKind
	for _, source := range lines {
		l, content := &iniLine{lead: source.text, end: source.end}, strings.Trim(source.text, blanks)
		switch section := header.FindStringSubmatch(content); {
		case section != nil:
			group, kind = section[1], cmp.Or(section[2], hostsKind)
		case content == "" || isComment(content):
		case kind == varsKind:
			name, text, _ := strings.Cut(content, "=")
			l.words = []word{{source: content, name: strings.TrimSpace(name), text: strings.TrimSpace(text)}}
			l.lead, l.tail, _ = strings.Cut(source.text, content)
		case kind == hostsKind:
			l.readHosts(source.text)
		}
		l.group, l.kind = group, kind
		f.lines = append(f.lines, l)
	}
	return f
}

const blanks = " \t"

func (l *iniLine) readHosts(text string) {
	words, _ := shellwords.Split(text, true)
	for i, w := range words {
		space, rest, _ := strings.Cut(text, w.Source)
		if name, value, _ := strings.Cut(w.Text, "="); i == 0 {
			l.lead, l.pattern = space, w.Source
		} else {
			l.words = append(l.words, word{space, w.Source, name, value})
		}
		text, l.tail = rest, rest
	}
}

func (l *iniLine) String() string {
	text := l.lead + l.pattern
	for _, w := range l.words {
		text += w.space + w.source
	}
	return text + l.tail
}

func (f *INI) String() string {
	var b strings.Builder
	for _, l := range f.lines {
		texts := l.added
		if !l.removed {
			texts = slices.Insert(slices.Clone(texts), 0, l.String())
		}
		b.WriteString(joined(texts, textLine{end: l.end}, f.end))
	}
	return b.String()
}

// setting is the line if it sets the variable, and else nil.
func (f *INI) setting(line int, name string) *iniLine {
	if line < 1 || line > len(f.lines) || !f.lines[line-1].sets(name) {
		return nil
	}
	return f.lines[line-1]
}

func (l *iniLine) sets(name string) bool {
	return slices.ContainsFunc(l.words, func(w word) bool { return w.name == name })
}

// Remove keeps a comment that follows the value.
func (f *INI) Remove(line int, name string) {
	l := f.setting(line, name)
	if l == nil {
		return
	}
	if l.kind == varsKind {
		l.tail = strings.TrimLeft(comment(l.words[0].text), blanks)
		l.removed = l.tail == ""
	}
	l.words = slices.DeleteFunc(l.words, func(w word) bool { return w.name == name })
}

// comment is what Python skips after a literal, with the blanks before it.
func comment(text string) string {
	literal, err := pyvalue.InspectLiteral(text, false)
	if err != nil || literal.Comment == 0 {
		return ""
	}
	return text[len(strings.TrimRight(text[:literal.Comment], blanks)):]
}

// CommentOut moves a host's variable to the end of its line.
func (f *INI) CommentOut(line int, name string) {
	switch l := f.setting(line, name); {
	case l == nil:
	case l.kind == varsKind:
		l.lead += "#"
	default:
		source := l.words[slices.IndexFunc(l.words, func(w word) bool { return w.name == name })].source
		f.Remove(line, name)
		l.tail = strings.TrimRight(l.tail, blanks) + " #" + source
	}
}

// Replace implements File.
func (f *INI) Replace(line int, name string, value pyvalue.Value) {
	if l := f.setting(line, name); l != nil {
		l.set(name, value)
	}
}

// Rename implements File.
func (f *INI) Rename(line int, name, to string) {
	if l := f.setting(line, name); l != nil {
		for i, w := range l.words {
			if w.name == name {
				l.words[i].name, l.words[i].source = to, strings.Replace(w.source, name, to, 1)
			}
		}
	}
}

// AddBeside takes a sibling in a :vars section.
func (f *INI) AddBeside(line int, sibling, name string, value pyvalue.Value) {
	if l := f.setting(line, sibling); l != nil && l.kind == varsKind {
		f.Add(l.group, name, value)
	}
}

// Add sets a variable after the last one of a group's :vars section, which it makes if there is none.
func (f *INI) Add(group, name string, value pyvalue.Value) {
	var last *iniLine
	for _, l := range f.lines {
		if l.group == group && l.kind == varsKind && (last == nil || len(l.words) > 0) {
			last = l
		}
	}
	if last == nil {
		last = f.lines[len(f.lines)-1]
		last.added = append(last.added, "", "["+group+":vars]")
	}
	last.added = append(last.added, name+"="+SpellINI(value))
}

// SetOnHosts leaves a split line's comment on its first piece.
func (f *INI) SetOnHosts(values HostValues) {
	listings := make([]listing, len(f.lines))
	for i, l := range f.lines {
		if words, _ := shellwords.Split(l.pattern, false); len(words) == 1 {
			listings[i] = listing{l.group, words[0].Text, l.sets}
		}
	}
	for i, pieces := range values.place(listings) {
		whole := *f.lines[i]
		for n, p := range pieces {
			part := whole
			if part.words = slices.Clone(whole.words); len(pieces) > 1 {
				part.pattern = p.pattern
			}
			if p.value != "" {
				part.set(values.Name, pyvalue.NewString(p.value))
			}
			if n == 0 {
				*f.lines[i] = part
			} else {
				part.tail = ""
				f.lines[i].added = append(f.lines[i].added, part.String())
			}
		}
	}
}

// set gives a variable a value, in its place if it has one.
func (l *iniLine) set(name string, value pyvalue.Value) {
	if !l.sets(name) {
		l.words = append(l.words, word{space: " ", name: name})
		if strings.HasPrefix(l.tail, "#") {
			l.tail = " " + l.tail
		}
	}
	for i, w := range l.words {
		if w.name != name {
			continue
		}
		text := SpellINI(value)
		written := text
		if remark := comment(w.text); l.kind == varsKind && remark != "" {
			// Only after a literal does a # start a comment.
			written = value.Repr() + remark
		} else if l.kind == hostsKind && !bare.MatchString(text) {
			written = shellwords.Quote(text)
		}
		l.words[i] = word{w.space, name + "=" + written, name, text}
	}
}

var bare = regexp.MustCompile(`^[\w./:@*${}+-]+$`)

// SpellINI writes a value as a line of :vars takes it.
func SpellINI(value pyvalue.Value) string {
	if text := value.String(); value.Kind() == pyvalue.String && bare.MatchString(text) && text[0] != '{' {
		if _, err := pyvalue.ParseLiteral(text); err != nil {
			return text
		}
	}
	return value.Repr()
}
