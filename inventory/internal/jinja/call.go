package jinja

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/okdup/okdup/internal/pyvalue"
)

// argumentList is the compiled arguments of a filter, test, method or function.
type argumentList struct {
	positional, keyword []expression
	keywords            []string
}

// arguments reads a list in parentheses, if one comes next.
func (p *parser) arguments() (list argumentList) {
	if !p.accept("(") {
		return list
	}
	p.commaSeparated(")", func() {
		if name := p.peek(); name.kind == tokenName && p.accept(name.text, "=") {
			list.keywords, list.keyword = append(list.keywords, name.text), append(list.keyword, p.expression())
		} else {
			list.positional = append(list.positional, p.expression())
		}
	})
	return list
}

// call is one use of a filter, test, method or function.
type call struct {
	*renderer
	name     string
	subject  Operand
	args     []Operand
	keywords map[string]Operand
	// err is the first argument that could not be read.
	err error
}

func (list argumentList) apply(name string, subject expression, run func(*call) (Operand, error)) expression {
	return func(r *renderer) (o Operand, err error) {
		operands := make([]Operand, 0, 1+len(list.positional)+len(list.keyword))
		for _, e := range slices.Concat([]expression{subject}, list.positional, list.keyword) {
			if o, err = r.operand(e); err != nil {
				return o, err
			}
			operands = append(operands, o)
		}
		c := &call{renderer: r, name: name, subject: operands[0], args: operands[1 : 1+len(list.positional)]}
		if len(list.keywords) > 0 {
			c.keywords = map[string]Operand{}
		}
		for i, keyword := range list.keywords {
			c.keywords[keyword] = operands[1+len(c.args)+i]
		}
		return c.invoke(run)
	}
}

// invoke runs the call within the budget, and refuses a keyword that it did not read.
func (c *call) invoke(run func(*call) (Operand, error)) (Operand, error) {
	for _, o := range slices.Concat([]Operand{c.subject}, c.args, slices.Collect(maps.Values(c.keywords))) {
		if err := c.Budget.Admit(o.Value); err != nil {
			return Operand{}, err
		}
	}
	o, err := run(c)
	switch {
	case c.err != nil:
		return o, c.err
	case err != nil:
		return o, err
	case len(c.keywords) > 0:
		return o, fmt.Errorf("the argument %s of %s is not supported", slices.Sorted(maps.Keys(c.keywords))[0], c.name)
	}
	return o, c.Budget.Admit(o.Value)
}

func (c *call) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// must returns an operand's value, and fails the call if it has none.
func (c *call) must(o Operand) pyvalue.Value {
	v, err := o.value()
	c.fail(err)
	return v
}

func (c *call) input() pyvalue.Value { return c.must(c.subject) }
func (c *call) inputText() string    { return c.text(c.input()) }

func (c *call) itemsOf(v pyvalue.Value) []pyvalue.Value {
	items, err := c.iterate(v)
	c.fail(err)
	return items
}

func (c *call) inputItems() []pyvalue.Value { return c.itemsOf(c.input()) }

// keywordOnly is the position of an argument that has none.
const keywordOnly = -1

// given finds an argument by position or by keyword.
func (c *call) given(position int, keyword string) (Operand, bool) {
	if position >= 0 && position < len(c.args) {
		return c.args[position], true
	}
	o, ok := c.keywords[keyword]
	delete(c.keywords, keyword)
	return o, ok
}

func (c *call) optional(position int, keyword string, fallback pyvalue.Value) pyvalue.Value {
	if o, ok := c.given(position, keyword); ok {
		return c.must(o)
	}
	return fallback
}

func (c *call) required(position int, keyword string) pyvalue.Value {
	o, ok := c.given(position, keyword)
	if !ok {
		c.fail(fmt.Errorf("%s lacks its argument %s", c.name, keyword))
	}
	return c.must(o)
}

func (c *call) flag(position int, keyword string) bool {
	return c.optional(position, keyword, pyvalue.Value{}).Truth()
}

func (c *call) number(position int, keyword string, fallback int) int {
	v := c.optional(position, keyword, pyvalue.Value{})
	if v.Kind() == pyvalue.None {
		return fallback
	}
	n, ok := v.Int()
	if !ok || n != int64(int32(n)) {
		c.fail(fmt.Errorf("the argument %s of %s must be a small integer", keyword, c.name))
		return fallback
	}
	return int(n)
}

func (c *call) values() []pyvalue.Value {
	values := make([]pyvalue.Value, len(c.args))
	for i, o := range c.args {
		values[i] = c.must(o)
	}
	return values
}

func (c *call) unfit() error {
	return fmt.Errorf("%s cannot take this %s", c.name, c.subject.Kind())
}

func callFunction(c *call) (Operand, error) {
	switch c.name {
	case "lookup", "query", "q":
		return defined(lookup(c))
	case "range":
		return defined(numberRange(c))
	case "dict":
		var items []pyvalue.Value
		for _, pair := range c.itemsOf(c.optional(0, "", pyvalue.NewList())) {
			if !pair.IsSequence() || pair.Len() != 2 {
				return Operand{}, errors.New("dict takes keywords or a list of pairs")
			}
			items = append(items, pair.Items()...)
		}
		for _, keyword := range slices.Sorted(maps.Keys(c.keywords)) {
			items = append(items, str(keyword), c.required(keywordOnly, keyword))
		}
		return defined(alternatingDict(items...), nil)
	}
	return Operand{}, fmt.Errorf("the function %s is not supported", c.name)
}

func numberRange(c *call) (pyvalue.Value, error) {
	start, stop, step := 0, c.number(0, "stop", 0), c.number(2, "step", 1)
	if len(c.args) > 1 {
		start, stop = stop, c.number(1, "stop", 0)
	}
	if step == 0 {
		return pyvalue.Value{}, errors.New("the step of range must not be 0")
	}
	if err := c.Budget.Spend(4 * max(0, (stop-start)/step)); err != nil {
		return pyvalue.Value{}, err
	}
	var items []pyvalue.Value
	for n := start; step > 0 && n < stop || step < 0 && n > stop; n += step {
		items = append(items, integer(n))
	}
	return pyvalue.NewList(items...), nil
}

func integer(n int) pyvalue.Value { return pyvalue.NewInt(int64(n)) }
func str(s string) pyvalue.Value  { return pyvalue.NewString(s) }
