package settings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/removed"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup"
)

// This file holds openshift-ansible's checks of the inventory. One about a setting that okdup never acts
// on is a warning: the upgrade works, but the playbooks for new nodes, logging or metrics would not start.

const unsupportedSwitch = "openshift_enable_unsupported_configurations"

// sanity peeks at values, so that one which cannot be read is no error.
type sanity struct {
	*reader
	*inventory.Host
}

func (r *reader) checkSanity(h *inventory.Host) {
	s := sanity{r, h}
	s.removedVariables()
	s.names()
	s.networkPlugins()
	s.cloudVariables()
	s.brokers()
	s.masterSettings()
	s.sessionSecrets()
	if !s.on(unsupportedSwitch, false) {
		s.dnsmasq()
		s.storageKinds()
		s.glusterRegistry()
	}
}

func (r *reader) checkNewHosts() {
	for _, group := range []string{"new_masters", "new_etcd"} {
		for _, h := range r.inv.Hosts(group) {
			old := strings.TrimPrefix(group, "new_")
			if !h.InGroup(old) {
				r.findings = append(r.findings, diag.Finding{
					Check: "new-hosts", Severity: diag.Warning, Host: h.Name, File: h.Position.File, Line: h.Position.Line,
					Message: fmt.Sprintf("the host is in [%s], and okdup neither adds nor upgrades such hosts", group),
					Fix:     fmt.Sprintf("if it has joined the cluster, move it to [%s]; if not, add it afterwards with openshift-ansible %s", old, r.release),
				})
			}
		}
	}
}

func (s sanity) text(name string) string {
	if value, found := s.Peek(name); found && value.Truth() {
		return value.String()
	}
	return ""
}

func (s sanity) set(name string) bool { return s.Where(name) != inventory.Position{} }

func (s sanity) on(name string, fallback bool) bool {
	if _, found := s.Peek(name); !found {
		return fallback
	}
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(s.text(name)))
}

const onlyAnsibleMinds = "; okdup does not mind, but openshift-ansible "

// playbooks is the release of openshift-ansible that the inventory will meet next.
func (s sanity) playbooks() *release.Release {
	if pinned := nodegroup.ReleaseOf(s.inv); pinned.After(s.release) {
		return pinned
	}
	return s.release
}

func (s sanity) warn(check, variable, fault, fix string) {
	s.add(diag.Warning, check, s.Where(variable), fault+onlyAnsibleMinds+s.playbooks().Name+" would refuse the inventory", fix)
}

func (s sanity) removedVariables() {
	for _, old := range [][2]string{
		{"openshift_hostname", "run 'okdup groups suggest', or rename it to openshift_kubelet_name_override, keeping the value"},
		{"openshift_set_node_ip", "run 'okdup groups suggest', or remove it; a node that needs nodeIP needs a group of its own with that edit"},
	} {
		if s.Has(old[0]) {
			s.refuse("removed-variable", s.Where(old[0]), old[0]+" no longer exists in "+s.release.Name, old[1])
		}
	}
	for _, old := range removed.RefusedBy(s.playbooks()) {
		if !s.set(old.Name) {
			continue
		}
		fix := "remove it"
		if old.Successor != "" {
			fix += ", and use " + old.Successor + " if you need the setting"
		}
		s.warn("removed-variable", old.Name, old.Name+" no longer exists", fix)
	}
}

func (s sanity) names() {
	const longest = 63
	fault := func(name string) string { return fmt.Sprintf("%s is longer than %d characters", name, longest) }
	if len(s.text(overrideVariable)) > longest {
		s.refuse("name-length", s.Where(overrideVariable), fault(overrideVariable)+", the most that a node's label can hold",
			"set it to the name that 'oc get nodes' shows")
	}
	const public = "openshift_public_hostname"
	if len(s.text(public)) > longest {
		s.warn("name-length", public, fault(public), "shorten it")
	}
}

func (s sanity) networkPlugins() {
	var used []string
	for _, plugin := range []string{"openshift_sdn", "flannel", "nuage", "contiv", "calico", "kuryr", "nsx"} {
		name := "openshift_use_" + plugin
		if s.on(name, plugin == "openshift_sdn") {
			used = append(used, name)
		}
	}
	if len(used) > 1 {
		s.warn("network-plugins", used[1], strings.Join(used, " and ")+" are true together",
			"set those that the cluster does not use to false; openshift_use_openshift_sdn is true unless it is set")
	}
}

var cloudNeeds = map[string][]string{
	"aws":     {"openshift_clusterid"},
	"vsphere": prefixed("openshift_cloudprovider_vsphere_", "username", "password", "host", "datacenter", "datastore"),
	"azure":   prefixed("openshift_cloudprovider_azure_", "client_id", "client_secret", "tenant_id", "subscription_id", "resource_group", "location"),
}

func prefixed(prefix string, names ...string) []string {
	for i := range names {
		names[i] = prefix + names[i]
	}
	return names
}

func (s sanity) cloudVariables() {
	const kind = "openshift_cloudprovider_kind"
	if missing := slices.DeleteFunc(slices.Clone(cloudNeeds[s.text(kind)]), s.set); len(missing) > 0 {
		s.warn("cloud-variables", kind, fmt.Sprintf("the provider %s needs %s", s.text(kind), strings.Join(missing, ", ")),
			"add the values that the cluster was installed with")
	}
}

func (s sanity) brokers() {
	for _, broker := range []string{"ansible_service_broker", "template_service_broker"} {
		if s.on(broker+"_remove", false) && s.on(broker+"_install", true) {
			s.warn("broker-variables", broker+"_remove", broker+" is both to be removed and to be installed", "set "+broker+"_install=false")
		}
	}
}

func (s sanity) masterSettings() {
	if !s.InGroup("masters") {
		return
	}
	port := "8443"
	if given := s.text("openshift_master_api_port"); given != "" {
		port = given
	}
	const consolePort = "openshift_master_console_port"
	if s.text(consolePort) != "" && s.text(consolePort) != port {
		s.warn("console-port", consolePort, consolePort+" is not the API's port", "remove it: the console is served on the API's port")
	}
	const schedulable = "openshift_schedulable"
	if !s.on(schedulable, true) {
		s.warn("schedulable-master", schedulable, "a master has "+schedulable+"=false", "remove it from the masters: the web console runs on them")
	}
	const providers = "openshift_master_identity_providers"
	if s.on("openshift_master_manage_htpasswd", true) {
		return
	}
	for _, provider := range htpasswdProviders(s.Host) {
		for _, key := range []string{"file", "fileName", "file_name", "filename"} {
			if _, named := provider.Get(key); named {
				s.warn("htpasswd-file", providers, fmt.Sprintf("an htpasswd provider has the key %s while openshift_master_manage_htpasswd is false", key),
					"remove the key after the upgrade, when the file is in /etc/origin/master")
			}
		}
	}
}

func (s sanity) sessionSecrets() {
	const signing, encrypting = "openshift_master_session_auth_secrets", "openshift_master_session_encryption_secrets"
	first, firstFound := s.Peek(signing)
	second, secondFound := s.Peek(encrypting)
	tooShort := func(secret inventory.Value) bool { return len(secret.String()) < 32 }
	badKeySize := func(secret inventory.Value) bool { return !slices.Contains([]int{16, 24, 32}, len(secret.String())) }
	switch {
	case s.set(signing) != firstFound || s.set(encrypting) != secondFound:
	// Only Ansible can work one of the values out.
	case !firstFound && !secondFound:
	case !first.IsSequence() || !second.IsSequence() || first.Len() != second.Len():
		given := encrypting
		if firstFound {
			given = signing
		}
		s.warn("session-secrets", given, "the two lists of session secrets do not pair up",
			"give "+signing+" and "+encrypting+" as many entries each, or remove both")
	case slices.ContainsFunc(first.Items(), tooShort):
		s.warn("session-secrets", signing, "an entry of "+signing+" has fewer than 32 characters", "lengthen it, or remove both lists")
	case slices.ContainsFunc(second.Items(), badKeySize):
		s.warn("session-secrets", encrypting, "an entry of "+encrypting+" has neither 16, 24 nor 32 characters", "correct it, or remove both lists")
	}
}

const acceptUnsupported = "set " + unsupportedSwitch + "=true"

func (s sanity) dnsmasq() {
	const use, dispatcher = "openshift_use_dnsmasq", "openshift_node_dnsmasq_install_network_manager_hook"
	if !s.on(use, true) {
		message := use + " is false, but a " + release.Default.Name + " node cannot resolve services without dnsmasq, and okdup starts it"
		s.refuse("dnsmasq-variables", s.Where(use), message, "remove the line, or "+acceptUnsupported)
	}
	if !s.on(dispatcher, true) {
		s.warn("dnsmasq-variables", dispatcher, dispatcher+" is false", acceptUnsupported)
	}
}

func (s sanity) storageKinds() {
	provisioned := s.set("openshift_cloudprovider_kind") ||
		s.on("openshift_master_dynamic_provisioning_enabled", false) || !s.on("dynamic_volumes_check", true)
	components := []string{
		"hosted_registry", "logging", "loggingops", "metrics",
		"prometheus", "prometheus_alertbuffer", "prometheus_alertmanager", "hosted_etcd",
	}
	for _, component := range components {
		name := "openshift_" + component + "_storage_kind"
		switch {
		case s.text(name) == "nfs" && component != "hosted_etcd":
			s.warn("storage-kind", name, name+" is nfs", acceptUnsupported)
		case s.text(name) == "dynamic" && !provisioned:
			s.warn("storage-kind", name, name+" is dynamic, with no cloud provider or dynamic provisioning", "set dynamic_volumes_check=false")
		}
	}
}

func (s sanity) glusterRegistry() {
	const kind, addresses = "openshift_hosted_registry_storage_kind", "openshift_hosted_registry_storage_glusterfs_ips"
	own := len(s.inv.Hosts("glusterfs_registry")) > 0
	switch {
	case s.text(kind) != "glusterfs":
	case s.text(addresses) != "" && own:
		s.warn("storage-kind", addresses, "the registry's GlusterFS is given both by "+addresses+" and by [glusterfs_registry]",
			"keep the one that the cluster uses")
	case !s.set(addresses) && !own && len(s.inv.Hosts("glusterfs")) == 0:
		s.warn("storage-kind", kind, "the registry is on GlusterFS, and no group or address says where", "set "+addresses)
	}
}
