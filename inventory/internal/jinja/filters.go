package jinja

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/okdup/okdup/internal/pyvalue"
)

var errUnknown = errors.New("unknown name")

func applyFilter(c *call) (Operand, error) {
	switch c.name {
	case "default", "d":
		fallback, ok := c.given(0, "default_value")
		if !ok {
			fallback.Value = str("")
		}
		if replaceEmpty := c.flag(1, "boolean"); c.subject.missing != "" || replaceEmpty && c.subject.Scope == nil && !c.subject.Truth() {
			return fallback, nil
		}
		return c.subject, nil
	case "ternary":
		yes, _ := c.given(0, "true_val")
		no, _ := c.given(1, "false_val")
		if c.input().Truth() {
			return yes, nil
		}
		return no, nil
	case "extract":
		return extract(c)
	case "first", "last", "min", "max":
		return pick(c)
	}
	for _, family := range []func(*call) (pyvalue.Value, error){scalarFilter, textFilter, collectionFilter} {
		if v, err := family(c); !errors.Is(err, errUnknown) {
			return defined(v, err)
		}
	}
	// Ansible 2.7 also takes its own tests as filters.
	if slices.Contains([]string{"match", "search", "version", "version_compare"}, c.name) {
		return applyTest(c)
	}
	return Operand{}, fmt.Errorf("the filter %s is not supported", c.name)
}

func scalarFilter(c *call) (pyvalue.Value, error) {
	switch c.name {
	case "mandatory":
		return c.input(), nil
	case "bool":
		v := c.input()
		if v.Kind() == pyvalue.None {
			return v, nil
		}
		return pyvalue.NewBool(v.Equal(integer(1)) || slices.Contains([]string{"yes", "on", "1", "true"}, strings.ToLower(v.String()))), nil
	case "int":
		return toInteger(c.input(), c.optional(0, "default", integer(0)), c.number(1, "base", 10)), nil
	case "float":
		fallback := c.optional(0, "default", pyvalue.NewFloat(0))
		if f, ok := toFloat(c.input()); ok {
			return pyvalue.NewFloat(f), nil
		}
		return fallback, nil
	case "abs":
		if c.input().Float() < 0 {
			return c.calculate("-", integer(0), c.input())
		}
		return c.calculate("+", integer(0), c.input())
	case "round":
		scale := math.Pow10(c.number(0, "precision", 0))
		method := c.optional(1, "method", str("common")).String()
		round := map[string]func(float64) float64{"common": math.Round, "ceil": math.Ceil, "floor": math.Floor}[method]
		if round == nil || !c.input().IsNumber() {
			return pyvalue.Value{}, c.unfit()
		}
		return pyvalue.NewFloat(round(c.input().Float()*scale) / scale), nil
	case "length", "count":
		switch v := c.input(); {
		case v.Kind() == pyvalue.String:
			return integer(utf8.RuneCountInString(v.String())), nil
		case v.IsSequence() || v.Kind() == pyvalue.Dict:
			return integer(v.Len()), nil
		}
		return pyvalue.Value{}, c.unfit()
	}
	return pyvalue.Value{}, errUnknown
}

func toFloat(v pyvalue.Value) (float64, bool) {
	if v.IsNumber() {
		return v.Float(), true
	}
	f, err := strconv.ParseFloat(strings.TrimSpace(v.String()), 64)
	return f, err == nil && !strings.ContainsAny(v.String(), "_xX")
}

func toInteger(v, fallback pyvalue.Value, base int) pyvalue.Value {
	if v.Kind() == pyvalue.String {
		if n, err := strconv.ParseInt(strings.TrimSpace(v.String()), base, 64); err == nil {
			return pyvalue.NewInt(n)
		}
	}
	if n, ok := v.Int(); ok {
		return pyvalue.NewInt(n)
	}
	if f, ok := toFloat(v); ok && math.Abs(f) < math.MaxInt64 {
		return pyvalue.NewInt(int64(f))
	}
	return fallback
}

func applyTest(c *call) (Operand, error) {
	holds, err := test(c)
	return defined(pyvalue.NewBool(holds), err)
}

// comparisons maps the names that tests give to operators.
var comparisons = map[string]string{
	"==": "==", "=": "==", "eq": "==", "equalto": "==", "!=": "!=", "<>": "!=", "ne": "!=",
	"<": "<", "lt": "<", "lessthan": "<", "<=": "<=", "le": "<=",
	">": ">", "gt": ">", "greaterthan": ">", ">=": ">=", "ge": ">=",
}

func test(c *call) (bool, error) {
	kind, exists := c.subject.Kind(), c.subject.missing == ""
	switch c.name {
	case "defined", "undefined":
		return exists == (c.name == "defined"), nil
	case "none":
		return exists && c.subject.Scope == nil && kind == pyvalue.None, nil
	case "string":
		return kind == pyvalue.String, nil
	case "number":
		return c.subject.IsNumber(), nil
	case "mapping":
		return kind == pyvalue.Dict || c.subject.Scope != nil, nil
	case "sequence", "iterable":
		return c.subject.IsSequence() || kind == pyvalue.Dict || kind == pyvalue.String, nil
	case "even", "odd":
		remainder, err := c.calculate("%", c.input(), integer(2))
		return remainder.Truth() == (c.name == "odd"), err
	case "in":
		return contains(c.required(0, "seq"), c.input())
	case "sameas":
		other := c.required(0, "other")
		return kind == other.Kind() && c.input().Equal(other), nil
	case "match", "search":
		pattern, err := c.regexp(c.required(0, "pattern"), c.flag(1, "ignorecase"), c.flag(2, "multiline"))
		if err != nil {
			return false, err
		}
		at := pattern.FindStringIndex(c.inputText())
		return at != nil && (c.name == "search" || at[0] == 0), nil
	case "version", "version_compare":
		order := compareVersions(c.inputText(), c.text(c.required(0, "version")))
		operator, ok := comparisons[c.optional(1, "operator", str("eq")).String()]
		if !ok {
			return false, fmt.Errorf("%s does not know its operator", c.name)
		}
		return satisfies(operator, order), nil
	}
	if operator, ok := comparisons[c.name]; ok {
		return compare(operator, c.input(), c.required(0, "other"))
	}
	return false, fmt.Errorf("the test %.40s is not supported", c.name)
}
