package manifest

import (
	"errors"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/okdup/okdup/internal/textfile"
)

func (p *parser[T]) parseYAML(content string) {
	for first, saved := range yamlDocuments(content) {
		text, err := p.readable(saved)
		if invalid, ok := errors.AsType[*textfile.NotUTF8Error](err); ok {
			p.fault(first+invalid.Line-1, "this document was not checked: "+textfile.NotUTF8, textfile.Fix)
			continue
		}
		switch err := p.yamlDocument(text, first); {
		case errors.Is(err, errTooLarge):
			p.tooLarge(first)
		case err != nil:
			line, cause, fix := explain(err, text)
			p.fault(first+line-1, "this document is not valid YAML, and was not checked: "+cause, fix)
		}
	}
}

// readable lets comments hold Latin-1, unless the text is too large to be parsed for that.
func (p *parser[T]) readable(text string) (string, error) {
	if len(text) > p.largestPiece() {
		return text, textfile.CheckUTF8(text)
	}
	return textfile.ForYAML(text)
}

// yamlDocument takes a text that begins at the line first.
func (p *parser[T]) yamlDocument(text string, first int) error {
	if p.skimming {
		if err := p.yamlList(text, first); !errors.Is(err, errUncut) {
			return err
		}
	}
	roots, err := decodeYAML(first, p.largestPiece(), text)
	for _, root := range roots {
		p.document(root, nil)
	}
	return err
}

// decodeYAML reads the parts as one text, up to limit bytes. It returns the documents before a fault as well.
func decodeYAML(first, limit int, parts ...string) (roots []Value, err error) {
	var readers []io.Reader
	for _, part := range parts {
		readers = append(readers, strings.NewReader(part))
	}
	limited := &io.LimitedReader{R: io.MultiReader(readers...), N: int64(limit) + 1}
	decoder := yaml.NewDecoder(limited)
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case limited.N == 0:
			return roots, errTooLarge
		case errors.Is(err, io.EOF):
			return roots, nil
		case err != nil:
			return roots, err
		}
		shift(&document, first-1)
		if root := valueOf(document.Content[0]); !root.IsNull() {
			roots = append(roots, root)
		}
	}
}

// yamlDocuments cuts at each "---", as oc does, so that a broken document hides no other. It yields each one's first line.
func yamlDocuments(content string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start, first, offset, number := 0, 1, 0, 1
		for line := range strings.Lines(content) {
			rest, marker := strings.CutPrefix(line, "---")
			directive := strings.HasPrefix(line, "%YAML ")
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
func explain(err error, text string) (line int, cause, fix string) {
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

func syntaxFix(text string) string {
	switch {
	case strings.HasPrefix(text, "```") || strings.Contains(text, "\n```"):
		return "remove the lines with ```, which are Markdown"
	case strings.Contains(text, "{{") || strings.Contains(text, "{%"):
		return "correct it at or just after this line; or " + renderFix
	case strings.Contains(text, "\u00a0"):
		return "replace its no-break spaces with plain ones"
	case tabIndent.MatchString(text) && !strings.HasPrefix(text, "{"):
		return "correct it at or just after this line; YAML is indented with spaces, never with tabs"
	}
	return "correct it at or just after this line"
}
