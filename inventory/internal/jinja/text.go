package jinja

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory/internal/userpath"
)

var textChanges = map[string]func(string) string{
	"string":     func(s string) string { return s },
	"lower":      strings.ToLower,
	"upper":      strings.ToUpper,
	"trim":       strings.TrimSpace,
	"quote":      shellescape.Quote,
	"expanduser": userpath.ExpandHome,
	"b64encode":  func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
	"basename":   func(s string) string { return s[strings.LastIndex(s, "/")+1:] },
	"dirname": func(s string) string {
		head := s[:strings.LastIndex(s, "/")+1]
		return cmp.Or(strings.TrimRight(head, "/"), head)
	},
	"capitalize": func(s string) string {
		_, size := utf8.DecodeRuneInString(s)
		return strings.ToUpper(s[:size]) + strings.ToLower(s[size:])
	},
}

func textFilter(c *call) (pyvalue.Value, error) {
	if change, ok := textChanges[c.name]; ok {
		return str(change(c.inputText())), nil
	}
	switch c.name {
	case "replace":
		return replace(c)
	case "format":
		return c.percentFormat(c.inputText(), c.values())
	case "regex_replace":
		return regexReplace(c)
	case "regex_search":
		return regexSearch(c)
	case "to_json", "to_nice_json":
		return toJSON(c)
	case "b64decode":
		return decode(c, decodeBase64, "", 0)
	case "from_json":
		return decode(c, pyvalue.ParseJSON, "[{,:", stepsPerItem)
	case "from_yaml":
		if c.input().Kind() != pyvalue.String {
			return c.input(), nil
		}
		return decode(c, pyvalue.ParseYAML, "[{,:-?", stepsPerYAMLItem)
	}
	return pyvalue.Value{}, errUnknown
}

func decodeBase64(text string) (pyvalue.Value, error) {
	data, err := base64.StdEncoding.DecodeString(text)
	return str(string(data)), err
}

// decode parses the input, in which each item follows one of the marks.
func decode(c *call, parse func(string) (pyvalue.Value, error), marks string, stepsEach int) (pyvalue.Value, error) {
	if err := c.Budget.Spend(c.subject.Size() / 4); err != nil {
		return pyvalue.Value{}, err
	}
	text := c.inputText()
	if err := c.Budget.spendOnItems(text, marks, stepsEach); err != nil {
		return pyvalue.Value{}, err
	}
	v, err := parse(text)
	if err != nil {
		return v, c.unfit()
	}
	return v, nil
}

func toJSON(c *call) (pyvalue.Value, error) {
	style := pyvalue.JSONStyle{SortKeys: c.flag(keywordOnly, "sort_keys")}
	if c.name == "to_nice_json" {
		style = pyvalue.JSONStyle{Indent: 4, SortKeys: true}
	}
	v := c.input()
	if style.Indent = c.number(0, "indent", style.Indent); style.Indent*v.Depth()*v.Size() > 8*pyvalue.MaxSize {
		return v, errTooLarge
	}
	return str(string(v.AppendJSON(nil, style))), nil
}

func replace(c *call) (pyvalue.Value, error) {
	text, old, replacement := c.inputText(), c.text(c.required(0, "old")), c.text(c.required(1, "new"))
	if strings.Count(text, old)*len(replacement) > pyvalue.MaxSize {
		return pyvalue.Value{}, errTooLarge
	}
	return str(strings.Replace(text, old, replacement, c.number(2, "count", -1))), nil
}

func callMethod(c *call) (Operand, error) {
	if scope := c.subject.Scope; scope != nil && c.name == "get" {
		o, err := scope.Resolve(c.required(0, "key").String())
		if o.missing != "" {
			o = Operand{Value: c.optional(1, "default", pyvalue.Value{})}
		}
		return o, err
	}
	v, err := pyvalue.Value{}, errUnknown
	switch c.input().Kind() {
	case pyvalue.String:
		v, err = stringMethod(c)
	case pyvalue.Dict:
		v, err = dictMethod(c)
	}
	if errors.Is(err, errUnknown) {
		err = fmt.Errorf("the method %s of this %s is not supported", c.name, c.subject.Kind())
	}
	return defined(v, err)
}

func dictMethod(c *call) (pyvalue.Value, error) {
	dict := c.input()
	switch c.name {
	case "get":
		if v, ok := dict.Lookup(c.required(0, "key")); ok {
			return v, nil
		}
		return c.optional(1, "default", pyvalue.Value{}), nil
	case "keys":
		return pyvalue.NewList(c.inputItems()...), nil
	case "values":
		return pyvalue.NewList(dict.Items()...), nil
	case "items", "iteritems":
		var pairs []pyvalue.Value
		for key, value := range dict.All() {
			pairs = append(pairs, pyvalue.NewTuple(key, value))
		}
		return pyvalue.NewList(pairs...), nil
	}
	return dict, errUnknown
}

func stringMethod(c *call) (pyvalue.Value, error) {
	text := c.inputText()
	switch c.name {
	case "lower", "upper", "capitalize", "replace":
		return textFilter(c)
	case "strip":
		return str(strings.Trim(text, c.optional(0, "chars", str(blanks)).String())), nil
	case "lstrip":
		return str(strings.TrimLeft(text, c.optional(0, "chars", str(blanks)).String())), nil
	case "rstrip":
		return str(strings.TrimRight(text, c.optional(0, "chars", str(blanks)).String())), nil
	case "startswith", "endswith":
		has := map[string]func(string, string) bool{"startswith": strings.HasPrefix, "endswith": strings.HasSuffix}[c.name]
		choices := flatten([]pyvalue.Value{c.required(0, "text")}, 1)
		return pyvalue.NewBool(slices.ContainsFunc(choices, func(v pyvalue.Value) bool { return has(text, v.String()) })), nil
	case "join":
		return c.join(c.itemsOf(c.required(0, "items")), text)
	case "split":
		return split(c, text)
	case "format":
		return braceFormat(c, text)
	}
	return pyvalue.Value{}, errUnknown
}

func split(c *call, text string) (pyvalue.Value, error) {
	separator, limit := c.optional(0, "sep", pyvalue.Value{}), c.number(1, "maxsplit", -1)
	mostParts := len(text) / 2
	if separator.Kind() == pyvalue.String {
		mostParts = strings.Count(text, separator.String())
	}
	if err := c.Budget.Spend(len(text)/4 + mostParts); err != nil {
		return pyvalue.Value{}, err
	}
	switch {
	case separator.Kind() == pyvalue.None && limit < 0:
		return pyvalue.NewStrings(strings.Fields(text)), nil
	case separator.Kind() != pyvalue.String || separator.String() == "":
		return separator, errors.New("split needs a separator")
	case limit >= 0:
		limit++
	}
	return pyvalue.NewStrings(strings.SplitN(text, separator.String(), limit)), nil
}

// substitute replaces each match of pattern, whose groups it hands over, within the limit on size.
func (r *renderer) substitute(text string, pattern *regexp.Regexp, replacement func(groups []string) (string, error)) (pyvalue.Value, error) {
	if err := r.Budget.Spend(len(text) * (1 + pattern.NumSubexp())); err != nil {
		return pyvalue.Value{}, err
	}
	var result strings.Builder
	copied := 0
	for _, at := range pattern.FindAllStringSubmatchIndex(text, -1) {
		groups := make([]string, len(at)/2)
		for i := range groups {
			groups[i] = text[max(at[2*i], 0):max(at[2*i+1], 0)]
		}
		part, err := replacement(groups)
		if err != nil {
			return pyvalue.Value{}, err
		}
		if result.WriteString(text[copied:at[0]] + part); result.Len() > pyvalue.MaxSize {
			return pyvalue.Value{}, errTooLarge
		}
		copied = at[1]
	}
	return str(result.String() + text[copied:]), nil
}

var (
	percentField   = regexp.MustCompile(`(?s)%([-0+ ]?\d{0,3}(?:\.\d{1,2})?)(.?)`)
	braceField     = regexp.MustCompile(`\{\{|\}\}|\{([^{}]*)\}`)
	groupReference = regexp.MustCompile(`\\(?:(\d{1,2})|g<(\w+)>|([\\nt]))`)
	versionPart    = regexp.MustCompile(`\d+|[a-z]+|[^\da-z.]+`)
	errFormat      = errors.New("a format does not fit its arguments")
)

func (r *renderer) percentFormat(format string, args []pyvalue.Value) (pyvalue.Value, error) {
	v, err := r.substitute(format, percentField, func(groups []string) (string, error) {
		if groups[0] == "%%" {
			return "%", nil
		}
		if len(args) == 0 {
			return "", errFormat
		}
		arg := args[0]
		args = args[1:]
		switch verb := groups[2]; {
		case verb == "s":
			return fmt.Sprintf(groups[0], r.text(arg)), nil
		case (verb == "d" || verb == "x" || verb == "o") && arg.IsNumber():
			n, _ := toInteger(arg, arg, 10).Int()
			return fmt.Sprintf(groups[0], n), nil
		case verb == "f" && arg.IsNumber():
			return fmt.Sprintf(groups[0], arg.Float()), nil
		}
		return "", errFormat
	})
	if err == nil && len(args) > 0 {
		err = errFormat
	}
	return v, err
}

func braceFormat(c *call, format string) (pyvalue.Value, error) {
	defer clear(c.keywords)
	next := 0
	return c.substitute(format, braceField, func(groups []string) (string, error) {
		if groups[0] == "{{" || groups[0] == "}}" {
			return groups[0][:1], nil
		}
		if o, ok := c.keywords[groups[1]]; ok {
			return c.text(c.must(o)), nil
		}
		position, err := strconv.Atoi(cmp.Or(groups[1], strconv.Itoa(next)))
		if next++; err != nil || position < 0 || position >= len(c.args) {
			return "", errFormat
		}
		return c.text(c.must(c.args[position])), nil
	})
}

func (c *call) regexp(pattern pyvalue.Value, ignoreCase, multiline bool) (*regexp.Regexp, error) {
	source := pattern.String()
	if err := c.Budget.Spend(len(source) * (1 + c.subject.Size()/bytesPerStep)); err != nil {
		return nil, err
	}
	if ignoreCase {
		source = "(?i)" + source
	}
	if multiline {
		source = "(?m)" + source
	}
	compiled, err := regexp.Compile(source)
	if err != nil {
		return nil, fmt.Errorf("the pattern of %s is malformed, or uses look-around or a back-reference", c.name)
	}
	return compiled, nil
}

// expandGroups fills in the \1 and \g<name> of a replacement.
func (c *call) expandGroups(replacement string, pattern *regexp.Regexp, groups []string) (pyvalue.Value, error) {
	return c.substitute(replacement, groupReference, func(reference []string) (string, error) {
		if reference[3] != "" {
			return escapes.Replace(reference[0]), nil
		}
		i, err := strconv.Atoi(reference[1] + reference[2])
		if err != nil {
			i = pattern.SubexpIndex(reference[2])
		}
		if i < 0 || i >= len(groups) {
			return "", fmt.Errorf("%s refers to a group that its pattern lacks", c.name)
		}
		return groups[i], nil
	})
}

func regexReplace(c *call) (pyvalue.Value, error) {
	replacement := c.text(c.optional(1, "replacement", str("")))
	pattern, err := c.regexp(c.required(0, "pattern"), c.flag(2, "ignorecase"), false)
	if err != nil {
		return pyvalue.Value{}, err
	}
	return c.substitute(c.inputText(), pattern, func(groups []string) (string, error) {
		v, err := c.expandGroups(replacement, pattern, groups)
		return v.String(), err
	})
}

func regexSearch(c *call) (pyvalue.Value, error) {
	pattern, err := c.regexp(c.required(0, "regex"), c.flag(keywordOnly, "ignorecase"), c.flag(keywordOnly, "multiline"))
	if err != nil {
		return pyvalue.Value{}, err
	}
	groups := pattern.FindStringSubmatch(c.inputText())
	switch {
	case groups == nil:
		return pyvalue.Value{}, nil
	case len(c.args) <= 1:
		return str(groups[0]), nil
	}
	items := c.values()[1:]
	for i := 0; i < len(items) && err == nil; i++ {
		if items[i], err = c.expandGroups(items[i].String(), pattern, groups); err == nil {
			err = c.Budget.Admit(items[i])
		}
	}
	return pyvalue.NewList(items...), err
}

// compareVersions orders as Python 2's LooseVersion does: part by part, numbers before words.
func compareVersions(a, b string) int {
	const maxParts = 100
	return slices.CompareFunc(versionPart.FindAllString(a, maxParts), versionPart.FindAllString(b, maxParts), func(x, y string) int {
		m, errX := strconv.Atoi(x)
		n, errY := strconv.Atoi(y)
		switch {
		case errX == nil && errY == nil:
			return cmp.Compare(m, n)
		case errX == nil:
			return -1
		case errY == nil:
			return 1
		}
		return strings.Compare(x, y)
	})
}
