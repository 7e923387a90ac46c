package inventory

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/secret"
	"github.com/okdup/okdup/inventory/internal/jinja"
)

const releaseVariable = "openshift_release"

var errEncryptedTemplate = errors.New("it holds {{, {% or {#, but fails as a template; write !unsafe before a value that is plain text")

// evaluation is the expansion of one variable and of all that it refers to.
type evaluation struct {
	// how is marked on each variable that is reached; 0 marks nothing.
	how    use
	budget jinja.Budget
	// path holds the variables being expanded, outermost first.
	path []reference
	done map[reference]expanded
	// secrets counts the secrets that were reached, since what a template makes of one is a secret too.
	secrets int
	// usedFacts is set once a gathered fact was reached.
	usedFacts bool
}

type expanded struct {
	Value
	secrets int
}

type reference struct{ host, name string }

// expansionError blames the innermost variable that could not be expanded.
type expansionError struct {
	name string
	at   Position
	err  error
}

func (e *expansionError) Error() string { return e.name + " cannot be evaluated: " + e.err.Error() }
func (e *expansionError) Unwrap() error { return e.err }

func (e *expansionError) finding() diag.Finding {
	check, fix := checkTemplate, "Correct the template, or give the value itself, in the file or with -e."
	if undefined, ok := errors.AsType[*jinja.UndefinedError](e.err); ok && isName(undefined.Name) {
		fix = undefinedFix(undefined.Name)
	} else if failure, ok := errors.AsType[*vaultError](e.err); ok && errors.Unwrap(e.err) == nil {
		return failure.finding(e.name, e.at)
	} else if ok {
		check, fix = failure.check, failure.fix
	}
	return finding(check, diag.Error, e.at, e.Error(), fix)
}

// variable returns the expanded value of a name on a host. Its error is an *expansionError.
func (e *evaluation) variable(h *Host, name string) (v Value, found bool, err error) {
	assigned := h.find(name)
	at := h.Position
	if magic, ok := h.magic(name); ok && h.inventory.extra[name] == nil {
		return magic, true, nil
	} else if assigned != nil {
		assigned.mark(e.how)
		v, at = h.stored(assigned), assigned.at
	} else if v, found = h.defaults[name]; !found {
		return v, false, nil
	}
	encrypted := h.encrypts(assigned)
	if v.Depth() == 0 && !needsExpanding(v) {
		if encrypted {
			e.noteDecrypted(h, name, v, false)
		}
		e.secrets += h.inventory.noteCredentials(name, v)
		return v, true, nil
	}
	if err, ok := h.inventory.usage.exhausted.Load(assigned); ok {
		return v, true, err.(error)
	}
	// A password with {{ in the middle was not meant as a template.
	private := encrypted || secret.Named(name) && v.Kind() == pyvalue.String && !strings.HasPrefix(v.String(), "{{")
	if v, err = e.expandOnce(h, name, v); err == nil {
		e.secrets += h.inventory.noteCredentials(name, v)
	}
	if _, blamed := errors.AsType[*expansionError](err); err != nil && !blamed {
		err = blame(name, at, err, private)
	} else if err == nil && encrypted {
		e.noteDecrypted(h, name, v, false)
	}
	if assigned != nil && len(e.path) == 0 && errors.Is(err, jinja.ErrLimit) {
		h.inventory.usage.exhausted.Store(assigned, err)
	}
	return v, true, err
}

func blame(name string, at Position, err error, private bool) error {
	_, undefined := errors.AsType[*jinja.UndefinedError](err)
	_, locked := errors.AsType[*vaultError](err)
	if inline, ok := errors.AsType[*inlineVaultError](err); ok {
		if at.Line > 0 && inline.line > 0 {
			at.Line = inline.line
		}
		err = inline.vaultError
	} else if private && !locked && !errors.Is(err, jinja.ErrLimit) && (!undefined || looksSecret(name)) {
		// The cause would quote a piece of what may be a password.
		err = errEncryptedTemplate
	}
	return &expansionError{name, at, err}
}

func (e *evaluation) expandOnce(h *Host, name string, v Value) (Value, error) {
	self := reference{h.Name, name}
	if result, ok := e.done[self]; ok {
		e.secrets += result.secrets
		return result.Value, nil
	}
	if start := slices.Index(e.path, self); start >= 0 {
		var loop []string
		for _, step := range e.path[start:] {
			loop = append(loop, step.name)
		}
		return v, fmt.Errorf("it refers to itself: %s -> %s", strings.Join(loop, " -> "), name)
	}
	if len(e.path) >= pyvalue.MaxDepth {
		return v, fmt.Errorf("%w: references are nested more than %d deep", jinja.ErrLimit, pyvalue.MaxDepth)
	}
	e.path = append(e.path, self)
	before := e.secrets
	v, err := e.expand(h, name, v)
	if e.path = e.path[:len(e.path)-1]; err == nil && len(e.path) > 0 {
		if e.done == nil {
			e.done = map[reference]expanded{}
		}
		e.done[self] = expanded{v, min(e.secrets-before, 1)}
	}
	return v, err
}

func needsExpanding(v Value) bool {
	return v.Kind() == pyvalue.Vault || v.Kind() == pyvalue.String && !v.Unsafe() && jinja.IsTemplate(v.String())
}

func (e *evaluation) expand(h *Host, name string, v Value) (Value, error) {
	if !v.Contains(needsExpanding) {
		return v, nil
	}
	context := jinja.Context{Scope: hostScope{e, h}, Budget: &e.budget, Dir: filepath.Dir(h.source), AsWritten: e.how == useAny,
		Decrypt: func(text string) (string, error) { return e.decryptFile(h, text) }}
	v, err := v.Map(func(part Value) (Value, error) {
		switch {
		case part.Kind() == pyvalue.Vault:
			return e.decryptValue(h, name, part)
		case !needsExpanding(part):
			return part, nil
		}
		template, err := h.inventory.template(part.String())
		if err != nil {
			return part, err
		}
		before := e.secrets
		if part, err = template.Evaluate(context); err == nil {
			err = e.budget.Admit(part)
		}
		if err == nil && e.secrets > before {
			e.noteDecrypted(h, name, part, false)
		}
		return part, err
	})
	if err != nil {
		return v, err
	}
	return v, e.budget.Admit(v)
}

func (inv *Inventory) template(source string) (*jinja.Template, error) {
	if template, ok := inv.templates.Load(source); ok {
		return template.(*jinja.Template), nil
	}
	template, err := jinja.Parse(source)
	if err == nil {
		inv.templates.Store(source, template)
	}
	return template, err
}

// magic returns the variables that Ansible sets itself.
func (h *Host) magic(name string) (Value, bool) {
	switch inv := h.inventory; name {
	case "inventory_hostname":
		return pyvalue.NewString(h.Name), true
	case "inventory_hostname_short":
		short, _, _ := strings.Cut(h.Name, ".")
		return pyvalue.NewString(short), true
	case "inventory_dir":
		return pyvalue.NewString(filepath.Dir(h.source)), true
	case "inventory_file":
		return pyvalue.NewString(h.source), true
	case "groups":
		return inv.groupsValue(), true
	case "group_names":
		var names []string
		for _, g := range h.lineage.groups[1:] {
			names = append(names, g.name)
		}
		slices.Sort(names)
		return pyvalue.NewStrings(names), true
	}
	return Value{}, false
}

// hostScope is a host's variables as a template sees them.
type hostScope struct {
	*evaluation
	host *Host
}

func (s hostScope) Resolve(name string) (jinja.Operand, error) {
	switch name {
	case "hostvars":
		return jinja.Operand{Scope: hostvarsScope(s)}, nil
	case "vars":
		return jinja.Operand{Scope: s}, nil
	case "ansible_facts":
		if s.host.find(name) == nil {
			return jinja.Operand{Scope: factsScope(s)}, nil
		}
	}
	if s.how != 0 {
		s.host.inventory.usage.ask(s.host, name, false)
	}
	v, found, err := s.variable(s.host, name)
	v, found = s.withFact(s.host, name, v, found)
	if !found {
		return jinja.Undefined(name), nil
	}
	// openshift-ansible resets this variable before its first use, which only -e prevents.
	if name == releaseVariable && strings.HasPrefix(v.String(), "v") && s.host.inventory.extra[name] == nil {
		v = pyvalue.NewString(v.String()[1:])
	}
	// Ansible hands a template its tuples as lists.
	return jinja.Operand{Value: v.WithoutTuples()}, err
}

// hostvarsScope resolves the names of hosts.
type hostvarsScope hostScope

func (s hostvarsScope) Resolve(name string) (jinja.Operand, error) {
	h := s.host.inventory.Host(name)
	if h == nil {
		return jinja.Undefined("a host in hostvars"), nil
	}
	return jinja.Operand{Scope: hostScope{s.evaluation, h}}, nil
}
