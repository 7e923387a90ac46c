// Package jinja evaluates the Jinja that inventories hold, as Ansible 2.7 does, on Python values.
// It starts no program, bounds its own work, and quotes no value in an error.
package jinja

import (
	"errors"
	"fmt"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
)

// ErrLimit is wrapped by every error about a template that takes too much work or memory.
var ErrLimit = errors.New("the template exceeds a limit")

var (
	errTooLong   = fmt.Errorf("%w: it is too long", ErrLimit)
	errTooDeep   = fmt.Errorf("%w: it is nested more than %d deep", ErrLimit, pyvalue.MaxDepth)
	errTooLarge  = fmt.Errorf("%w: its result is larger than 16 MiB", ErrLimit)
	errExhausted = fmt.Errorf("%w: it takes too many steps", ErrLimit)
)

// UndefinedError names a variable, key or item that a template needs and that does not exist.
type UndefinedError struct{ Name string }

func (e *UndefinedError) Error() string { return e.Name + " is undefined" }

// Scope resolves names on demand.
type Scope interface {
	// Resolve returns Undefined(name) for a name that is not set.
	Resolve(name string) (Operand, error)
}

// Operand is what an expression gives: a value, a Scope such as hostvars, or undefined.
type Operand struct {
	pyvalue.Value
	Scope   Scope
	missing string
}

// Undefined is the operand of a name that is not set.
func Undefined(name string) Operand { return Operand{missing: name} }

// value returns the operand where only a real value will do.
func (o Operand) value() (pyvalue.Value, error) {
	switch {
	case o.missing != "":
		return o.Value, &UndefinedError{o.missing}
	case o.Scope != nil:
		return o.Value, errors.New("hostvars and vars can only be read by name, as in hostvars[host].variable")
	}
	return o.Value, nil
}

// Budget bounds the work of all the templates behind one read. The zero value is a full budget.
type Budget struct{ spent int }

const (
	maxSteps     = 2_000_000
	bytesPerStep = 64
)

// Spend counts steps, and fails once there were too many.
func (b *Budget) Spend(steps int) error {
	if b.spent += steps; b.spent > maxSteps {
		return errExhausted
	}
	return nil
}

// Admit counts the work of making or walking a value, and refuses one that is too large.
func (b *Budget) Admit(v pyvalue.Value) error {
	switch {
	case v.Size() > pyvalue.MaxSize:
		return errTooLarge
	case v.Depth() > pyvalue.MaxDepth:
		return errTooDeep
	}
	return b.Spend(1 + v.Len()/4 + v.Size()/bytesPerStep)
}

// What a parser spends on each item of a list or dict. The YAML library takes the most memory by far.
const (
	stepsPerItem     = 4
	stepsPerYAMLItem = 32
)

// spendOnItems pays before text is parsed, since an item takes many times the memory of its text.
// Each item follows one of the marks.
func (b *Budget) spendOnItems(text, marks string, stepsEach int) error {
	items := 0
	for _, mark := range marks {
		items += strings.Count(text, string(mark))
	}
	return b.Spend(items * stepsEach)
}

// Context is what a template is evaluated in.
type Context struct {
	Scope  Scope
	Budget *Budget
	// Dir is where lookup('file') finds a relative path.
	Dir string
	// Decrypt, if set, is given the text of each such file, and returns the text to use.
	Decrypt func(text string) (string, error)
	// AsWritten prints numbers as their author wrote them, where Ansible prints 3.10 as 3.1.
	AsWritten bool
}

// Template is a parsed template, safe for concurrent use.
type Template struct {
	body []statement
	// lone is the variable of a template that is only {{ name }}.
	lone string
	// keepsText is set by a filter, such as to_json, whose result is meant to stay text.
	keepsText bool
}

// IsTemplate reports whether Ansible would hand text to Jinja.
func IsTemplate(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(text, "{#")
}

// Parse reads a template.
func Parse(source string) (*Template, error) {
	tokens, err := tokenize(source)
	if err != nil {
		return nil, err
	}
	p := parser{tokens: tokens}
	t := &Template{}
	if t.body, _ = p.statements(); p.err != nil {
		return nil, p.err
	}
	t.keepsText = p.keepsText
	if len(tokens) == 6 && tokens[0].text == "" && tokens[1].text == "{{" && tokens[2].kind == tokenName && tokens[4].text == "" {
		t.lone = tokens[2].text
	}
	return t, nil
}

// Names lists the words in a template's tags, among which are the variables that it refers to.
func Names(source string) []string {
	tokens, _ := tokenize(source) // A broken template refers to nothing.
	var names []string
	for _, t := range tokens {
		if t.kind == tokenName || t.kind == tokenString {
			names = append(names, t.text)
		}
	}
	return names
}

// Evaluate renders the template. Like Ansible, it turns text that spells a list, a dict, True or
// False into that value, and keeps the type of a lone variable that is a number, a boolean or null.
func (t *Template) Evaluate(context Context) (pyvalue.Value, error) {
	if t.lone != "" {
		o, err := context.Scope.Resolve(t.lone)
		if err != nil {
			return pyvalue.Value{}, err
		}
		if v, err := o.value(); err == nil && v.Kind() != pyvalue.String {
			return v, nil
		}
	}
	r := &renderer{Context: context}
	if err := r.run(t.body); err != nil {
		return pyvalue.Value{}, err
	}
	text := r.output.String()
	// Text that is kept pays too, since whoever reads it may convert it.
	if opensCollection(text) {
		if err := r.Budget.spendOnItems(text, "[{(,:", stepsPerItem); err != nil {
			return pyvalue.Value{}, err
		}
	}
	if t.keepsText {
		return pyvalue.NewString(text), nil
	}
	return Convert(text), nil
}

func opensCollection(text string) bool {
	return strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{")
}

// Convert gives rendered text the type that Ansible gives it.
func Convert(text string) pyvalue.Value {
	if opensCollection(text) || text == "True" || text == "False" {
		if literal, err := pyvalue.InspectLiteral(text, true); err == nil {
			return literal.Value
		}
	}
	return pyvalue.NewString(text)
}

// renderer is the state of one evaluation.
type renderer struct {
	Context
	output strings.Builder
	// locals holds what set and for have bound, innermost last.
	locals []binding
	depth  int
}

type binding struct {
	name string
	Operand
}

type (
	statement  func(*renderer) error
	expression func(*renderer) (Operand, error)
)

func (r *renderer) run(body []statement) error {
	for _, s := range body {
		if err := s(r); err != nil {
			return err
		}
	}
	return nil
}

func (r *renderer) write(text string) error {
	if r.output.Len()+len(text) > pyvalue.MaxSize {
		return errTooLarge
	}
	r.output.WriteString(text)
	return r.Budget.Spend(1 + len(text)/bytesPerStep)
}

// text is Python's str(v).
func (r *renderer) text(v pyvalue.Value) string {
	if r.AsWritten && v.Kind() != pyvalue.Bool {
		return v.Written()
	}
	return v.String()
}

func (r *renderer) operand(e expression) (Operand, error) {
	// A long chain of operators or filters nests here without nesting in the parser.
	if r.depth++; r.depth > 10*pyvalue.MaxDepth {
		return Operand{}, errTooDeep
	}
	o, err := e(r)
	r.depth--
	if err != nil {
		return o, err
	}
	return o, r.Budget.Spend(1)
}

// value evaluates an expression whose result will be walked or copied.
func (r *renderer) value(e expression) (pyvalue.Value, error) {
	o, err := r.operand(e)
	if err != nil {
		return o.Value, err
	}
	if err := r.Budget.Admit(o.Value); err != nil {
		return o.Value, err
	}
	return o.value()
}

func (r *renderer) resolve(name string) (Operand, error) {
	if err := r.Budget.Spend(len(r.locals) / 16); err != nil {
		return Operand{}, err
	}
	for i := len(r.locals) - 1; i >= 0; i-- {
		if r.locals[i].name == name {
			return r.locals[i].Operand, nil
		}
	}
	return r.Scope.Resolve(name)
}

func defined(v pyvalue.Value, err error) (Operand, error) { return Operand{Value: v}, err }
