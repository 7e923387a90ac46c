// Package getopt parses command lines the way GNU programs do.
package getopt

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Option is one option as given, under the first of its names.
type Option struct{ Name, Value string }

// Options is a parsed command line.
type Options struct {
	Given []Option // in order
	Args  []string
}

type arity int

const (
	noValue arity = iota
	requiredValue
	optionalValue
)

type definition struct {
	name  string
	arity arity
}

// Parse reads args by a spec such as "f|force m|mode= i|in-place?". A final
// "=" marks a required value and "?" an optional, attached one. Options may
// follow operands unless the spec begins with "+".
func Parse(args []string, spec string) (*Options, error) {
	spec, stopAtOperand := strings.CutPrefix(spec, "+")
	p := parser{known: definitions(spec), rest: args}
	for len(p.rest) > 0 {
		arg := p.rest[0]
		p.rest = p.rest[1:]
		var err error
		switch {
		case arg == "--":
			p.Args, p.rest = append(p.Args, p.rest...), nil
		case strings.HasPrefix(arg, "--"):
			err = p.long(arg[2:])
		case len(arg) > 1 && arg[0] == '-':
			err = p.short(arg[1:])
		case stopAtOperand:
			p.Args, p.rest = append([]string{arg}, p.rest...), nil
		default:
			p.Args = append(p.Args, arg)
		}
		if err != nil {
			return nil, err
		}
	}
	return &p.Options, nil
}

// parsedSpecs holds the definitions of each spec. All are constants.
var parsedSpecs sync.Map

func definitions(spec string) map[string]definition {
	if known, ok := parsedSpecs.Load(spec); ok {
		return known.(map[string]definition)
	}
	known := map[string]definition{}
	for field := range strings.FieldsSeq(spec) {
		names := strings.Split(strings.TrimRight(field, "=?"), "|")
		d := definition{name: names[0]}
		switch field[len(field)-1] {
		case '=':
			d.arity = requiredValue
		case '?':
			d.arity = optionalValue
		}
		for _, name := range names {
			known[name] = d
		}
	}
	parsedSpecs.Store(spec, known)
	return known
}

type parser struct {
	Options
	known map[string]definition
	rest  []string
}

func (p *parser) long(text string) error {
	name, value, attached := strings.Cut(text, "=")
	d, ok := p.known[name]
	switch {
	case !ok || len(name) < 2:
		return fmt.Errorf("unrecognized option '--%s'", text)
	case attached && d.arity == noValue:
		return fmt.Errorf("option '--%s' doesn't allow an argument", name)
	case !attached && d.arity == requiredValue:
		if len(p.rest) == 0 {
			return fmt.Errorf("option '--%s' requires an argument", name)
		}
		value, p.rest = p.rest[0], p.rest[1:]
	}
	p.Given = append(p.Given, Option{d.name, value})
	return nil
}

func (p *parser) short(letters string) error {
	for letters != "" {
		letter, value := letters[:1], ""
		letters = letters[1:]
		d, ok := p.known[letter]
		if !ok {
			return fmt.Errorf("invalid option -- '%s'", letter)
		}
		if d.arity != noValue {
			value, letters = letters, ""
		}
		if d.arity == requiredValue && value == "" {
			if len(p.rest) == 0 {
				return fmt.Errorf("option requires an argument -- '%s'", letter)
			}
			value, p.rest = p.rest[0], p.rest[1:]
		}
		p.Given = append(p.Given, Option{d.name, value})
	}
	return nil
}

// Has reports whether any of the named options was given.
func (o *Options) Has(names ...string) bool {
	return o.Last(names...) != ""
}

// Last returns which of the named options came last, or "".
func (o *Options) Last(names ...string) string {
	for _, given := range slices.Backward(o.Given) {
		if slices.Contains(names, given.Name) {
			return given.Name
		}
	}
	return ""
}

// Values returns every value given for an option.
func (o *Options) Values(name string) []string {
	var values []string
	for _, given := range o.Given {
		if given.Name == name {
			values = append(values, given.Value)
		}
	}
	return values
}

// Value returns the last value given for an option, or "".
func (o *Options) Value(name string) string { return o.Or(name, "") }

// Or returns the last value given for an option, or fallback.
func (o *Options) Or(name, fallback string) string {
	if values := o.Values(name); len(values) > 0 {
		return values[len(values)-1]
	}
	return fallback
}
