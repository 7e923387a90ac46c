package nodeconfig

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/release"
)

// rename is a kubelet flag that a release spells otherwise than the one before.
type rename struct {
	old, new string
	// gate, unless it is empty, has to be on for the new flag to take effect.
	gate string
}

// Carried is one thing that Carry did.
type Carried struct {
	// Key is the flag's dotted key. NewKey is empty if the flag, or the gate in it, was left out.
	Key, NewKey string
	// Gate was switched on for the new key, or left out.
	Gate string
}

// Carry says in one release's words what a configuration says in another's. Going back, it leaves out the flags
// and gates that the older release has yet to get. Going forward it leaves out nothing, and Check finds what has ended.
func Carry(document pyvalue.Value, from, to *release.Release) (pyvalue.Value, []Carried) {
	c := carrier{document: document}
	for r := from; to.After(r); r = r.Next() {
		c.forward(schemas[r.Next()])
	}
	for r := from; r.After(to); r = r.Previous() {
		c.back(schemas[r], schemas[r.Previous()])
	}
	return c.document, c.carried
}

type carrier struct {
	document pyvalue.Value
	carried  []Carried
}

func (c *carrier) forward(newer schema) {
	for _, r := range newer.renamed {
		kubelet := kubeletOf(c.document)
		if !kubelet.has(r.old) {
			continue
		}
		c.move(r.old, r.new)
		gates := kubelet.parts("feature-gates")
		if _, given := Pairs(gates, "="); r.gate != "" && given[r.gate] == "" && len(kubelet.parts(r.old)) > 0 {
			c.setGates("kubeletArguments", append(gates, r.gate+"=true"))
			c.carried[len(c.carried)-1].Gate = r.gate
		}
	}
}

func (c *carrier) back(newer, older schema) {
	for _, r := range newer.renamed {
		// Without its gate the flag does nothing, and so it goes with those that the older release lacks.
		if kubelet := kubeletOf(c.document); kubelet.has(r.new) && (r.gate == "" || kubelet.gate(r.gate, false)) {
			c.move(r.new, r.old)
		}
	}
	for _, program := range []string{"kubeletArguments", "proxyArguments"} {
		newFlags, oldFlags := newer.nodeConfig.fields[program].flags, older.nodeConfig.fields[program].flags
		for _, name := range sortedKeys(newFlags) {
			if _, known := oldFlags[name]; !known && argumentsOf(c.document, program).has(name) {
				c.dropFlag(program, name)
				c.carried = append(c.carried, Carried{Key: join(program, name)})
			}
		}
		c.dropGates(program, func(gate string) bool {
			return slices.Contains(newer.gates, gate) && !slices.Contains(older.gates, gate)
		})
	}
}

// move renames a kubelet flag. If both spellings are there, their values add up.
func (c *carrier) move(from, to string) {
	kubelet := kubeletOf(c.document)
	value, _ := kubelet.flags.Get(from)
	if kept := kubelet.values(to); len(kept) > 0 {
		moved := slices.DeleteFunc(kubelet.values(from), func(v string) bool { return slices.Contains(kept, v) })
		value = pyvalue.NewStrings(append(moved, kept...))
	}
	c.document = c.document.With("kubeletArguments", kubelet.flags.Without(from).With(to, value))
	c.carried = append(c.carried, Carried{Key: "kubeletArguments." + from, NewKey: "kubeletArguments." + to})
}

func (c *carrier) dropGates(program string, unknown func(gate string) bool) {
	var kept []string
	before := len(c.carried)
	for _, pair := range argumentsOf(c.document, program).parts("feature-gates") {
		name, _, _ := strings.Cut(pair, "=")
		dropped := Carried{Key: join(program, "feature-gates"), Gate: strings.TrimSpace(name)}
		if !unknown(dropped.Gate) {
			kept = append(kept, pair)
		} else if !slices.Contains(c.carried, dropped) {
			c.carried = append(c.carried, dropped)
		}
	}
	switch {
	case len(c.carried) == before:
	case len(kept) == 0:
		c.dropFlag(program, "feature-gates")
	default:
		c.setGates(program, kept)
	}
}

func (c *carrier) setGates(program string, gates []string) {
	joined := pyvalue.NewStrings([]string{strings.Join(gates, ",")})
	c.document = c.document.With(program, argumentsOf(c.document, program).flags.With("feature-gates", joined))
}

func (c *carrier) dropFlag(program, name string) {
	c.document = c.document.With(program, argumentsOf(c.document, program).flags.Without(name))
}

// ServingGate has the kubelet ask the cluster for its serving certificate.
const ServingGate = "RotateKubeletServerCertificate"

// MissesServingGate reports whether the gate is on, but not where the release's launcher looks for it.
// The kubelet then signs its own serving certificate, and logs and exec fail.
func MissesServingGate(r *release.Release, document pyvalue.Value) bool {
	kubelet := kubeletOf(document)
	if !schemas[r].readsFirstGates || !kubelet.gate(ServingGate, false) || kubelet.has("rotate-server-certificates") {
		return false
	}
	first := pyvalue.NewStrings(kubelet.values("feature-gates")[:1])
	return !arguments{kubelet.flags.With("feature-gates", first)}.gate(ServingGate, false)
}
