package jinja

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
)

func constant(v pyvalue.Value) expression {
	return func(*renderer) (Operand, error) { return Operand{Value: v}, nil }
}

// tuple reads an expression, or several with commas.
func (p *parser) tuple() expression {
	items := []expression{p.expression()}
	if !p.sees(",") {
		return items[0]
	}
	for p.accept(",") && !p.sees(")") && !p.sees("}}") && !p.sees("%}") {
		items = append(items, p.expression())
	}
	return collect(items, pyvalue.NewTuple)
}

func collect(items []expression, build func(...pyvalue.Value) pyvalue.Value) expression {
	return func(r *renderer) (o Operand, err error) {
		values := make([]pyvalue.Value, len(items))
		for i, item := range items {
			if values[i], err = r.value(item); err != nil {
				return o, err
			}
		}
		return defined(build(values...), nil)
	}
}

func (p *parser) expression() expression {
	defer p.nest()()
	then := p.or()
	if !p.accept("if") {
		return then
	}
	condition, otherwise := p.or(), constant(pyvalue.NewString(""))
	if p.accept("else") {
		otherwise = p.expression()
	}
	return func(r *renderer) (Operand, error) {
		v, err := r.value(condition)
		switch {
		case err != nil:
			return Operand{}, err
		case v.Truth():
			return r.operand(then)
		}
		return r.operand(otherwise)
	}
}

func (p *parser) or() expression  { return p.logical("or", p.and) }
func (p *parser) and() expression { return p.logical("and", p.not) }

func (p *parser) logical(word string, operand func() expression) expression {
	e := operand()
	for p.accept(word) {
		left, right := e, operand()
		e = func(r *renderer) (Operand, error) {
			if v, err := r.value(left); err != nil || v.Truth() == (word == "or") {
				return defined(v, err)
			}
			return r.operand(right)
		}
	}
	return e
}

func (p *parser) not() expression {
	if !p.accept("not") {
		return p.comparison()
	}
	defer p.nest()()
	return negate(p.not())
}

func negate(e expression) expression {
	return func(r *renderer) (Operand, error) {
		v, err := r.value(e)
		return defined(pyvalue.NewBool(!v.Truth()), err)
	}
}

// comparison reads a chain such as a < b <= c, which holds if each link does.
func (p *parser) comparison() expression {
	operands := []expression{p.arithmetic(0)}
	var operators []string
	for {
		if p.accept("not", "in") {
			operators = append(operators, "not in")
		} else if p.seesAny("==", "!=", "<", "<=", ">", ">=", "in") {
			operators = append(operators, p.next().text)
		} else {
			break
		}
		operands = append(operands, p.arithmetic(0))
	}
	if len(operators) == 0 {
		return operands[0]
	}
	return func(r *renderer) (Operand, error) {
		left, err := r.value(operands[0])
		holds := true
		for i := 0; i < len(operators) && holds && err == nil; i++ {
			var right pyvalue.Value
			if right, err = r.value(operands[i+1]); err == nil {
				holds, err = compare(operators[i], left, right)
			}
			left = right
		}
		return defined(pyvalue.NewBool(holds), err)
	}
}

func (p *parser) seesAny(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return p.sees(word) })
}

// precedence lists the operators, loosest first.
var precedence = [][]string{{"+", "-"}, {"~"}, {"*", "/", "//", "%"}, {"**"}}

func (p *parser) arithmetic(level int) expression {
	if level == len(precedence) {
		return p.filters(p.signed())
	}
	e := p.arithmetic(level + 1)
	for p.seesAny(precedence[level]...) {
		operator := p.next().text
		e = binary(operator, e, p.arithmetic(level+1))
	}
	return e
}

func binary(operator string, left, right expression) expression {
	return func(r *renderer) (Operand, error) {
		a, err := r.value(left)
		if err != nil {
			return Operand{}, err
		}
		b, err := r.value(right)
		if err != nil {
			return Operand{}, err
		}
		return defined(r.calculate(operator, a, b))
	}
}

func (p *parser) signed() expression {
	if !p.seesAny("-", "+") {
		return p.postfix(p.primary())
	}
	defer p.nest()()
	sign := p.next().text
	return binary(sign, constant(integer(0)), p.signed())
}

func (p *parser) primary() expression {
	switch t := p.next(); {
	case t.kind == tokenString:
		parts := []string{t.text}
		for p.peek().kind == tokenString {
			parts = append(parts, p.next().text)
		}
		return constant(pyvalue.NewString(strings.Join(parts, "")))
	case t.kind == tokenNumber:
		return p.number(t.text)
	case t.kind == tokenName:
		return p.named(t.text)
	case t.text == "(":
		if p.accept(")") {
			return constant(pyvalue.NewTuple())
		}
		defer p.expect(")")
		return p.tuple()
	case t.text == "[":
		var items []expression
		p.commaSeparated("]", func() { items = append(items, p.expression()) })
		return collect(items, pyvalue.NewList)
	case t.text == "{":
		var items []expression
		p.commaSeparated("}", func() {
			items = append(items, p.expression())
			p.expect(":")
			items = append(items, p.expression())
		})
		return collect(items, alternatingDict)
	}
	p.fail(errors.New("the template lacks a value where one is needed"))
	return nil
}

func (p *parser) number(digits string) expression {
	// Jinja reads a leading zero as decimal.
	if digits = strings.TrimLeft(digits, "0"); digits == "" || digits[0] == '.' {
		digits = "0" + digits
	}
	v, err := pyvalue.ParseLiteral(digits)
	if err != nil {
		p.fail(errTooLong)
	}
	return constant(v)
}

func alternatingDict(items ...pyvalue.Value) pyvalue.Value {
	var entries []pyvalue.Entry
	for pair := range slices.Chunk(items, 2) {
		entries = append(entries, pyvalue.Entry{Key: pair[0], Value: pair[1]})
	}
	return pyvalue.NewDict(entries...)
}

func (p *parser) commaSeparated(closer string, item func()) {
	for p.err == nil && !p.accept(closer) {
		if item(); !p.accept(",") {
			p.expect(closer)
			return
		}
	}
}

func (p *parser) named(name string) expression {
	switch name {
	case "true", "True":
		return constant(pyvalue.NewBool(true))
	case "false", "False":
		return constant(pyvalue.NewBool(false))
	case "none", "None":
		return constant(pyvalue.Value{})
	}
	if p.sees("(") {
		return p.arguments().apply(name, constant(pyvalue.Value{}), callFunction)
	}
	return func(r *renderer) (Operand, error) { return r.resolve(name) }
}

func (p *parser) postfix(e expression) expression {
	for {
		switch {
		case p.accept("["):
			e = p.subscript(e)
		case !p.accept("."):
			return e
		case p.peek().kind == tokenNumber:
			e = item(e, p.primary(), "an item of a list")
		default:
			if name := p.name(); p.sees("(") {
				e = p.arguments().apply(name, e, callMethod)
			} else {
				e = item(e, constant(pyvalue.NewString(name)), "the key "+name)
			}
		}
	}
}

func (p *parser) subscript(e expression) expression {
	described := "a key or item in [ ]"
	if t := p.peek(); t.kind == tokenString || t.kind == tokenNumber {
		described = fmt.Sprintf("the key or item [%s]", t.text)
	}
	var bounds []expression
	for len(bounds) == 0 || len(bounds) < 3 && p.accept(":") {
		if p.sees(":") || p.sees("]") && len(bounds) > 0 {
			bounds = append(bounds, constant(pyvalue.Value{}))
		} else {
			bounds = append(bounds, p.expression())
		}
	}
	p.expect("]")
	if len(bounds) == 1 {
		return item(e, bounds[0], described)
	}
	return argumentList{positional: bounds}.apply("a slice", e, slice)
}

// item reads container[key]. described names it in an error, since the key may be a secret.
func item(container, key expression, described string) expression {
	return func(r *renderer) (Operand, error) {
		from, err := r.operand(container)
		if err != nil {
			return from, err
		}
		k, err := r.value(key)
		if err != nil {
			return from, err
		}
		o, err := r.index(from, k)
		if o.missing != "" {
			o.missing = described
		}
		return o, err
	}
}

func (p *parser) filters(e expression) expression {
	for {
		switch {
		case p.accept("|"):
			name := p.name()
			e = p.arguments().apply(name, e, applyFilter)
			last := p.sees("}}") || p.sees(")", "}}")
			p.keepsText = p.keepsText || last && slices.Contains([]string{"string", "to_json", "to_nice_json"}, name)
		case p.accept("is", "not"):
			e = negate(p.test(e))
		case p.accept("is"):
			e = p.test(e)
		default:
			return e
		}
	}
}

func (p *parser) test(subject expression) expression {
	name := p.name()
	kind := p.peek().kind
	bare := kind == tokenString || kind == tokenNumber || p.sees("[") || kind == tokenName && !p.seesAny("and", "or", "else", "if")
	if bare {
		return argumentList{positional: []expression{p.postfix(p.primary())}}.apply(name, subject, applyTest)
	}
	return p.arguments().apply(name, subject, applyTest)
}
