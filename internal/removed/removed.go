// Package removed lists the variables of 3.9 that openshift-ansible 3.10 refuses to run with.
package removed

// Variable is one of them.
type Variable struct {
	Name string
	// Successor is empty where nothing takes its place.
	Successor string
}

// Images lists those that named part of an image. Each successor names the whole image, with its tag.
func Images() []Variable {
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
	add("cockpit_deployer", "cockpit_deployer_image", "prefix", "basename", "version")
	add("prometheus_alertmanager", "prometheus_alertmanager_image", "image_version")
	// The playbooks look for these two misspellings, and let the right spellings pass.
	add("logging", "logging_image", "image_prefix", "image_verion")
	add("prometheus_altermanager", "prometheus_alertmanager_image", "image_prefix")
	return all
}

// ConsoleExtensions lists those that named files for the web console, which now takes URLs.
func ConsoleExtensions() []Variable {
	return []Variable{
		{"openshift_master_extension_scripts", "openshift_web_console_extension_script_urls"},
		{"openshift_master_extension_stylesheets", "openshift_web_console_extension_stylesheet_urls"},
		{"openshift_master_extensions", ""},
	}
}
