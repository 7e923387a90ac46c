package nodeconfig

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/okdup/okdup/internal/suggest"
)

// A rule judges one string. It returns nil for a good one.
type rule func(text string) *flaw

// flaw is what is wrong with a string and, if that can be told, what was meant.
type flaw struct {
	reason, meant string
	// doubtful marks a value with which the node starts, though it can hardly be meant.
	doubtful bool
	// earlyBuilds marks a value that only the release's first builds refuse.
	earlyBuilds bool
}

func flawf(meant, format string, args ...any) *flaw {
	return &flaw{reason: fmt.Sprintf(format, args...), meant: meant}
}

func doubtf(format string, args ...any) *flaw {
	return &flaw{reason: fmt.Sprintf(format, args...), doubtful: true}
}

// mended returns the first of the guesses that passes, or "".
func mended(passes func(string) bool, guesses ...string) string {
	if i := slices.IndexFunc(guesses, passes); i >= 0 {
		return guesses[i]
	}
	return ""
}

func anyText(string) *flaw { return nil }

// optional also allows the empty string.
func optional(r rule) rule {
	return func(text string) *flaw {
		if text == "" {
			return nil
		}
		return r(text)
	}
}

// word catches above all a comment that Ansible kept as part of a value.
func word(text string) *flaw {
	if text == "" {
		return flawf("", "it must not be empty")
	}
	if strings.ContainsFunc(text, unicode.IsSpace) {
		before, _, _ := strings.Cut(text, "#")
		meant := mended(func(s string) bool { return !strings.ContainsFunc(s, unicode.IsSpace) }, strings.TrimSpace(before))
		return flawf(meant, "%q holds a space", text)
	}
	return nil
}

func between(low, high int64) rule {
	return func(text string) *flaw {
		passes := func(s string) bool {
			n, err := strconv.ParseInt(s, 0, 64)
			return err == nil && !strings.Contains(s, "_") && n >= low && n <= high
		}
		if passes(text) {
			return nil
		}
		meant := mended(passes, strings.TrimSuffix(strings.Trim(text, " %"), ".0"))
		_, err := strconv.ParseInt(text, 0, 64)
		switch {
		case err != nil && high >= math.MaxInt32:
			return flawf(meant, "%q is not a whole number", text)
		case strings.HasPrefix(text, "-") && low == 0 && high >= math.MaxInt32:
			return flawf(meant, "%q is negative", text)
		}
		return flawf(meant, "%q is not a whole number from %d to %d", text, low, high)
	}
}

var (
	anyInt     = between(math.MinInt32, math.MaxInt32)
	count      = between(0, math.MaxInt32)
	positive   = between(1, math.MaxInt32)
	percent    = between(0, 100)
	port       = between(1, 65535)
	portOrZero = between(0, 65535)
)

func number(text string) *flaw {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return flawf("", "%q is not a number", text)
	}
	if f < 0 {
		return doubtf("%q is negative", text)
	}
	return nil
}

func boolean(text string) *flaw {
	if _, err := strconv.ParseBool(text); err == nil {
		return nil
	}
	meant := map[string]string{"yes": "true", "y": "true", "on": "true", "no": "false", "n": "false", "off": "false"}[strings.ToLower(text)]
	if meant == "" {
		meant = suggest.Closest(text, []string{"true", "false"})
	}
	return flawf(meant, "%q is neither true nor false", text)
}

var durationUnits = strings.NewReplacer(" ", "", "seconds", "s", "secs", "s", "sec", "s", "minutes", "m", "mins", "m", "min", "m", "hours", "h", "hr", "h")

func duration(text string) *flaw {
	passes := func(s string) bool { d, err := time.ParseDuration(s); return err == nil && d >= 0 }
	if passes(text) {
		return nil
	}
	return flawf(mended(passes, text+"s", durationUnits.Replace(strings.ToLower(text))), "%q is not a duration such as 30s, 5m or 1h30m", text)
}

// anyDuration is for the flags that take a negative duration too.
func anyDuration(text string) *flaw {
	if d, err := time.ParseDuration(text); err == nil && d < 0 {
		return doubtf("%q is negative", text)
	}
	return duration(text)
}

func period(text string) *flaw {
	if d, err := time.ParseDuration(text); err == nil && d == 0 {
		return flawf("", "%q is not above zero", text)
	}
	return duration(text)
}

func quantity(text string) *flaw {
	// The parser's time grows with the exponent, so absurd ones are turned away first.
	passes := func(s string) bool {
		if i := strings.IndexAny(s, "eE"); len(s) > 64 || i >= 0 && len(s)-i > 4 {
			return false
		}
		q, err := resource.ParseQuantity(s)
		return err == nil && q.Sign() >= 0
	}
	if passes(text) {
		return nil
	}
	short := strings.TrimRight(strings.ReplaceAll(text, " ", ""), "bB")
	upper := strings.Replace(strings.ToUpper(short), "I", "i", 1)
	return flawf(mended(passes, upper, short), "%q is not a quantity such as 500m, 512Mi or 1G", text)
}

// threshold is an amount or a share of a resource.
func threshold(text string) *flaw {
	share, isShare := strings.CutSuffix(text, "%")
	if !isShare {
		return quantity(text)
	}
	f, err := strconv.ParseFloat(strings.TrimRight(share, "%"), 32)
	if err == nil && f >= 0 && f <= 100 {
		return nil
	}
	outside := flawf("", "%q is not a share from 0%% to 100%%", text)
	// The kubelet compares the fraction, and not the percentage, with 100.
	outside.doubtful = err == nil && f > 100 && f <= 100*100
	return outside
}

func minimumReclaim(text string) *flaw {
	share, isShare := strings.CutSuffix(text, "%")
	if f, err := strconv.ParseFloat(share, 32); isShare && err == nil && f == 0 {
		return flawf("0", "%q is not above zero, as a share must be", text)
	}
	return threshold(text)
}

func wholeShare(text string) *flaw {
	share, isShare := strings.CutSuffix(text, "%")
	if n, err := strconv.Atoi(share); !isShare || err != nil || n < 0 || n > 100 {
		return flawf("", "%q is not a whole share from 0%% to 100%%", text)
	}
	return nil
}

func evictionThreshold(text string) *flaw {
	if f := threshold(text); f != nil {
		return f
	}
	if q, err := resource.ParseQuantity(text); err == nil && q.IsZero() {
		return flawf("0%", "%q is not above zero; only 0%% turns a threshold off", text)
	}
	return nil
}

func oneOf(names ...string) rule {
	return func(text string) *flaw {
		if slices.Contains(names, text) {
			return nil
		}
		if len(names) > 8 {
			return flawf(suggest.Closest(text, names), "%q is not a name that this release of OKD knows", text)
		}
		return flawf(suggest.Closest(text, names), "%q is not one of %s", text, strings.Join(names, ", "))
	}
}

// doubtful makes a rule's complaints warnings.
func doubtful(r rule) rule {
	return func(text string) *flaw {
		f := r(text)
		if f != nil {
			f.doubtful = true
		}
		return f
	}
}

// preferably refuses what the first rule does, and warns of what only the second does.
func preferably(must, should rule) rule {
	return func(text string) *flaw {
		if f := must(text); f != nil {
			return f
		}
		return doubtful(should)(text)
	}
}

// forced is for a flag without which OKD starts no kubelet. It compares the spelling.
func forced(value string) rule {
	return func(text string) *flaw {
		if text != value {
			return flawf(value, "OKD starts no kubelet with %q here", text)
		}
		return nil
	}
}

// wholeList is commaList for a flag that takes an empty part for a value.
func wholeList(r rule) rule {
	return func(text string) *flaw {
		parts := strings.Split(text, ",")
		if len(parts) > 1 && slices.Contains(parts, "") {
			parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
			return flawf(strings.Join(parts, ","), "%q has a comma too many", text)
		}
		return commaList(r)(text)
	}
}

// commaList applies a rule to each part. It names the first flaw, and mends all that it can.
func commaList(r rule) rule {
	return func(text string) *flaw {
		var worst *flaw
		parts, mendable := strings.Split(text, ","), true
		for i, part := range parts {
			f := optional(r)(part)
			if f == nil {
				continue
			}
			parts[i], mendable = f.meant, mendable && f.meant != ""
			if worst == nil || !f.doubtful && (worst.doubtful || worst.earlyBuilds) {
				worst = f
			}
		}
		if worst != nil {
			worst.meant = ""
			if mendable {
				worst.meant = strings.Join(parts, ",")
			}
		}
		return worst
	}
}

// pairs is a comma-separated list of NAME=VALUE, or of NAME<VALUE.
func pairs(separator string, name, value rule) rule {
	var pair rule
	pair = func(text string) *flaw {
		n, v, ok := strings.Cut(text, separator)
		if !ok {
			meant := ""
			if i := strings.IndexAny(text, "=<>:"); i >= 0 {
				meant = mended(func(s string) bool { return pair(s) == nil }, text[:i]+separator+text[i+1:])
			}
			return flawf(meant, "%q is not NAME%sVALUE", text, separator)
		}
		n, v = strings.TrimSpace(n), strings.TrimSpace(v)
		nameFlaw, valueFlaw := name(n), value(v)
		f := valueFlaw
		if nameFlaw != nil {
			if n = nameFlaw.meant; f == nil || f.doubtful {
				f = nameFlaw
			}
		}
		if valueFlaw != nil {
			v = valueFlaw.meant
		}
		if f != nil && n != "" && v != "" {
			f.meant = n + separator + v
		} else if f != nil {
			f.meant = ""
		}
		return f
	}
	return commaList(pair)
}

func taint(text string) *flaw {
	key, rest, _ := strings.Cut(text, "=")
	value, effect, ok := strings.Cut(rest, ":")
	if !ok || len(validation.IsQualifiedName(key)) > 0 || len(validation.IsValidLabelValue(value)) > 0 {
		return flawf("", "%q is not KEY=VALUE:EFFECT", text)
	}
	f := oneOf("NoSchedule", "PreferNoSchedule", "NoExecute")(effect)
	if f != nil && f.meant != "" {
		f.meant = key + "=" + value + ":" + f.meant
	}
	return f
}

// header does not show the text, which may be a credential.
func header(text string) *flaw {
	if !strings.Contains(text, ":") {
		return flawf("", "a header is not NAME:VALUE")
	}
	return nil
}

var (
	sysctlPattern    = regexp.MustCompile(`^([a-z0-9]([-_a-z0-9]*[a-z0-9])?\.)*([a-z0-9][-_a-z0-9]*)?[a-z0-9*]$`)
	namespacedSysctl = regexp.MustCompile(`^(kernel\.sem\*?$|kernel\.shm|kernel\.msg|fs\.mqueue\.|net\.)`)
)

func sysctl(text string) *flaw {
	if !sysctlPattern.MatchString(text) || !namespacedSysctl.MatchString(text) {
		return flawf("", "%q is none of the sysctls that a pod has for itself: kernel.sem, kernel.shm*, kernel.msg*, fs.mqueue.* and net.*", text)
	}
	return nil
}

// Pairs reads the elements of a flag such as feature-gates, as the kubelet does: a later name wins.
// The names come back in the order in which they first appear.
func Pairs(elements []string, separator string) (names []string, values map[string]string) {
	values = map[string]string{}
	for part := range strings.SplitSeq(strings.Join(elements, ","), ",") {
		name, value, _ := strings.Cut(part, separator)
		if name = strings.TrimSpace(name); name == "" {
			continue
		}
		if _, seen := values[name]; !seen {
			names = append(names, name)
		}
		values[name] = strings.TrimSpace(value)
	}
	return names, values
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
