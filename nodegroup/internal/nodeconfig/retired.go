package nodeconfig

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/release"
)

// This file has what a 3.9 kubelet takes and a 3.10 kubelet does not start with.

const (
	// RetiredConfigFlag named a folder with the kubelet's own configuration file.
	RetiredConfigFlag = "init-config-dir"
	// RetiredProvider ran the kubelet without a cloud provider.
	RetiredProvider = "auto-detect"
)

// 3.10 does by default what the first and the last of these switched on.
var retiredGates = []string{"AllowExtTrafficLocalEndpoints", "KubeletConfigFile", "PVCProtection"}

// Retirement is something that a node has to go without.
type Retirement struct {
	// Key is the flag's dotted key, and Rest what stays of its value, or None.
	Key  string
	Rest pyvalue.Value
	// What names it for a person.
	What string
	// Loses is true if the node then behaves otherwise.
	Loses bool
}

// Retired lists what has to go from a 3.9 node's configuration.
func Retired(document pyvalue.Value) []Retirement {
	kubelet := kubeletOf(document)
	var retired []Retirement
	retire := func(name, what string) {
		retired = append(retired, Retirement{Key: "kubeletArguments." + name, What: what, Loses: name == RetiredConfigFlag})
	}
	for _, name := range []string{RetiredConfigFlag, "require-kubeconfig"} {
		if _, given := kubelet.flags.Get(name); given {
			retire(name, "the flag "+name)
		}
	}
	if kubelet.last("cloud-provider", "") == RetiredProvider {
		retire("cloud-provider", "cloud-provider="+RetiredProvider)
	}
	// 3.9 ignores the policy, since its CPU manager is off by default.
	if lacksReservedCPU(document) {
		retire("cpu-manager-policy", "cpu-manager-policy=static without reserved CPU")
	}

	var kept, gone []string
	for _, gate := range kubelet.parts("feature-gates") {
		name, _, _ := strings.Cut(gate, "=")
		if name = strings.TrimSpace(name); slices.Contains(retiredGates, name) {
			gone = append(gone, name)
		} else {
			kept = append(kept, gate)
		}
	}
	if len(gone) > 0 {
		retire("feature-gates", "the feature gate "+strings.Join(gone, " and "))
		if len(kept) > 0 {
			retired[len(retired)-1].Rest = pyvalue.NewStrings([]string{strings.Join(kept, ",")})
		}
	}
	return retired
}

// endedWith explains the gates that a release was the last to have, where the rule would look for a misspelling.
func endedWith(last *release.Release, ended []string, r rule) rule {
	return func(name string) *flaw {
		if slices.Contains(ended, name) {
			return flawf("", "the gate %s ended with %s, and a node does not start with it", name, last)
		}
		return r(name)
	}
}
