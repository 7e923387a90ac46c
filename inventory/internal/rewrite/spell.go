package rewrite

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/okdup/okdup/internal/pyvalue"
)

// SpellYAML writes an assignment in block style.
func SpellYAML(name string, value pyvalue.Value) string {
	return strings.Join(blockLines(0, name, value), "\n")
}

func blockLines(indent int, key string, value pyvalue.Value) []string {
	lead := strings.Repeat(" ", indent) + key + ":"
	if value.Len() == 0 {
		return []string{lead + " " + spellYAML(value)}
	}
	return append([]string{lead}, itemLines(indent+2, value)...)
}

// itemLines takes a list or dict that is not empty.
func itemLines(indent int, value pyvalue.Value) []string {
	var lines []string
	if value.Kind() == pyvalue.Dict {
		for key, item := range value.All() {
			lines = append(lines, blockLines(indent, spellYAML(key), item)...)
		}
		return lines
	}
	dash := strings.Repeat(" ", indent) + "- "
	for _, item := range value.Items() {
		if item.Len() == 0 {
			lines = append(lines, dash+spellYAML(item))
			continue
		}
		nested := itemLines(indent+2, item)
		nested[0] = dash + nested[0][indent+2:]
		lines = append(lines, nested...)
	}
	return lines
}

var (
	plainText = regexp.MustCompile(`^[\w/]([\w./=*${}\[\]:-]*[\w*}\]])?$`)
	printable = regexp.MustCompile(`^[ -~]*$`)
)

// spellYAML writes a value on one line, so that YAML 1.1 gives it its type again.
func spellYAML(value pyvalue.Value) string {
	switch text := value.String(); {
	case value.Kind() != pyvalue.String:
	case plainText.MatchString(text) && pyvalue.ResolvePlain(text).Kind() == pyvalue.String && (text[0] > '9' || text[0] == '/'):
		return text
	case printable.MatchString(text):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return string(value.AppendJSON(nil, pyvalue.JSONStyle{}))
}

func flowNode(value pyvalue.Value) *yaml.Node {
	var document yaml.Node
	if yaml.Unmarshal([]byte(spellYAML(value)), &document) != nil || len(document.Content) == 0 {
		return &yaml.Node{Kind: yaml.ScalarNode}
	}
	return document.Content[0]
}
