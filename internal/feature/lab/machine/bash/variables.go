package bash

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

// maxElements keeps a stray index from exhausting the real machine's memory.
const maxElements = 1 << 16

// scope holds the global variables, a function's, or those that are set for one command.
type scope struct {
	variables map[string]expand.Variable
	// shared says that a subshell has the same map, so it must be copied before it is changed.
	shared bool
}

func newScope() *scope { return &scope{variables: map[string]expand.Variable{}} }

func (sc *scope) put(name string, variable expand.Variable) {
	if sc.shared {
		sc.variables, sc.shared = maps.Clone(sc.variables), false
	}
	sc.variables[name] = variable
}

func text(value string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func (s *shell) importEnvironment() {
	globals := s.scopes[0].variables
	globals["PATH"], globals["BASH_VERSION"] = text(proc.DefaultPath), text("4.2.46(2)-release")
	globals["HOSTNAME"], globals["UID"], globals["EUID"] = text(s.p.Kernel.Hostname), text("0"), text("0")
	for _, pair := range s.p.Env {
		name, value, _ := strings.Cut(pair, "=")
		globals[name] = expand.Variable{Set: true, Kind: expand.String, Str: value, Exported: true}
	}
	globals["IFS"], globals["PWD"] = text(" \t\n"), text(s.fs.Dir())
}

func (s *shell) pushScope() *scope {
	s.scopes = append(s.scopes, newScope())
	return s.scopes[len(s.scopes)-1]
}

func (s *shell) popScope() { s.scopes = s.scopes[:len(s.scopes)-1] }

// home is the innermost scope that has the name, or else the global one.
func (s *shell) home(name string) *scope {
	for _, sc := range slices.Backward(s.scopes) {
		if _, ok := sc.variables[name]; ok {
			return sc
		}
	}
	return s.scopes[0]
}

// Get, Each and Set make a shell an expand.WriteEnviron.
func (s *shell) Get(name string) expand.Variable {
	switch name {
	case "@", "*":
		return expand.Variable{Set: true, Kind: expand.Indexed, List: append([]string{}, s.args...)}
	case "#":
		return text(strconv.Itoa(len(s.args)))
	case "?":
		return text(strconv.Itoa(s.status))
	case "$":
		return text(strconv.Itoa(s.pid))
	case "0":
		return text(s.name)
	case "-":
		return text(s.optionLetters())
	}
	if name != "" && name[0] >= '0' && name[0] <= '9' {
		if n, err := strconv.Atoi(name); err == nil && n > 0 && n <= len(s.args) {
			return text(s.args[n-1])
		}
	}
	// Without an answer, expand would look the user up on the real machine.
	if user, tilde := strings.CutPrefix(name, "HOME "); tilde {
		if record := s.fs.Users().Find(user); len(record) > 5 {
			return text(record[5])
		}
		return text("~" + user)
	}
	return s.home(name).variables[name]
}

func (s *shell) Each(visit func(string, expand.Variable) bool) {
	visible := map[string]expand.Variable{}
	for _, sc := range s.scopes {
		maps.Copy(visible, sc.variables)
	}
	for _, name := range slices.Sorted(maps.Keys(visible)) {
		if !visit(name, visible[name]) {
			return
		}
	}
}

func (s *shell) Set(name string, variable expand.Variable) error {
	home := s.home(name)
	if home.variables[name].ReadOnly {
		return fmt.Errorf("%s: readonly variable", name)
	}
	variable.Exported = home.variables[name].Exported || s.options["allexport"]
	home.put(name, variable)
	return nil
}

func (s *shell) set(name string, variable expand.Variable) {
	if err := s.Set(name, variable); err != nil {
		s.abort(err)
	}
}

func (s *shell) setText(name, value string) { s.set(name, text(value)) }

func (s *shell) exported() (env []string) {
	for _, sc := range s.scopes {
		for name, variable := range sc.variables {
			if variable.Exported && variable.Set && variable.Kind == expand.String && s.home(name) == sc {
				env = append(env, name+"="+variable.Str)
			}
		}
	}
	slices.Sort(env)
	return env
}

func (s *shell) assign(a *syntax.Assign) { s.set(a.Name.Value, s.assigned(a, s.Get(a.Name.Value))) }

// assigned works out what an assignment makes of a variable.
func (s *shell) assigned(a *syntax.Assign, old expand.Variable) expand.Variable {
	if a.Array == nil && a.Index == nil {
		value := s.value(a.Value)
		if a.Append {
			value = old.String() + value
		}
		return text(value)
	}
	array := expand.Variable{Set: true, Kind: expand.Indexed, List: []string{}}
	if old.Kind == expand.Associative {
		array = expand.Variable{Set: true, Kind: expand.Associative, Map: map[string]string{}}
	}
	if a.Append || a.Index != nil {
		maps.Copy(array.Map, old.Map)
		if array.List = append(array.List, old.List...); old.Set && old.Kind == expand.String {
			array.List = []string{old.Str}
		}
	}
	if a.Array == nil {
		s.setElement(&array, a.Index, s.value(a.Value))
		return array
	}
	for _, element := range a.Array.Elems {
		if element.Index != nil {
			s.setElement(&array, element.Index, s.value(element.Value))
		} else if values, ok := s.fields(element.Value); ok {
			array.List = append(array.List, values...)
		}
	}
	return array
}

func (s *shell) setElement(array *expand.Variable, index syntax.ArithmExpr, value string) {
	if key, ok := index.(*syntax.Word); ok && array.Kind == expand.Associative {
		array.Map[s.literal(key)] = value
		return
	}
	switch i := s.arithmetic(index); {
	case i < 0 || i > len(array.List) || i > maxElements:
		s.abort(fmt.Errorf("[%d]: the lab's bash has no sparse arrays", i))
	case i == len(array.List):
		array.List = append(array.List, value)
	default:
		array.List[i] = value
	}
}

// declare is export, readonly, local, declare and typeset.
func (s *shell) declare(c *syntax.DeclClause) {
	verb := c.Variant.Value
	flags := map[string]string{"export": "xg", "readonly": "rg"}[verb]
	if s.status = 0; verb == "local" && s.calls == 0 {
		s.status = s.fail(1, "local: can only be used in a function")
		return
	}
	for _, a := range c.Args {
		if a.Name != nil {
			s.declareOne(a, flags)
			continue
		}
		words, _ := s.fields(a.Value)
		for _, word := range words {
			name, value, hasValue := strings.Cut(word, "=")
			switch letters, isOption := strings.CutPrefix(word, "-"); {
			case isOption && strings.Trim(letters, "-aAgrx") != "":
				s.status = s.fail(2, "%s: %s: invalid option", verb, word)
				return
			case isOption:
				flags += letters
			case !syntax.ValidName(name):
				s.status = s.fail(1, "%s: `%s': not a valid identifier", verb, word)
			default:
				quoted := &syntax.Word{Parts: []syntax.WordPart{&syntax.SglQuoted{Value: value}}}
				s.declareOne(&syntax.Assign{Name: &syntax.Lit{Value: name}, Naked: !hasValue, Value: quoted}, flags)
			}
		}
	}
}

func (s *shell) declareOne(a *syntax.Assign, flags string) {
	name := a.Name.Value
	home := s.home(name)
	if s.calls > 0 && !strings.Contains(flags, "g") {
		home = s.scopes[len(s.scopes)-1]
	}
	old := home.variables[name]
	old.Exported = s.Get(name).Exported // a local that hides an exported variable is exported too
	if strings.Contains(flags, "A") && old.Kind != expand.Associative {
		old = expand.Variable{Kind: expand.Associative}
	}
	variable := old
	if !a.Naked {
		if old.ReadOnly {
			s.status = s.fail(1, "%s: readonly variable", name)
			return
		}
		variable = s.assigned(a, old)
	}
	variable.Exported = old.Exported || strings.Contains(flags, "x") || s.options["allexport"]
	variable.ReadOnly = old.ReadOnly || strings.Contains(flags, "r")
	home.put(name, variable)
}

func (s *shell) unset(args []string) (status int) {
	o, ok := s.flags("unset", args, "f v")
	if !ok {
		return 2
	}
	for _, name := range o.Args {
		switch home := s.home(name); {
		case o.Has("f"):
			delete(s.functions, name)
		case !syntax.ValidName(name):
			status = s.fail(1, "unset: `%s': not a valid identifier", name)
		case home.variables[name].ReadOnly:
			status = s.fail(1, "unset: %s: cannot unset: readonly variable", name)
		default:
			home.put(name, expand.Variable{})
		}
	}
	return status
}
