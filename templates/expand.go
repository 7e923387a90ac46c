package templates

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"text/template"
	"unicode"
	"unicode/utf8"

	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/internal/memo"
)

//go:embed files
var sources embed.FS

// readSource returns an embedded file. Names are constants, so a miss is a bug.
func readSource(name string) []byte {
	content, err := sources.ReadFile("files/" + name)
	if err != nil {
		panic(err)
	}
	return content
}

// assembleScript returns a script that stands alone: each "#include NAME" line
// becomes that file of files/shell. Lines addressed to shellcheck are dropped.
func assembleScript(name string) string {
	var out strings.Builder
	for line := range strings.Lines(string(readSource(name))) {
		if library, ok := strings.CutPrefix(line, "#include "); ok {
			out.WriteString(assembleScript("shell/" + strings.TrimSpace(library)))
		} else if !strings.HasPrefix(strings.TrimSpace(line), "# shellcheck ") {
			out.WriteString(line)
		}
	}
	return out.String()
}

// scriptBlock returns a script as a YAML literal block, indented by so many spaces.
func scriptBlock(indent int, name string) string {
	var out strings.Builder
	out.WriteString("|")
	for line := range strings.Lines(assembleScript(name)) {
		out.WriteString("\n")
		if line != "\n" {
			out.WriteString(strings.Repeat(" ", indent) + strings.TrimSuffix(line, "\n"))
		}
	}
	return out.String()
}

// quoteYAML relies on Go's escapes being a subset of YAML's.
func quoteYAML(value string) (string, error) {
	if !utf8.ValidString(value) {
		return "", fmt.Errorf("%q is not valid UTF-8", value)
	}
	return strconv.QuoteToASCII(value), nil
}

// requireWord guards values for formats that have no quoting, and names that
// could never work with a space in them.
func requireWord(what, value string) error {
	if value == "" {
		return fmt.Errorf("%s is empty", what)
	}
	if strings.ContainsFunc(value, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return fmt.Errorf("%s %q has a space or a control character in it", what, value)
	}
	return nil
}

// Each host's files are worked out whenever it is read.
var (
	assembled       = memo.New(assembleScript)
	parsedTemplates = memo.NewFallible(parseSource)
)

func parseSource(name string) (*template.Template, error) {
	return template.New(name).
		Funcs(template.FuncMap{"quote": quoteYAML, "script": scriptBlock}).
		Option("missingkey=error").
		Parse(string(readSource(name)))
}

func expandSource(name string, data any) ([]byte, error) {
	parsed, err := parsedTemplates.Of(name)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if err := parsed.Execute(&out, data); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

func plainFile(path, name string) File {
	return File{Path: path, Mode: 0o644, Content: readSource(name)}
}

func scriptFile(path string, mode fs.FileMode, name string) File {
	return File{Path: path, Mode: mode, Content: []byte(assembled.Of(name))}
}

func expandFile(path string, mode fs.FileMode, name string, data any) (File, error) {
	content, err := expandSource(name, data)
	if err != nil {
		return File{}, err
	}
	return File{Path: path, Mode: mode, Content: content}, nil
}

// expandObjects renders manifests, each of one or more YAML documents.
func expandObjects(data any, names ...string) ([]Object, error) {
	var objects []Object
	for _, name := range names {
		text, err := expandSource(name, data)
		if err != nil {
			return nil, err
		}
		for document := range bytes.SplitAfterSeq(text, []byte("\n---\n")) {
			object, err := parseObject(bytes.TrimSuffix(document, []byte("---\n")))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			objects = append(objects, object)
		}
	}
	return objects, nil
}

func parseObject(document []byte) (Object, error) {
	body, err := yaml.YAMLToJSONStrict(document)
	if err != nil {
		return Object{}, err
	}
	var head struct {
		APIVersion, Kind string
		Metadata         struct{ Namespace, Name string }
	}
	if err := json.Unmarshal(body, &head); err != nil {
		return Object{}, err
	}
	return Object{head.APIVersion, head.Kind, head.Metadata.Namespace, head.Metadata.Name, body}, nil
}
