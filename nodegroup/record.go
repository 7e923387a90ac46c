package nodegroup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
	"github.com/okdup/okdup/nodegroup/internal/yedit"
)

// RecordAnnotation is where a group's ConfigMap says which of its values the inventory put there. That
// is what tells a removed edit from a hand edit.
const RecordAnnotation = "okdup/applied"

const checkDrift = "node-config-drift"

// claimed is the part of the configuration that the group's edits and labels decide. Of a list that
// they only add to, it holds the additions.
func (b built) claimed(g *group, base pyvalue.Value) pyvalue.Value {
	document := pyvalue.NewDict()
	for _, c := range b.claims() {
		value := c.path.Get(b.edited)
		if c.adds && value.Kind() == pyvalue.List {
			value = pyvalue.NewList(except(value.Items(), c.path.Get(base).Items())...)
		}
		if value.Kind() != pyvalue.None && len(c.path) > 0 {
			document = c.path.Set(document, value)
		}
	}
	return set(set(document, labelsKey, list(g.labels...)), gatesKey, list(b.gates...))
}

func except(items, others []pyvalue.Value) []pyvalue.Value {
	return slices.DeleteFunc(items, func(item pyvalue.Value) bool { return slices.ContainsFunc(others, item.Equal) })
}

func formatRecord(claimed pyvalue.Value) string {
	record := pyvalue.NewDict().With("apiVersion", pyvalue.NewString(diag.APIVersion)).With("config", claimed)
	return string(record.AppendJSON(nil, pyvalue.JSONStyle{}))
}

// parseRecord gives None for a ConfigMap that has no record.
func parseRecord(text string) (pyvalue.Value, error) {
	if text == "" {
		return pyvalue.Value{}, nil
	}
	record, err := pyvalue.ParseJSON(text)
	version, _ := record.Get("apiVersion")
	config, _ := record.Get("config")
	switch {
	case err == nil && version.Truth() && version.String() != diag.APIVersion:
		return pyvalue.Value{}, fmt.Errorf("has the format %q, and this okdup reads %s", version, diag.APIVersion)
	case err != nil || !version.Truth() || config.Kind() != pyvalue.Dict:
		return pyvalue.Value{}, errors.New("is damaged")
	}
	return config, nil
}

// eachLeaf visits every value that is no map with entries.
func eachLeaf(path yedit.Path, value pyvalue.Value, visit func(yedit.Path, pyvalue.Value)) {
	if value.Kind() != pyvalue.Dict || value.Len() == 0 {
		visit(path, value)
		return
	}
	for key, child := range value.All() {
		eachLeaf(slices.Concat(path, yedit.Path{{Name: key.String()}}), child, visit)
	}
}

// isPairs reports whether a key holds NAME=VALUE pairs that are merged one by one.
func isPairs(path yedit.Path) bool { return path.String() == labelsKey || path.String() == gatesKey }

func remove(document pyvalue.Value, path yedit.Path) pyvalue.Value {
	parent := path[:len(path)-1]
	rest := parent.Get(document).Without(path[len(path)-1].Name)
	if rest.Len() == 0 && len(parent) > 0 {
		return remove(document, parent)
	}
	return parent.Set(document, rest)
}

// withdraw takes out of a live configuration what the inventory put there and no longer has. A value
// that somebody has changed since is theirs, and stays.
func withdraw(live, record, claimed, fresh pyvalue.Value) pyvalue.Value {
	eachLeaf(nil, record, func(path yedit.Path, was pyvalue.Value) {
		now, present, fallback := path.Get(claimed), path.Get(live), path.Get(fresh)
		switch {
		case len(path) == 0 || isPairs(path) || present.Kind() == pyvalue.None || now.Equal(was):
		case present.Equal(was) && fallback.Kind() == pyvalue.None:
			live = remove(live, path)
		case present.Equal(was):
			live = path.Set(live, fallback)
		case present.Kind() == pyvalue.List && was.Kind() == pyvalue.List && len(except(was.Items(), present.Items())) == 0:
			live = path.Set(live, pyvalue.NewList(except(present.Items(), except(was.Items(), fallback.Items()))...))
		}
	})
	return live
}

// pairsByHand lists the pairs under a key that the inventory did not put there.
func pairsByHand(live, record pyvalue.Value, key string) []string {
	names, values := nodeconfig.Pairs(nodeconfig.Strings(nodeconfig.AsStrings(get(live, key))), "=")
	_, recorded := nodeconfig.Pairs(nodeconfig.Strings(get(record, key)), "=")
	var pairs []string
	for _, name := range names {
		if value, known := recorded[name]; !known || value != values[name] {
			pairs = append(pairs, name+"="+values[name])
		}
	}
	return pairs
}

// withLabelsByHand adds to a group's labels those that somebody added to its ConfigMap.
func (g *group) withLabelsByHand(document, live, record pyvalue.Value) pyvalue.Value {
	labels := slices.Clone(g.labels)
	for _, label := range pairsByHand(live, record, labelsKey) {
		key, _, _ := strings.Cut(label, "=")
		if _, given := g.labelValues[key]; !given {
			labels = append(labels, label)
		}
	}
	return set(document, labelsKey, list(strings.Join(labels, ",")))
}

// overwritten lists the keys in which a change would undo what somebody set by hand.
func overwritten(live, record, base, result pyvalue.Value) (keys []string) {
	eachLeaf(nil, live, func(path yedit.Path, present pyvalue.Value) {
		after, was := path.Get(result), path.Get(record)
		switch {
		case isPairs(path):
			_, kept := nodeconfig.Pairs(nodeconfig.Strings(after), "=")
			for _, pair := range pairsByHand(live, record, path.String()) {
				if name, value, _ := strings.Cut(pair, "="); kept[name] != value && !slices.Contains(gatesOf(base), pair) {
					keys = append(keys, path.String()+" "+name)
				}
			}
		case after.Equal(present) || present.Equal(was) || was.Kind() == pyvalue.None && present.Equal(path.Get(base)):
		case present.Kind() != pyvalue.List || len(except(present.Items(), slices.Concat(after.Items(), was.Items(), path.Get(base).Items()))) > 0:
			keys = append(keys, path.String())
		}
	})
	return keys
}

// differing lists the keys whose values two configurations do not share, in order.
func differing(a, b pyvalue.Value) (keys []string) {
	for _, side := range []pyvalue.Value{a, b} {
		eachLeaf(nil, side, func(path yedit.Path, _ pyvalue.Value) {
			first, second := path.Get(a), path.Get(b)
			if !first.Equal(second) && (first.Truth() || second.Truth() || first.IsNumber() || second.IsNumber()) && (!isPairs(path) || !samePairs(first, second)) {
				keys = append(keys, path.String())
			}
		})
	}
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}
