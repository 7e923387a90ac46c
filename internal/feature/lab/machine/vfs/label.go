package vfs

import "path"

// fileTypes is the part of EL7's targeted policy that covers an OpenShift host.
var fileTypes = map[string]string{
	"/dev":                    "device_t",
	"/etc":                    "etc_t",
	"/etc/dnsmasq.d":          "dnsmasq_etc_t",
	"/etc/docker":             "container_config_t",
	"/etc/pki":                "cert_t",
	"/etc/systemd/system":     "systemd_unit_file_t",
	"/etc/yum.repos.d":        "system_conf_t",
	"/home":                   "home_root_t",
	"/opt":                    "usr_t",
	"/opt/cni/bin":            "bin_t",
	"/proc":                   "proc_t",
	"/root":                   "admin_home_t",
	"/run":                    "var_run_t",
	"/sys":                    "sysfs_t",
	"/tmp":                    "tmp_t",
	"/usr":                    "usr_t",
	"/usr/bin":                "bin_t",
	"/usr/lib":                "lib_t",
	"/usr/lib/systemd/system": "systemd_unit_file_t",
	"/usr/libexec":            "bin_t",
	"/usr/local/bin":          "bin_t",
	"/usr/sbin":               "bin_t",
	"/var":                    "var_t",
	"/var/lib":                "var_lib_t",
	"/var/lib/docker":         "container_var_lib_t",
	"/var/log":                "var_log_t",
	"/var/tmp":                "tmp_t",
}

// DefaultLabel is the SELinux context that restorecon gives an absolute path.
func DefaultLabel(name string) string {
	kind := "default_t"
	if name == "/" {
		kind = "root_t"
	}
	for ; len(name) > 1; name = path.Dir(name) {
		if known, ok := fileTypes[name]; ok {
			kind = known
			break
		}
	}
	return "system_u:object_r:" + kind + ":s0"
}
