package nodeconfig

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Flags maps each of a program's flags, without its dashes, to the values that it was given.
type Flags map[string][]string

func kubeletType(release, name string) string {
	return cmp.Or(types()[entry{"kubelet", release, name}], types()[entry{"global", release, name}])
}

// ParseFlags reads a kubelet's command line and refuses what the kubelet of every release would.
func ParseFlags(args []string) (Flags, error) {
	flags := Flags{}
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			return nil, fmt.Errorf("unknown command: %s", args[i])
		}
		written, value, joined := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		name := strings.ReplaceAll(written, "_", "-")
		kind := kubeletType(anyRelease, name)
		switch {
		case !strings.HasPrefix(args[i], "--"+written) && name != "v":
			return nil, fmt.Errorf("unknown shorthand flag or bad flag syntax: %s", args[i])
		case kind == "":
			return nil, fmt.Errorf("unknown flag: --%s", written)
		case joined:
		case kind == "bool":
			value = "true"
		case i+1 < len(args):
			i++
			value = args[i]
		default:
			return nil, fmt.Errorf("flag needs an argument: --%s", name)
		}
		if err := checkValue(kind, anyRelease, value); err != nil {
			return nil, fmt.Errorf("invalid argument %q for --%s: %w", value, name, err)
		}
		flags[name] = append(flags[name], value)
	}
	return flags, flags.validate()
}

// Get is the flag's last value, or the fallback if that is empty, as OpenShift leaves the flags that it has no value for.
func (f Flags) Get(name, fallback string) string {
	if values := f[name]; len(values) > 0 {
		return cmp.Or(values[len(values)-1], fallback)
	}
	return fallback
}

// Int is the value of a numeric flag.
func (f Flags) Int(name string, fallback int) int {
	if n, err := strconv.ParseInt(f.Get(name, ""), 0, 64); err == nil {
		return int(n)
	}
	return fallback
}

func (f Flags) isOn(name string, fallback bool) bool {
	on, _ := strconv.ParseBool(f.Get(name, strconv.FormatBool(fallback))) // the flag has been parsed
	return on
}

// Pairs merges all values of a flag that holds "a=b,c=d".
func (f Flags) Pairs(name string) map[string]string { return f.split(name, "=") }

func (f Flags) split(name, separator string) map[string]string {
	pairs := map[string]string{}
	for _, item := range items(strings.Join(f[name], ",")) {
		key, value, _ := strings.Cut(item, separator)
		pairs[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	return pairs
}

// Gate says whether a feature gate was switched on.
func (f Flags) Gate(name string) bool { return f.gateOr(name, false) }

func (f Flags) gateOr(name string, fallback bool) bool {
	if on, err := strconv.ParseBool(f.Pairs("feature-gates")[name]); err == nil {
		return on
	}
	return fallback
}

func (f Flags) checkGates(release string) error {
	for _, name := range slices.Sorted(maps.Keys(f.Pairs("feature-gates"))) {
		if types()[entry{"gate", release, name}] == "" {
			return fmt.Errorf("unrecognized key: %s", name)
		}
	}
	return nil
}

// apply is how OpenShift judges a map of arguments: by the exact names of one set.
func (f Flags) apply(set, release string) []error {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(f)) {
		kind := types()[entry{set, release, name}]
		if kind == "" {
			problems = append(problems, fmt.Errorf("flag: Invalid value: %q: is not a valid flag", name))
			continue
		}
		for _, value := range f[name] {
			if err := checkValue(kind, release, value); err != nil {
				problems = append(problems, fmt.Errorf("%s: Invalid value: %q: could not be set: %w", name, value, err))
			}
		}
	}
	return problems
}

var needsNoQuotes = regexp.MustCompile(`^[\w=.,/:-]+$`)

// Words is the flags as a command line, sorted.
func (f Flags) Words() []string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		for _, value := range f[name] {
			words = append(words, "--"+name+"="+value)
		}
	}
	return words
}

// Line is the flags as --write-flags prints them, quoted for a shell's eval.
func (f Flags) Line() string {
	words := f.Words()
	for i, word := range words {
		if !needsNoQuotes.MatchString(word) {
			words[i] = strconv.Quote(word)
		}
	}
	return strings.Join(words, " ")
}
