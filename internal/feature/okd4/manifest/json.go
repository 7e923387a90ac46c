package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

// jsonReader keeps the lines that encoding/json drops. The YAML parser would too, but it refuses
// some valid JSON: surrogate pairs, long keys, and the streams that jq writes.
type jsonReader struct {
	content []byte
	tokens  *json.Decoder
	offset  int
	line    int
}

// parseJSON returns the documents before a fault as well, and the fault's line.
func parseJSON(content []byte) (documents []Value, line int, err error) {
	r := &jsonReader{content: content, tokens: json.NewDecoder(bytes.NewReader(content)), line: 1}
	r.tokens.UseNumber()
	// Unlike Token, Decode bounds the depth, and says where a fault is.
	valid := json.NewDecoder(bytes.NewReader(content))
	for {
		err := valid.Decode(new(json.RawMessage))
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return documents, r.lineAt(int(syntax.Offset) - 1), err
		} else if errors.Is(err, io.EOF) {
			return documents, 0, nil
		} else if err != nil {
			return documents, r.lineAt(len(content) - 1), errors.New("it ends before its last bracket")
		}
		node, err := r.value()
		if err != nil {
			return documents, r.line, err
		}
		documents = append(documents, Value{node})
	}
}

func (r *jsonReader) lineAt(offset int) int {
	offset = min(max(offset, r.offset), len(r.content))
	r.line += bytes.Count(r.content[r.offset:offset], []byte("\n"))
	r.offset = offset
	return r.line
}

func (r *jsonReader) value() (*yaml.Node, error) {
	token, err := r.tokens.Token()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.lineAt(int(r.tokens.InputOffset()))}
	switch token := token.(type) {
	case string:
		node.Tag, node.Style, node.Value = "!!str", yaml.DoubleQuotedStyle, token
	case nil:
		node.Value = "null"
	case json.Delim:
		if node.Kind = yaml.SequenceNode; token == '{' {
			node.Kind = yaml.MappingNode
		}
		for r.tokens.More() {
			child, err := r.value()
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = r.tokens.Token()
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, err
}
