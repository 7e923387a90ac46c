package from39

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/checks"
)

func registryConsole(c *checks.Checker) {
	if len(mastersToConvert(c)) == 0 {
		return
	}
	// OKD's is Cockpit's own image, which follows no release of OpenShift.
	if c.API.RegistryConsole != nil && c.Settings.Product == templates.Enterprise {
		c.Warn("not-done", nil, "okdup does not update the registry console, default/registry-console, which goes on at "+release.V39.Name,
			"after the upgrade, change its image's tag to "+c.Images().Tag+": oc edit -n default dc/registry-console")
	}
}

// leftAt39 lists what openshift-ansible's upgrade does not touch either, by the label of its pods.
var leftAt39 = []struct{ name, label, variable string }{
	{"logging", "logging-infra", "openshift_logging_install_logging"},
	{"metrics", "metrics-infra", "openshift_metrics_install_metrics"},
}

func loggingAndMetrics(c *checks.Checker) {
	if len(mastersToConvert(c)) == 0 {
		return
	}
	for _, component := range leftAt39 {
		var namespaces []string
		for _, pod := range c.API.Pods {
			if _, labelled := pod.Metadata.Labels[component.label]; labelled && !slices.Contains(namespaces, pod.Metadata.Namespace) {
				namespaces = append(namespaces, pod.Metadata.Namespace)
			}
		}
		if len(namespaces) > 0 {
			c.Warn("not-done", nil, fmt.Sprintf("okdup does not upgrade %s (%s), which goes on running as it is", component.name, checks.Few(namespaces)),
				fmt.Sprintf("afterwards, run openshift-ansible 3.10's playbooks/openshift-%s/config.yml with %s=true; without that variable it uninstalls %[1]s", component.name, component.variable))
		}
	}
}
