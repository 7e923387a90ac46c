package nodeconfig

import (
	_ "embed"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Flags maps each kubelet flag, without its dashes, to the values that it was given.
type Flags map[string][]string

//go:embed kubelet-flags.txt
var flagTable string

var flagTypes = sync.OnceValue(func() map[string]string {
	types := map[string]string{}
	for line := range strings.Lines(flagTable) {
		if words := strings.Fields(line); len(words) > 1 && words[0] != "#" {
			for _, name := range words[1:] {
				types[name] = words[0]
			}
		}
	}
	return types
})

// ParseFlags reads a kubelet's command line and refuses what the kubelet would.
func ParseFlags(args []string) (Flags, error) {
	flags := Flags{}
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			return nil, fmt.Errorf("unknown command: %s", args[i])
		}
		name, value, joined := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		switch {
		case !strings.HasPrefix(args[i], "--"+name) && name != "v":
			return nil, fmt.Errorf("unknown shorthand flag or bad flag syntax: %s", args[i])
		case joined:
		case flagTypes()[name] == "bool":
			value = "true"
		case i+1 < len(args):
			i++
			value = args[i]
		default:
			return nil, fmt.Errorf("flag needs an argument: --%s", name)
		}
		if err := checkFlag(name, value); err != nil {
			return nil, err
		}
		flags[name] = append(flags[name], value)
	}
	return flags, flags.checkRanges()
}

// Get is the flag's last value, or the fallback.
func (f Flags) Get(name, fallback string) string {
	if values := f[name]; len(values) > 0 {
		return values[len(values)-1]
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

// Pairs merges all values of a flag that holds "a=b,c=d".
func (f Flags) Pairs(name string) map[string]string {
	pairs := map[string]string{}
	for _, item := range items(strings.Join(f[name], ",")) {
		key, value, _ := strings.Cut(item, "=")
		pairs[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	return pairs
}

// Gate says whether a feature gate was switched on.
func (f Flags) Gate(name string) bool {
	on, _ := strconv.ParseBool(f.Pairs("feature-gates")[name])
	return on
}

// CheckRuntime is what a kubelet finds out only on its host, where Docker uses systemd's cgroups.
func (f Flags) CheckRuntime() error {
	if driver := f.Get("cgroup-driver", "systemd"); driver != "systemd" && f.Get("container-runtime", "docker") == "docker" {
		return fmt.Errorf(`failed to create kubelet: misconfiguration: kubelet cgroup driver: %q is different from docker cgroup driver: "systemd"`, driver)
	}
	return nil
}

// CheckRelease refuses the flags that came or went with 3.11.
func (f Flags) CheckRelease(release string) error {
	foreign := "allowed-unsafe-sysctls node-status-max-images qos-reserved redirect-container-streaming"
	if release == "3.11" {
		foreign = "enable-custom-metrics experimental-allowed-unsafe-sysctls experimental-qos-reserved rkt-api-endpoint rkt-path rkt-stage1-image"
	}
	for name := range strings.FieldsSeq(foreign) {
		if _, given := f[name]; given {
			return fmt.Errorf("unknown flag: --%s", name)
		}
	}
	return nil
}

func (f Flags) checkRanges() error {
	high, low := f.Int("image-gc-high-threshold", 85), f.Int("image-gc-low-threshold", 80)
	switch {
	case high < 0 || high > 100 || low < 0 || low > 100:
		return errors.New("invalid configuration: image GC thresholds must be between 0 and 100, inclusive")
	case low > high:
		return fmt.Errorf("failed to initialize image manager: LowThresholdPercent %d can not be higher than HighThresholdPercent %d", low, high)
	case f.Int("max-pods", 0) < 0 || f.Int("pods-per-core", 0) < 0:
		return errors.New("invalid configuration: --max-pods and --pods-per-core must not be negative")
	case f.Int("port", 10250) < 1 || f.Int("port", 10250) > 65535:
		return errors.New("invalid configuration: --port must be between 1 and 65535, inclusive")
	}
	for _, threshold := range items(strings.Join(f["eviction-soft"], ",")) {
		if signal, _, _ := strings.Cut(threshold, "<"); f.Pairs("eviction-soft-grace-period")[signal] == "" {
			return fmt.Errorf("grace period must be specified for the soft eviction threshold %s", signal)
		}
	}
	return nil
}

func checkFlag(name, value string) error {
	var err error
	switch kind := flagTypes()[name]; kind {
	case "":
		return fmt.Errorf("unknown flag: --%s", name)
	case "string":
	case "bool":
		_, err = strconv.ParseBool(value)
	case "int":
		_, err = strconv.ParseInt(value, 0, 64)
	case "duration":
		_, err = time.ParseDuration(value)
	default:
		for _, item := range items(value) {
			err = errors.Join(err, checkItem(kind, item))
		}
	}
	if err != nil {
		return fmt.Errorf("invalid argument %q for --%s: %w", value, name, err)
	}
	return nil
}

func checkItem(kind, item string) error {
	separator := "="
	if kind == "thresholds" {
		separator = "<"
	}
	key, value, ok := strings.Cut(item, separator)
	if !ok {
		return fmt.Errorf("malformed pair, expect string%sstring", separator)
	}
	key, value = strings.TrimSpace(key), strings.TrimSpace(value)
	var err error
	switch kind {
	case "gates":
		_, err = strconv.ParseBool(value)
	case "labels":
		if problems := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); len(problems) > 0 {
			err = errors.New(problems[0])
		}
	default:
		_, err = resource.ParseQuantity(strings.TrimSuffix(value, "%"))
	}
	return err
}

func items(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
}
