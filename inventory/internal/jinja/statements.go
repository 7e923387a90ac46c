package jinja

import (
	"errors"
	"fmt"
	"slices"

	"github.com/okdup/okdup/internal/pyvalue"
)

// parser compiles tokens to closures. After its first error it sees only the end of the template.
type parser struct {
	tokens    []token
	at, depth int
	keepsText bool
	err       error
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.at = len(p.tokens) - 1
}

func (p *parser) peek() token { return p.tokens[p.at] }

func (p *parser) next() token {
	t := p.peek()
	p.at = min(p.at+1, len(p.tokens)-1)
	return t
}

// sees reports whether these symbols or keywords come next, in order.
func (p *parser) sees(words ...string) bool {
	for i, word := range words {
		t := p.tokens[min(p.at+i, len(p.tokens)-1)]
		if t.text != word || t.kind != tokenSymbol && t.kind != tokenName {
			return false
		}
	}
	return true
}

func (p *parser) accept(words ...string) bool {
	if !p.sees(words...) {
		return false
	}
	p.at += len(words)
	return true
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		p.fail(fmt.Errorf("the template lacks a %q", word))
	}
}

func (p *parser) name() string {
	if p.peek().kind != tokenName {
		p.fail(errors.New("the template lacks a name where one is needed"))
	}
	return p.next().text
}

// nest counts one level, until the function that it returns is called.
func (p *parser) nest() func() {
	if p.depth++; p.depth > pyvalue.MaxDepth {
		p.fail(errTooDeep)
	}
	return func() { p.depth-- }
}

// statements reads up to one of the closing tags, whose name it returns, or else to the end.
func (p *parser) statements(closers ...string) (body []statement, closer string) {
	defer p.nest()()
	for {
		switch t := p.next(); {
		case t.kind == tokenEnd:
			if len(closers) > 0 {
				p.fail(fmt.Errorf("the template lacks {%% %s %%}", closers[0]))
			}
			return body, ""
		case t.kind == tokenText:
			body = append(body, func(r *renderer) error { return r.write(t.text) })
		case t.text == "{{":
			body = append(body, p.print())
		default:
			tag := p.name()
			if slices.Contains(closers, tag) {
				return body, tag
			}
			body = append(body, p.block(tag))
		}
	}
}

func (p *parser) print() statement {
	e := p.tuple()
	p.expect("}}")
	return func(r *renderer) error {
		v, err := r.value(e)
		if err != nil || v.Kind() == pyvalue.None {
			return err
		}
		return r.write(r.text(v))
	}
}

func (p *parser) block(tag string) statement {
	switch tag {
	case "if":
		return p.ifBlock()
	case "for":
		return p.forBlock()
	case "set":
		names := p.targets()
		p.expect("=")
		e := p.tuple()
		p.expect("%}")
		return func(r *renderer) error {
			o, err := r.operand(e)
			if err != nil {
				return err
			}
			return r.bind(names, o)
		}
	}
	p.fail(fmt.Errorf("the tag {%% %s %%} is misplaced or not supported", tag))
	return nil
}

func (p *parser) ifBlock() statement {
	defer p.nest()()
	condition := p.expression()
	p.expect("%}")
	then, closer := p.statements("endif", "elif", "else")
	var otherwise []statement
	if closer == "elif" {
		otherwise = []statement{p.ifBlock()}
	} else {
		otherwise = p.elseBlock(closer, "endif")
	}
	return func(r *renderer) error {
		v, err := r.value(condition)
		switch {
		case err != nil:
			return err
		case v.Truth():
			return r.run(then)
		}
		return r.run(otherwise)
	}
}

func (p *parser) elseBlock(closer, end string) (body []statement) {
	if closer == "else" {
		p.expect("%}")
		body, _ = p.statements(end)
	}
	p.expect("%}")
	return body
}

func (p *parser) targets() []string {
	bracketed := p.accept("(")
	names := []string{p.name()}
	for p.accept(",") {
		names = append(names, p.name())
	}
	if bracketed {
		p.expect(")")
	}
	return names
}

func (r *renderer) bind(names []string, o Operand) error {
	if len(names) == 1 {
		r.locals = append(r.locals, binding{names[0], o})
		return nil
	}
	if !o.IsSequence() || o.Len() != len(names) {
		return fmt.Errorf("a value does not unpack into %d names", len(names))
	}
	for i, name := range names {
		r.locals = append(r.locals, binding{name, Operand{Value: o.Index(i)}})
	}
	return nil
}

func (p *parser) forBlock() statement {
	names := p.targets()
	p.expect("in")
	source := p.or()
	var condition expression
	if p.accept("if") {
		condition = p.expression()
	}
	p.expect("%}")
	body, closer := p.statements("endfor", "else")
	otherwise := p.elseBlock(closer, "endfor")
	return func(r *renderer) error {
		items, err := r.loopItems(source, names, condition)
		if err != nil {
			return err
		}
		if len(items) == 0 {
			return r.run(otherwise)
		}
		outer := len(r.locals)
		for i, item := range items {
			r.locals = append(r.locals, binding{"loop", Operand{Scope: loopState{i, len(items)}}})
			if err := r.bind(names, Operand{Value: item}); err != nil {
				return err
			}
			if err := r.run(body); err != nil {
				return err
			}
			r.locals = r.locals[:outer]
		}
		return nil
	}
}

func (r *renderer) loopItems(source expression, names []string, condition expression) ([]pyvalue.Value, error) {
	v, err := r.value(source)
	if err != nil {
		return nil, err
	}
	items, err := r.iterate(v)
	if err != nil || condition == nil {
		return items, err
	}
	outer, kept := len(r.locals), items[:0]
	for _, item := range items {
		if err := r.bind(names, Operand{Value: item}); err != nil {
			return nil, err
		}
		keep, err := r.value(condition)
		if err != nil {
			return nil, err
		}
		if r.locals = r.locals[:outer]; keep.Truth() {
			kept = append(kept, item)
		}
	}
	return kept, nil
}

// loopState is the variable "loop".
type loopState struct{ index, length int }

func (l loopState) Resolve(name string) (Operand, error) {
	switch name {
	case "index":
		return defined(integer(l.index+1), nil)
	case "index0":
		return defined(integer(l.index), nil)
	case "revindex":
		return defined(integer(l.length-l.index), nil)
	case "length":
		return defined(integer(l.length), nil)
	case "first":
		return defined(pyvalue.NewBool(l.index == 0), nil)
	case "last":
		return defined(pyvalue.NewBool(l.index == l.length-1), nil)
	}
	return Undefined("loop." + name), nil
}
