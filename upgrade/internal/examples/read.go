package examples

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"
)

const largestFile = 16 << 20

func readFile(file string) ([]Template, error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > largestFile {
		return nil, errors.New("it is not a regular file of at most 16 MiB")
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return parse(content)
}

// parse returns the Templates in a file of JSON or YAML objects, and passes over other kinds. A file may
// hold nothing, as one of openshift-ansible's own does.
func parse(content []byte) ([]Template, error) {
	content, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(bytes.Split(content, []byte("\n")), func(line []byte) bool { return !utf8.Valid(line) }); i >= 0 {
		return nil, fmt.Errorf("line %d: it is not UTF-8", i+1)
	}
	// This is how oc tells the two apart.
	if !bytes.HasPrefix(bytes.TrimSpace(content), []byte("{")) {
		if content, err = yamlToJSON(content); err != nil {
			return nil, err
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	var all []Template
	for {
		var object any
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			offset := int64(len(content))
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

// yamlToJSON converts every document. The converter that shares oc's idea of YAML reads only one.
func yamlToJSON(content []byte) ([]byte, error) {
	var all []byte
	for decoder := yamlv2.NewDecoder(bytes.NewReader(content)); ; {
		var document any
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		text, err := yamlv2.Marshal(document)
		if err == nil {
			text, err = yaml.YAMLToJSON(text)
		}
		if err != nil {
			return nil, err
		}
		all = append(append(all, text...), '\n')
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
