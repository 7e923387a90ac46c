package manifest

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/textfile"
)

// Check names the findings about a file that cannot be read or parsed.
const Check = "manifest"

// largestSkimmed bounds the text that Skim parses at once, since that takes some 30 times its size.
const largestSkimmed = 24 << 20

var errTooLarge = errors.New("too large to be parsed at once")

// File is what one file holds. A document with a fault is in Findings, and the others are still read.
type File struct {
	Name string
	// Documents includes those that are no Kubernetes objects.
	Documents []Value
	// Objects has each List and Template, followed by what it holds.
	Objects  []Object
	Findings diag.Findings
}

// Summary is what Skim keeps of one file.
type Summary[T any] struct {
	Objects  int
	Notes    []T
	Findings diag.Findings
}

// parser reads one file, and takes notes of its objects.
type parser[T any] struct {
	Summary[T]
	name string
	note func(Object) []T
	// skimming keeps no documents, and parses the items of a List one at a time.
	skimming  bool
	documents []Value
	// faults are the findings about syntax, which come before those about objects.
	faults diag.Findings
}

// unparsed yields, for a list of a skimmed document, the items that its node lacks.
type unparsed map[*yaml.Node]iter.Seq[Value]

func (u unparsed) of(list Value) iter.Seq[Value] {
	if items, ok := u[list.node]; ok {
		return items
	}
	return func(func(Value) bool) {}
}

// Parse reads YAML or JSON in UTF-8.
func Parse(name string, content []byte) File { return source{name: name, text: string(content)}.file() }

func (s source) file() File {
	p := parser[Object]{note: func(o Object) []Object { return []Object{o} }}
	p.parse(s)
	return File{Name: s.name, Documents: p.documents, Objects: p.Notes, Findings: p.Findings}
}

func skim[T any](s source, note func(Object) []T) Summary[T] {
	p := parser[T]{note: note, skimming: true}
	p.parse(s)
	return p.Summary
}

func (p *parser[T]) parse(s source) {
	p.name = s.name
	text := textfile.Normalize(s.text)
	switch start := strings.TrimSpace(text); {
	case s.err != nil:
		p.unreadable(s.err)
	// The JSON parser would replace what is not UTF-8 in silence.
	case (strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[")) && utf8.ValidString(text):
		p.parseBracketed(text)
	default:
		p.parseYAML(text)
	}
	p.Findings = slices.Concat(p.faults, p.Findings)
}

// parseBracketed reads JSON, or else YAML that begins as JSON does.
func (p *parser[T]) parseBracketed(text string) {
	valid, line, err := validJSON(text)
	tooLargeForYAML := len(text) > p.largestPiece() && !strings.Contains(text, "\n---")
	if err != nil && !strings.EqualFold(filepath.Ext(p.name), ".json") && !tooLargeForYAML {
		p.parseYAML(text)
		return
	}
	p.parseJSON(valid)
	if err != nil {
		p.fault(line, "this is not valid JSON, and was not checked: "+err.Error(), syntaxFix(text))
	}
}

func (p *parser[T]) document(root Value, rest unparsed) {
	if !p.skimming {
		p.documents = append(p.documents, root)
	}
	p.collect(root, nil, rest, map[Value]bool{})
}

func (p *parser[T]) largestPiece() int {
	if p.skimming {
		return largestSkimmed
	}
	return math.MaxInt32
}

func (p *parser[T]) tooLarge(line int) {
	p.fault(line, fmt.Sprintf("this is larger than %d MiB and cannot be read one item at a time, so it was not checked", largestSkimmed>>20),
		"split it, or save its objects as one List in JSON, or in YAML without anchors")
}

func (p *parser[T]) fault(line int, message, fix string) {
	p.faults = append(p.faults, p.finding(diag.Error, line, message, fix))
}

func (p *parser[T]) report(severity diag.Severity, line int, message, fix string) {
	p.Findings = append(p.Findings, p.finding(severity, line, message, fix))
}

func (p *parser[T]) finding(severity diag.Severity, line int, message, fix string) diag.Finding {
	return diag.Finding{Check: Check, Severity: severity, File: p.name, Line: line, Message: message, Fix: fix}
}
