package settings

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/inventory"
)

// Provisioning is what the inventory says of a host that is still to join. It is read only when one does, so that
// these variables cannot hold up any other command.
type Provisioning struct{ vars, firstMaster *inventory.Host }

// Setup is what a bare host is to get. Whatever is left empty is taken from a present node.
type Setup struct {
	Schedulable bool
	// Clock is false if the site keeps the time in its own way.
	Clock bool
	// Firewall is false if okdup is to leave the host's firewall alone. Firewalld is nil if the inventory does not choose.
	Firewall  bool
	Firewalld *bool
	// Ports are opened besides the usual ones, as in 30000-32767/tcp.
	Ports []string
	// Docker and Proxy have variables for /etc/sysconfig/docker, and for that and the node's own file.
	Docker, Proxy map[string]string
	// NoProxy lists what the inventory exempts from the proxy.
	NoProxy []string
	// Environment has more variables for the node's file.
	Environment map[string]string
	// Overlay2 asks for that storage driver, on StorageDevice unless that is empty.
	Overlay2      bool
	StorageDevice string
	Findings      diag.Findings
}

var (
	portForm   = regexp.MustCompile(`^\d{1,5}(-\d{1,5})?/(tcp|udp)$`)
	deviceForm = regexp.MustCompile(`^/dev/[\w/.:-]+$`)
)

// Read works out the Setup.
func (p Provisioning) Read() Setup {
	h, r := p.vars, &reader{}
	setup := Setup{
		Schedulable: h.Bool("openshift_schedulable", true),
		Clock:       h.Bool("openshift_clock_enabled", true),
		Firewall:    h.Bool("os_firewall_enabled", true),
		Ports:       r.ports(h),
		Docker:      dockerVariables(h),
		Proxy:       map[string]string{},
		NoProxy:     commaList(h, "openshift_no_proxy"),
		Overlay2:    h.String("container_runtime_docker_storage_type", "") == "overlay2",
	}
	if p.firstMaster.InGroup("OSEv3") && !h.InGroup("OSEv3") {
		r.refuse("host-groups", h.Position, "the host is not in the group OSEv3, and so lacks the cluster's variables", "add new_nodes to [OSEv3:children]")
	}
	if h.Has("os_firewall_use_firewalld") {
		setup.Firewalld = new(h.Bool("os_firewall_use_firewalld", false))
	}
	for name, variable := range map[string]string{"HTTP_PROXY": "openshift_http_proxy", "HTTPS_PROXY": "openshift_https_proxy"} {
		if proxy := h.String(variable, ""); proxy != "" {
			setup.Proxy[name] = proxy
		}
	}
	h.Decode("openshift_node_env_vars", &setup.Environment)

	const device, extra = "container_runtime_docker_storage_setup_device", "container_runtime_extra_storage"
	setup.StorageDevice = h.String(device, "")
	switch {
	case setup.StorageDevice == "":
	case !deviceForm.MatchString(setup.StorageDevice):
		r.refuse("setting", h.Where(device), fmt.Sprintf("%s is %q, which is not a device", device, setup.StorageDevice), "write it as /dev/vdb")
	case !setup.Overlay2:
		r.refuse("setting", h.Where(device), device+" counts only with the storage type overlay2", "set container_runtime_docker_storage_type=overlay2")
	}
	if value, found := h.Peek(extra); found && value.Truth() {
		r.refuse("extra-storage", h.Where(extra), "okdup does not format or mount the devices of "+extra,
			"mount them on the host yourself, and go on with --skip-check extra-storage")
	}
	setup.Findings = r.findings
	return setup
}

func (r *reader) ports(h *inventory.Host) (ports []string) {
	add := func(variable, port string) {
		if !portForm.MatchString(port) {
			r.refuse("setting", h.Where(variable), fmt.Sprintf("%s gives the port %q", variable, port), "write a port as 8080/tcp, and a range as 30000-32767")
			return
		}
		ports = append(ports, port)
	}
	const nodePorts, own = "openshift_node_port_range", "openshift_node_open_ports"
	if span := h.String(nodePorts, ""); span != "" {
		add(nodePorts, span+"/tcp")
		add(nodePorts, span+"/udp")
	}
	var entries []struct{ Port string }
	h.Decode(own, &entries)
	for _, entry := range entries {
		add(own, entry.Port)
	}
	if h.Bool("openshift_use_calico", false) {
		ports = append(ports, "179/tcp")
	}
	return append(ports, h.String("openshift_sdn_vxlan_port", "4789")+"/udp")
}

func dockerVariables(h *inventory.Host) map[string]string {
	variables := map[string]string{}
	for name, kind := range map[string][2]string{
		"ADD_REGISTRY": {"additional", "--add-registry"}, "BLOCK_REGISTRY": {"blocked", "--block-registry"}, "INSECURE_REGISTRY": {"insecure", "--insecure-registry"},
	} {
		if registries := commaList(h, "openshift_docker_"+kind[0]+"_registries"); len(registries) > 0 {
			variables[name] = kind[1] + " " + strings.Join(registries, " "+kind[1]+" ")
		}
	}
	var options []string
	if driver := h.String("openshift_docker_log_driver", ""); driver != "" {
		options = append(options, "--log-driver "+driver)
	}
	for _, option := range commaList(h, "openshift_docker_log_options") {
		options = append(options, "--log-opt "+option)
	}
	options = append(options, strings.Fields(h.String("openshift_docker_options", ""))...)
	selinux, signatures := h.Bool("openshift_docker_selinux_enabled", true), h.Bool("openshift_docker_signature_verification", false)
	if len(options) == 0 && selinux && !signatures {
		return variables
	}
	if selinux {
		options = slices.Insert(options, 0, "--selinux-enabled")
	}
	variables["OPTIONS"] = strings.Join(options, " ") + fmt.Sprint(" --signature-verification=", signatures)
	return variables
}

// commaList reads a list, or a text with commas.
func commaList(h *inventory.Host, name string) []string {
	return strings.FieldsFunc(strings.Join(h.Strings(name), ","), func(r rune) bool { return r == ',' || r == ' ' })
}
