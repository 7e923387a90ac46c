// Package removed lists the variables of earlier releases that openshift-ansible refuses to run with.
package removed

import (
	"maps"
	"slices"

	"github.com/okdup/okdup/internal/release"
)

// Variable is one of them.
type Variable struct {
	Name string
	// Successor is empty where nothing takes its place.
	Successor string
}

var refused = map[*release.Release][]Variable{
	release.V310: slices.Concat(images(), registryConsole, consoleExtensions),
	release.V311: slices.Concat(registryConsole, consoleExtensions, registries, hostedLogging(), hostedMetrics()),
}

// RefusedBy lists those at which a release's openshift-ansible stops, but for a node's own name, address, labels and flags.
func RefusedBy(r *release.Release) []Variable { return refused[r] }

// images lists those that named part of an image. Each successor names the whole image, with its tag.
func images() []Variable {
	var all []Variable
	add := func(stem, successor string, parts ...string) {
		for _, part := range parts {
			all = append(all, Variable{"openshift_" + stem + "_" + part, "openshift_" + successor})
		}
	}
	for _, stem := range []string{
		"grafana_proxy", "descheduler", "logging_curator", "logging_elasticsearch", "logging_elasticsearch_proxy", "logging_fluentd", "logging_kibana",
		"logging_kibana_proxy", "logging_mux", "prometheus", "prometheus_proxy", "prometheus_alertbuffer", "prometheus_node_exporter",
	} {
		add(stem, stem+"_image", "image_prefix", "image_version")
	}
	for _, cluster := range []string{"storage_glusterfs", "storage_glusterfs_registry"} {
		for _, part := range []string{"", "_block", "_s3", "_heketi"} {
			add(cluster+part, cluster+part+"_image", "version")
		}
	}
	add("metrics", "metrics_COMPONENT_image", "image_prefix", "image_version")
	add("docker_gc", "docker_gc_image", "version")
	add("web_console", "web_console_image", "prefix", "version", "image_name")
	add("prometheus_alertmanager", "prometheus_alertmanager_image", "image_version")
	// The playbooks look for these two misspellings, and let the right spellings pass.
	add("logging", "logging_image", "image_prefix", "image_verion")
	add("prometheus_altermanager", "prometheus_alertmanager_image", "image_prefix")
	return all
}

var registryConsole = []Variable{
	{"openshift_cockpit_deployer_prefix", "openshift_cockpit_deployer_image"},
	{"openshift_cockpit_deployer_basename", "openshift_cockpit_deployer_image"},
	{"openshift_cockpit_deployer_version", "openshift_cockpit_deployer_image"},
}

// consoleExtensions named files for the web console, which now takes URLs.
var consoleExtensions = []Variable{
	{"openshift_master_extension_scripts", "openshift_web_console_extension_script_urls"},
	{"openshift_master_extension_stylesheets", "openshift_web_console_extension_stylesheet_urls"},
	{"openshift_master_extensions", ""},
}

var registries = []Variable{{"oreg_url_master", "oreg_url"}, {"oreg_url_node", "oreg_url"}, {"oreg_auth_credentials_replace", ""}}

// unhosted lists the names of an add-on that lost their "hosted": first those that kept the rest, then those that did not.
func unhosted(addOn string, kept []string, renamed map[string]string) []Variable {
	var all []Variable
	for _, name := range kept {
		all = append(all, Variable{"openshift_hosted_" + addOn + "_" + name, "openshift_" + addOn + "_" + name})
	}
	for _, name := range slices.Sorted(maps.Keys(renamed)) {
		all = append(all, Variable{"openshift_hosted_" + addOn + "_" + name, "openshift_" + addOn + "_" + renamed[name]})
	}
	return all
}

func hostedLogging() []Variable {
	storage := []string{"storage_kind", "storage_host", "storage_labels", "storage_volume_size"}
	kept := []string{
		"storage_access_modes", "image_pull_secret", "master_public_url",
		"kibana_nodeselector", "kibana_ops_nodeselector", "curator_nodeselector", "curator_ops_nodeselector",
	}
	logging := unhosted("logging", slices.Concat(storage, kept), map[string]string{
		"deploy": "install_logging", "deployer_prefix": "COMPONENT_image", "deployer_version": "COMPONENT_image",
		"enable_ops_cluster": "use_ops", "hostname": "kibana_hostname", "ops_hostname": "kibana_ops_hostname",
		"elasticsearch_cluster_size": "es_cluster_size", "elasticsearch_ops_cluster_size": "es_ops_cluster_size",
		"elasticsearch_instance_ram": "es_memory_limit", "elasticsearch_ops_instance_ram": "es_ops_memory_limit",
		"elasticsearch_nodeselector": "es_nodeselector", "elasticsearch_ops_nodeselector": "es_ops_nodeselector",
		"elasticsearch_pvc_prefix": "es_pvc_prefix", "fluentd_nodeselector_label": "fluentd_nodeselector",
		"journal_source": "fluentd_journal_source", "journal_read_from_head": "fluentd_journal_read_from_head",
	})
	return slices.Concat(logging, unhosted("loggingops", storage, nil), []Variable{{"logging_ops_hostname", "openshift_logging_kibana_ops_hostname"}})
}

func hostedMetrics() []Variable {
	kept := []string{
		"storage_kind", "storage_host", "storage_labels", "storage_access_modes", "storage_nfs_directory", "storage_volume_name", "storage_volume_size",
	}
	return unhosted("metrics", kept, map[string]string{
		"deploy": "install_metrics", "deployer_prefix": "COMPONENT_image", "deployer_version": "COMPONENT_image", "public_url": "hawkular_hostname",
	})
}
