package facts

import (
	"bytes"
	"strconv"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/yamledit"
)

// Admission holds the objects that make admission plug-ins modify new pods.
type Admission struct {
	LimitRanges []LimitRange
	PodPresets  []kube.Object
}

// LimitRange is a v1 LimitRange.
type LimitRange struct {
	Metadata kube.Meta
	Spec     struct {
		Limits []struct {
			Type                    string
			Default, DefaultRequest map[string]string
		}
	}
}

// Disables reports whether the master's configuration switches an admission plug-in off.
func (c *ControlPlane) Disables(plugin string) bool {
	disabled, _ := strconv.ParseBool(c.Config.Text(yamledit.Path{"admissionConfig", "pluginConfig", plugin, "configuration", "disable"}))
	return disabled
}

// Enables reports whether the master configures an admission plug-in that is off by default.
func (h *Host) Enables(plugin string) bool {
	config := h.ControlPlane.Config
	// With such a file, the master ignores pluginConfig.
	if file := config.Text(yamledit.At("kubernetesMasterConfig.apiServerArguments.admission-control-config-file.0")); file != "" {
		return bytes.Contains(h.Files[file].Content, []byte(plugin))
	}
	return config.Has(yamledit.Path{"admissionConfig", "pluginConfig", plugin}) && !h.ControlPlane.Disables(plugin)
}

// RefusesMirrorPods reports whether the master's API rejects mirror pods, by which kubelets publish their static pods.
// PodNodeConstraints does that at 3.9; 3.10 exempts mirror pods.
func (h *Host) RefusesMirrorPods() bool {
	return h.Master && !h.MasterConverted() && h.Enables("PodNodeConstraints")
}
