package yamledit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/okdup/okdup/internal/textfile"
)

// mostCopies bounds what aliases may expand to, which also ends one that contains itself.
const mostCopies = 10_000

// Parse reads a file. It writes aliases out, so that an edit changes only the key that it names.
func Parse(saved []byte) (*Document, error) {
	text, err := textfile.Decode(saved)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, textfile.Fix)
	}
	// OpenShift does not start on a file with other bytes, even in a comment.
	if err := textfile.CheckUTF8(text); err != nil {
		return nil, err
	}
	// The library takes CRLF for two line ends when it decides whose a comment is.
	content := []byte(strings.ReplaceAll(text, "\r\n", "\n"))
	firstLine, _, _ := strings.Cut(text, "\n")
	d := &Document{source: content, saved: saved, crlf: strings.HasSuffix(firstLine, "\r")}
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	if err := decoder.Decode(&d.root); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(d.root.Content) == 0 || d.root.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("it does not hold a YAML map")
	}
	if err := d.readRest(decoder); err != nil {
		return nil, err
	}
	allowance := mostCopies
	if err := writeOut(d.root.Content[0], &allowance); err != nil {
		return nil, err
	}
	return d, nil
}

// readRest accepts only empty documents, as after a closing "---". An edit would lose any other.
func (d *Document) readRest(decoder *yaml.Decoder) error {
	for {
		var next yaml.Node
		if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if value := next.Content[0]; value.ShortTag() != "!!null" {
			return fmt.Errorf("line %d: a second YAML document begins, which OpenShift does not read; remove it", value.Line)
		}
		d.root.FootComment = joinLines(d.root.FootComment, comments(&next))
	}
}

// writeOut replaces each alias under node with a copy of its target.
func writeOut(node *yaml.Node, allowance *int) error {
	node.Anchor = ""
	for i, child := range node.Content {
		if child.Kind == yaml.AliasNode {
			copied := duplicate(child, allowance)
			if *allowance < 0 {
				return fmt.Errorf("line %d: the alias *%s is circular or too large; write it out", child.Line, child.Value)
			}
			copied.HeadComment = comments(child)
			*child = *copied
		}
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.ShortTag() == "!!merge" {
			return fmt.Errorf("line %d: YAML readers disagree on which keys of a << merge win; write them out", child.Line)
		}
		if err := writeOut(child, allowance); err != nil {
			return err
		}
	}
	return nil
}

// duplicate copies a value without its comments.
func duplicate(node *yaml.Node, allowance *int) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	copied := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value, Line: node.Line}
	*allowance--
	for i := 0; i < len(node.Content) && *allowance >= 0; i++ {
		copied.Content = append(copied.Content, duplicate(node.Content[i], allowance))
	}
	return copied
}
