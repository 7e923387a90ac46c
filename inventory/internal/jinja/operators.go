package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
)

// iterate returns a copy of a sequence's items, a dict's keys or a string's characters.
func (r *renderer) iterate(v pyvalue.Value) ([]pyvalue.Value, error) {
	var items []pyvalue.Value
	switch v.Kind() {
	case pyvalue.List, pyvalue.Tuple:
		items = v.Items()
	case pyvalue.Dict:
		for key := range v.All() {
			items = append(items, key)
		}
	case pyvalue.String:
		if err := r.Budget.Spend(v.Size()); err != nil {
			return nil, err
		}
		items = pyvalue.NewStrings(strings.Split(v.String(), "")).Items()
	default:
		return nil, fmt.Errorf("a list is needed where there is this %s", v.Kind())
	}
	return items, r.Budget.Spend(len(items))
}

// index is from[key]. A key that is not there is undefined, but an undefined from is an error.
func (r *renderer) index(from Operand, key pyvalue.Value) (Operand, error) {
	if from.Scope != nil {
		return from.Scope.Resolve(key.String())
	}
	v, err := from.value()
	if v.Kind() == pyvalue.String {
		var characters []pyvalue.Value
		characters, err = r.iterate(v)
		v = pyvalue.NewList(characters...)
	}
	if found, ok := v.Lookup(key); ok || err != nil {
		return defined(found, err)
	}
	if i, ok := key.Int(); ok && v.IsSequence() {
		if i < 0 {
			i += int64(v.Len())
		}
		if i >= 0 && i < int64(v.Len()) {
			return defined(v.Index(int(i)), nil)
		}
	}
	return Undefined("a key or item"), nil
}

func slice(c *call) (Operand, error) {
	items := c.inputItems()
	n, step := len(items), c.number(2, "step", 1)
	if step == 0 || c.subject.Kind() == pyvalue.Dict {
		return Operand{}, c.unfit()
	}
	bound := func(position, fallback int) int {
		switch i := c.number(position, "index", math.MinInt32); {
		case i == math.MinInt32:
			return fallback
		case step > 0 && i < 0:
			return max(i+n, 0)
		case step > 0:
			return min(i, n)
		case i < 0:
			return max(i+n, -1)
		default:
			return min(i, n-1)
		}
	}
	start, stop := bound(0, 0), bound(1, n)
	if step < 0 {
		start, stop = bound(0, n-1), bound(1, -1)
	}
	var taken []pyvalue.Value
	for i := start; step > 0 && i < stop || step < 0 && i > stop; i += step {
		taken = append(taken, items[i])
	}
	if c.subject.Kind() == pyvalue.String {
		return defined(c.join(taken, ""))
	}
	return defined(sameKind(c.subject.Value, taken), nil)
}

func sameKind(sequence pyvalue.Value, items []pyvalue.Value) pyvalue.Value {
	if sequence.Kind() == pyvalue.Tuple {
		return pyvalue.NewTuple(items...)
	}
	return pyvalue.NewList(items...)
}

func (r *renderer) join(items []pyvalue.Value, separator string) (pyvalue.Value, error) {
	if len(items)*len(separator) > pyvalue.MaxSize {
		return pyvalue.Value{}, errTooLarge
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = r.text(item)
	}
	return str(strings.Join(texts, separator)), nil
}

func compare(operator string, a, b pyvalue.Value) (bool, error) {
	switch operator {
	case "==", "!=":
		return a.Equal(b) == (operator == "=="), nil
	case "in", "not in":
		found, err := contains(b, a)
		return found == (operator == "in"), err
	}
	order, err := ordering(a, b)
	return satisfies(operator, order), err
}

func satisfies(operator string, order int) bool {
	switch {
	case order < 0:
		return operator == "<" || operator == "<=" || operator == "!="
	case order > 0:
		return operator == ">" || operator == ">=" || operator == "!="
	}
	return operator == "==" || operator == "<=" || operator == ">="
}

// ordering refuses to compare text with a number, which Python 2 does by the names of the types.
func ordering(a, b pyvalue.Value) (order int, err error) {
	switch {
	case a.IsNumber() && b.IsNumber():
		return cmp.Compare(a.Float(), b.Float()), nil
	case a.Kind() == pyvalue.String && b.Kind() == pyvalue.String:
		return strings.Compare(a.String(), b.String()), nil
	case a.IsSequence() && b.IsSequence():
		for i := 0; i < min(a.Len(), b.Len()) && order == 0 && err == nil; i++ {
			order, err = ordering(a.Index(i), b.Index(i))
		}
		return cmp.Or(order, a.Len()-b.Len()), err
	}
	return 0, fmt.Errorf("%s and %s cannot be put in order", a.Kind(), b.Kind())
}

func contains(container, v pyvalue.Value) (bool, error) {
	switch {
	case container.IsSequence():
		return slices.ContainsFunc(container.Items(), v.Equal), nil
	case container.Kind() == pyvalue.Dict:
		_, found := container.Lookup(v)
		return found, nil
	case container.Kind() == pyvalue.String && v.Kind() == pyvalue.String:
		return strings.Contains(container.String(), v.String()), nil
	}
	return false, fmt.Errorf("the operator in cannot take %s and %s", v.Kind(), container.Kind())
}

func (r *renderer) calculate(operator string, a, b pyvalue.Value) (pyvalue.Value, error) {
	switch isText := a.Kind() == pyvalue.String; {
	case operator == "~", operator == "+" && isText && b.Kind() == pyvalue.String:
		return str(r.text(a) + r.text(b)), nil
	case a.IsNumber() && b.IsNumber():
		return calculateNumbers(operator, a, b)
	case operator == "+" && a.IsSequence() && a.Kind() == b.Kind():
		return a.Concat(b), nil
	case operator == "%" && isText && b.Kind() == pyvalue.Tuple:
		return r.percentFormat(a.String(), b.Items())
	case operator == "%" && isText:
		return r.percentFormat(a.String(), []pyvalue.Value{b})
	case operator == "*" && b.Kind() == pyvalue.Int && (isText || a.IsSequence()):
		return repeat(a, b)
	case operator == "*" && a.Kind() == pyvalue.Int && (b.Kind() == pyvalue.String || b.IsSequence()):
		return repeat(b, a)
	}
	return pyvalue.Value{}, fmt.Errorf("the operator %s cannot take %s and %s", operator, a.Kind(), b.Kind())
}

func repeat(v, count pyvalue.Value) (pyvalue.Value, error) {
	times := max(count.Float(), 0)
	switch {
	case times*float64(v.Size()+40*v.Len()) > pyvalue.MaxSize:
		return v, errTooLarge
	case v.IsSequence():
		return sameKind(v, slices.Repeat(v.Items(), int(times))), nil
	}
	return str(strings.Repeat(v.String(), int(times))), nil
}

var errOverflow = errors.New("a number is too large to calculate with")

func calculateNumbers(operator string, a, b pyvalue.Value) (pyvalue.Value, error) {
	x, y := a.Float(), b.Float()
	if y == 0 && (operator == "/" || operator == "//" || operator == "%") {
		return a, errors.New("a number is divided by zero")
	}
	if a.Kind() != pyvalue.Float && b.Kind() != pyvalue.Float && operator != "/" && (operator != "**" || y >= 0) {
		return calculateIntegers(operator, a, b)
	}
	switch operator {
	case "+":
		x += y
	case "-":
		x -= y
	case "*":
		x *= y
	case "/":
		x /= y
	case "//":
		x = math.Floor(x / y)
	case "%":
		x -= y * math.Floor(x/y)
	default:
		x = math.Pow(x, y)
	}
	return pyvalue.NewFloat(x), nil
}

func calculateIntegers(operator string, a, b pyvalue.Value) (pyvalue.Value, error) {
	i, smallA := a.Int()
	j, smallB := b.Int()
	if !smallA || !smallB || operator == "**" && j > 128 {
		return a, errOverflow
	}
	x, y := big.NewInt(i), big.NewInt(j)
	switch operator {
	case "+":
		return pyvalue.NewBigInt(x.Add(x, y)), nil
	case "-":
		return pyvalue.NewBigInt(x.Sub(x, y)), nil
	case "*":
		return pyvalue.NewBigInt(x.Mul(x, y)), nil
	case "**":
		return pyvalue.NewBigInt(x.Exp(x, y, nil)), nil
	}
	// Python rounds a quotient down, where Go rounds it towards zero.
	quotient, remainder := i/j, i%j
	if remainder != 0 && (remainder < 0) != (j < 0) {
		quotient, remainder = quotient-1, remainder+j
	}
	if operator == "%" {
		return pyvalue.NewInt(remainder), nil
	}
	return pyvalue.NewInt(quotient), nil
}
