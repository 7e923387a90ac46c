package oc

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

var (
	templatePiece = regexp.MustCompile(`^(?:\{((?:"(?:\\.|[^"\\])*"|[^}"])*)\}|[^{]+)`)
	pathStep      = regexp.MustCompile(`^(?:\.((?:\\.|[\w/-])*)|\[(\*|-?\d+)\]|\['([^']*)'\]|\[\?\(@([^=!\s\[]*)\s*([=!]=)\s*["']([^"']*)["']\)\])`)
)

// maxRanges bounds nesting, which multiplies the work.
const maxRanges = 8

// piece is literal text, a path, or a range over a path.
type piece struct {
	text    string
	steps   []step
	isPath  bool
	isRange bool
	body    []piece
}

type step func(value any) []any

// renderJSONPath covers fields, indexes, [*], filters on equality, range and quoted text.
func renderJSONPath(template string, document api.Object) ([]byte, error) {
	pieces, _, err := parsePieces(template, 0)
	if err != nil {
		return nil, fmt.Errorf("parsing jsonpath %s: %w", template, err)
	}
	var out bytes.Buffer
	render(&out, pieces, map[string]any(document))
	return out.Bytes(), nil
}

func parsePieces(template string, depth int) (pieces []piece, rest string, err error) {
	for template != "" {
		match := templatePiece.FindStringSubmatch(template)
		if match == nil {
			return nil, "", errors.New("unclosed action")
		}
		template = template[len(match[0]):]
		action := strings.TrimSpace(match[1])
		p := piece{text: match[0]}
		switch {
		case match[0][0] != '{':
		case action == "end" && depth > 0:
			return pieces, template, nil
		case strings.HasPrefix(action, `"`):
			p.text, err = strconv.Unquote(action)
		default:
			action, p.isRange = strings.CutPrefix(action, "range ")
			p.isPath = true
			if p.steps, err = parsePath(action); err == nil && p.isRange {
				if depth == maxRanges {
					return nil, "", errors.New("ranges are nested too deeply")
				}
				p.body, template, err = parsePieces(template, depth+1)
			}
		}
		if err != nil {
			return nil, "", err
		}
		pieces = append(pieces, p)
	}
	if depth > 0 {
		return nil, "", errors.New("range has no end")
	}
	return pieces, "", nil
}

func parsePath(path string) ([]step, error) {
	var steps []step
	for path = strings.TrimLeft(path, " @"); path != ""; {
		match := pathStep.FindStringSubmatch(path)
		if match == nil || strings.HasPrefix(path, "..") {
			return nil, fmt.Errorf("unrecognized or unsupported path at %q", path)
		}
		path = path[len(match[0]):]
		switch key := strings.ReplaceAll(match[1], `\`, "") + match[3]; {
		case key != "":
			steps = append(steps, fieldStep(key))
		case match[2] != "":
			steps = append(steps, indexStep(match[2]))
		case match[5] != "":
			tested, err := parsePath(match[4])
			if err != nil {
				return nil, err
			}
			steps = append(steps, filterStep(tested, match[5] == "==", match[6]))
		}
	}
	return steps, nil
}

func fieldStep(key string) step {
	return func(value any) []any {
		if object, _ := value.(map[string]any); object[key] != nil {
			return []any{object[key]}
		}
		return nil
	}
}

func indexStep(index string) step {
	return func(value any) []any {
		list, _ := value.([]any)
		if index == "*" {
			return list
		}
		at, _ := strconv.Atoi(index) // too large a number becomes the largest, which is out of range too
		if at < 0 {
			at += len(list)
		}
		if at < 0 || at >= len(list) {
			return nil
		}
		return list[at : at+1]
	}
}

func filterStep(tested []step, wantEqual bool, text string) step {
	return func(value any) (kept []any) {
		list, _ := value.([]any)
		for _, item := range list {
			if found := follow(tested, item); len(found) == 1 && (fmt.Sprint(found[0]) == text) == wantEqual {
				kept = append(kept, item)
			}
		}
		return kept
	}
}

func follow(steps []step, start any) []any {
	values := []any{start}
	for _, next := range steps {
		var reached []any
		for _, value := range values {
			reached = append(reached, next(value)...)
		}
		values = reached
	}
	return values
}

func render(out *bytes.Buffer, pieces []piece, at any) {
	for _, p := range pieces {
		if !p.isPath {
			out.WriteString(p.text)
			continue
		}
		for i, value := range follow(p.steps, at) {
			if p.isRange {
				render(out, p.body, value)
				continue
			}
			if i > 0 {
				out.WriteByte(' ')
			}
			fmt.Fprint(out, value)
		}
	}
}
