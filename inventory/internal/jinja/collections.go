package jinja

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
)

func collectionFilter(c *call) (pyvalue.Value, error) {
	var items []pyvalue.Value
	switch c.name {
	case "list":
		items = c.inputItems()
	case "reverse":
		items = c.inputItems()
		if slices.Reverse(items); c.subject.Kind() == pyvalue.String {
			return c.join(items, "")
		}
	case "sort":
		items = sorted(c)
	case "unique":
		items = unique(c.inputItems())
	case "union":
		items = unique(append(c.inputItems(), c.itemsOf(c.required(0, "b"))...))
	case "intersect", "difference":
		other := map[string]bool{}
		for _, item := range c.itemsOf(c.required(0, "b")) {
			other[item.Identity()] = true
		}
		items = slices.DeleteFunc(unique(c.inputItems()), func(v pyvalue.Value) bool { return other[v.Identity()] != (c.name == "intersect") })
	case "flatten":
		items = flatten(c.inputItems(), c.number(0, "levels", pyvalue.MaxDepth))
	case "map":
		items = mapItems(c)
	case "select", "reject", "selectattr", "rejectattr":
		items = selectItems(c)
	case "join":
		return c.join(c.attributes(c.inputItems(), c.optional(1, "attribute", pyvalue.Value{})), c.optional(0, "d", str("")).String())
	case "sum":
		return sum(c), nil
	case "combine":
		return combine(c)
	case "dict2items":
		if c.input().Kind() != pyvalue.Dict {
			return pyvalue.Value{}, c.unfit()
		}
		for key, value := range c.input().All() {
			items = append(items, alternatingDict(str("key"), key, str("value"), value))
		}
	case "items2dict":
		key, value := c.optional(0, "key_name", str("key")), c.optional(1, "value_name", str("value"))
		for _, item := range c.inputItems() {
			items = append(items, c.must(c.attribute(item, key)), c.must(c.attribute(item, value)))
		}
		return alternatingDict(items...), nil
	default:
		return pyvalue.Value{}, errUnknown
	}
	return pyvalue.NewList(items...), nil
}

func pick(c *call) (Operand, error) {
	items := c.inputItems()
	switch {
	case len(items) == 0:
		return Undefined("the " + c.name + " item of an empty list"), nil
	case c.name == "first":
		return defined(items[0], nil)
	case c.name == "last":
		return defined(items[len(items)-1], nil)
	case c.name == "min":
		return defined(slices.MinFunc(items, c.order), nil)
	}
	return defined(slices.MaxFunc(items, c.order), nil)
}

func (c *call) order(a, b pyvalue.Value) int {
	order, err := ordering(a, b)
	c.fail(err)
	return order
}

func sorted(c *call) []pyvalue.Value {
	items := c.inputItems()
	reverse, caseSensitive := c.flag(0, "reverse"), c.flag(1, "case_sensitive")
	entries := make([]pyvalue.Entry, len(items))
	for i, key := range c.attributes(items, c.optional(2, "attribute", pyvalue.Value{})) {
		if key.Kind() == pyvalue.String && !caseSensitive {
			key = str(strings.ToLower(key.String()))
		}
		entries[i] = pyvalue.Entry{Key: key, Value: items[i]}
	}
	slices.SortStableFunc(entries, func(a, b pyvalue.Entry) int {
		if reverse {
			a, b = b, a
		}
		return c.order(a.Key, b.Key)
	})
	for i, e := range entries {
		items[i] = e.Value
	}
	return items
}

func unique(items []pyvalue.Value) []pyvalue.Value {
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(v pyvalue.Value) bool {
		identity := v.Identity()
		repeated := seen[identity]
		seen[identity] = true
		return repeated
	})
}

func flatten(items []pyvalue.Value, levels int) (flat []pyvalue.Value) {
	for _, item := range items {
		if item.IsSequence() && levels > 0 {
			flat = append(flat, flatten(item.Items(), levels-1)...)
		} else if item.Kind() != pyvalue.None {
			flat = append(flat, item)
		}
	}
	return flat
}

func sum(c *call) pyvalue.Value {
	total := c.optional(1, "start", integer(0))
	for _, item := range c.attributes(c.inputItems(), c.optional(0, "attribute", pyvalue.Value{})) {
		var err error
		total, err = c.calculate("+", total, item)
		c.fail(err)
		if c.fail(c.Budget.Admit(total)); c.err != nil {
			break
		}
	}
	return total
}

func combine(c *call) (pyvalue.Value, error) {
	recursive := c.flag(keywordOnly, "recursive")
	merged := pyvalue.NewDict()
	for _, dict := range flatten(append([]pyvalue.Value{c.input()}, c.values()...), 1) {
		switch {
		case dict.Kind() != pyvalue.Dict:
			return dict, fmt.Errorf("combine cannot take this %s", dict.Kind())
		case recursive:
			merged = Merge(merged, dict)
		default:
			merged = pyvalue.NewDict(append(merged.Entries(), dict.Entries()...)...)
		}
		if err := c.Budget.Admit(merged); err != nil {
			return merged, err
		}
	}
	return merged, nil
}

// Merge lays over on base: two dicts are merged at every depth, and anything else is replaced.
func Merge(base, over pyvalue.Value) pyvalue.Value {
	if base.Kind() != pyvalue.Dict || over.Kind() != pyvalue.Dict {
		return over
	}
	entries := base.Entries()
	for key, value := range over.All() {
		old, _ := base.Lookup(key)
		entries = append(entries, pyvalue.Entry{Key: key, Value: Merge(old, value)})
	}
	return pyvalue.NewDict(entries...)
}

// attribute follows a dotted path into an item.
func (c *call) attribute(item, path pyvalue.Value) Operand {
	o := Operand{Value: item}
	for part := range strings.SplitSeq(path.String(), ".") {
		var err error
		o, err = c.index(o, toInteger(str(part), str(part), 10))
		c.fail(err)
		if c.fail(c.Budget.Spend(1)); c.err != nil {
			break
		}
	}
	return o
}

// attributes is the attribute of each item, or the items if path is None.
func (c *call) attributes(items []pyvalue.Value, path pyvalue.Value) []pyvalue.Value {
	if path.Kind() == pyvalue.None {
		return items
	}
	found := make([]pyvalue.Value, len(items))
	for i, item := range items {
		found[i] = c.must(c.attribute(item, path))
	}
	return found
}

// delegate runs the filter or test that the argument at position names, with the arguments after it.
func (c *call) delegate(position int, subject Operand, run func(*call) (Operand, error)) pyvalue.Value {
	inner := &call{renderer: c.renderer, name: c.must(c.args[position]).String(), subject: subject, args: c.args[position+1:], keywords: maps.Clone(c.keywords)}
	o, err := inner.invoke(run)
	c.fail(err)
	return c.must(o)
}

func mapItems(c *call) []pyvalue.Value {
	items := c.inputItems()
	if len(c.args) == 0 {
		return c.attributes(items, c.required(keywordOnly, "attribute"))
	}
	for i := 0; i < len(items) && c.err == nil; i++ {
		items[i] = c.delegate(0, Operand{Value: items[i]}, applyFilter)
	}
	clear(c.keywords)
	return items
}

func selectItems(c *call) (kept []pyvalue.Value) {
	defer clear(c.keywords)
	for _, item := range c.inputItems() {
		subject, position := Operand{Value: item}, 0
		if strings.HasSuffix(c.name, "attr") {
			subject, position = c.attribute(item, c.required(0, "attribute")), 1
		}
		if position < len(c.args) {
			subject = Operand{Value: c.delegate(position, subject, applyTest)}
		}
		if c.must(subject).Truth() == strings.HasPrefix(c.name, "select") {
			kept = append(kept, item)
		}
		if c.err != nil {
			break
		}
	}
	return kept
}

func extract(c *call) (Operand, error) {
	o, _ := c.given(0, "container")
	keys := []pyvalue.Value{c.input(), c.optional(1, "morekeys", pyvalue.Value{})}
	for _, key := range flatten(keys, 1) {
		var err error
		if o, err = c.index(o, key); err != nil {
			return o, err
		}
	}
	return o, nil
}
