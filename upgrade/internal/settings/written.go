package settings

import (
	"fmt"

	"github.com/okdup/okdup/inventory"
)

// Written is a variable that becomes one line of a node's file, when the node is converted and at no other time.
type Written struct {
	Variable   string
	At         inventory.Position
	Path, Line string
}

// written lists those that the inventory sets for a node.
func written(h *inventory.Host, host *Host, prefix string) []Written {
	const (
		dnsmasq = "/etc/dnsmasq.d/origin-dns.conf"
		tuned   = "/etc/tuned/openshift-node/tuned.conf"
	)
	var all []Written
	add := func(variable, path, line string) {
		if h.Has(variable) {
			all = append(all, Written{variable, h.Where(variable), path, line})
		}
	}
	if host.LogLevel != "" {
		variable := "debug_level"
		if h.String("openshift_node_debug_level", "") != "" {
			variable = "openshift_node_debug_level"
		}
		add(variable, "/etc/sysconfig/"+prefix+"-node", "DEBUG_LOGLEVEL="+host.LogLevel)
	}
	negativeTTL := fmt.Sprint("neg-ttl=", host.DNS.NegativeTTL)
	add("openshift_node_dnsmasq_neg_ttl", dnsmasq, negativeTTL)
	if host.DNS.CacheNegative {
		add("openshift_node_dnsmasq_no_negcache", dnsmasq, negativeTTL)
	} else {
		add("openshift_node_dnsmasq_no_negcache", dnsmasq, "no-negcache")
	}
	for _, name := range host.DNS.ExceptInterfaces {
		add("openshift_node_dnsmasq_except_interfaces", dnsmasq, "except-interface="+name)
	}
	if n := host.Tuned.MaxUserWatches; n > 0 {
		add("openshift_fs_inotify_max_user_watches", tuned, fmt.Sprint("fs.inotify.max_user_watches=", n))
	}
	if n := host.Tuned.MaxUserInstances; n > 0 {
		add("openshift_fs_inotify_max_user_instances", tuned, fmt.Sprint("fs.inotify.max_user_instances=", n))
	}
	return all
}
