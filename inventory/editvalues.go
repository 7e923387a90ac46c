package inventory

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
)

// keepTemplates gives the items of a new list that the old one has too the form in which they are written.
func keepTemplates(h *Host, name string, value Value) Value {
	v := h.find(name)
	expanded, ok := h.Peek(name)
	if v == nil || !ok || value.Kind() != pyvalue.List || v.value.Kind() != pyvalue.List || v.value.Len() != expanded.Len() || h.encrypts(v) {
		return value
	}
	items := value.Items()
	for i, item := range items {
		if at := slices.IndexFunc(expanded.WithoutTuples().Items(), item.Equal); at >= 0 && !holdsVault(v.value.Index(at)) {
			items[i] = v.value.Index(at)
		}
	}
	return pyvalue.NewList(items...)
}

// undefinedSecret is a variable that the operator has to put into a vault.
type undefinedSecret struct{ name, purpose string }

// withReferences replaces each secret from a vault with a reference to a variable that holds just that.
// Where there is none, it makes up a name.
func (e *Editor) withReferences(h *Host, value Value) (Value, []undefinedSecret) {
	var undefined []undefinedSecret
	for _, secret := range e.original.Secrets() {
		holds := func(part Value) bool { return part.Depth() == 0 && strings.Contains(part.String(), secret) }
		if !value.Contains(holds) {
			continue
		}
		name := h.holderOf(secret)
		for n := 1; name == ""; n++ {
			free := fmt.Sprintf("vault_node_value_%d", n)
			if !e.now.names()[free] && !slices.ContainsFunc(undefined, func(u undefinedSecret) bool { return u.name == free }) {
				name, undefined = free, append(undefined, undefinedSecret{free, purposeOf(value, holds)})
			}
		}
		value, _ = value.Map(func(part Value) (Value, error) {
			if holds(part) {
				part = pyvalue.NewString(strings.ReplaceAll(part.String(), secret, "{{ "+name+" }}"))
			}
			return part, nil
		})
	}
	return value, undefined
}

// holderOf names an encrypted variable of the host whose value is the text, if there is one.
func (h *Host) holderOf(text string) string {
	var names []string
	for s := range h.scopes() {
		for name, v := range s {
			if h.find(name) != v || v.value.Depth() > 0 || !h.encrypts(v) && v.value.Kind() != pyvalue.Vault {
				continue
			}
			if value, ok := h.Peek(name); ok && value.String() == text {
				names = append(names, name)
			}
		}
	}
	if len(names) == 0 {
		return ""
	}
	return slices.Min(names)
}

// purposeOf names the edit, or else the label, that holds a secret.
func purposeOf(value Value, holds func(Value) bool) string {
	purpose := ""
	value.Contains(func(part Value) bool {
		if key, isEdit := part.Get("key"); isEdit && part.Contains(holds) {
			purpose = key.String()
		} else if key, _, isLabel := strings.Cut(part.String(), "="); holds(part) && isLabel {
			purpose = "the label " + key
		}
		return purpose != ""
	})
	if purpose == "" {
		return "a setting"
	}
	return purpose
}
