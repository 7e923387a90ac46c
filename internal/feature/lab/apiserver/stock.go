package apiserver

import (
	"fmt"
	"net/netip"
	"strings"
)

// StockConfig is what varies between new clusters.
type StockConfig struct {
	ServiceCIDR string // "" is 172.30.0.0/16
	Release     string // "" is 3.9
}

// Seed creates what a master creates on its first start. Call it before the store is shared.
func (s *Store) Seed(config StockConfig) error {
	if config.ServiceCIDR != "" {
		network, err := netip.ParsePrefix(config.ServiceCIDR)
		if err != nil {
			return fmt.Errorf("service network: %w", err)
		}
		s.serviceNetwork = network.Masked()
	}
	client := s.As(User{"system:openshift-master", Admin.Groups})
	for _, object := range stockObjects(config.Release) {
		if _, err := client.Create(object); err != nil {
			return err
		}
	}
	return nil
}

func stockObjects(release string) []Object {
	var objects []Object
	for name := range strings.FieldsSeq("default kube-public kube-system openshift openshift-infra openshift-node") {
		objects = append(objects, stock(Namespaces, "", name, nil))
	}
	objects = append(objects,
		stock(Services, "default", "kubernetes", Object{"spec": Object{"ports": []Object{{"name": "https", "port": 443, "targetPort": 8443}}}}),
		stock(ServiceAccounts, "openshift-infra", "node-bootstrapper", nil))
	objects = append(objects, StockSCCs(release)...)
	objects = append(objects, stockPolicy()...)
	for _, apiVersion := range servedVersions() {
		group := groupOf(apiVersion)
		version := strings.TrimPrefix(apiVersion, group+"/")
		if group != APIServices.Group() && group != PriorityClasses.Group() {
			objects = append(objects, stock(APIServices, "", version+"."+group,
				Object{"spec": Object{"group": group, "version": version, "groupPriorityMinimum": 9900, "versionPriority": 15}}))
		}
	}
	return objects
}

func stock(r *Resource, namespace, name string, fields Object) Object {
	object := Object{"apiVersion": r.Versions[0], "kind": r.Kind, "metadata": Object{"name": name, "namespace": namespace}}
	for key, value := range fields {
		object[key] = value
	}
	return object
}

// rule takes words separated by spaces; the core group is "core".
func rule(verbs, groups, resources string) Object {
	apiGroups := strings.Fields(groups)
	for i, group := range apiGroups {
		apiGroups[i] = strings.TrimPrefix(group, "core")
	}
	return Object{"verbs": strings.Fields(verbs), "apiGroups": apiGroups, "resources": strings.Fields(resources)}
}

func rules(list ...Object) Object { return Object{"rules": list}.Clone() }

const read = "get list watch"

var nodeRole = rules(
	rule(read, "core", "services nodes pods"),
	rule("create update patch delete", "core", "nodes"),
	rule("update patch", "core", "nodes/status"),
	rule("create update patch", "core", "events"),
	rule("create delete", "core", "pods"),
	rule("update", "core", "pods/status"),
	rule("create", "core", "pods/eviction"),
	rule("get", "core", "endpoints persistentvolumes persistentvolumeclaims"),
	rule("create "+read, "certificates.k8s.io", "certificatesigningrequests"))

// stockPolicy holds the stock roles that an upgrade leans on, with the rules that concern the lab's resources.
func stockPolicy() []Object {
	var readable, inProjects []string
	for _, r := range resources {
		if r != Secrets && r != OAuthClients {
			readable = append(readable, r.Name)
		}
		if r != Secrets && r.Namespaced && r.Kind != "Role" && r.Kind != "RoleBinding" {
			inProjects = append(inProjects, r.Name)
		}
	}
	projectContent := strings.Join(inProjects, " ")
	clusterRoles := map[string]Object{
		"cluster-admin":  rules(rule("*", "*", "*")),
		"cluster-reader": rules(rule(read, "*", strings.Join(readable, " "))),
		"admin":          rules(rule("*", "*", projectContent+" secrets roles rolebindings")),
		"edit":           rules(rule("*", "*", projectContent+" secrets")),
		"view":           rules(rule(read, "*", projectContent)),
		"system:node":    nodeRole,
		"system:sdn-reader": rules(
			rule(read, "core network.openshift.io", "egressnetworkpolicies hostsubnets netnamespaces"),
			rule(read, "core", "nodes namespaces"),
			rule(read, "extensions networking.k8s.io", "networkpolicies"),
			rule("get", "core network.openshift.io", "clusternetworks")),
		"system:node-proxier":      rules(rule("list watch", "core", "services endpoints")),
		"system:node-bootstrapper": rules(rule("create "+read, "certificates.k8s.io", "certificatesigningrequests")),
		"system:router":            rules(rule("list watch", "core route.openshift.io", "routes endpoints services"), rule("update", "core route.openshift.io", "routes/status")),
		"system:registry":          rules(rule("get update", "core image.openshift.io", "imagestreams imagestreamtags")),
	}
	var objects []Object
	for _, name := range sortedKeys(clusterRoles) {
		objects = append(objects, stock(ClusterRoles, "", name, clusterRoles[name]))
	}
	binding := func(kind, role string, subject Object) Object {
		return Object{"roleRef": Object{"kind": kind, "name": role}, "subjects": []Object{subject}}
	}
	group := func(name string) Object { return Object{"kind": "Group", "name": name} }
	const configReader = "system:node-config-reader"
	return append(objects,
		stock(ClusterRoleBindings, "", "cluster-admins", binding("ClusterRole", "cluster-admin", group("system:cluster-admins"))),
		stock(ClusterRoleBindings, "", "cluster-readers", binding("ClusterRole", "cluster-reader", group("system:cluster-readers"))),
		stock(ClusterRoleBindings, "", "system:sdn-readers", binding("ClusterRole", "system:sdn-reader", group("system:nodes"))),
		stock(ClusterRoleBindings, "", "system:node-proxiers", binding("ClusterRole", "system:node-proxier", group("system:nodes"))),
		stock(ClusterRoleBindings, "", "system:node-bootstrapper", binding("ClusterRole", "system:node-bootstrapper",
			Object{"kind": "ServiceAccount", "namespace": "openshift-infra", "name": "node-bootstrapper"})),
		stock(Roles, "openshift", "shared-resource-viewer", rules(rule(read, "core template.openshift.io image.openshift.io", "templates imagestreams imagestreamtags"))),
		stock(RoleBindings, "openshift", "shared-resource-viewers", binding("Role", "shared-resource-viewer", group("system:authenticated"))),
		stock(Roles, "openshift-node", configReader, rules(rule("get", "core", "configmaps"))),
		stock(RoleBindings, "openshift-node", configReader, binding("Role", configReader, group("system:nodes"))))
}
