package pools

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/inventory"
)

// hostSettings are the variables that shape a node outside its node-config.yaml, each kind with its place on 4.
var hostSettings = []struct{ variables, fix string }{
	{"openshift_node_env_vars", "set those that are still needed in a drop-in of kubelet.service, with a MachineConfig"},
	{"openshift_docker_options", "4 has no Docker; CRI-O's settings go in a ContainerRuntimeConfig"},
	{"openshift_docker_additional_registries openshift_docker_blocked_registries openshift_docker_insecure_registries", "name them in the cluster's Image configuration"},
	{"openshift_fs_inotify_max_user_instances openshift_fs_inotify_max_user_watches", "set the sysctl with a Tuned profile or a MachineConfig"},
	{"openshift_http_proxy openshift_https_proxy openshift_no_proxy", "set the proxy in install-config.yaml"},
	{"openshift_node_dnsmasq_additional_config_file", "name your own servers in the DNS operator's configuration"},
}

// hostLosses quotes no value: a proxy's address or an environment may hold a password.
func (m *member) hostLosses(host *inventory.Host) (findings diag.Findings) {
	report := func(variable, fix string) {
		where := host.Where(variable)
		findings = append(findings, diag.Finding{Check: checkSetting, Severity: diag.Warning, Host: host.Name, File: where.File, Line: where.Line,
			Message: variable + " is not exported: it is no part of the node's group", Fix: fix})
	}
	for _, s := range hostSettings {
		for variable := range strings.FieldsSeq(s.variables) {
			if host.Has(variable) {
				report(variable, s.fix)
			}
		}
	}
	levels := []string{"openshift_node_debug_level", "debug_level"}
	if i := slices.IndexFunc(levels, host.Has); i >= 0 && m.kubelet.LogLevel == nil {
		if level, _ := host.Peek(levels[i]); level.String() != "2" {
			report(levels[i], "for another level than 2, give the nodes the kubelet argument v, which becomes spec.logLevel")
		}
	}
	return findings
}
