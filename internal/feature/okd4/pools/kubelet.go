package pools

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/nodegroup"
)

const flagPrefix = "kubeletArguments."

// kubelet is a KubeletConfig's spec, but for its selector.
type kubelet struct {
	AutoSizingReserved *bool `json:"autoSizingReserved,omitempty"`
	// Fields has the types that the table of flags gives.
	Fields   map[string]any `json:"kubeletConfig,omitzero"`
	LogLevel *int           `json:"logLevel,omitempty"`
	TLS      *tlsProfile    `json:"tlsSecurityProfile,omitempty"`
}

func (k kubelet) empty() bool { return len(k.differences(kubelet{})) == 0 }

func (k kubelet) String() string {
	// Nothing in it can fail to be encoded.
	text, _ := json.Marshal(k)
	return string(text)
}

// differences names the fields, sorted.
func (k kubelet) differences(other kubelet) []string {
	names := slices.Concat(slices.Collect(maps.Keys(k.Fields)), slices.Collect(maps.Keys(other.Fields)))
	names = slices.DeleteFunc(names, func(name string) bool { return reflect.DeepEqual(k.Fields[name], other.Fields[name]) })
	if !reflect.DeepEqual(k.LogLevel, other.LogLevel) {
		names = append(names, "logLevel")
	}
	if !reflect.DeepEqual(k.TLS, other.TLS) {
		names = append(names, "tlsSecurityProfile")
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// loss is why a choice, or a part of it, is not exported.
type loss struct{ reason, fix string }

// convert fills the member's kubelet and taints, and reports each choice that is in neither.
func (m *member) convert() diag.Findings {
	var findings diag.Findings
	report := func(c nodegroup.Choice, l loss) {
		setting := c.Key + "=" + strings.Join(c.Values, ",")
		if c.Secret {
			setting = c.Key
		}
		findings = append(findings, m.say(checkSetting, diag.Warning, c.Where, fmt.Sprintf("%.300s %s", setting, l.reason), l.fix)...)
	}
	k, source := &m.kubelet, map[string]nodegroup.Choice{}
	k.Fields = map[string]any{}
	for _, c := range m.Choices {
		name, isFlag := strings.CutPrefix(c.Key, flagPrefix)
		// The kubelet takes either spelling.
		name = strings.ReplaceAll(name, "_", "-")
		var lost *loss
		switch f, typed := fields[name]; {
		case isFlag && typed:
			lost, source[f.name] = k.set(f, c.Values), c
		case isFlag && name == "v":
			lost = k.setLogLevel(last(c.Values))
		case isFlag && name == "register-with-taints":
			m.taints = parts(c.Values)
		case isFlag && name == "tls-cipher-suites", c.Key == "servingInfo.cipherSuites":
			lost = k.setCiphers(parts(c.Values))
		case isFlag && name == "tls-min-version", c.Key == "servingInfo.minTLSVersion":
			lost = k.setTLSVersion(last(c.Values))
		default:
			lost = new(whyNot(c.Key))
		}
		if lost != nil {
			report(c, *lost)
		}
	}
	for _, r := range k.refusals() {
		for _, name := range r.fields {
			if _, has := k.Fields[name]; has {
				delete(k.Fields, name)
				report(source[name], r.loss)
			}
		}
	}
	if k.Fields["systemReserved"] != nil {
		k.AutoSizingReserved = new(false)
	}
	if len(k.Fields) == 0 {
		k.Fields = nil
	}
	return findings
}

func (k *kubelet) set(f field, values []string) *loss {
	value, err := f.parse(values)
	switch {
	case err != nil:
		return &loss{"is not exported: " + err.Error(), "correct the value"}
	case isZero(value) && !f.keepsZero:
		return &loss{"is not exported: in " + f.name + ", OKD 4 takes a zero or empty value for none, and uses its default", "if the default will not do, choose another value"}
	}
	k.Fields[f.name] = value
	return nil
}

func isZero(value any) bool {
	v := reflect.ValueOf(value)
	return v.IsZero() || value == duration("0s") || (v.Kind() == reflect.Map || v.Kind() == reflect.Slice) && v.Len() == 0
}

func (k *kubelet) setLogLevel(text string) *loss {
	level, err := strconv.Atoi(text)
	if err != nil || level < 0 || level > 10 {
		return &loss{"is not exported: logLevel takes 0 to 10", "choose a level in that range"}
	}
	k.LogLevel = &level
	return nil
}

// refusal is fields that are each well-formed, and together keep a kubelet of today from starting.
type refusal struct {
	fields []string
	loss
}

func (k *kubelet) refusals() []refusal {
	var refusals []refusal
	refuse := func(reason, fix string, fields ...string) {
		refusals = append(refusals, refusal{fields, loss{"is not exported: " + reason, fix}})
	}
	number := func(name string, fallback int64) int64 {
		if n, ok := k.Fields[name].(int64); ok {
			return n
		}
		return fallback
	}
	const low, high = "imageGCLowThresholdPercent", "imageGCHighThresholdPercent"
	if l, h := number(low, 80), number(high, 85); l >= h {
		refuse(fmt.Sprintf("the kubelet does not start unless the low threshold, %d, is below the high one, %d", l, h), "set both thresholds, the low one lower", low, high)
	}
	enforced, _ := k.Fields["enforceNodeAllocatable"].([]string)
	for _, reserve := range []string{"kube", "system"} {
		if slices.Contains(enforced, reserve+"-reserved") && k.Fields[reserve+"ReservedCgroup"] == nil {
			refuse("enforcing "+reserve+"-reserved needs a cgroup", "set "+reserve+"-reserved-cgroup to one that 4's nodes have, or enforce pods alone", "enforceNodeAllocatable")
		}
	}
	if cgroup, _ := k.Fields["systemReservedCgroup"].(string); cmp.Or(cgroup, systemCgroup) != systemCgroup {
		refuse("the system's cgroup on 4 is "+systemCgroup, "name that one, or none", "systemReservedCgroup")
		if slices.Contains(enforced, "system-reserved") {
			refuse("it depends on system-reserved-cgroup", "mend that first", "enforceNodeAllocatable")
		}
	}
	if k.Fields["cgroupsPerQOS"] == false && !slices.Equal(enforced, []string{"none"}) {
		refuse("the kubelet does not start with it while it enforces the node's allocatable resources", "leave it out, or set enforce-node-allocatable to none", "cgroupsPerQOS")
	}
	return refusals
}

const systemCgroup = "/system.slice"

func last(values []string) string { return values[len(values)-1] }

// parts joins the uses of a flag that takes a list.
func parts(values []string) []string {
	var all []string
	for part := range strings.SplitSeq(strings.Join(values, ","), ",") {
		if part = strings.TrimSpace(part); part != "" {
			all = append(all, part)
		}
	}
	return all
}
