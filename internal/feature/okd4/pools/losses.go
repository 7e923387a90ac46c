package pools

import (
	"path"
	"strings"
)

const (
	refused      = "has no equivalent: OKD 4 refuses a KubeletConfig that sets it"
	platforms    = "has no equivalent: OKD 4 sets this itself"
	obsolete     = "has no equivalent: the kubelet no longer has it"
	clusterWide  = "has no equivalent in a pool: on OKD 4 it is a setting of the whole cluster"
	noEquivalent = "has no equivalent in a KubeletConfig"

	leaveOut = "none, unless something of yours depends on the value"
)

// losses are tried in order. A name is a kubelet flag, or else a key of node-config.yaml, and may hold a *.
var losses = []struct {
	flags, keys string
	loss
}{
	{flags: "feature-gates", loss: loss{refused, "most gates of 3.x are on for good by now; others belong in the cluster's FeatureGate object"}},
	{flags: "pod-manifest-path", keys: "podManifestConfig.*", loss: loss{refused, "run those static pods as DaemonSets"}},
	{flags: "fail-swap-on experimental-fail-swap-on", loss: loss{refused, "plan the nodes' memory without swap"}},
	{flags: "cgroup-driver cluster-dns cluster-domain", keys: "dnsDomain", loss: loss{refused, leaveOut}},
	{keys: "dns*", loss: loss{clusterWide, "name your own servers in the DNS operator's configuration"}},
	{flags: "cloud-provider cloud-config", loss: loss{clusterWide, "choose the platform in install-config.yaml"}},
	{flags: "network-plugin network-plugin-mtu cni-* non-masquerade-cidr pod-cidr", keys: "networkConfig.* networkPluginName proxyArguments.* iptablesSyncPeriod enableUnidling",
		loss: loss{clusterWide, "set the network in install-config.yaml and the Network operator's configuration; the stock network of current releases is OVN-Kubernetes"}},
	{flags: "pod-infra-container-image", keys: "imageConfig.*", loss: loss{clusterWide, "4 takes its images from its release; for a registry of your own, mirror the release into it"}},
	{flags: "container-runtime container-runtime-endpoint image-service-endpoint", loss: loss{platforms, "none: every node of 4 runs CRI-O"}},
	{flags: "docker docker-* image-pull-progress-deadline", keys: "dockerConfig.* allowDisabledDocker", loss: loss{obsolete, "4 has no Docker; CRI-O's settings go in a ContainerRuntimeConfig"}},
	{flags: "maximum-dead-containers maximum-dead-containers-per-container minimum-container-ttl-duration", loss: loss{obsolete, "use eviction thresholds, at which the kubelet removes dead containers"}},
	{flags: "allow-privileged host-network-sources host-pid-sources host-ipc-sources", loss: loss{obsolete, "use security context constraints"}},
	{flags: "register-schedulable", loss: loss{obsolete, "give the node a NoSchedule taint"}},
	{flags: `cadvisor-port containerized seccomp-profile-root keep-terminated-pod-volumes enable-custom-metrics dynamic-config-dir
		experimental-allocatable-ignore-eviction`, loss: loss{obsolete, leaveOut}},
	{flags: "streaming-connection-idle-timeout iptables-masquerade-bit iptables-drop-bit", loss: loss{"has no equivalent: its field no longer has an effect", leaveOut}},
	{keys: "volumeConfig.*", loss: loss{noEquivalent, "limit emptyDir volumes with sizeLimit, or with a LimitRange on ephemeral-storage"}},
	{flags: "root-dir", keys: "volumeDirectory", loss: loss{platforms, "for a disk of its own, mount one at /var/lib/kubelet with a MachineConfig"}},
	{keys: "masterClientConnectionOverrides.*", loss: loss{noEquivalent, "the flags kube-api-qps, kube-api-burst and kube-api-content-type are exported; set those"}},
	{flags: `rotate-certificates rotate-server-certificates tls-cert-file tls-private-key-file client-ca-file anonymous-auth authentication-*
		authorization-* address port read-only-port healthz-* resolv-conf cgroup-root kubelet-cgroups system-cgroups runtime-cgroups
		volume-plugin-dir provider-id register-node node-ip hostname-override kubeconfig bootstrap-kubeconfig cert-dir lock-file
		exit-on-lock-contention`, keys: "servingInfo.* authConfig.* nodeIP nodeName masterKubeConfig", loss: loss{platforms, leaveOut}},
}

// whyNot explains a key that no field of a KubeletConfig takes.
func whyNot(key string) loss {
	flag, isFlag := strings.CutPrefix(key, flagPrefix)
	for _, l := range losses {
		patterns, name := l.keys, key
		if isFlag {
			patterns, name = l.flags, strings.ReplaceAll(flag, "_", "-")
		}
		for pattern := range strings.FieldsSeq(patterns) {
			if matches, _ := path.Match(pattern, name); matches {
				return l.loss
			}
		}
	}
	return loss{"has no equivalent that okdup knows of", "check its spelling; if the kubelet's configuration has a field for it, add that to the KubeletConfig"}
}
