package nodeconfig

import (
	"math"
	"strings"
)

// The flags, their types and their ranges are those of Kubernetes v1.10.0, on which OKD 3.10 is built.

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
		"imagefs.inodesFree", "allocatableMemory.available", "allocatableNodeFs.available", "pid.available")
	tlsVersion  = optional(oneOf("VersionTLS10", "VersionTLS11", "VersionTLS12"))
	cipherSuite = oneOf(cipherSuites()...)
	gates       = gatesNamed(strings.Fields(gateNames))
)

func gatesNamed(names []string) rule { return pairs("=", doubtful(oneOf(names...)), boolean) }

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
	one(boolean, `allow-privileged alsologtostderr anonymous-auth authentication-token-webhook cgroups-per-qos
		containerized contention-profiling cpu-cfs-quota docker-disable-shared-pid docker-only docker-tls
		enable-controller-attach-detach enable-custom-metrics enable-debugging-handlers enable-load-reader enable-server
		exit-on-lock-contention experimental-allocatable-ignore-eviction experimental-check-node-capabilities-before-mount
		experimental-dockershim experimental-fail-swap-on experimental-kernel-memcg-notification fail-swap-on
		keep-terminated-pod-volumes log-cadvisor-usage logtostderr make-iptables-util-chains protect-kernel-defaults
		really-crash-for-testing register-node register-schedulable rotate-certificates runonce serialize-image-pulls
		storage-driver-secure`).
	one(duration, `authentication-token-webhook-cache-ttl authorization-webhook-cache-authorized-ttl
		authorization-webhook-cache-unauthorized-ttl cpu-manager-reconcile-period eviction-pressure-transition-period
		file-check-frequency global-housekeeping-interval housekeeping-interval http-check-frequency
		image-pull-progress-deadline log-flush-frequency minimum-container-ttl-duration minimum-image-ttl-duration
		node-status-update-frequency runtime-request-timeout storage-driver-buffer-duration
		streaming-connection-idle-timeout sync-frequency volume-stats-agg-period`).
	one(count, `event-burst event-qps kube-api-burst kube-api-qps max-pods network-plugin-mtu pods-per-core
		registry-burst registry-qps v`).
	one(anyInt, `application-metrics-count-limit container-log-max-files eviction-max-pod-grace-period
		maximum-dead-containers maximum-dead-containers-per-container`).
	one(between(0, math.MaxInt64), "max-open-files").
	one(between(math.MinInt64, math.MaxInt64), "pod-max-pids").
	one(percent, "image-gc-high-threshold image-gc-low-threshold").
	one(between(0, 31), "iptables-drop-bit iptables-masquerade-bit").
	one(between(-1000, 1000), "oom-score-adj").
	one(between(1, 65535), "port").
	one(portOrZero, "cadvisor-port healthz-port read-only-port").
	one(number, "chaos-chance").
	one(quantity, "container-log-max-size").
	one(optional(address), "address healthz-bind-address node-ip").
	one(optional(cidr), "non-masquerade-cidr pod-cidr").
	one(oneOf("AlwaysAllow", "Webhook"), "authorization-mode").
	one(oneOf("cgroupfs", "systemd"), "cgroup-driver").
	one(oneOf("docker", "remote", "rkt"), "container-runtime").
	one(oneOf("none", "static"), "cpu-manager-policy").
	one(oneOf("hairpin-veth", "none", "promiscuous-bridge"), "hairpin-mode").
	one(tlsVersion, "tls-min-version").
	one(optional(word), "cloud-provider").
	one(anyText, `azure-container-registry-config boot-id-file bootstrap-checkpoint-path bootstrap-kubeconfig cert-dir
		cgroup-root client-ca-file cloud-config cluster-domain cni-bin-dir cni-conf-dir config container-hints
		container-runtime-endpoint containerd docker docker-endpoint docker-env-metadata-whitelist docker-root
		docker-tls-ca docker-tls-cert docker-tls-key dynamic-config-dir event-storage-age-limit event-storage-event-limit
		experimental-bootstrap-kubeconfig experimental-dockershim-root-directory experimental-mounter-path
		google-json-key hostname-override image-service-endpoint kube-api-content-type kube-reserved-cgroup kubeconfig
		kubelet-cgroups lock-file log-backtrace-at log-dir machine-id-file manifest-url master-service-namespace
		network-plugin pod-infra-container-image pod-manifest-path provider-id resolv-conf rkt-api-endpoint rkt-path
		rkt-stage1-image root-dir runtime-cgroups seccomp-profile-root stderrthreshold storage-driver-db
		storage-driver-host storage-driver-password storage-driver-table storage-driver-user system-cgroups
		system-reserved-cgroup tls-cert-file tls-private-key-file vmodule volume-plugin-dir`).
	many(anyText, "experimental-allowed-unsafe-sysctls host-ipc-sources host-network-sources host-pid-sources manifest-url-header node-labels").
	many(commaList(address), "cluster-dns").
	many(commaList(cipherSuite), "tls-cipher-suites").
	many(commaList(oneOf("pods", "system-reserved", "kube-reserved", "none")), "enforce-node-allocatable").
	many(commaList(taint), "register-with-taints").
	many(gates, "feature-gates").
	many(pairs("=", oneOf("cpu", "memory", "ephemeral-storage"), quantity), "kube-reserved system-reserved").
	many(pairs("=", oneOf("memory"), threshold), "experimental-qos-reserved").
	many(pairs("<", evictionSignal, evictionThreshold), "eviction-hard eviction-soft").
	many(pairs("=", evictionSignal, duration), "eviction-soft-grace-period").
	many(pairs("=", evictionSignal, threshold), "eviction-minimum-reclaim")

var proxyFlags = flagSet{}.
	one(boolean, "cleanup cleanup-iptables cleanup-ipvs masquerade-all profiling").
	one(duration, `config-sync-period conntrack-tcp-timeout-close-wait conntrack-tcp-timeout-established
		iptables-min-sync-period iptables-sync-period ipvs-min-sync-period ipvs-sync-period udp-timeout`).
	one(count, "conntrack-max conntrack-max-per-core conntrack-min kube-api-burst").
	one(between(0, 31), "iptables-masquerade-bit").
	one(between(-1000, 1000), "oom-score-adj").
	one(portOrZero, "healthz-port").
	one(number, "kube-api-qps").
	one(optional(address), "bind-address").
	one(optional(cidr), "cluster-cidr").
	one(optional(oneOf("iptables", "ipvs", "userspace")), "proxy-mode").
	one(anyText, `config healthz-bind-address hostname-override ipvs-scheduler kube-api-content-type kubeconfig master
		metrics-bind-address proxy-port-range resource-container write-config-to`).
	many(commaList(cidr), "nodeport-addresses").
	many(gates, "feature-gates")
