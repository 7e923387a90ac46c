package nodeconfig

import (
	"math"
	"strings"

	"github.com/okdup/okdup/internal/release"
)

// The flags, their types and their ranges are those of Kubernetes v1.10.0, on which OKD 3.10 is built.
// OKD's validation knows fewer flags than the kubelet: none of the logger's, cAdvisor's or the clouds'.

// flag is what one command-line flag accepts.
type flag struct {
	rule rule
	// repeats is set if several values add up. Otherwise the last one wins.
	repeats bool
}

// flagSet is a program's flags by name.
type flagSet map[string]flag

func (s flagSet) one(r rule, names string) flagSet  { return s.add(flag{rule: r}, names) }
func (s flagSet) many(r rule, names string) flagSet { return s.add(flag{r, true}, names) }

func (s flagSet) add(f flag, names string) flagSet {
	for _, name := range strings.Fields(names) {
		s[name] = f
	}
	return s
}

// TakesOne reports whether a dotted key is a known flag of whose values only the last counts.
func TakesOne(key string) bool {
	parent, name, _ := strings.Cut(key, ".")
	f, known := nodeConfig.fields[parent].flags[name]
	return known && !f.repeats
}

var (
	evictionSignal = oneOf("memory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available",
		"imagefs.inodesFree", "allocatableMemory.available")
	cloudProvider = optional(oneOf("aws", "azure", "cloudstack", "external", "gce", "openstack", "ovirt", "photon", "vsphere"))
	tlsVersion    = optional(oneOf("VersionTLS10", "VersionTLS11", "VersionTLS12"))
	cipherSuite   = oneOf(cipherSuites()...)
	gates         = pairs("=", endedWith(release.Oldest, retiredGates, oneOf(strings.Fields(gateNames)...)), boolean)
)

const gateNames = `APIListChunking APIResponseCompression Accelerators AdvancedAuditing AllAlpha AppArmor BlockVolume
	CPUManager CRIContainerLogRotation CSIPersistentVolume CustomPodDNS CustomResourceSubresources
	CustomResourceValidation DebugContainers DevicePlugins DynamicKubeletConfig EnableEquivalenceClassCache
	ExpandPersistentVolumes ExperimentalCriticalPodAnnotation ExperimentalHostUserNamespaceDefaulting
	GCERegionalPersistentDisk HugePages HyperVContainer Initializers LocalStorageCapacityIsolation MountContainers
	MountPropagation PersistentLocalVolumes PodPriority PodShareProcessNamespace ReadOnlyAPIDataVolumes
	ResourceLimitsPriorityFunction RotateKubeletClientCertificate RotateKubeletServerCertificate RunAsGroup
	ScheduleDaemonSetPods ServiceNodeExclusion ServiceProxyAllowExternalIPs StorageObjectInUseProtection
	StreamingProxyRedirects SupportIPVSProxyMode SupportPodPidsLimit TaintBasedEvictions TaintNodesByCondition
	TokenRequest VolumeScheduling VolumeSubpath`

func cipherSuites() []string {
	names := []string{"TLS_RSA_WITH_3DES_EDE_CBC_SHA", "TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA",
		"TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305", "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305"}
	for _, exchange := range []string{"RSA", "ECDHE_RSA", "ECDHE_ECDSA"} {
		for _, cipher := range strings.Fields("RC4_128_SHA AES_128_CBC_SHA AES_256_CBC_SHA AES_128_CBC_SHA256 AES_128_GCM_SHA256 AES_256_GCM_SHA384") {
			names = append(names, "TLS_"+exchange+"_WITH_"+cipher)
		}
	}
	return names
}

var kubeletFlags = flagSet{}.
	one(boolean, `allow-privileged anonymous-auth cgroups-per-qos containerized contention-profiling cpu-cfs-quota
		docker-disable-shared-pid enable-controller-attach-detach enable-custom-metrics enable-debugging-handlers
		enable-server exit-on-lock-contention experimental-allocatable-ignore-eviction
		experimental-check-node-capabilities-before-mount experimental-dockershim experimental-fail-swap-on
		experimental-kernel-memcg-notification fail-swap-on keep-terminated-pod-volumes make-iptables-util-chains
		protect-kernel-defaults really-crash-for-testing register-node register-schedulable rotate-certificates runonce
		serialize-image-pulls`).
	one(anyDuration, `authentication-token-webhook-cache-ttl authorization-webhook-cache-authorized-ttl
		authorization-webhook-cache-unauthorized-ttl cpu-manager-reconcile-period eviction-pressure-transition-period
		file-check-frequency http-check-frequency image-pull-progress-deadline minimum-container-ttl-duration
		minimum-image-ttl-duration node-status-update-frequency runtime-request-timeout
		streaming-connection-idle-timeout volume-stats-agg-period`).
	one(period, "sync-frequency").
	one(count, "event-burst event-qps kube-api-burst kube-api-qps max-pods pods-per-core registry-burst registry-qps").
	one(anyInt, "container-log-max-files eviction-max-pod-grace-period maximum-dead-containers maximum-dead-containers-per-container").
	one(preferably(anyInt, count), "network-plugin-mtu").
	one(between(0, math.MaxInt64), "max-open-files").
	one(between(math.MinInt64, math.MaxInt64), "pod-max-pids").
	one(percent, "image-gc-high-threshold image-gc-low-threshold").
	one(between(0, 31), "iptables-drop-bit iptables-masquerade-bit").
	one(between(-1000, 1000), "oom-score-adj").
	one(port, "port").
	one(portOrZero, "cadvisor-port healthz-port read-only-port").
	one(number, "chaos-chance").
	one(doubtful(quantity), "container-log-max-size").
	one(optional(address), "address healthz-bind-address").
	one(doubtful(optional(address)), "node-ip").
	one(doubtful(optional(cidr)), "non-masquerade-cidr pod-cidr").
	one(forced("true"), "authentication-token-webhook").
	one(forced("Webhook"), "authorization-mode").
	one(oneOf("cgroupfs", "systemd"), "cgroup-driver").
	one(oneOf("docker", "remote", "rkt"), "container-runtime").
	one(doubtful(oneOf("none", "static")), "cpu-manager-policy").
	one(oneOf("hairpin-veth", "none", "promiscuous-bridge"), "hairpin-mode").
	one(tlsVersion, "tls-min-version").
	one(cloudProvider, "cloud-provider").
	one(anyText, `bootstrap-checkpoint-path bootstrap-kubeconfig cert-dir cgroup-root client-ca-file cloud-config
		cluster-domain cni-bin-dir cni-conf-dir config container-runtime-endpoint docker-endpoint dynamic-config-dir
		experimental-bootstrap-kubeconfig experimental-dockershim-root-directory experimental-mounter-path
		hostname-override image-service-endpoint kube-api-content-type kube-reserved-cgroup kubeconfig kubelet-cgroups
		lock-file manifest-url master-service-namespace network-plugin pod-infra-container-image pod-manifest-path
		provider-id resolv-conf rkt-api-endpoint rkt-path rkt-stage1-image root-dir runtime-cgroups seccomp-profile-root
		system-cgroups system-reserved-cgroup tls-cert-file tls-private-key-file volume-plugin-dir`).
	many(anyText, "node-labels").
	many(commaList(header), "manifest-url-header").
	many(commaList(sysctl), "experimental-allowed-unsafe-sysctls").
	many(commaList(oneOf("*", "api", "file", "http")), "host-ipc-sources host-network-sources host-pid-sources").
	many(commaList(doubtful(address)), "cluster-dns").
	many(wholeList(cipherSuite), "tls-cipher-suites").
	many(wholeList(oneOf("pods", "system-reserved", "kube-reserved", "none")), "enforce-node-allocatable").
	many(wholeList(taint), "register-with-taints").
	many(gates, "feature-gates").
	many(pairs("=", oneOf("cpu", "memory", "ephemeral-storage"), quantity), "kube-reserved system-reserved").
	many(pairs("=", oneOf("memory"), wholeShare), "experimental-qos-reserved").
	eviction(evictionSignal)

// eviction adds the flags that name eviction signals.
func (s flagSet) eviction(signal rule) flagSet {
	return s.
		many(pairs("<", signal, evictionThreshold), "eviction-hard eviction-soft").
		many(pairs("=", signal, duration), "eviction-soft-grace-period").
		many(pairs("=", signal, minimumReclaim), "eviction-minimum-reclaim")
}

// OKD's proxy is not validated as kube-proxy is, and has no IPVS mode.
var proxyFlags = flagSet{}.
	one(boolean, "cleanup cleanup-iptables cleanup-ipvs masquerade-all profiling").
	one(anyDuration, `config-sync-period conntrack-tcp-timeout-close-wait conntrack-tcp-timeout-established
		iptables-min-sync-period iptables-sync-period ipvs-min-sync-period ipvs-sync-period udp-timeout`).
	one(preferably(anyInt, count), "conntrack-max conntrack-max-per-core conntrack-min kube-api-burst").
	one(preferably(anyInt, between(0, 31)), "iptables-masquerade-bit").
	one(preferably(anyInt, between(-1000, 1000)), "oom-score-adj").
	one(portOrZero, "healthz-port").
	one(number, "kube-api-qps").
	one(optional(address), "bind-address healthz-bind-address").
	one(optional(cidr), "cluster-cidr").
	one(oneOf("iptables", "userspace"), "proxy-mode").
	one(optional(portRange), "proxy-port-range").
	one(anyText, `config hostname-override ipvs-scheduler kube-api-content-type kubeconfig master metrics-bind-address
		resource-container write-config-to`).
	many(commaList(doubtful(cidr)), "nodeport-addresses").
	many(gates, "feature-gates")
