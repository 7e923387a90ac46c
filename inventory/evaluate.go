package inventory

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory/internal/jinja"
)

const releaseVariable = "openshift_release"

var errVault = errors.New("it is encrypted with Ansible Vault, which is not supported")

// evaluation is the expansion of one variable and of all that it refers to.
type evaluation struct {
	// how is marked on each variable that is reached; 0 marks nothing.
	how    use
	budget jinja.Budget
	// path holds the variables being expanded, outermost first.
	path []reference
	done map[reference]Value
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
		fix = fmt.Sprintf("Set %s, or give it a default: {{ %[1]s | default('...') }}. Facts gathered from hosts are not available.", undefined.Name)
	} else if errors.Is(e.err, errVault) {
		check, fix = checkUnsupported, fmt.Sprintf("Give %s in plain text, in a private file passed as -e @FILE.", e.name)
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
	if v.Depth() == 0 && !needsExpanding(v) {
		return v, true, nil
	}
	if err, ok := h.inventory.usage.exhausted.Load(assigned); ok {
		return v, true, err.(error)
	}
	v, err = e.expandOnce(h, name, v)
	if _, blamed := errors.AsType[*expansionError](err); err != nil && !blamed {
		err = &expansionError{name, at, err}
	}
	if assigned != nil && len(e.path) == 0 && errors.Is(err, jinja.ErrLimit) {
		h.inventory.usage.exhausted.Store(assigned, err)
	}
	return v, true, err
}

func (e *evaluation) expandOnce(h *Host, name string, v Value) (Value, error) {
	self := reference{h.Name, name}
	if result, ok := e.done[self]; ok {
		return result, nil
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
	v, err := e.expand(h, v)
	if e.path = e.path[:len(e.path)-1]; err == nil && len(e.path) > 0 {
		if e.done == nil {
			e.done = map[reference]Value{}
		}
		e.done[self] = v
	}
	return v, err
}

func needsExpanding(v Value) bool {
	return v.Kind() == pyvalue.Vault || v.Kind() == pyvalue.String && !v.Unsafe() && jinja.IsTemplate(v.String())
}

func (e *evaluation) expand(h *Host, v Value) (Value, error) {
	if !v.Contains(needsExpanding) {
		return v, nil
	}
	context := jinja.Context{Scope: hostScope{e, h}, Budget: &e.budget, Dir: h.inventory.dir, AsWritten: e.how == useAny}
	v, err := v.Map(func(part Value) (Value, error) {
		switch {
		case part.Kind() == pyvalue.Vault:
			return part, errVault
		case !needsExpanding(part):
			return part, nil
		}
		template, err := h.inventory.template(part.String())
		if err != nil {
			return part, err
		}
		if part, err = template.Evaluate(context); err != nil {
			return part, err
		}
		return part, e.budget.Admit(part)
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
		return pyvalue.NewString(inv.dir), true
	case "inventory_file":
		return pyvalue.NewString(filepath.Join(inv.dir, filepath.Base(inv.path))), true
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
	}
	if s.how != 0 {
		s.host.inventory.usage.ask(s.host, name, false)
	}
	v, found, err := s.variable(s.host, name)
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
