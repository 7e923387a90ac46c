package nodeconfig

import (
	_ "embed"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

//go:embed flags.txt
var flagTable string

// anyRelease stands for the names that some release has.
const anyRelease = ""

// entry is a name in one of the table's sets, at one release.
type entry struct{ set, release, name string }

var types = sync.OnceValue(func() map[entry]string {
	types := map[entry]string{}
	for line := range strings.Lines(flagTable) {
		words := strings.Fields(line)
		if words[0] == "#" {
			continue
		}
		for _, release := range append(strings.Split(words[1], ","), anyRelease) {
			for _, name := range words[3:] {
				types[entry{words[0], release, name}] = words[2]
			}
		}
	}
	return types
})

// checkValue parses a value as a flag of that type does.
func checkValue(kind, release, value string) error {
	var err error
	switch kind {
	case "string":
	case "bool":
		_, err = strconv.ParseBool(value)
	case "int32":
		err = checkInt(value, 32)
	case "int64":
		err = checkInt(value, 64)
	case "float":
		_, err = strconv.ParseFloat(value, 64)
	case "duration":
		_, err = time.ParseDuration(value)
	case "ip":
		if value != "" && net.ParseIP(value) == nil {
			err = fmt.Errorf("%q is not a valid IP address", value)
		}
	case "ports":
		err = checkPorts(release, value)
	case "taints":
		for _, taint := range csv(value) {
			err = errors.Join(err, checkTaint(taint))
		}
	default:
		for _, item := range items(value) {
			err = errors.Join(err, checkPair(kind, item))
		}
	}
	return err
}

// checkInt refuses the underscores that Go has since learned.
func checkInt(value string, bits int) error {
	_, err := strconv.ParseInt(strings.ReplaceAll(value, "_", "?"), 0, bits)
	return err
}

var portRange = regexp.MustCompile(`^(\d+)(?:([-+])(\d+))?$`)

func checkPorts(release, value string) error {
	if value == "" {
		return nil
	}
	match := portRange.FindStringSubmatch(value)
	if match == nil || match[2] != "-" && release != "3.11" {
		return fmt.Errorf("%q is not a valid port range", value)
	}
	// They are digits, or the second is empty.
	low, _ := strconv.Atoi(match[1])
	high, _ := strconv.Atoi(match[3])
	if match[2] != "-" {
		high += low
	}
	if high < low || high > 65535 {
		return fmt.Errorf("%q is not a valid port range", value)
	}
	return nil
}

var taintSpec = regexp.MustCompile(`^([^=]+)=([^=:]*):(NoSchedule|PreferNoSchedule|NoExecute)$`)

func checkTaint(taint string) error {
	match := taintSpec.FindStringSubmatch(taint)
	if match == nil || len(validation.IsQualifiedName(match[1])) > 0 || len(validation.IsValidLabelValue(match[2])) > 0 {
		return fmt.Errorf("invalid taint spec: %s", taint)
	}
	return nil
}

var separators = map[string]string{"thresholds": "<", "headers": ":", "pairs": "=", "gates": "=", "labels": "="}

func checkPair(kind, item string) error {
	_, value, ok := strings.Cut(item, separators[kind])
	switch {
	case kind == "labels":
		return nil
	case !ok:
		return fmt.Errorf("malformed pair, expect string%sstring", separators[kind])
	case kind == "gates":
		_, err := strconv.ParseBool(strings.TrimSpace(value))
		return err
	}
	return nil
}

// items passes over empty parts, as the flags of pairs do.
func items(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
}

// csv keeps them, as the flags of lists do.
func csv(values ...string) []string {
	var parts []string
	for _, value := range values {
		if value != "" {
			parts = append(parts, strings.Split(value, ",")...)
		}
	}
	return parts
}

// GateOfOtherRelease says whether a feature gate came after this release, or went before it.
func GateOfOtherRelease(name, release string) bool {
	return types()[entry{"gate", anyRelease, name}] != "" && types()[entry{"gate", release, name}] == ""
}
