package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/report"
)

// Overview describes each document.
func Overview() (string, error) {
	var b strings.Builder
	for _, name := range Documents() {
		s, err := Lookup(name)
		if err != nil {
			return "", err
		}
		b.WriteString(name + "\n" + wrap(s.Description, "  ") + "\n")
	}
	return b.String() + "For a document's fields: okdup explain plan, okdup explain plan.findings\n", nil
}

// Text describes a schema and its fields. If recursive, it names the fields at every depth, without describing them.
func (s *Schema) Text(recursive bool) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s <%s>\n%s", s.Title, s.typeName(), s.prose("  "))
	if element := s.Element(); element != s && element.Description != "" {
		b.WriteString(wrap(element.Description, "  "))
	}
	if len(s.Element().Properties) > 0 {
		b.WriteString("\nFields:\n")
		s.fields(&b, "  ", recursive)
	}
	return b.String()
}

func (s *Schema) fields(b *strings.Builder, indent string, recursive bool) {
	object := s.Element()
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field, presence := object.Properties[name], ""
		if slices.Contains(object.Required, name) {
			presence = " required"
		}
		if fmt.Fprintf(b, "%s%s <%s>%s\n", indent, name, field.typeName(), presence); recursive {
			field.fields(b, indent+"  ", true)
		} else {
			b.WriteString(field.prose(indent + "  "))
		}
	}
}

func (s *Schema) prose(indent string) string {
	text := wrap(s.Description, indent)
	if values := s.Element().Enum; values != nil {
		text += wrap("Values: "+strings.Join(values, ", "), indent)
	}
	return text
}

func (s *Schema) typeName() string {
	switch {
	case s.Items != nil:
		return "[]" + s.Items.typeName()
	case s.Values != nil:
		return "map of " + s.Values.typeName()
	case s.Format != "":
		return s.Format
	}
	return strings.Join(s.Type, " or ")
}

func wrap(text, indent string) string {
	if text == "" {
		return ""
	}
	return report.Paragraph(indent, text)
}
