package inventory

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory/internal/jinja"
)

// ErrUnset is the error of Host.Value for a variable that is not set.
var ErrUnset = errors.New("the variable is not set")

// Host is one machine of the inventory, with the variables that apply to it.
//
// Its reads expand templates on demand. A value that cannot be expanded or has the wrong type gives
// the fallback, and an error in Inventory.Findings. A variable that is None gives the fallback.
type Host struct {
	Name string
	// Position is where the host first appears.
	Position Position

	inventory *Inventory
	// source is the absolute path of the file in which the host first appears.
	source   string
	listedIn []*group
	lineage  *lineage
	// inline comes from host lines, and files from host_vars.
	inline, files scope
	// deferred stands for inline if it is set: read both through inlineScope.
	deferred *deferredLine
	// sharedEntry numbers the range whose hosts all have the same inline, or is 0 if the host has its own.
	sharedEntry int
	defaults    map[string]Value
	// factsFrom is nil where the host has its own facts.
	factsFrom *Host
}

// InGroup reports whether the host is in the group or in one of its descendants.
func (h *Host) InGroup(name string) bool {
	return slices.ContainsFunc(h.lineage.groups, func(g *group) bool { return g.name == name })
}

// WithDefaults returns the host with values for variables that the inventory does not set, as a
// role's defaults are. The values and the host's templates may refer to each other.
func (h *Host) WithDefaults(defaults map[string]Value) *Host {
	view := *h
	view.defaults = defaults
	return &view
}

// bare is a host of the same groups, with no variables of its own.
func (h *Host) bare() *Host { return &Host{inventory: h.inventory, lineage: h.lineage} }

// Has reports whether the inventory sets the variable for this host.
func (h *Host) Has(name string) bool {
	h.inventory.usage.ask(h, name, true)
	v := h.find(name)
	if v != nil {
		v.mark(useAny)
	}
	return v != nil
}

// Where is the place of the assignment in force, or zero if there is none. It does not count as a use.
func (h *Host) Where(name string) Position {
	if v := h.find(name); v != nil {
		return v.at
	}
	return Position{}
}

// Value is the variable as Ansible has it, with its templates expanded. The error is ErrUnset or a
// diag.Findings, which Inventory.Findings also reports.
func (h *Host) Value(name string) (Value, error) {
	v, err := h.read(name, useAny|useNumber|useUnconverted)
	if failure, ok := errors.AsType[*expansionError](err); ok {
		return v, h.inventory.presentable(diag.Findings{failure.finding()})
	}
	return v, err
}

// Peek is Value for a variable that has no effect: it does not count as a use, and reports nothing.
func (h *Host) Peek(name string) (Value, bool) {
	h.inventory.usage.peeked.LoadOrStore(name, true)
	v, found, err := (&evaluation{}).variable(h, name)
	return v, found && err == nil
}

// read leaves the secrets in its error.
func (h *Host) read(name string, how use) (Value, error) {
	h.inventory.usage.ask(h, name, true)
	if v := h.find(name); v != nil {
		v.mark(how)
	}
	// A template turns text into a list or dict where it refers to it.
	v, found, err := (&evaluation{how: how &^ useUnconverted}).variable(h, name)
	if failure, ok := errors.AsType[*expansionError](err); ok {
		h.inventory.usage.fail(failure.finding())
		return Value{}, failure
	}
	if !found {
		return Value{}, ErrUnset
	}
	return v, err
}

// setting reads a variable, and reports whether it has a value to use.
func (h *Host) setting(name string, how use) (Value, bool) {
	v, err := h.read(name, how)
	return v, err == nil && v.Kind() != pyvalue.None
}

func (h *Host) wrongType(name, wanted string, v Value, fix string) {
	got := "this " + v.Kind().String()
	if text := v.Repr(); len(text) <= 60 && !looksSecret(name) && !looksSecret(text) && v.Depth() == 0 && !h.inventory.usage.wasDecrypted(v.Written()) {
		got = text
	}
	h.inventory.usage.fail(finding(checkType, diag.Error, h.Where(name), fmt.Sprintf("%s must be %s, not %s", name, wanted, got), fix))
}

// String returns a scalar as its author wrote it: 3.10 is "3.10".
func (h *Host) String(name, fallback string) string {
	v, ok := h.setting(name, useAny)
	switch assigned := h.find(name); {
	case !ok:
		return fallback
	case v.Depth() == 0:
		return v.Written()
	case v.Kind() == pyvalue.Tuple && assigned != nil && assigned.raw != "" && !strings.ContainsAny(assigned.raw, `'"([{#`):
		return assigned.raw // 80,443
	}
	h.wrongType(name, "text", v, "Give one value, without brackets or commas around it.")
	return fallback
}

// Bool reads true, yes, on and 1, or false, no, off and 0, in any case.
func (h *Host) Bool(name string, fallback bool) bool {
	v, ok := h.setting(name, useAny)
	if !ok {
		return fallback
	}
	// An empty value, such as an unset environment variable gives, is false for Ansible.
	truth, ok := parseBool(v)
	if !ok && v.String() != "" {
		h.wrongType(name, "true or false", v, fmt.Sprintf("Write %s=true or %[1]s=false", name))
		return fallback
	}
	return truth
}

// Int reads a whole number, also from text.
func (h *Host) Int(name string, fallback int) int {
	v, ok := h.setting(name, useAny|useNumber)
	if !ok {
		return fallback
	}
	if f := v.Float(); v.Kind() == pyvalue.Float && f == math.Trunc(f) && math.Abs(f) <= math.MaxInt32 {
		return int(f)
	}
	n, err := strconv.Atoi(strings.TrimSpace(v.String()))
	if err != nil {
		h.wrongType(name, "a whole number", v, "Write digits only, with no unit.")
		return fallback
	}
	return n
}

// Strings reads a list of scalars, or comma-separated text.
func (h *Host) Strings(name string) []string {
	v, ok := h.setting(name, useAny)
	if !ok {
		return nil
	}
	var texts []string
	if v = converted(v); v.Depth() == 0 {
		for part := range strings.SplitSeq(v.Written(), ",") {
			if part = strings.TrimSpace(part); part != "" {
				texts = append(texts, part)
			}
		}
		return texts
	}
	if !v.IsSequence() || v.Depth() > 1 {
		h.wrongType(name, "a list of strings", v, fmt.Sprintf("Write it as %s=['a', 'b']", name))
		return nil
	}
	for _, item := range v.Items() {
		texts = append(texts, item.Written())
	}
	return texts
}

// converted turns text that spells a list or dict into one, as a playbook's "{{ name }}" does.
func converted(v Value) Value {
	if v.Kind() == pyvalue.String && startsCollection(v.String()) {
		return jinja.Convert(v.String())
	}
	return v
}

// Decode stores the variable in the value that into points to, by its json tags. It reports false
// if the variable is unset or does not fit.
func (h *Host) Decode(name string, into any) bool {
	v, ok := h.setting(name, useAny|useNumber)
	if !ok {
		return false
	}
	err := json.Unmarshal(converted(v).AppendJSON(nil, pyvalue.JSONStyle{}), into)
	if err == nil {
		return true
	}
	message := name + " does not have the form that okdup expects"
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		got, _, _ := strings.Cut(mismatch.Value, " ")
		message = fmt.Sprintf("%s holds a JSON %s where %s is needed", strings.TrimSuffix(name+"."+mismatch.Field, "."), got, describeType(mismatch.Type))
	}
	h.inventory.usage.fail(finding(checkType, diag.Error, h.Where(name), message, "Correct its brackets and quotes; `okdup inventory --list` shows how it is read."))
	return false
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a dict"
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "True or False"
	}
	return "a number"
}
