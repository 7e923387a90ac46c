package oc

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/template"

	"github.com/spf13/pflag"
	"sigs.k8s.io/yaml"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

type output struct {
	format, template                     string
	noHeaders, showLabels, showNamespace bool
}

func outputFlags(flags *pflag.FlagSet, format string) *output {
	out := &output{}
	flags.StringVarP(&out.format, "output", "o", format, "json, yaml, name, wide, jsonpath=... or go-template=...")
	flags.StringVar(&out.template, "template", "", "the template, if --output does not hold it")
	flags.BoolVar(&out.noHeaders, "no-headers", false, "leave out a table's first line")
	return out
}

// typeName is how oc names a resource in its messages: from 3.10 on, with its group.
func (s *session) typeName(r *api.Resource) string {
	if s.Release == "3.9" {
		return strings.ToLower(r.Kind)
	}
	return strings.TrimSuffix(strings.ToLower(r.Kind)+"."+r.Group(), ".")
}

// print shows one object by itself if single, and otherwise a list.
func (s *session) print(out *output, objects []api.Object, single bool) error {
	switch {
	case out.format == "name":
		for _, object := range objects {
			name := s.typeName(resourceOf(object))
			if s.Release == "3.9" {
				name = resourceOf(object).Name
			}
			s.printf("%s/%s\n", name, object.Name())
		}
		return nil
	case out.template == "" && (out.format == "" || out.format == "wide"):
		return s.printTables(out, objects)
	case single:
		return s.printDocument(out, objects[0])
	}
	return s.printDocument(out, api.Object{"apiVersion": "v1", "kind": "List", "items": objects,
		"metadata": api.Object{"resourceVersion": "", "selfLink": ""}}.Clone())
}

func (s *session) printDocument(out *output, document api.Object) error {
	format, text, inline := strings.Cut(out.format, "=")
	if !inline {
		text = out.template
	}
	var data []byte
	var err error
	switch {
	case out.format == "json":
		data, err = json.MarshalIndent(document, "", "    ")
		data = append(data, '\n')
	case out.format == "yaml":
		data, err = yaml.Marshal(document)
	case format == "jsonpath" && text != "":
		data, err = renderJSONPath(text, document)
	case (format == "go-template" || format == "template" || format == "") && text != "":
		parsed, err := template.New("output").Parse(text)
		if err != nil {
			return err
		}
		return parsed.Execute(s.Stdout, map[string]any(document))
	default:
		return fmt.Errorf("output format %q not recognized, or given no template", out.format)
	}
	s.printf("%s", data)
	return err
}
