package inventory

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory/internal/jinja"
)

// Facts are what Ansible's setup module would gather from one host, by names such as memtotal_mb.
type Facts map[string]Value

// factPrefix turns a fact's name into a variable's.
const factPrefix = "ansible_"

// gatherable has the facts that okdup can read from a host, each with an example.
var gatherable = Facts{
	"processor_vcpus":            pyvalue.NewInt(4),
	"processor_count":            pyvalue.NewInt(1),
	"processor_cores":            pyvalue.NewInt(2),
	"processor_threads_per_core": pyvalue.NewInt(2),
	"memtotal_mb":                pyvalue.NewInt(15884),
	"swaptotal_mb":               pyvalue.NewInt(0),
	"hostname":                   pyvalue.NewString("node1"),
	"nodename":                   pyvalue.NewString("node1.example.com"),
	"architecture":               pyvalue.NewString("x86_64"),
}

// factOf gives the name and the example of the gatherable fact that a variable stands for.
func factOf(variable string) (name string, example Value, ok bool) {
	if name, ok = strings.CutPrefix(variable, factPrefix); ok {
		example, ok = gatherable[name]
	}
	return name, example, ok
}

// WantsFacts reports whether a template that was used has asked for a fact which can be gathered, and which the inventory does not set.
func (inv *Inventory) WantsFacts() bool { return inv.usage.wantsFacts.Load() }

// SetFacts gives templates the facts of these hosts, wherever the inventory does not set a variable of that name. It forgets
// which reads have failed, so read everything again.
func (inv *Inventory) SetFacts(byHost map[string]Facts) {
	inv.usage.Lock()
	defer inv.usage.Unlock()
	inv.facts = byHost
	inv.usage.failures = nil
}

// HasFacts reports whether SetFacts gave this host any.
func (h *Host) HasFacts() bool { return len(h.facts()) > 0 }

// WithFactsOf returns the host with its own variables, and the facts of another.
func (h *Host) WithFactsOf(other *Host) *Host {
	view := *h
	view.factsFrom = other
	return &view
}

// UsesFacts reports whether a variable's value is made of facts that were gathered. It does not count as a use.
func (h *Host) UsesFacts(name string) bool {
	var e evaluation
	_, _, _ = e.variable(h, name) // a failure is for the real read to report
	return e.usedFacts
}

func (h *Host) facts() Facts {
	if h.factsFrom != nil {
		return h.factsFrom.facts()
	}
	h.inventory.usage.Lock()
	defer h.inventory.usage.Unlock()
	return h.inventory.facts[h.Name]
}

// withFact amends what the inventory says of a variable that stands for a fact.
func (e *evaluation) withFact(h *Host, variable string, v Value, found bool) (Value, bool) {
	name, example, isFact := factOf(variable)
	if !isFact {
		return v, found
	}
	if !found {
		v, found = h.facts()[name]
		e.usedFacts = e.usedFacts || found
		if e.how != 0 {
			h.inventory.usage.wantsFacts.Store(true)
		}
		return v, found
	}
	// -e NAME=4 gives text, and '4' * 50 would be fifty digits.
	if n, err := strconv.ParseInt(v.String(), 10, 64); err == nil && example.Kind() == pyvalue.Int {
		return pyvalue.NewInt(n), true
	}
	return v, true
}

// factsScope is ansible_facts, which holds the facts without their prefix.
type factsScope hostScope

func (s factsScope) Resolve(name string) (jinja.Operand, error) {
	return hostScope(s).Resolve(factPrefix + name)
}

// undefinedFix says how to give a template the variable that it lacks.
func undefinedFix(variable string) string {
	if _, example, isFact := factOf(variable); isFact {
		return fmt.Sprintf(`It is a gathered fact, which okdup reads only from a host that it connects to. Otherwise give one value for all hosts, as in: -e '{"%s": %s}'`,
			variable, example.AppendJSON(nil, pyvalue.JSONStyle{}))
	}
	fix := fmt.Sprintf("Set %s, or give it a default: {{ %[1]s | default('...') }}.", variable)
	if strings.HasPrefix(variable, factPrefix) {
		fix += " okdup gathers no fact of that name."
	}
	return fix
}
