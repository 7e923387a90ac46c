package settings

import (
	"fmt"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/inventory"
)

type predicate func(h *inventory.Host, variable string) bool

func isTrue(h *inventory.Host, variable string) bool { return h.Bool(variable, false) }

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
	for _, task := range skipped {
		if task.asked(h, task.variable) {
			r.add(diag.Warning, "not-done", h.Where(task.variable), fmt.Sprintf("okdup does not %s (%s)", task.what, task.variable),
				"do that separately, afterwards")
		}
	}
}
