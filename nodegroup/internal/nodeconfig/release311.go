package nodeconfig

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
)

// This file has what differs in Kubernetes v1.11.0, on which OKD 3.11 is built.

// Check311 is Check for a 3.11 node.
func Check311(document pyvalue.Value) []Problem { return check(nodeConfig311(), "1.11", document) }

func nodeConfig311() field {
	kubelet := maps.Clone(kubeletFlags).
		one(boolean, "redirect-container-streaming").
		one(between(-1, math.MaxInt32), "node-status-max-images").
		many(anyText, "allowed-unsafe-sysctls").
		many(kubeletFlags["experimental-qos-reserved"].rule, "qos-reserved").
		many(gates311, "feature-gates")
	for _, name := range strings.Fields("enable-custom-metrics experimental-allowed-unsafe-sysctls experimental-qos-reserved rkt-api-endpoint rkt-path rkt-stage1-image") {
		delete(kubelet, name)
	}
	known := maps.Clone(nodeConfig.fields)
	known["kubeletArguments"] = field{kind: pyvalue.Dict, flags: kubelet}
	known["proxyArguments"] = field{kind: pyvalue.Dict, flags: maps.Clone(proxyFlags).many(commaList(cidr), "ipvs-exclude-cidrs").many(gates311, "feature-gates")}
	return object(known)
}

var gates311 = gatesNamed(slices.DeleteFunc(strings.Fields(gateNames+` AttachVolumeLimit BalanceAttachedNodeVolumes CSIBlockVolume
	DynamicProvisioningScheduling ExpandInUsePersistentVolumes KubeletPluginsWatcher PodReadinessGates QOSReserved
	ResourceQuotaScopeSelectors Sysctls TokenRequestProjection VolumeSubpathEnvExpansion`), func(name string) bool { return name == "Accelerators" }))
