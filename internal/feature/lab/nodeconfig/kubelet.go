package nodeconfig

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// This file has what a kubelet refuses once it has parsed its flags.

// CheckRuntime is what a kubelet finds out only on its host, where Docker uses systemd's cgroups.
func (f Flags) CheckRuntime() error {
	if driver := f.Get("cgroup-driver", "systemd"); driver != "systemd" && f.Get("container-runtime", "docker") == "docker" {
		return fmt.Errorf(`failed to create kubelet: misconfiguration: kubelet cgroup driver: %q is different from docker cgroup driver: "systemd"`, driver)
	}
	return nil
}

// CheckRelease refuses what the kubelet of one release does not take.
func (f Flags) CheckRelease(release string) error {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if kubeletType(release, name) == "" {
			return fmt.Errorf("unknown flag: --%s", name)
		}
	}
	if err := f.checkGates(release); err != nil {
		return err
	}
	if len(f["dynamic-config-dir"]) > 0 && !f.gateOr("DynamicKubeletConfig", release == "3.11" || f.Gate("AllAlpha")) {
		return errors.New("the DynamicKubeletConfig feature gate must be enabled in order to use the --dynamic-config-dir flag")
	}
	if f.isOn("rotate-server-certificates", false) && !f.Gate(ServingRotationGate) {
		return errors.New("invalid configuration: ServerTLSBootstrap true requires feature gate " + ServingRotationGate)
	}
	if f.Get("cloud-provider", "") == "auto-detect" && release != "3.9" {
		return errors.New(`unknown cloud provider "auto-detect"`)
	}
	if f.CPUPolicy(release) == "static" && !reservesCPU(f.Pairs("kube-reserved")) && !reservesCPU(f.Pairs("system-reserved")) {
		return errors.New("[cpumanager] unable to determine reserved CPU resources for static policy")
	}
	return nil
}

// ServingRotationGate lets a kubelet ask the cluster for its serving certificate.
const ServingRotationGate = "RotateKubeletServerCertificate"

// RequestsServingCertificate says whether the kubelet does ask. From 3.11 on, the gate alone is not enough.
func (f Flags) RequestsServingCertificate(release string) bool {
	return f.Gate(ServingRotationGate) && (release != "3.11" || f.isOn("rotate-server-certificates", false))
}

// CPUPolicy is the CPU manager's, or empty where that is off, as it is by default at 3.9.
func (f Flags) CPUPolicy(release string) string {
	switch {
	case !f.gateOr("CPUManager", release != "3.9"):
		return ""
	case f.Get("cpu-manager-policy", "") == "static":
		return "static"
	}
	return "none"
}

func reservesCPU(reserved map[string]string) bool {
	cpu, err := resource.ParseQuantity(reserved["cpu"])
	return err == nil && cpu.Sign() > 0
}

var ranges = []struct {
	names     string
	low, high int
}{
	{"event-burst event-qps kube-api-burst kube-api-qps max-open-files max-pods pods-per-core registry-burst registry-qps", 0, math.MaxInt},
	{"image-gc-high-threshold image-gc-low-threshold", 0, 100},
	{"iptables-drop-bit iptables-masquerade-bit", 0, 31},
	{"cadvisor-port healthz-port read-only-port", 0, 65535},
	{"port", 1, 65535},
	{"oom-score-adj", -1000, 1000},
	{"node-status-max-images", -1, math.MaxInt},
}

var choices = map[string][]string{
	"enforce-node-allocatable": {"pods", "kube-reserved", "system-reserved", "none"},
	"host-ipc-sources":         podSources,
	"host-network-sources":     podSources,
	"host-pid-sources":         podSources,
	"tls-min-version":          tlsVersions,
	"tls-cipher-suites":        knownCiphers,
}

var podSources = []string{"", "*", "api", "file", "http"}

func (f Flags) validate() error {
	for _, r := range ranges {
		for name := range strings.FieldsSeq(r.names) {
			if n := f.Int(name, r.low); n < r.low || n > r.high {
				return fmt.Errorf("invalid configuration: --%s %d must be between %d and %d, inclusive", name, n, r.low, r.high)
			}
		}
	}
	for name, known := range choices {
		for _, value := range csv(f[name]...) {
			if !slices.Contains(known, value) {
				return fmt.Errorf("invalid configuration: option %q specified for --%s", value, name)
			}
		}
	}
	for _, mode := range f["hairpin-mode"] {
		if !slices.Contains([]string{"none", "hairpin-veth", "promiscuous-bridge"}, mode) {
			return fmt.Errorf("invalid configuration: option %q specified for HairpinMode (--hairpin-mode)", mode)
		}
	}
	return errors.Join(f.checkRelations(), f.checkReserved(), f.checkEviction())
}

func (f Flags) checkRelations() error {
	enforced := []string{"pods"}
	if values, given := f["enforce-node-allocatable"]; given {
		enforced = csv(values...)
	}
	high, low := f.Int("image-gc-high-threshold", 85), f.Int("image-gc-low-threshold", 80)
	sync, _ := time.ParseDuration(f.Get("sync-frequency", "1m")) // the flag has been parsed
	switch {
	case len(enforced) > 0 && !f.isOn("cgroups-per-qos", true):
		return errors.New("invalid configuration: --enforce-node-allocatable is not supported unless --cgroups-per-qos is turned on")
	case len(enforced) > 1 && slices.Contains(enforced, "none"):
		return errors.New("invalid configuration: --enforce-node-allocatable may not contain additional enforcements when 'none' is specified")
	case f.Get("system-cgroups", "") != "" && f.Get("cgroup-root", "") == "":
		return errors.New("invalid configuration: --system-cgroups was specified and --cgroup-root was not")
	case low > high:
		return fmt.Errorf("failed to initialize image manager: LowThresholdPercent %d can not be higher than HighThresholdPercent %d", low, high)
	case sync <= 0:
		return fmt.Errorf("invalid sync frequency %d", sync)
	case f.isOn("make-iptables-util-chains", true) && f.Int("iptables-drop-bit", 15) == f.Int("iptables-masquerade-bit", 14):
		return errors.New("iptables-masquerade-bit and iptables-drop-bit must be different")
	}
	return nil
}

func (f Flags) checkReserved() error {
	for _, flag := range []string{"kube-reserved", "system-reserved"} {
		for name, amount := range f.Pairs(flag) {
			if !slices.Contains([]string{"cpu", "memory", "ephemeral-storage"}, name) {
				return fmt.Errorf("cannot reserve %q resource", name)
			}
			if quantity, err := resource.ParseQuantity(amount); err != nil || quantity.Sign() < 0 {
				return fmt.Errorf("cannot reserve %q of %s", amount, name)
			}
		}
	}
	return nil
}

var evictionSignals = []string{"memory.available", "allocatableMemory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree"}

func (f Flags) checkEviction() error {
	hard, soft := f.split("eviction-hard", "<"), f.split("eviction-soft", "<")
	periods, reclaims := f.Pairs("eviction-soft-grace-period"), f.Pairs("eviction-minimum-reclaim")
	for _, statements := range []map[string]string{hard, soft, periods, reclaims} {
		for signal := range statements {
			if !slices.Contains(evictionSignals, signal) {
				return fmt.Errorf("unsupported eviction signal %s", signal)
			}
		}
	}
	for _, thresholds := range []map[string]string{hard, soft} {
		for signal, value := range thresholds {
			// The real one compares a fraction with 100.
			if n, isShare := amount(value); !(n > 0 && !isShare || n >= 0 && n <= 100*100 && isShare) {
				return fmt.Errorf("eviction threshold %s must be positive: %s", signal, value)
			}
		}
	}
	for signal, value := range soft {
		if periods[signal] == "" && value != "0%" && value != "100%" {
			return fmt.Errorf("grace period must be specified for the soft eviction threshold %s", signal)
		}
	}
	for _, value := range periods {
		if period, err := time.ParseDuration(value); err != nil || period < 0 {
			return fmt.Errorf("invalid eviction grace period specified: %s", value)
		}
	}
	for signal, value := range reclaims {
		if n, isShare := amount(value); n < 0 || n == 0 && isShare {
			return fmt.Errorf("eviction minimum reclaim %s must be positive: %s", signal, value)
		}
	}
	return nil
}

// amount is a percentage or a quantity. What is neither counts as negative.
func amount(value string) (n float64, isShare bool) {
	if share, isShare := strings.CutSuffix(value, "%"); isShare {
		if n, err := strconv.ParseFloat(share, 32); err == nil {
			return n, true
		}
	}
	if quantity, err := resource.ParseQuantity(value); err == nil {
		return float64(quantity.Sign()), false
	}
	return -1, false
}
