package oc

import (
	"bytes"
	"errors"
	"net/http"
	"slices"

	"github.com/spf13/pflag"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

func reconcileSCCs(s *session, flags *pflag.FlagSet) func([]string) error {
	out := outputFlags(flags, "yaml")
	confirm := flags.Bool("confirm", false, "write; without it, show what would change")
	additive := flags.Bool("additive-only", true, "keep added users, groups, labels, annotations and priorities")
	return s.connected(func(args []string) error {
		if err := wantArguments(args, 0); err != nil {
			return err
		}
		var changed []api.Object
		for _, stock := range api.StockSCCs(s.Release) {
			actual, err := s.get(api.SCCs, "", stock.Name())
			if err != nil && !api.IsNotFound(err) {
				return err
			}
			if actual == nil || reconcile(stock, api.SCCAsReadBy(s.Release, actual), *additive) {
				changed = append(changed, stock)
			}
		}
		if !*confirm && len(changed) > 0 {
			return s.print(out, changed, false)
		}
		return forEach(s, changed, func(constraint api.Object) (err error) {
			if constraint.UID() == "" {
				err = s.post(constraint)
			} else {
				_, err = s.do(http.MethodPut, pathOf(constraint), constraint)
			}
			if err == nil {
				s.printf("securitycontextconstraints/%s\n", constraint.Name())
			}
			return err
		})
	})
}

// reconcile makes stock into what actual should become, and reports whether
// that differs. Even an additive run undoes changes to what a constraint allows.
func reconcile(stock, actual api.Object, additive bool) bool {
	stock.Set(actual["metadata"], "metadata")
	if additive {
		for _, list := range []string{"users", "groups"} {
			stock.Set(append(stock.Strings(list), actual.Strings(list)...), list)
		}
		if actual["priority"] != nil {
			stock["priority"] = actual["priority"]
		}
	} else {
		stock.Remove("metadata", "labels")
		stock.Remove("metadata", "annotations")
	}
	for _, constraint := range []api.Object{stock, actual} {
		for _, list := range []string{"users", "groups", "volumes"} {
			constraint.Set(slices.Compact(slices.Sorted(slices.Values(constraint.Strings(list)))), list)
		}
		for field, value := range constraint {
			if list, isList := value.([]any); value == nil || isList && len(list) == 0 {
				delete(constraint, field)
			}
		}
	}
	return !bytes.Equal(stock.JSON(), actual.JSON())
}

func addSCCToUser(s *session, flags *pflag.FlagSet) func([]string) error {
	accounts := flags.StringSliceP("serviceaccount", "z", nil, "a service account in the namespace")
	return s.connected(func(args []string) error {
		if len(args) == 0 || len(args)+len(*accounts) < 2 {
			return errors.New("you must specify a scc and at least one user or service account")
		}
		users := slices.Clone(args[1:])
		for _, account := range *accounts {
			users = append(users, api.ServiceAccountUser(s.namespace(), account).Name)
		}
		constraint, err := s.get(api.SCCs, "", args[0])
		if err != nil {
			return err
		}
		_, err = s.change(constraint, "", func(constraint api.Object) {
			for _, user := range users {
				if granted := constraint.Strings("users"); !slices.Contains(granted, user) {
					constraint.Set(append(granted, user), "users")
				}
			}
		})
		if err == nil {
			s.printf("scc %q added to: %q\n", args[0], users)
		}
		return err
	})
}

// decideCertificates makes "approve" and "deny". Like the real ones, they do not look at what is asked for.
func decideCertificates(condition, outcome string) command {
	return func(s *session, _ *pflag.FlagSet) func([]string) error {
		return s.connected(func(names []string) error {
			if len(names) == 0 {
				return errors.New("one or more CSRs must be specified")
			}
			requests, err := s.find(append([]string{api.CSRs.Name}, names...), &selection{})
			return errors.Join(err, forEach(s, requests, func(request api.Object) error {
				_, err := s.change(request, "/approval", func(request api.Object) {
					if request.Condition(condition) == nil {
						decision := api.Object{"type": condition, "reason": "Kubectl" + condition}
						request.Set(append(request.List("status", "conditions"), decision), "status", "conditions")
					}
				})
				return s.announce(request, outcome, err)
			}))
		})
	}
}
