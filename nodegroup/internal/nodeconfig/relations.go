package nodeconfig

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/pyvalue"
)

// relations checks flags that depend on each other. The kubelet and the proxy find most of these faults only as they start.
func (c *checker) relations(document pyvalue.Value) {
	kubelet, proxy := kubeletOf(document), argumentsOf(document, "proxyArguments")
	c.imageCollection(kubelet)
	c.softEviction(kubelet)
	c.enforcement(kubelet)
	c.markBits(kubelet, proxy)
	c.logRotation(kubelet)
	c.syncPeriods(document, proxy)
	if lacksReservedCPU(document) {
		c.refuseFlag("cpu-manager-policy", "the static policy needs reserved CPU, and neither kube-reserved nor system-reserved has any")
	}
	if len(kubelet.values("dynamic-config-dir")) > 0 && !c.gateOn(kubelet, "DynamicKubeletConfig") {
		c.refuseFlag("dynamic-config-dir", "it needs the feature gate DynamicKubeletConfig")
	}
	if kubelet.last("system-cgroups", "") != "" && kubelet.last("cgroup-root", "") == "" {
		c.refuseFlag("system-cgroups", "it needs cgroup-root")
	}
	if kubelet.on("exit-on-lock-contention", false) && kubelet.last("lock-file", "") == "" {
		c.refuseFlag("exit-on-lock-contention", "it needs lock-file")
	}
}

// gateOn reports whether a feature gate is on, by the kubelet's flags or by the release's default.
func (c *checker) gateOn(kubelet arguments, name string) bool {
	return kubelet.gate(name, slices.Contains(c.schema.gatesOn, name))
}

// refuseFlag adds a problem with a kubelet flag. meant is the corrected value, if one is known.
func (c *checker) refuseFlag(name, reason string, meant ...string) {
	p := Problem{Check: CheckValue, Key: "kubeletArguments." + name, Reason: reason}
	if len(meant) > 0 {
		p.MeantValue = pyvalue.NewStrings(meant)
	}
	c.add(p)
}

func (c *checker) imageCollection(kubelet arguments) {
	level := func(name, fallback string) (n int64, spoken string, ok bool) {
		text := kubelet.last(name, fallback)
		n, _ = strconv.ParseInt(text, 0, 64)
		spoken = strconv.FormatInt(n, 10)
		if len(kubelet.values(name)) == 0 {
			spoken += " by default"
		}
		return n, spoken, percent(text) == nil
	}
	low, lowSpoken, lowOK := level("image-gc-low-threshold", "80")
	high, highSpoken, highOK := level("image-gc-high-threshold", "85")
	if lowOK && highOK && low > high {
		c.refuseFlag("image-gc-low-threshold", fmt.Sprintf("it is %s, above image-gc-high-threshold, which is %s", lowSpoken, highSpoken),
			strconv.FormatInt(max(high-5, 0), 10))
	}
}

func (c *checker) softEviction(kubelet arguments) {
	signals, limits := Pairs(kubelet.values("eviction-soft"), "<")
	periods := kubelet.values("eviction-soft-grace-period")
	_, graced := Pairs(periods, "=")
	var missing []string
	for _, signal := range signals {
		known := evictionSignal(signal) == nil || signal == pidSignal
		if _, ok := graced[signal]; !ok && known && limits[signal] != "0%" && limits[signal] != "100%" {
			missing = append(missing, signal)
			periods = append(periods, signal+"=1m30s")
		}
	}
	if len(missing) > 0 {
		c.refuseFlag("eviction-soft-grace-period", "each signal of eviction-soft needs a grace period, and there is none for "+strings.Join(missing, ", "), periods...)
	}
}

func (c *checker) enforcement(kubelet arguments) {
	const name = "enforce-node-allocatable"
	enforced := kubelet.parts(name)
	// OKD empties the flag itself, but only beside this very spelling.
	if len(kubelet.values(name)) == 0 && !slices.Equal(kubelet.values("cgroups-per-qos"), []string{"false"}) {
		enforced = []string{"pods"}
	}
	if len(enforced) > 0 && !kubelet.on("cgroups-per-qos", true) {
		c.refuseFlag(name, "it must be empty while cgroups-per-qos is off", "")
	} else if len(enforced) > 1 && slices.Contains(enforced, "none") {
		c.refuseFlag(name, "none must stand alone")
	}
}

func (c *checker) markBits(kubelet, proxy arguments) {
	// OKD gives the kubelet the bit of its own proxy, unless the proxy has been given the kubelet's.
	usual := "0"
	if slices.Equal(proxy.values("iptables-masquerade-bit"), []string{"14"}) {
		usual = "14"
	}
	masquerade, masqueradeErr := strconv.ParseInt(kubelet.last("iptables-masquerade-bit", usual), 0, 32)
	drop, dropErr := strconv.ParseInt(kubelet.last("iptables-drop-bit", "15"), 0, 32)
	if masqueradeErr == nil && dropErr == nil && masquerade == drop && kubelet.on("make-iptables-util-chains", true) {
		c.refuseFlag("iptables-drop-bit", fmt.Sprintf("it must differ from iptables-masquerade-bit, and both are %d", drop))
	}
}

func (c *checker) logRotation(kubelet arguments) {
	if kubelet.last("container-runtime", "") != "remote" || !c.gateOn(kubelet, "CRIContainerLogRotation") {
		return
	}
	if files, err := strconv.ParseInt(kubelet.last("container-log-max-files", ""), 0, 32); err == nil && files < 2 {
		c.refuseFlag("container-log-max-files", "the kubelet rotates the runtime's logs, and needs at least 2 files for that", "2")
	}
	if quantity(kubelet.last("container-log-max-size", "10Mi")) != nil {
		c.refuseFlag("container-log-max-size", "the kubelet rotates the runtime's logs, and needs a size for that")
	}
}

func (c *checker) syncPeriods(document pyvalue.Value, proxy arguments) {
	longest, longestErr := time.ParseDuration(proxy.last("iptables-sync-period", cmp.Or(textAt(document, "iptablesSyncPeriod"), "30s")))
	shortest, shortestErr := time.ParseDuration(proxy.last("iptables-min-sync-period", ""))
	if longestErr == nil && shortestErr == nil && shortest > longest && proxy.last("proxy-mode", "iptables") == "iptables" {
		c.add(Problem{Check: CheckValue, Key: "proxyArguments.iptables-min-sync-period", Reason: fmt.Sprintf("it is longer than the proxy's sync period, which is %s", longest)})
	}
}
