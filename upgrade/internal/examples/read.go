package examples

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/okdup/okdup/internal/textfile"
)

const largestFile = 16 << 20

func readFile(file string) ([]Template, error) {
	text, err := textfile.Read(file, largestFile)
	if err != nil {
		return nil, err
	}
	return parse(text)
}

// parse returns the Templates in a file of JSON or YAML objects, and passes over other kinds. A file may
// hold nothing, as one of openshift-ansible's own does.
func parse(text string) ([]Template, error) {
	text, err := textfile.ForYAML(text)
	if err != nil {
		return nil, err
	}
	var all []Template
	documents := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for number := 1; ; number++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		if err == nil {
			all, err = collectDocument(all, document)
		}
		// An error's line counts from the start of its document.
		if err != nil && number > 1 {
			return nil, fmt.Errorf("document %d: %w", number, err)
		} else if err != nil {
			return nil, err
		}
	}
}

// collectDocument appends the Templates in one YAML document, or in a stream of JSON objects.
func collectDocument(all []Template, document []byte) ([]Template, error) {
	content, err := yaml.ToJSON(document)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	for {
		var object any
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			offset := int64(len(content) - 1)
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				offset = min(offset, syntax.Offset)
			}
			return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(content[:offset], []byte("\n")), err)
		}
		if all, err = collect(all, object); err != nil {
			return nil, err
		}
	}
}

// collect appends the Templates in one object or List.
func collect(all []Template, value any) ([]Template, error) {
	object, _ := value.(map[string]any)
	kind, _ := object["kind"].(string)
	switch {
	case value == nil:
	case kind == "":
		return nil, errors.New("it holds something that is not an object with a kind")
	case kind == "Template":
		template, err := newTemplate(object)
		return append(all, template), err
	case object["objects"] != nil:
		return nil, fmt.Errorf("it has a Template's objects, but its kind is %q", kind)
	case strings.HasSuffix(kind, "List"):
		items, _ := object["items"].([]any)
		for _, item := range items {
			var err error
			if all, err = collect(all, item); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

func newTemplate(object map[string]any) (Template, error) {
	// With sorted keys and no spacing, the digest does not depend on how the file was saved.
	canonical, err := json.Marshal(object)
	if err != nil {
		return Template{}, err
	}
	sum := sha256.Sum256(canonical)
	template := Template{Digest: fmt.Sprintf("%x", sum[:6])}
	var head struct{ Metadata metadata }
	if err := errors.Join(json.Unmarshal(canonical, &head), json.Unmarshal(canonical, &template.fields)); err != nil {
		return Template{}, fmt.Errorf("a Template's name, labels and annotations must be strings: %w", err)
	}
	template.Name, template.metadata = head.Metadata.Name, head.Metadata
	if len(validation.IsDNS1123Subdomain(template.Name)) > 0 {
		return Template{}, fmt.Errorf("a Template's metadata.name is %q, and must be lower-case letters, digits, dots and dashes", template.Name)
	}
	return template, nil
}
