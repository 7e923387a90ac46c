// Package nodeconfig knows node-config.yaml: how to write it, and what an OKD 3.10 node accepts in it.
package nodeconfig

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/okdup/okdup/internal/memo"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/secret"
)

// Parse reads a configuration file. An empty file is an empty map.
func Parse(text string) (pyvalue.Value, error) { return parsed.Of(text) }

// parsed spares each of a group's nodes the group's file.
var parsed = memo.NewFallible(parse)

func parse(text string) (pyvalue.Value, error) {
	document, err := pyvalue.ParseYAML(text)
	switch {
	case err != nil:
		return pyvalue.NewDict(), err
	case document.Kind() == pyvalue.None:
		return pyvalue.NewDict(), nil
	case document.Kind() != pyvalue.Dict:
		return pyvalue.NewDict(), errors.New("the document is not a map")
	}
	return document, nil
}

// Format writes a document with sorted keys, so that YAML 1.1 and 1.2 parsers read the same from it.
func Format(document pyvalue.Value) string {
	var b strings.Builder
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := errors.Join(encoder.Encode(node(document)), encoder.Close()); err != nil {
		// JSON is YAML too.
		return string(document.AppendJSON(nil, pyvalue.JSONStyle{})) + "\n"
	}
	return b.String()
}

var (
	// Text that starts with a letter or a slash is a string in every dialect, but for a few words.
	plainText = regexp.MustCompile(`^[A-Za-z/](?:[\w./=,<>%${}:@+-]*[\w./=%}])?$`)
	keyword   = regexp.MustCompile(`(?i)^(?:y|n|yes|no|on|off|true|false|null)$`)
)

func node(value pyvalue.Value) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Value: value.String()}
	switch value.Kind() {
	case pyvalue.Dict:
		n = &yaml.Node{Kind: yaml.MappingNode}
		for _, entry := range sortedEntries(value) {
			n.Content = append(n.Content, node(entry.Key), node(entry.Value))
		}
	case pyvalue.List, pyvalue.Tuple:
		n = &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range value.Items() {
			n.Content = append(n.Content, node(item))
		}
	case pyvalue.None:
		n.Value = "null"
	case pyvalue.Bool:
		n.Value = strconv.FormatBool(value.Truth())
	case pyvalue.Float:
		n.Value = formatFloat(value.Float())
	case pyvalue.String, pyvalue.Vault:
		n.Value = strings.ToValidUTF8(n.Value, "\uFFFD")
		if !plainText.MatchString(n.Value) || keyword.MatchString(n.Value) {
			n.Style = yaml.DoubleQuotedStyle
		}
	}
	return n
}

func sortedEntries(dict pyvalue.Value) []pyvalue.Entry {
	entries := dict.Entries()
	slices.SortStableFunc(entries, func(a, b pyvalue.Entry) int { return strings.Compare(a.Key.String(), b.Key.String()) })
	return entries
}

// formatFloat always writes a point: without one, YAML 1.1 takes 1e+21 for a string.
func formatFloat(f float64) string {
	switch {
	case math.IsNaN(f):
		return ".nan"
	case math.IsInf(f, 1):
		return ".inf"
	case math.IsInf(f, -1):
		return "-.inf"
	}
	mantissa, exponent, scientific := strings.Cut(strconv.FormatFloat(f, 'g', -1, 64), "e")
	if !strings.Contains(mantissa, ".") {
		mantissa += ".0"
	}
	if scientific {
		return mantissa + "e" + exponent
	}
	return mantissa
}

// IsSecret reports whether a key's value may be a credential, and so must stay out of findings and diffs.
func IsSecret(key string) bool {
	// The kubelet sends this flag's HTTP headers, which may authorize it. Its "token" flags are switches.
	flag := strings.ReplaceAll(key, "_", "-")
	return strings.HasSuffix(flag, "manifest-url-header") || secret.Named(key) && !strings.Contains(flag, "authentication-token-webhook")
}

// HoldsSecret reports whether a map has a key for which IsSecret holds.
func HoldsSecret(value pyvalue.Value) bool {
	return slices.ContainsFunc(value.Entries(), func(e pyvalue.Entry) bool { return IsSecret(e.Key.String()) })
}
