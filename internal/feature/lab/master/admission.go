package master

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
)

// pluginsGone holds the first release that lacks each admission plug-in.
var pluginsGone = map[string]string{
	"PVCProtection": blueprint.NewRelease, "OriginNamespaceLifecycle": blueprint.LastRelease, "InitialResources": blueprint.LastRelease,
}

// startAdmission fails on a plug-in that the release does not have. Validation does not look at the names.
func (c *process) startAdmission() error {
	for _, plugin := range c.config.AdmissionConfig.PluginOrderOverride {
		if since, gone := pluginsGone[plugin]; gone && !blueprint.Before(c.release, since) {
			return errors.New("Unknown admission plugin: " + plugin) //nolint:staticcheck // the real program's words
		}
	}
	return nil
}

// switchesOn reports whether the configuration starts a plug-in that is off by default.
func (c *config) switchesOn(plugin string) bool {
	var entry struct{ Configuration struct{ Disable bool } }
	return json.Unmarshal(c.AdmissionConfig.PluginConfig[plugin], &entry) == nil && !entry.Configuration.Disable
}

func (c *config) servesPodPresets() bool {
	return slices.Contains(c.KubernetesMasterConfig.APIServerArguments["runtime-config"], "apis/settings.k8s.io/v1alpha1=true")
}

// allowedRegistries is nil where every registry is.
func (c *config) allowedRegistries() []string {
	if c.ImagePolicyConfig.AllowedRegistriesForImport == nil {
		return nil
	}
	patterns := []string{}
	for _, registry := range c.ImagePolicyConfig.AllowedRegistriesForImport {
		patterns = append(patterns, registry.DomainName)
	}
	return patterns
}
