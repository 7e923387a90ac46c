package facts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/yamledit"
)

// platformPaths are the files that tell what a node runs on.
func (h *Host) platformPaths() []string {
	var paths []string
	if h.Login != nil {
		paths = append(paths, LoginFiles...)
	}
	if h.Node {
		paths = append(paths, CRIOConfig, CRICtlConfig)
		paths = append(paths, h.ContainerUnitFiles()...)
	}
	if h.Etcd {
		paths = append(paths, EtcdContainerUnit)
	}
	return paths
}

func (h *Host) platformSecrets() []string {
	found := h.cloudSecrets()
	if h.Login != nil {
		found = append(found, h.Login.Password, h.EncodedLogin())
	}
	return found
}

// Platform is what a node's configuration says that the node runs on. No conversion can change it.
type Platform struct {
	Runtime host.Runtime
	// Endpoint is the socket of a runtime other than Docker.
	Endpoint string
	// Network is the plugin, or empty.
	Network string
	// Cloud is the provider, or empty.
	Cloud, CloudConfig string
}

// PlatformOf reads a node-config.yaml.
func PlatformOf(config *yamledit.Document) Platform {
	argument := func(name string) string { return lastValue(config, "kubeletArguments."+name) }
	platform := Platform{Runtime: host.Docker, Cloud: argument("cloud-provider"), CloudConfig: argument("cloud-config")}
	platform.Network = cmp.Or(config.Text(yamledit.At("networkConfig.networkPluginName")), config.Text(yamledit.At("networkPluginName")))
	if argument("container-runtime") == "remote" {
		platform.Runtime = host.CRIO
		platform.Endpoint = argument("container-runtime-endpoint")
	}
	return platform
}

// RunsOn is the node's present Platform.
func (h *Host) RunsOn() Platform {
	if h.Kubelet == nil || h.Kubelet.Config == nil {
		return Platform{Runtime: host.Docker}
	}
	// A rollback has to handle a node whose configuration is broken, so fall back on the bootstrap copy.
	if h.lenient && h.Kubelet.Config.Text(yamledit.At("kind")) != "NodeConfig" {
		if earlier, err := yamledit.Parse(h.Files[BootstrapNodeConfig].Content); err == nil {
			return PlatformOf(earlier)
		}
	}
	return PlatformOf(h.Kubelet.Config)
}

// lastValue is a flag's last non-empty value, which is the one that takes effect.
func lastValue(config *yamledit.Document, key string) string {
	values := slices.Clone(config.Strings(yamledit.At(key)))
	slices.Reverse(values)
	return strings.TrimSpace(cmp.Or(values...))
}

// BootIDFile has a new content after each boot.
const BootIDFile = "/proc/sys/kernel/random/boot_id"

// BootID names the host's present boot.
func (h *Host) BootID() string { return strings.TrimSpace(string(h.Files[BootIDFile].Content)) }
