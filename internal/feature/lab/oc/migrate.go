package oc

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

// migration counts what happened to each object.
type migration struct {
	*session
	confirm                  bool
	total, errors, unchanged int
}

func (s *session) newMigration(flags *pflag.FlagSet) *migration {
	m := &migration{session: s}
	flags.BoolVar(&m.confirm, "confirm", false, "write; without it, a dry run")
	return m
}

// visit writes back every object of a resource for which edit reports true.
func (m *migration) visit(r *api.Resource, edit func(api.Object) bool) error {
	objects, err := m.list(r, "", url.Values{})
	for _, object := range objects {
		m.total++
		if !edit(object) {
			m.unchanged++
		} else if m.confirm {
			written, err := m.change(object, "", func(object api.Object) { edit(object) })
			if api.IsNotFound(err) || written.Str("metadata", "resourceVersion") == object.Str("metadata", "resourceVersion") {
				m.unchanged++
			} else if err != nil {
				m.errors++
				m.printFailure(r, object, err)
			}
		}
	}
	return err
}

// printFailure writes to standard output, as the real client does.
func (m *migration) printFailure(r *api.Resource, object api.Object, err error) {
	namespace := ""
	if r.Namespaced {
		namespace = "-n " + object.Namespace()
	}
	m.printf("E%s error:     %s %s/%s: %v\n", time.Now().Format("0102 15:04:05.000000"), namespace, r.Name, object.Name(), err)
}

func (m *migration) finish() error {
	title := "summary"
	if !m.confirm {
		title += " (dry run)"
	}
	m.printf("%s: total=%d errors=%d ignored=0 unchanged=%d migrated=%d\n", title, m.total, m.errors, m.unchanged, m.total-m.errors-m.unchanged)
	if m.errors > 0 {
		m.printf("error: %d resources failed to migrate\n", m.errors)
		return errReported
	}
	return nil
}

func migrateStorage(s *session, flags *pflag.FlagSet) func([]string) error {
	m := s.newMigration(flags)
	include := flags.StringSlice("include", []string{"*"}, "the resources to migrate")
	return s.connected(func(args []string) error {
		// Only 3.9's client has a dry run.
		m.confirm = m.confirm || s.Release != "3.9"
		resources, err := s.resourcesToMigrate(*include)
		if err = errors.Join(wantArguments(args, 0), err); err != nil {
			return err
		}
		for _, r := range resources {
			if err := m.visit(r, func(api.Object) bool { return true }); err != nil {
				m.printf("error: exited without processing all resources: %v\n", err)
				return errReported
			}
		}
		return m.finish()
	})
}

func (s *session) resourcesToMigrate(include []string) ([]*api.Resource, error) {
	var resources []*api.Resource
	for _, word := range include {
		if word != "*" {
			r, err := findResource(word)
			if err != nil {
				return nil, err
			}
			resources = append(resources, r)
			continue
		}
		versions, err := s.discover()
		if err != nil {
			return nil, err
		}
		resources = append(resources, slices.DeleteFunc(api.Resources(), func(r *api.Resource) bool {
			return !r.Stored() || r == api.Events || !slices.Contains(versions, r.Versions[0])
		})...)
	}
	return resources, nil
}

// migrateAutoscalers points autoscalers at the group that really serves their target.
func migrateAutoscalers(s *session, flags *pflag.FlagSet) func([]string) error {
	m := s.newMigration(flags)
	right := map[string]string{"DeploymentConfig": "apps.openshift.io/v1", "ReplicationController": "v1", "Deployment": "apps/v1", "ReplicaSet": "apps/v1"}
	return s.connected(func(args []string) error {
		if err := wantArguments(args, 0); err != nil {
			return err
		}
		err := m.visit(api.Autoscalers, func(autoscaler api.Object) bool {
			target := autoscaler.Map("spec", "scaleTargetRef")
			version, wanted := target.Str("apiVersion"), right[target.Kind()]
			if wanted == "" || version == wanted || strings.HasPrefix(version, "apps") {
				return false
			}
			target["apiVersion"] = wanted
			return true
		})
		if err != nil {
			return err
		}
		return m.finish()
	})
}
