package nodegroup

import (
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
	"github.com/okdup/okdup/nodegroup/internal/yedit"
)

type forcedKey struct {
	key   string
	value pyvalue.Value
}

// bootstrapKeys are forced into every group: without them a converted node cannot get its certificates.
var bootstrapKeys = []forcedKey{
	{"servingInfo.certFile", pyvalue.NewString("")},
	{"servingInfo.keyFile", pyvalue.NewString("")},
	{"servingInfo.clientCA", pyvalue.NewString("client-ca.crt")},
	{"kubeletArguments.pod-manifest-path", list("/etc/origin/node/pods")},
	{"kubeletArguments.bootstrap-kubeconfig", list("/etc/origin/node/bootstrap.kubeconfig")},
	{"kubeletArguments.rotate-certificates", list("true")},
	{"kubeletArguments.cert-dir", list("/etc/origin/node/certificates")},
	{"masterKubeConfig", pyvalue.NewString("node.kubeconfig")},
}

// requiredGates are forced on for the same reason.
var requiredGates = []string{"RotateKubeletClientCertificate", nodeconfig.ServingGate}

// built is a group's configuration, and how it came about.
type built struct {
	// edited is the base with the group's edits; config also has the labels, gates and bootstrap keys.
	edited, config pyvalue.Value
	steps          []step
	// gates holds every feature gate that an edit gave, in order, even if a later one replaced the list.
	gates []string
	// carried tells which of the edits' flags and gates were in another release's words.
	carried []nodeconfig.Carried
}

// step is what became of one edit.
type step struct {
	edit
	path          yedit.Path
	before, after pyvalue.Value
	err           error
}

// build applies the edits to base, passing over those that fail.
func (g *group) build(base pyvalue.Value) built {
	b := built{edited: base}
	for _, e := range g.edits {
		s := step{edit: e, before: b.edited}
		s.path, _ = yedit.ParseKey(e.Key)
		s.after, s.err = e.Apply(b.edited)
		b.gates = append(b.gates, s.gates()...)
		b.edited, b.steps = s.after, append(b.steps, s)
	}
	b = b.carriedAlong(g.passage)
	b.config = g.finish(b.edited, append(gatesOf(base), b.gates...))
	return b
}

// gates are the feature gates that the step wrote.
func (s step) gates() []string {
	before, after := gatesOf(s.before), gatesOf(s.after)
	if s.err == nil && s.path.String() == gatesKey && s.Action != yedit.Append && s.Action != yedit.Update {
		return after
	}
	return slices.DeleteFunc(after, func(element string) bool { return slices.Contains(before, element) })
}

// finish sets what no edit may change: the labels, the bootstrap keys and the merged gates.
func (g *group) finish(document pyvalue.Value, gates []string) pyvalue.Value {
	for _, forced := range bootstrapKeys {
		document = set(document, forced.key, forced.value)
	}
	document = set(document, labelsKey, list(strings.Join(g.labels, ",")))
	return set(document, gatesKey, list(mergedGates(gates)))
}

// gatesOf also reads gates that are not in a list, so that a waived mistake does not erase them.
func gatesOf(document pyvalue.Value) []string {
	return nodeconfig.Strings(nodeconfig.AsStrings(get(document, gatesKey)))
}

// mergedGates joins gates into one flag. The last setting of each wins, but the required ones stay on.
func mergedGates(gates []string) string {
	names, values := nodeconfig.Pairs(slices.Concat(requiredGates, gates), "=")
	for i, name := range names {
		if slices.Contains(requiredGates, name) {
			values[name] = "true"
		}
		names[i] = name + "=" + values[name]
	}
	return strings.Join(names, ",")
}

func isOff(gate string) bool {
	on, err := strconv.ParseBool(gate)
	return err == nil && !on
}

// claim is a part of the configuration that a group's edits decide.
type claim struct {
	path yedit.Path
	// adds is set where the edits only add to a list, so that what else it holds may stay.
	adds bool
}

func (b built) claims() []claim {
	var claims []claim
	for _, s := range b.steps {
		path := s.path.Maps()
		switch whole := len(path) == len(s.path); {
		case s.err != nil:
		case whole && s.Action == yedit.Update && path.Get(s.after).Kind() == pyvalue.Dict:
			for name := range s.Value.All() {
				claims = append(claims, claim{path: append(path[:len(path):len(path)], yedit.Step{Name: name.String()})})
			}
		default:
			claims = append(claims, claim{path: path, adds: whole && s.Adds()})
		}
	}
	for _, moved := range b.carried {
		for i, c := range claims {
			if moved.NewKey != "" && c.path.String() == moved.Key {
				claims[i].path = yedit.Dotted(moved.NewKey)
			}
		}
	}
	return claims
}

// decides reports whether an edit sets the key or something above it.
func (b built) decides(key string) bool {
	path := yedit.Dotted(key)
	return slices.ContainsFunc(b.claims(), func(c claim) bool { return path.Within(c.path) })
}

// over lays the result of the edits over an existing configuration. Running the edits on it again
// instead would repeat every append and move every index.
func (b built) over(existing, base pyvalue.Value) pyvalue.Value {
	for _, c := range b.claims() {
		value, old := c.path.Get(b.edited), c.path.Get(existing)
		if c.adds && value.Kind() == pyvalue.List && old.Kind() == pyvalue.List {
			items, stock := old.Items(), c.path.Get(base).Items()
			for _, item := range value.Items() {
				if !slices.ContainsFunc(items, item.Equal) && !slices.ContainsFunc(stock, item.Equal) {
					items = append(items, item)
				}
			}
			value = pyvalue.NewList(items...)
		}
		if value.Kind() != pyvalue.None || old.Kind() != pyvalue.None {
			existing = c.path.Set(existing, value)
		}
	}
	return existing
}
