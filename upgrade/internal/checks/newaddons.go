package checks

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
)

const (
	metricsVariable = "openshift_metrics_server_install"
	metricsPlaybook = "playbooks/metrics-server/config.yml"
)

// newAddOns are those that openshift-ansible's upgrade installs on the way.
var newAddOns = []struct {
	name, namespace, playbook string
	// The first of variables that is set decides, and without any, byDefault.
	variables []string
	byDefault bool
}{
	{"the admin console", "openshift-console", "playbooks/openshift-console/config.yml", []string{"openshift_console_install"}, true},
	{"cluster monitoring", "openshift-monitoring", "playbooks/openshift-monitoring/config.yml", []string{"openshift_cluster_monitoring_operator_install"}, true},
	{"metrics-server", "openshift-metrics-server", metricsPlaybook, []string{metricsVariable, "openshift_metrics_install_metrics"}, false},
	{"the Operator Lifecycle Manager", "operator-lifecycle-manager", "playbooks/olm/config.yml", []string{"openshift_enable_olm"}, false},
}

func addOnsLeftOut(c *Checker) {
	vars := c.Inventory.Host(c.FirstMaster().Name)
	for _, addOn := range newAddOns {
		wanted := addOn.byDefault
		if i := slices.IndexFunc(addOn.variables, vars.Has); i >= 0 {
			wanted = vars.Bool(addOn.variables[i], wanted)
		}
		deployed := slices.ContainsFunc(c.Preflight.Namespaces, func(o kube.Object) bool { return o.Metadata.Name == addOn.namespace })
		if wanted && !deployed {
			c.Add(diag.Info, "new-add-on", nil, fmt.Sprintf("okdup does not install %s, which openshift-ansible's upgrade would", addOn.name),
				fmt.Sprintf("if you want it, run openshift-ansible %s's %s after the upgrade", c.Release, addOn.playbook))
		}
	}
}
