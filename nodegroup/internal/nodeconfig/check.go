package nodeconfig

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/suggest"
	"github.com/okdup/okdup/nodegroup/internal/yedit"
)

// The checks that a Problem comes from.
const (
	CheckKey      = "node-config-key"
	CheckType     = "node-config-type"
	CheckValue    = "node-config-value"
	CheckFlagName = "node-config-flag"
)

// Problem is one thing in a configuration that a node would refuse or ignore.
type Problem struct {
	Check string
	// Key is the dotted path of the value, and Reason a clause that says what is wrong with it.
	Key, Reason string
	// Doubtful is set where the node may well start.
	Doubtful bool
	// EarlyBuilds is set where the release's later builds start, and its first ones do not.
	EarlyBuilds bool
	// MeantKey and MeantValue are the corrected form. MeantKey is empty if that cannot be told.
	MeantKey   string
	MeantValue pyvalue.Value
}

// Fatal reports whether a node would not work with the problem. Unknown keys are not fatal: a node ignores them.
func (p Problem) Fatal() bool { return !p.Doubtful && p.Check != CheckKey }

// Certain reports whether it is fatal on every build, so that no waiver may pass it.
func (p Problem) Certain() bool { return p.Fatal() && !p.EarlyBuilds }

// Check finds all the problems of a node-config.yaml, for a release that has node groups.
func Check(r *release.Release, document pyvalue.Value) []Problem {
	c := newChecker(r)
	c.field("", c.schema.nodeConfig, document)
	c.relations(document)
	return c.problems
}

// Refusal says why a node does not work with this value under a dotted key, whatever else is set. It is empty if the node may work.
func Refusal(r *release.Release, key string, value pyvalue.Value) string {
	c := newChecker(r)
	c.field("", c.schema.nodeConfig, yedit.Dotted(key).Set(pyvalue.NewDict(), value))
	for _, p := range c.problems {
		if p.Fatal() && (p.Key == key || strings.HasPrefix(p.Key, key+".")) {
			return p.Reason
		}
	}
	return ""
}

// CheckVolume finds all the problems of a volume-config.yaml.
func CheckVolume(document pyvalue.Value) []Problem {
	var c checker
	c.field("", volumeConfig, document)
	return c.problems
}

type checker struct {
	release  *release.Release
	schema   schema
	problems []Problem
}

func newChecker(r *release.Release) *checker { return &checker{release: r, schema: schemas[r]} }

// add notes a problem. A corrected value of None means that there is none to offer.
func (c *checker) add(p Problem) {
	if p.MeantValue.Kind() != pyvalue.None && p.MeantKey == "" {
		p.MeantKey = p.Key
	}
	c.problems = append(c.problems, p)
}

func join(parent, name string) string { return strings.TrimPrefix(parent+"."+name, ".") }

func (c *checker) field(key string, f field, value pyvalue.Value) {
	switch {
	case value.Kind() == pyvalue.None:
		if f.required {
			c.add(Problem{Check: CheckValue, Key: key, Reason: "it must be set"})
		}
	case f.unusable != "":
		if value.Truth() {
			c.add(Problem{Check: CheckValue, Key: key, Reason: f.unusable})
		}
	case f.kind == pyvalue.List:
		c.strings(key, f.rule, value)
	case f.kind != pyvalue.Dict:
		c.scalar(key, f, value)
	case value.Kind() != f.kind:
		c.add(Problem{Check: CheckType, Key: key, Reason: wrongType(f.kind, value)})
	case f.flags != nil:
		for _, entry := range sortedEntries(value) {
			c.flag(key, entry.Key.String(), f.flags, entry.Value)
		}
	default:
		c.object(key, f.fields, value)
	}
}

func (c *checker) object(key string, known fields, value pyvalue.Value) {
	for _, name := range sortedKeys(known) {
		child, _ := value.Get(name)
		c.field(join(key, name), known[name], child)
	}
	for _, entry := range sortedEntries(value) {
		if _, ok := known[entry.Key.String()]; !ok {
			c.unknownKey(key, entry.Key.String(), known, entry.Value)
		}
	}
}

// unknownKey looks for what was meant among the key's siblings, then among the kubelet's flags.
func (c *checker) unknownKey(parent, name string, known fields, value pyvalue.Value) {
	p := Problem{Check: CheckKey, Key: join(parent, name), Reason: "NodeConfig has no such key, so the node would ignore it"}
	if meant := suggest.Closest(name, sortedKeys(known)); meant != "" {
		p.MeantKey = join(parent, meant)
	} else if meant := suggest.Closest(name, sortedKeys(kubeletFlags)); meant != "" && parent == "" && len(meant) > 4 {
		p.MeantKey, value = "kubeletArguments."+meant, AsStrings(value)
	} else if name == "kubeletArgs" {
		p.MeantKey = "kubeletArguments"
	}
	if p.MeantKey == "" {
		c.add(p)
		return
	}
	p.Reason += fmt.Sprintf("; did you mean %s?", p.MeantKey)
	if value.Kind() != pyvalue.Dict {
		p.MeantValue = value
		c.add(p)
		return
	}
	// The edits named the keys below, and setting the whole map would erase their neighbours.
	for _, entry := range sortedEntries(value) {
		child := p
		child.Key, child.MeantKey, child.MeantValue = join(p.Key, entry.Key.String()), join(p.MeantKey, entry.Key.String()), entry.Value
		if strings.HasSuffix(p.MeantKey, "Arguments") {
			child.MeantValue = AsStrings(entry.Value)
		}
		child.Reason = fmt.Sprintf("NodeConfig has no key %s, so the node would ignore it; did you mean %s?", p.Key, p.MeantKey)
		c.add(child)
	}
}

var (
	integer = regexp.MustCompile(`^-?(0|[1-9]\d*)$`)
	decimal = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)
)

// takesQuoted reports whether the release's decoder reads this string as the field's number.
func (c *checker) takesQuoted(f field, text string) bool {
	form := c.schema.quotedNumbers[f.kind]
	return form != nil && form.MatchString(text)
}

func (c *checker) scalar(key string, f field, value pyvalue.Value) {
	if value.Kind() == pyvalue.String && c.takesQuoted(f, value.String()) {
		value = pyvalue.ResolvePlain(value.String())
	}
	kind := value.Kind()
	if kind == pyvalue.Float && f.kind == pyvalue.Int && value.Float() == float64(int64(value.Float())) {
		value, kind = pyvalue.NewInt(int64(value.Float())), pyvalue.Int
	}
	numeric := kind == pyvalue.Int || kind == pyvalue.Float
	fits := kind == f.kind || f.kind == pyvalue.Float && numeric || f.kind == pyvalue.None && (numeric || kind == pyvalue.String)
	if fits {
		if flaw := f.rule(value.String()); flaw != nil {
			c.add(Problem{Check: CheckValue, Key: key, Reason: flaw.String(), Doubtful: flaw.doubtful, MeantValue: typed(flaw.meant, f.kind)})
		}
		return
	}
	p := Problem{Check: CheckType, Key: key, Reason: wrongType(f.kind, value)}
	if list := AsStrings(value); list.Len() == 1 {
		meant := list.Index(0).String()
		if flaw := f.rule(meant); flaw != nil {
			meant = flaw.meant
		}
		p.MeantValue = typed(meant, f.kind)
	}
	c.add(p)
}

// typed turns text that a field's rule accepts into the field's type.
func typed(text string, kind pyvalue.Kind) pyvalue.Value {
	switch {
	case text == "":
		return pyvalue.Value{}
	case kind == pyvalue.Bool:
		b, _ := strconv.ParseBool(text)
		return pyvalue.NewBool(b)
	case kind == pyvalue.Int || kind == pyvalue.Float:
		return pyvalue.ResolvePlain(text)
	}
	return pyvalue.NewString(text)
}

func (f *flaw) String() string {
	if f.meant != "" {
		return fmt.Sprintf("%s; did you mean %q?", f.reason, f.meant)
	}
	return f.reason
}

// strings checks a list of strings. Each suggested value corrects the type and all the elements at once.
func (c *checker) strings(key string, r rule, value pyvalue.Value) {
	list := AsStrings(value)
	elements, mendable := Strings(list), list.Len() > 0
	var flaws []*flaw
	for i, element := range elements {
		if flaw := r(element); flaw != nil {
			flaws = append(flaws, flaw)
			if flaw.meant != "" {
				elements[i] = flaw.meant
			} else if !flaw.doubtful {
				mendable = false
			}
		}
	}
	var meant pyvalue.Value
	if mendable {
		meant = pyvalue.NewStrings(elements)
	}
	if value.Kind() != pyvalue.List {
		c.add(Problem{Check: CheckType, Key: key, Reason: "it must be a list of strings, not " + article(value.Kind()), MeantValue: meant})
	} else if i := slices.IndexFunc(value.Items(), func(v pyvalue.Value) bool { return v.Kind() != pyvalue.String }); i >= 0 {
		c.add(Problem{Check: CheckType, Key: key, Reason: "it must be a list of strings, but holds " + article(value.Index(i).Kind()), MeantValue: meant})
	}
	for _, flaw := range flaws {
		p := Problem{Check: CheckValue, Key: key, Reason: flaw.String(), Doubtful: flaw.doubtful, EarlyBuilds: flaw.earlyBuilds}
		if flaw.meant != "" {
			p.MeantValue = meant
		}
		c.add(p)
	}
}

func (c *checker) flag(parent, name string, known flagSet, value pyvalue.Value) {
	key := join(parent, name)
	f, ok := known[name]
	if !ok {
		f = flag{rule: anyText, repeats: true}
		p := Problem{Check: CheckFlagName, Key: key, Reason: "OKD " + c.release.Name + " takes no such flag here, and a node does not start with it"}
		previous := c.release.Previous()
		_, had := schemas[previous].nodeConfig.fields[parent].flags[name]
		if had && !slices.ContainsFunc(c.schema.renamed, func(r rename) bool { return r.old == name }) {
			p.Reason = fmt.Sprintf("the flag ended with %s and has no successor, and a node does not start with it", previous)
		} else if meant := suggest.Closest(strings.ReplaceAll(strings.TrimLeft(name, "-"), "_", "-"), sortedKeys(known)); meant != "" {
			p.Reason += fmt.Sprintf("; did you mean %s?", meant)
			p.MeantKey, p.MeantValue = join(parent, meant), AsStrings(value)
		}
		c.add(p)
	}
	if value.Kind() == pyvalue.None {
		return
	}
	c.strings(key, f.rule, value)
	if elements := Strings(value); !f.repeats && len(slices.Compact(elements)) > 1 {
		c.add(Problem{Check: CheckValue, Key: key, Doubtful: true, Reason: "the flag takes one value, so only the last counts",
			MeantValue: pyvalue.NewList(value.Index(value.Len() - 1))})
	}
}

// Strings lists the strings in a list, leaving out anything else.
func Strings(list pyvalue.Value) []string {
	var out []string
	for _, item := range list.Items() {
		if list.IsSequence() && item.Kind() == pyvalue.String {
			out = append(out, item.String())
		}
	}
	return out
}

// AsStrings is the list of strings that a scalar, or a list of the wrong things, was meant to be.
func AsStrings(value pyvalue.Value) pyvalue.Value {
	var out []string
	var walk func(pyvalue.Value)
	walk = func(v pyvalue.Value) {
		switch v.Kind() {
		case pyvalue.List, pyvalue.Tuple:
			for _, item := range v.Items() {
				walk(item)
			}
		case pyvalue.Bool:
			out = append(out, strconv.FormatBool(v.Truth()))
		case pyvalue.String, pyvalue.Int, pyvalue.Float:
			out = append(out, v.Written())
		}
	}
	walk(value)
	return pyvalue.NewStrings(out)
}

func wrongType(want pyvalue.Kind, value pyvalue.Value) string {
	wanted := article(want)
	switch want {
	case pyvalue.None:
		wanted = "a quantity"
	case pyvalue.Float:
		wanted = "a number"
	}
	return fmt.Sprintf("it must be %s, not %s", wanted, article(value.Kind()))
}

func article(kind pyvalue.Kind) string {
	switch kind {
	case pyvalue.None:
		return "null"
	case pyvalue.Dict:
		return "a map"
	case pyvalue.Int, pyvalue.Vault:
		return "an " + kind.String()
	}
	return "a " + kind.String()
}
