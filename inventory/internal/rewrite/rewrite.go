// Package rewrite edits the text of inventory and variable files. Every byte that an edit does not need stays.
package rewrite

import (
	"regexp"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
)

// File is one file's text. A line is one of the text that was parsed, so a File takes edits of one
// kind, and is then parsed anew. An edit that the text's form does not allow is passed over.
type File interface {
	Remove(line int, name string)
	// CommentOut disables an assignment, and keeps its text to be read.
	CommentOut(line int, name string)
	Replace(line int, name string, value pyvalue.Value)
	// Rename leaves the value as it is written.
	Rename(line int, name, to string)
	// AddBeside adds a variable to the section or mapping of another.
	AddBeside(line int, sibling, name string, value pyvalue.Value)
	SetOnHosts(HostValues)
	String() string
}

// HostValues gives hosts each their own text for one variable. Where a host is listed more than once,
// the best place is one whose range needs no splitting, then one that sets Beside, then one in the group Home.
type HostValues struct {
	Name         string
	ByHost       map[string]string
	Beside, Home string
}

type textLine struct{ text, end string }

// splitLines gives an empty text one empty line.
func splitLines(text string) (lines []textLine) {
	for text != "" || lines == nil {
		length := strings.IndexAny(text, "\r\n")
		if length < 0 {
			return append(lines, textLine{text: text})
		}
		end := text[length : length+1]
		if strings.HasPrefix(text[length:], "\r\n") {
			end = "\r\n"
		}
		lines = append(lines, textLine{text[:length], end})
		text = text[length+len(end):]
	}
	return lines
}

// lineEnd is the one that the file uses.
func lineEnd(lines []textLine) string {
	if len(lines) == 0 || lines[0].end == "" {
		return "\n"
	}
	return lines[0].end
}

// joined ends the lines as the one that they replace did, which may be the last one, without an end.
func joined(texts []string, replaced textLine, usual string) string {
	if len(texts) == 0 {
		return ""
	}
	if replaced.end != "" {
		usual = replaced.end
	}
	return strings.Join(texts, usual) + replaced.end
}

var template = regexp.MustCompile(`\{\{.*?\}\}|\{%.*?%\}`)

// RenameInTemplates changes the references to a variable, but not those in comment lines.
func RenameInTemplates(text, name, to string) string {
	reference := regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `\b`)
	var b strings.Builder
	for _, l := range splitLines(text) {
		if !isComment(strings.TrimSpace(l.text)) {
			l.text = template.ReplaceAllStringFunc(l.text, func(tag string) string { return reference.ReplaceAllLiteralString(tag, to) })
		}
		b.WriteString(l.text + l.end)
	}
	return b.String()
}

func isComment(content string) bool {
	return strings.HasPrefix(content, "#") || strings.HasPrefix(content, ";")
}
