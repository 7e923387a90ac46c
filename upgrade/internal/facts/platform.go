package facts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/yamledit"
)

// platformPaths are the files that tell what a node runs on.
func (h *Host) platformPaths() []string {
	var paths []string
	if h.Login != nil {
		paths = append(paths, LoginFiles...)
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
	// Cloud is the provider, or empty.
	Cloud, CloudConfig string
}

// PlatformOf reads a node-config.yaml.
func PlatformOf(config *yamledit.Document) Platform {
	argument := func(name string) string { return lastValue(config, "kubeletArguments."+name) }
	return Platform{Cloud: argument("cloud-provider"), CloudConfig: argument("cloud-config")}
}

// RunsOn is the node's present Platform.
func (h *Host) RunsOn() Platform {
	if h.Kubelet == nil || h.Kubelet.Config == nil {
		return Platform{}
	}
	return PlatformOf(h.Kubelet.Config)
}

// lastValue is the one of a flag's values that counts.
func lastValue(config *yamledit.Document, key string) string {
	values := slices.Clone(config.Strings(yamledit.At(key)))
	slices.Reverse(values)
	return strings.TrimSpace(cmp.Or(values...))
}
