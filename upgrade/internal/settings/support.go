package settings

import (
	"fmt"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/inventory"
)

const useAnsible = "upgrade this cluster with openshift-ansible, or remove the line if the cluster does not use it"

type predicate func(h *inventory.Host, variable string) bool

func isTrue(h *inventory.Host, variable string) bool  { return h.Bool(variable, false) }
func isFalse(h *inventory.Host, variable string) bool { return !h.Bool(variable, true) }
func isSet(h *inventory.Host, variable string) bool   { return h.String(variable, "") != "" }

func isNot(value string) predicate {
	return func(h *inventory.Host, variable string) bool { return h.String(variable, value) != value }
}

// unsupported lists what okdup refuses by name, since it would not upgrade it properly.
var unsupported = []struct {
	check, what string
	asked       predicate
	variables   []string
}{
	{"network-plugin", "network plugins other than OpenShift SDN", isTrue, []string{
		"openshift_use_flannel", "openshift_use_nuage", "openshift_use_contiv", "openshift_use_calico",
		"openshift_use_kuryr", "openshift_use_nsx", "openshift_use_aci",
	}},
	{"network-plugin", "network plugins other than OpenShift SDN", isFalse, []string{"openshift_use_openshift_sdn"}},
	{"network-plugin", "an external Open vSwitch", isTrue, []string{"openshift_use_external_openvswitch"}},
	{"restart-mode", "rebooting masters", isNot("services"), []string{"openshift_rolling_restart_mode"}},
}

// skipped lists what openshift-ansible would also do, and okdup leaves undone without harm.
var skipped = []struct {
	variable, what string
	asked          predicate
}{
	{"openshift_master_bootstrap_auto_approve", "install the certificate auto-approver", isTrue},
	{"openshift_project_request_template_manage", "rewrite the project request template", isTrue},
	{"openshift_monitoring_deploy", "install cluster monitoring", isTrue},
	{"openshift_monitor_availability_install", "install the availability monitor", isTrue},
	{"openshift_node_problem_detector_install", "install the node problem detector", isTrue},
	{"openshift_crio_enable_docker_gc", "install the Docker garbage collector", isTrue},
}

func (r *reader) checkSupport(h *inventory.Host) {
	for _, feature := range unsupported {
		for _, variable := range feature.variables {
			if feature.asked(h, variable) {
				r.refuse("unsupported-"+feature.check, h.Where(variable), fmt.Sprintf("okdup does not support %s (%s)", feature.what, variable), useAnsible)
			}
		}
	}
	for _, task := range skipped {
		if task.asked(h, task.variable) {
			r.add(diag.Warning, "not-done", h.Where(task.variable), fmt.Sprintf("okdup does not %s (%s)", task.what, task.variable), "do that separately, after the upgrade")
		}
	}
}
