package loss

import (
	"maps"
	"slices"
	"strings"
)

// bootstrapped reports whether the API reconciles a role or binding when it starts.
func bootstrapped(o *object) bool {
	return o.meta.Annotations["rbac.authorization.kubernetes.io/autoupdate"] == "true"
}

// defaultBinding reports whether a binding is one of the three that 3.10 gives every project.
func defaultBinding(o *object) bool {
	subjects := children(o.body, "subjects")
	if o.Kind != "RoleBinding" || len(subjects) != 1 || o.Name != text(o.body, "roleRef.name")+"s" {
		return false
	}
	wanted := map[string]ID{
		"system:deployers":      {"ServiceAccount", o.Namespace, "deployer"},
		"system:image-builders": {"ServiceAccount", o.Namespace, "builder"},
		"system:image-pullers":  {"Group", "", "system:serviceaccounts:" + o.Namespace},
	}
	return subjectOf(subjects[0]) == wanted[o.Name]
}

func subjectOf(subject tree) ID {
	return ID{text(subject, "kind"), text(subject, "namespace"), text(subject, "name")}
}

func subjectsOf(binding *object) (all []ID) {
	for _, subject := range children(binding.body, "subjects") {
		all = append(all, subjectOf(subject))
	}
	return all
}

// grantsToPeople reports whether a binding has a subject that the bootstrap policy never names.
func grantsToPeople(binding *object) bool {
	return slices.ContainsFunc(subjectsOf(binding), func(subject ID) bool {
		if subject.Kind == "ServiceAccount" {
			return !hasPrefix(subject.Namespace, "kube-", "openshift")
		}
		return !strings.HasPrefix(subject.Name, "system:")
	})
}

// grantedResources lists, by role, what 3.10's API or the upgrade adds rules about.
var grantedResources = map[string][]string{
	"cluster-reader":            {"podsecuritypolicies", "rangeallocations", "volumeattachments"},
	"cluster-status":            {"/openapi/v2"},
	"system:aggregate-to-admin": {"daemonsets", "networkpolicies", "statefulsets/scale"},
	"system:aggregate-to-edit":  {"daemonsets", "networkpolicies", "statefulsets/scale"},
	"system:aggregate-to-view":  {"networkpolicies", "statefulsets/scale"},
	"system:deployer":           {"replicationcontrollers/scale"},
	"system:discovery":          {"/openapi/v2"},
	"system:node":               {"volumeattachments"},
	"system:router":             {"tokenreviews"},
	"system:sdn-reader":         {"events"},

	"system:controller:attachdetach-controller":               {"volumeattachments"},
	"system:controller:certificate-controller":                {"certificatesigningrequests"},
	"system:controller:daemon-set-controller":                 {"controllerrevisions"},
	"system:openshift:controller:deployer-controller":         {"replicationcontrollers/scale"},
	"system:openshift:controller:deploymentconfig-controller": {"replicationcontrollers/scale"},

	"asb-auth":                   {"bundles", "bundlebindings", "bundleinstances"},
	"service-catalog-controller": {"servicebrokers", "serviceclasses", "serviceplans", "servicebrokers/status", "serviceclasses/status", "serviceplans/status"},
	"namespace-viewer":           {"validatingwebhookconfigurations", "mutatingwebhookconfigurations"},
}

// permission is the smallest part of a rule.
type permission struct{ verb, group, resource, names string }

func permissionsOf(role *object) map[permission]bool {
	all := map[permission]bool{}
	for _, rule := range children(role.body, "rules") {
		groups := texts(rule, "apiGroups")
		if len(groups) == 0 {
			groups = []string{""}
		}
		names := strings.Join(texts(rule, "resourceNames"), "/")
		for _, resource := range slices.Concat(texts(rule, "resources"), texts(rule, "nonResourceURLs")) {
			for _, group := range groups {
				for _, verb := range texts(rule, "verbs") {
					all[permission{verb, group, resource, names}] = true
				}
			}
		}
	}
	return all
}

func forgetReconciledRules(before, after *object) {
	had, has := permissionsOf(before), permissionsOf(after)
	maps.DeleteFunc(has, func(p permission, _ bool) bool {
		return !had[p] && slices.Contains(slices.Concat(grantedResources[after.Name], grantedBy311[after.Name]), p.resource)
	})
	// An aggregated role's rules are copies of those of other roles.
	if maps.Equal(had, has) || child(after.body, "aggregationRule") != nil {
		remove(before.body, "rules")
		remove(after.body, "rules")
	}
}
