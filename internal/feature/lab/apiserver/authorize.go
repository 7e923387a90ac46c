package apiserver

import "slices"

const rbacGroup = "rbac.authorization.k8s.io"

// Access is something that a user wants to do.
type Access struct {
	Verb            string
	Resource        *Resource
	Subresource     string
	Namespace, Name string
}

// Allows reports whether a user may act on an object or, with no name, on a collection.
func (s *Store) Allows(user User, verb string, r *Resource, namespace, name string) bool {
	return s.Authorize(user, Access{Verb: verb, Resource: r, Namespace: namespace, Name: name})
}

// Authorize asks the node authorizer and then the role bindings.
func (s *Store) Authorize(user User, access Access) bool {
	if user.in("system:masters") {
		return true
	}
	if node, isNode := user.node(); isNode && s.nodeMay(node, access) {
		return true
	}
	bindings := s.List(ClusterRoleBindings, "")
	if access.Namespace != "" {
		bindings = append(bindings, s.List(RoleBindings, access.Namespace)...)
	}
	return slices.ContainsFunc(bindings, func(binding Object) bool {
		if !binds(binding, user) {
			return false
		}
		role := s.Get(ClusterRoles, "", binding.Str("roleRef", "name"))
		if binding.Str("roleRef", "kind") == "Role" {
			role = s.Get(Roles, binding.Namespace(), binding.Str("roleRef", "name"))
		}
		return access.coveredBy(role)
	})
}

func binds(binding Object, user User) bool {
	return slices.ContainsFunc(binding.List("subjects"), func(subject Object) bool {
		switch subject.Kind() {
		case "Group":
			return user.in(subject.Str("name"))
		case "ServiceAccount":
			return accountOf(subject, binding) == user.Name
		}
		return subject.Str("name") == user.Name
	})
}

func accountOf(subject, binding Object) string {
	namespace := subject.Str("namespace")
	if namespace == "" {
		namespace = binding.Namespace()
	}
	return ServiceAccountUser(namespace, subject.Str("name")).Name
}

func (a Access) path() string {
	if a.Subresource == "" {
		return a.Resource.Name
	}
	return a.Resource.Name + "/" + a.Subresource
}

func (a Access) coveredBy(role Object) bool {
	return slices.ContainsFunc(role.List("rules"), func(rule Object) bool {
		has := func(list, item string) bool {
			items := rule.Strings(list)
			return slices.Contains(items, item) || slices.Contains(items, "*")
		}
		inGroup := slices.ContainsFunc(a.Resource.Versions, func(version string) bool { return has("apiGroups", groupOf(version)) })
		names := rule.Strings("resourceNames")
		return has("verbs", a.Verb) && has("resources", a.path()) && inGroup && (len(names) == 0 || slices.Contains(names, a.Name))
	})
}

// nodeMay is the node authorizer: a fixed role, plus the secrets and ConfigMaps of the node's own pods.
func (s *Store) nodeMay(node string, access Access) bool {
	if access.Resource != Secrets && access.Resource != ConfigMaps {
		return access.coveredBy(nodeRole)
	}
	return access.Verb == "get" && slices.ContainsFunc(s.PodsOn(node), func(pod Object) bool {
		return pod.Namespace() == access.Namespace && slices.ContainsFunc(pod.List("spec", "volumes"), func(volume Object) bool {
			if access.Resource == Secrets {
				return volume.Str("secret", "secretName") == access.Name
			}
			return volume.Str("configMap", "name") == access.Name
		})
	})
}
