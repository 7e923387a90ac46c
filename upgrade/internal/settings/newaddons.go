package settings

import "github.com/okdup/okdup/inventory"

// NewAddOn is one that openshift-ansible's upgrade to 3.11 installs on the way, and okdup does not.
type NewAddOn struct {
	Name, Namespace, Playbook string
	// Switch is the variable that asks for it.
	Switch string
}

// MetricsServer feeds the autoscalers.
var MetricsServer = NewAddOn{"metrics-server", "openshift-metrics-server", "playbooks/metrics-server/config.yml", "openshift_metrics_server_install"}

// newAddOns lists those that the inventory asks for, or gets by default.
func (r *reader) newAddOns(first *inventory.Host) (wanted []NewAddOn) {
	vars := sanity{r, first}
	for _, known := range []struct {
		NewAddOn
		byDefault bool
	}{
		{NewAddOn{"the admin console", "openshift-console", "playbooks/openshift-console/config.yml", "openshift_console_install"}, true},
		{NewAddOn{"cluster monitoring", "openshift-monitoring", "playbooks/openshift-monitoring/config.yml", "openshift_cluster_monitoring_operator_install"}, true},
		{MetricsServer, vars.on("openshift_metrics_install_metrics", false)},
		{NewAddOn{"the Operator Lifecycle Manager", "operator-lifecycle-manager", "playbooks/olm/config.yml", "openshift_enable_olm"}, false},
	} {
		if vars.on(known.Switch, known.byDefault) {
			wanted = append(wanted, known.NewAddOn)
		}
	}
	return wanted
}
