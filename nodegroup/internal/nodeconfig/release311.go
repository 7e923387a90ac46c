package nodeconfig

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/release"
)

// This file has what differs in Kubernetes v1.11.0, on which OKD 3.11 is built.

var schema311 = schema{
	nodeConfig:    nodeConfig311(),
	quotedNumbers: map[pyvalue.Kind]*regexp.Regexp{pyvalue.Int: integer},
	gatesOn:       []string{"CRIContainerLogRotation", "DynamicKubeletConfig"},
	gates:         gateNames311,
	renamed: []rename{
		{old: "experimental-allowed-unsafe-sysctls", new: "allowed-unsafe-sysctls"},
		{old: "experimental-qos-reserved", new: "qos-reserved", gate: "QOSReserved"},
	},
	readsFirstGates: true,
}

func nodeConfig311() field {
	kubelet := maps.Clone(kubeletFlags).
		one(boolean, "redirect-container-streaming rotate-server-certificates").
		one(oneOf("docker", "remote"), "container-runtime").
		one(between(-1, math.MaxInt32), "node-status-max-images").
		many(commaList(sysctl), "allowed-unsafe-sysctls").
		many(kubeletFlags["experimental-qos-reserved"].rule, "qos-reserved").
		eviction(evictionSignal311).
		many(gates311, "feature-gates")
	for _, name := range strings.Fields("enable-custom-metrics experimental-allowed-unsafe-sysctls experimental-qos-reserved rkt-api-endpoint rkt-path rkt-stage1-image") {
		delete(kubelet, name)
	}
	proxy := maps.Clone(proxyFlags).
		one(optional(portRange311), "proxy-port-range").
		many(commaList(doubtful(cidr)), "ipvs-exclude-cidrs").
		many(gates311, "feature-gates")
	known := maps.Clone(nodeConfig.fields)
	known["kubeletArguments"] = required(field{kind: pyvalue.Dict, flags: kubelet})
	known["proxyArguments"] = field{kind: pyvalue.Dict, flags: proxy}
	return object(known)
}

var gateNames311 = slices.DeleteFunc(strings.Fields(gateNames+` AttachVolumeLimit BalanceAttachedNodeVolumes CSIBlockVolume
	DynamicProvisioningScheduling ExpandInUsePersistentVolumes KubeletPluginsWatcher PodReadinessGates QOSReserved
	ResourceQuotaScopeSelectors Sysctls TokenRequestProjection VolumeSubpathEnvExpansion`), func(name string) bool { return name == "Accelerators" })

var gates311 = pairs("=", endedWith(release.V310, []string{"Accelerators"}, endedWith(release.Oldest, retiredGates, oneOf(gateNames311...))), boolean)

// pidSignal came to the 3.11 branch after v3.11.0.
const pidSignal = "pid.available"

func evictionSignal311(text string) *flaw {
	if text != pidSignal {
		return evictionSignal(text)
	}
	f := flawf("", "a v3.11.0 kubelet does not start with %s; if the nodes have a later build that knows it, use --skip-check %s", text, CheckValue)
	f.earlyBuilds = true
	return f
}

// portRange311 also takes one port, and FIRST+MORE.
func portRange311(text string) *flaw {
	first, more, hasMore := strings.Cut(strings.TrimSpace(text), "+")
	low, lowErr := strconv.Atoi(first)
	offset, offsetErr := strconv.Atoi(more)
	if lowErr == nil && (!hasMore || offsetErr == nil) {
		text = fmt.Sprintf("%d-%d", low, low+offset)
	}
	return portRange(text)
}
