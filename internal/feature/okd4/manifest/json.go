package manifest

import (
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

func jsonTokens(text string) *jsontext.Decoder {
	// The text is UTF-8, but an escape may still be half of a surrogate pair.
	return jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// validJSON returns the documents before a fault, and the fault with its line.
func validJSON(text string) (valid string, line int, err error) {
	tokens := jsonTokens(text)
	for err == nil {
		valid = text[:tokens.InputOffset()]
		err = tokens.SkipValue()
	}
	at := len(text) - 1
	switch {
	case errors.Is(err, io.EOF):
		return valid, 0, nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("it ends before its last bracket")
	default:
		// encoding/json words a fault without quoting the keys or the text around it.
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text[len(valid):]), &struct{}{})); ok {
			at, err = len(valid)+int(syntax.Offset)-1, syntax
		}
	}
	return valid, 1 + strings.Count(text[:at], "\n"), err
}

// parseJSON takes valid text.
func (p *parser[T]) parseJSON(text string) {
	r := &jsonReader{text: text, tokens: jsonTokens(text), line: 1, largestPiece: p.largestPiece(), tooLarge: p.tooLarge}
	for r.more() {
		if root, fits := r.piece(p.skimming); fits {
			p.document(root, r.rest)
		}
	}
}

// jsonReader makes nodes, with their lines, of valid JSON. The YAML parser would too, but it refuses
// some of that: surrogate pairs, long keys, and the streams that jq writes.
type jsonReader struct {
	text   string
	tokens *jsontext.Decoder
	// line is that of the offset.
	offset, line int
	// end is the offset beyond which the present piece is too large.
	end          int64
	largestPiece int
	tooLarge     func(line int)
	rest         unparsed
}

func (r *jsonReader) more() bool {
	kind := r.tokens.PeekKind()
	return kind != 0 && kind != ']' && kind != '}'
}

// piece reads a document or an item. With postponing, the lists that may hold its objects go to rest.
func (r *jsonReader) piece(postponing bool) (v Value, fits bool) {
	r.end, r.rest = r.tokens.InputOffset()+int64(r.largestPiece), unparsed{}
	node := r.value(postponing)
	if r.tokens.InputOffset() > r.end {
		r.tooLarge(node.Line)
		return Value{}, false
	}
	return Value{node}, true
}

func (r *jsonReader) value(postponing bool) *yaml.Node {
	token, _ := r.tokens.ReadToken() // the text is valid
	offset := int(r.tokens.InputOffset())
	r.line += strings.Count(r.text[r.offset:offset], "\n")
	r.offset = offset
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line}
	switch token.Kind() {
	case '"':
		node.Tag, node.Style, node.Value = "!!str", yaml.DoubleQuotedStyle, token.String()
	case '{':
		node.Kind = yaml.MappingNode
		for r.fillable() {
			key := r.value(false)
			holds := postponing && (key.Value == listKey || key.Value == templateKey) && r.tokens.PeekKind() == '['
			node.Content = append(node.Content, key, r.value(holds))
		}
		r.close()
	case '[':
		node.Kind = yaml.SequenceNode
		for !postponing && r.fillable() {
			node.Content = append(node.Content, r.value(false))
		}
		r.close()
		if postponing {
			list := r.text[offset-1 : r.tokens.InputOffset()]
			r.rest[node] = r.items(list, node.Line)
			r.end += int64(len(list))
		}
	default:
		node.Value = token.String()
	}
	return node
}

func (r *jsonReader) fillable() bool { return r.more() && r.tokens.InputOffset() <= r.end }

// close passes over what is left of a list or map.
func (r *jsonReader) close() {
	for r.more() {
		_ = r.tokens.SkipValue() // the text is valid
	}
	_, _ = r.tokens.ReadToken()
}

// items parses a list that begins at the line, one item at a time.
func (r *jsonReader) items(list string, line int) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		inner := &jsonReader{text: list, tokens: jsonTokens(list), line: line, largestPiece: r.largestPiece, tooLarge: r.tooLarge}
		_, _ = inner.tokens.ReadToken() // the bracket
		for inner.more() {
			if item, fits := inner.piece(false); fits && !yield(item) {
				return
			}
		}
	}
}
