package pools

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// field is where a kubelet flag goes in k8s.io/kubelet's KubeletConfiguration.
type field struct {
	name  string
	parse func(values []string) (any, error)
	// keepsZero is set where a zero has its effect: the field is a pointer, or zero is its default.
	keepsZero bool
}

// fields is keyed by flag.
var fields = map[string]field{
	"container-log-max-files":       {"containerLogMaxFiles", asInt32, false},
	"event-burst":                   {"eventBurst", asInt32, false},
	"event-qps":                     {"eventRecordQPS", asInt32, true},
	"eviction-max-pod-grace-period": {"evictionMaxPodGracePeriod", asInt32, true},
	"image-gc-high-threshold":       {"imageGCHighThresholdPercent", asInt32, true},
	"image-gc-low-threshold":        {"imageGCLowThresholdPercent", asInt32, true},
	"kube-api-burst":                {"kubeAPIBurst", asInt32, false},
	"kube-api-qps":                  {"kubeAPIQPS", asInt32, true},
	"max-pods":                      {"maxPods", asInt32, false},
	"node-status-max-images":        {"nodeStatusMaxImages", asInt32, true},
	"oom-score-adj":                 {"oomScoreAdj", asInt32, true},
	"pods-per-core":                 {"podsPerCore", asInt32, true},
	"registry-burst":                {"registryBurst", asInt32, false},
	"registry-qps":                  {"registryPullQPS", asInt32, true},

	"max-open-files": {"maxOpenFiles", asInt64, false},
	"pod-max-pids":   {"podPidsLimit", asInt64, true},

	"cgroups-per-qos":                        {"cgroupsPerQOS", asBool, true},
	"contention-profiling":                   {"enableContentionProfiling", asBool, true},
	"cpu-cfs-quota":                          {"cpuCFSQuota", asBool, true},
	"enable-controller-attach-detach":        {"enableControllerAttachDetach", asBool, true},
	"enable-debugging-handlers":              {"enableDebuggingHandlers", asBool, true},
	"experimental-kernel-memcg-notification": {"kernelMemcgNotification", asBool, true},
	"make-iptables-util-chains":              {"makeIPTablesUtilChains", asBool, true},
	"protect-kernel-defaults":                {"protectKernelDefaults", asBool, true},
	"serialize-image-pulls":                  {"serializeImagePulls", asBool, true},

	"cpu-cfs-quota-period":                {"cpuCFSQuotaPeriod", asDuration, false},
	"cpu-manager-reconcile-period":        {"cpuManagerReconcilePeriod", asDuration, false},
	"eviction-pressure-transition-period": {"evictionPressureTransitionPeriod", asDuration, false},
	"file-check-frequency":                {"fileCheckFrequency", asDuration, false},
	"http-check-frequency":                {"httpCheckFrequency", asDuration, false},
	"minimum-image-ttl-duration":          {"imageMinimumGCAge", asDuration, false},
	"node-status-update-frequency":        {"nodeStatusUpdateFrequency", asDuration, false},
	"runtime-request-timeout":             {"runtimeRequestTimeout", asDuration, false},
	"sync-frequency":                      {"syncFrequency", asDuration, false},
	"volume-stats-agg-period":             {"volumeStatsAggPeriod", asDuration, false},

	"container-log-max-size":  {"containerLogMaxSize", asText, false},
	"cpu-manager-policy":      {"cpuManagerPolicy", asText, false},
	"hairpin-mode":            {"hairpinMode", asText, false},
	"kube-api-content-type":   {"contentType", asText, false},
	"kube-reserved-cgroup":    {"kubeReservedCgroup", asText, false},
	"reserved-cpus":           {"reservedSystemCPUs", asText, false},
	"system-reserved-cgroup":  {"systemReservedCgroup", asText, false},
	"topology-manager-policy": {"topologyManagerPolicy", asText, false},

	"eviction-hard":              {"evictionHard", asPairs("<"), false},
	"eviction-minimum-reclaim":   {"evictionMinimumReclaim", asPairs("="), false},
	"eviction-soft":              {"evictionSoft", asPairs("<"), false},
	"eviction-soft-grace-period": {"evictionSoftGracePeriod", asPairs("="), false},
	"experimental-qos-reserved":  {"qosReserved", asPairs("="), false},
	"kube-reserved":              {"kubeReserved", asPairs("="), false},
	"qos-reserved":               {"qosReserved", asPairs("="), false},
	"system-reserved":            {"systemReserved", asPairs("="), false},

	"allowed-unsafe-sysctls":              {"allowedUnsafeSysctls", asList, false},
	"enforce-node-allocatable":            {"enforceNodeAllocatable", asList, false},
	"experimental-allowed-unsafe-sysctls": {"allowedUnsafeSysctls", asList, false},
}

// Of a flag that takes one value, the last use counts. Numbers are read as the kubelet reads them, so 010 is 8.

func asInt32(values []string) (any, error) { return asInteger(values, 32) }
func asInt64(values []string) (any, error) { return asInteger(values, 64) }

func asInteger(values []string, bits int) (any, error) {
	n, err := strconv.ParseInt(last(values), 0, bits)
	if err != nil {
		return nil, fmt.Errorf("it is not a whole number of %d bits", bits)
	}
	return n, nil
}

func asBool(values []string) (any, error) {
	on, err := strconv.ParseBool(last(values))
	if err != nil {
		return nil, errors.New("it is neither true nor false")
	}
	return on, nil
}

// duration is as it was written, but for zero, which is 0s.
type duration string

func asDuration(values []string) (any, error) {
	d, err := time.ParseDuration(last(values))
	switch {
	case err != nil:
		return nil, errors.New("it is not a duration such as 30s or 5m")
	case d == 0:
		return duration("0s"), nil
	}
	return duration(last(values)), nil
}

func asText(values []string) (any, error) { return last(values), nil }
func asList(values []string) (any, error) { return parts(values), nil }

func asPairs(separator string) func([]string) (any, error) {
	return func(values []string) (any, error) {
		pairs := map[string]string{}
		for _, part := range parts(values) {
			name, value, _ := strings.Cut(part, separator)
			if name, value = strings.TrimSpace(name), strings.TrimSpace(value); name == "" || value == "" {
				return nil, fmt.Errorf("it is not a list of NAME%sVALUE", separator)
			}
			pairs[name] = value
		}
		return pairs, nil
	}
}
