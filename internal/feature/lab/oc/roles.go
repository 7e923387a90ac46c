package oc

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

func subjectOf(user string) api.Object {
	if account, ok := strings.CutPrefix(user, "system:serviceaccount:"); ok && strings.Contains(account, ":") {
		namespace, name, _ := strings.Cut(account, ":")
		return api.Object{"kind": "ServiceAccount", "namespace": namespace, "name": name}
	}
	return api.Object{"kind": "User", "name": user}
}

// addClusterRoleToUser adds to the role's first binding, or makes one named after the role.
func addClusterRoleToUser(s *session, flags *pflag.FlagSet) func([]string) error {
	accounts := flags.StringSliceP("serviceaccount", "z", nil, "a service account in the namespace")
	return s.connected(func(args []string) error {
		if len(args) == 0 || len(args)+len(*accounts) < 2 {
			return errors.New("you must specify a role and at least one user or service account")
		}
		role, users := args[0], slices.Clone(args[1:])
		for _, account := range *accounts {
			users = append(users, api.ServiceAccountUser(s.namespace(), account).Name)
		}
		grant := func(binding api.Object) {
			for _, user := range users {
				subject, subjects := subjectOf(user), binding.List("subjects")
				if !slices.ContainsFunc(subjects, func(other api.Object) bool {
					return other.Kind() == subject.Kind() && other["name"] == subject["name"] && other.Str("namespace") == subject.Str("namespace")
				}) {
					binding.Set(append(subjects, subject), "subjects")
				}
			}
		}
		bindings, err := s.list(api.ClusterRoleBindings, "", url.Values{})
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(bindings, func(binding api.Object) bool { return binding.Str("roleRef", "name") == role }); i >= 0 {
			_, err = s.change(bindings[i], "", grant)
		} else {
			version := api.ClusterRoleBindings.Versions[0]
			binding := api.Object{"apiVersion": version, "kind": api.ClusterRoleBindings.Kind,
				"metadata": api.Object{"name": role}, "roleRef": api.Object{"kind": "ClusterRole", "name": role}}
			grant(binding)
			_, err = s.do(http.MethodPost, api.ClusterRoleBindings.Path(version, "", ""), binding)
		}
		if err == nil {
			s.printf("cluster role %q added: %q\n", role, users)
		}
		return err
	})
}
