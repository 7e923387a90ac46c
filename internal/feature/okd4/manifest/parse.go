package manifest

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/textfile"
)

// Check names the findings about a file that cannot be read or parsed.
const Check = "manifest"

// File is what one file holds. A document with a fault is in Findings, and the others are still read.
type File struct {
	Name string
	// Documents includes those that are no Kubernetes objects.
	Documents []Value
	// Objects has each List and Template, followed by what it holds.
	Objects  []Object
	Findings diag.Findings
}

func (f *File) report(severity diag.Severity, line int, message, fix string) {
	f.Findings = append(f.Findings, diag.Finding{Check: Check, Severity: severity, File: f.Name, Line: line, Message: message, Fix: fix})
}

// Parse reads YAML or JSON in UTF-8.
func Parse(name string, content []byte) File {
	f := File{Name: name}
	content = []byte(textfile.Normalize(string(content)))
	start := bytes.TrimSpace(content)
	bracketed := bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("["))
	// encoding/json would replace what is not UTF-8 in silence.
	if bracketed && utf8.Valid(content) {
		f.parseBracketed(content)
	} else {
		f.parseYAML(content)
	}
	seen := map[Value]bool{}
	for _, document := range f.Documents {
		f.collect(document, nil, seen)
	}
	return f
}

// parseBracketed reads JSON, or else YAML that begins as JSON does.
func (f *File) parseBracketed(content []byte) {
	documents, line, err := parseJSON(content)
	if err != nil && !strings.EqualFold(filepath.Ext(f.Name), ".json") {
		f.parseYAML(content)
		return
	}
	if f.Documents = documents; err != nil {
		f.report(diag.Error, line, "this is not valid JSON, and was not checked: "+err.Error(), syntaxFix(content))
	}
}

func (f *File) parseYAML(content []byte) {
	for first, saved := range yamlDocuments(content) {
		readable, err := textfile.ForYAML(string(saved))
		if invalid, ok := errors.AsType[*textfile.NotUTF8Error](err); ok {
			f.report(diag.Error, first+invalid.Line-1, "this document was not checked: "+textfile.NotUTF8, textfile.Fix)
			continue
		}
		text := []byte(readable)
		decoder := yaml.NewDecoder(bytes.NewReader(text))
		for {
			var document yaml.Node
			if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				line, cause, fix := explain(err, text)
				f.report(diag.Error, first+line-1, "this document is not valid YAML, and was not checked: "+cause, fix)
				break
			}
			shift(&document, first-1)
			if root := valueOf(document.Content[0]); !root.IsNull() {
				f.Documents = append(f.Documents, root)
			}
		}
	}
}

// yamlDocuments cuts at each "---", as oc does, so that a broken document hides no other. It yields each one's first line.
func yamlDocuments(content []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		start, first, offset, number := 0, 1, 0, 1
		for line := range bytes.Lines(content) {
			rest, marker := bytes.CutPrefix(line, []byte("---"))
			directive := bytes.HasPrefix(line, []byte("%YAML "))
			if directive || marker && (len(rest) == 0 || rest[0] <= ' ') {
				if offset > start && !yield(first, content[start:offset]) {
					return
				}
				if start, first = offset, number; directive {
					start, first = offset+len(line), number+1
				}
			}
			offset, number = offset+len(line), number+1
		}
		yield(first, content[start:])
	}
}

func shift(node *yaml.Node, lines int) {
	node.Line += lines
	for _, child := range node.Content {
		shift(child, lines)
	}
}

var yamlFault = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// explain counts the line from the start of text.
func explain(err error, text []byte) (line int, cause, fix string) {
	line, cause = 1, err.Error()
	if match := yamlFault.FindStringSubmatch(cause); match != nil {
		cause = cause[len(match[0]):]
		if n, err := strconv.Atoi(match[1]); err == nil {
			line = n
		}
	}
	if strings.HasPrefix(cause, "unknown anchor") {
		// The library quotes the value, which may be a password.
		return line, "a value that begins with * names no anchor", "put that value in quotes"
	}
	return line, cause, syntaxFix(text)
}

const renderFix = "render the template first, and check the result: helm template CHART | okdup check apis --to 4.N -"

var tabIndent = regexp.MustCompile(`(?m)^ *\t`)

func syntaxFix(text []byte) string {
	switch {
	case bytes.HasPrefix(text, []byte("```")) || bytes.Contains(text, []byte("\n```")):
		return "remove the lines with ```, which are Markdown"
	case bytes.Contains(text, []byte("{{")) || bytes.Contains(text, []byte("{%")):
		return "correct it at or just after this line; or " + renderFix
	case bytes.Contains(text, []byte("\u00a0")):
		return "replace its no-break spaces with plain ones"
	case tabIndent.Match(text) && !bytes.HasPrefix(text, []byte("{")):
		return "correct it at or just after this line; YAML is indented with spaces, never with tabs"
	}
	return "correct it at or just after this line"
}
