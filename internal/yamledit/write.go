package yamledit

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"

	"github.com/okdup/okdup/internal/textfile"
)

// Bytes writes the document as UTF-8, in the layout that OpenShift's own files have. It fails rather than
// return text that reads back as other values.
func (d *Document) Bytes() ([]byte, error) {
	if err := Rewritable(string(d.source)); err != nil {
		return nil, err
	}
	return d.Encode()
}

// Rewritable returns an error if OpenShift would read other values once a file has been written back, even unedited.
func Rewritable(text string) error {
	unedited, err := Parse([]byte(text))
	if err != nil {
		return err
	}
	rewritten, err := unedited.Encode()
	if err != nil {
		return err
	}
	if !bytes.Equal(unedited.source, rewritten) && !bytes.Equal(asOpenShiftReads(unedited.source), asOpenShiftReads(rewritten)) {
		return errors.New("okdup cannot write the file back with the same values; remove its ! tags, and quote those values")
	}
	return nil
}

// AsSaved is Bytes with the line ends, byte order mark and encoding that the file had, to take its place.
func (d *Document) AsSaved() ([]byte, error) {
	content, err := d.Bytes()
	if err != nil {
		return nil, err
	}
	text := string(content)
	if d.crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return textfile.EncodeLike(d.saved, text), nil
}

// asOpenShiftReads spells out the values that OpenShift's older YAML library finds, or is nil if it finds a fault.
func asOpenShiftReads(content []byte) []byte {
	var values any
	if yamlv2.Unmarshal(content, &values) != nil {
		return nil
	}
	spelled, _ := yamlv2.Marshal(values)
	return spelled
}

// Encode is Bytes for a file that is known to be Rewritable.
func (d *Document) Encode() ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(writable(&d.root, false)); err != nil {
		return nil, err
	}
	if err := encoder.Close(); err != nil {
		return nil, err
	}
	var reread yaml.Node
	if err := yaml.Unmarshal(out.Bytes(), &reread); err != nil {
		return nil, fmt.Errorf("okdup cannot keep the file's layout; move its comments to lines of their own (the edited text: %w)", err)
	}
	if changed := firstChange(&d.root, &reread); changed != nil {
		return nil, fmt.Errorf("line %d: okdup cannot write this value back unchanged; spell it more plainly", changed.Line)
	}
	return out.Bytes(), nil
}

// writable copies a tree, avoiding the forms that the library writes wrongly.
func writable(original *yaml.Node, inFlow bool) *yaml.Node {
	node := *original
	if node.Style&yaml.FlowStyle != 0 && comments(node.Content...) != "" {
		// Comments between brackets get lost, or swallow a bracket.
		node.Style &^= yaml.FlowStyle
	}
	inFlow = inFlow || node.Style&yaml.FlowStyle != 0
	switch {
	case node.Kind != yaml.ScalarNode:
	case inFlow && node.Value == "" && node.ShortTag() == "!!null":
		node.Value = "null" // or it becomes ''
	case strings.Contains(node.Value, "\n") && strings.IndexAny(node.Value, " \t\n") == 0:
		node.Style = node.Style&yaml.TaggedStyle | yaml.DoubleQuotedStyle // or its indentation is misjudged
	case node.Style&yaml.FoldedStyle != 0:
		node.Style ^= yaml.FoldedStyle | yaml.LiteralStyle // or it gains line ends
	}
	node.Content = make([]*yaml.Node, len(original.Content))
	for i, child := range original.Content {
		node.Content[i] = writable(child, inFlow)
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			placeComments(node.Content[i-1], node.Content[i])
		}
	}
	return &node
}

// placeComments moves above the key what the library cannot write beside its value.
func placeComments(key, value *yaml.Node) {
	key.HeadComment, value.HeadComment = joinLines(key.HeadComment, value.HeadComment), ""
	block := len(value.Content) > 0 && value.Style&yaml.FlowStyle == 0
	switch {
	case block:
		key.HeadComment, value.LineComment = joinLines(key.HeadComment, value.LineComment), ""
	case value.Kind != yaml.ScalarNode || value.LineComment != "":
		key.HeadComment, key.LineComment = joinLines(key.HeadComment, key.LineComment), ""
	}
}

// firstChange returns the first node of want that got does not match, or nil.
func firstChange(want, got *yaml.Node) *yaml.Node {
	if want.Kind != got.Kind || want.ShortTag() != got.ShortTag() || len(want.Content) != len(got.Content) ||
		want.Value != got.Value && want.ShortTag() != "!!null" {
		return want
	}
	for i := range want.Content {
		if changed := firstChange(want.Content[i], got.Content[i]); changed != nil {
			return changed
		}
	}
	return nil
}
