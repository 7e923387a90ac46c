package oc

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/pflag"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

// fromFiles makes a command that does one thing to each object of its files, and says what it did.
func fromFiles(do func(*session, api.Object) (outcome string, err error)) command {
	return func(s *session, flags *pflag.FlagSet) func([]string) error {
		files := fileFlag(flags)
		return s.connected(func(args []string) error {
			if err := wantArguments(args, 0); err != nil {
				return err
			}
			objects, err := s.readManifests(*files)
			if err != nil {
				return err
			} else if len(objects) == 0 {
				return errors.New("no objects were passed")
			}
			return forEach(s, objects, func(object api.Object) error {
				outcome, err := do(s, object)
				return s.announce(object, outcome, err)
			})
		})
	}
}

func (s *session) announce(object api.Object, outcome string, err error) error {
	if err == nil {
		s.printf("%s %q %s\n", s.typeName(resourceOf(object)), object.Name(), outcome)
	}
	return err
}

var (
	create  = fromFiles(func(s *session, object api.Object) (string, error) { return "created", s.post(object) })
	replace = fromFiles((*session).replace)
	apply   = fromFiles((*session).apply)
)

// replace overwrites whatever is there, unless the file has a resourceVersion.
func (s *session) replace(object api.Object) (string, error) {
	if object.Str("metadata", "resourceVersion") == "" {
		current, err := s.do(http.MethodGet, pathOf(object), nil)
		if err != nil {
			return "", err
		}
		object.Set(current.Get("metadata", "resourceVersion"), "metadata", "resourceVersion")
	}
	_, err := s.do(http.MethodPut, pathOf(object), object)
	return "replaced", err
}

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// apply sets the file's fields and removes those that the last apply set and
// this one does not. Lists are replaced whole, where the real oc merges some.
func (s *session) apply(object api.Object) (string, error) {
	object.Set(string(object.JSON()), "metadata", "annotations", lastApplied)
	current, err := s.do(http.MethodGet, pathOf(object), nil)
	if api.IsNotFound(err) {
		return "created", s.post(object)
	} else if err != nil {
		return "", err
	}
	previous, _ := api.ParseJSON([]byte(current.Annotation(lastApplied))) // with none, nothing is removed
	markRemoved(object, previous)
	patched, err := s.do(http.MethodPatch, pathOf(object), object)
	if patched.Str("metadata", "resourceVersion") == current.Str("metadata", "resourceVersion") {
		return "unchanged", err
	}
	return "configured", err
}

func markRemoved(patch, previous api.Object) {
	for key := range previous {
		if _, kept := patch[key]; !kept {
			patch[key] = nil
		} else if patch.Map(key) != nil {
			markRemoved(patch.Map(key), previous.Map(key))
		}
	}
}

func remove(s *session, flags *pflag.FlagSet) func([]string) error {
	files, chosen := fileFlag(flags), selectionFlags(flags)
	flags.BoolVar(&chosen.all, "all", false, "every object of the type")
	flags.BoolVar(&chosen.ignoreNotFound, "ignore-not-found", false, "a missing object is no error")
	cascade := flags.Bool("cascade", true, "also delete what the object owns")
	grace := flags.Int("grace-period", -1, "seconds for a pod to stop")
	force := flags.Bool("force", false, "allow a grace period of 0")
	return s.connected(func(args []string) error {
		var objects []api.Object
		var err error
		if len(*files) == 0 {
			objects, err = s.find(args, chosen)
		} else if err = wantArguments(args, 0); err == nil {
			objects, err = s.readManifests(*files)
		}
		options := api.Object{"propagationPolicy": "Background"}
		if !*cascade {
			options["propagationPolicy"] = "Orphan"
		}
		if *grace == 0 && !*force {
			*grace = 1
		}
		if *grace >= 0 {
			options["gracePeriodSeconds"] = *grace
		}
		return errors.Join(err, forEach(s, objects, func(object api.Object) error {
			_, err := s.do(http.MethodDelete, pathOf(object), options)
			if chosen.ignoreNotFound && api.IsNotFound(err) {
				return nil
			}
			return s.announce(object, "deleted", err)
		}))
	})
}

// metadataEditor makes "label" and "annotate", which take KEY=VALUE to set and KEY- to remove.
func metadataEditor(field, outcome string) command {
	return func(s *session, flags *pflag.FlagSet) func([]string) error {
		chosen := selectionFlags(flags)
		flags.BoolVar(&chosen.all, "all", false, "every object of the type")
		overwrite := flags.Bool("overwrite", false, "replace values that are there")
		return s.connected(func(args []string) error {
			var targets []string
			changes := api.Object{}
			for _, arg := range args {
				if key, value, sets := strings.Cut(arg, "="); sets {
					changes[key] = value
				} else if key, removes := strings.CutSuffix(arg, "-"); removes {
					changes[key] = nil
				} else if len(changes) > 0 {
					return fmt.Errorf("all resources must be specified before changes to %s: %s", field, arg)
				} else {
					targets = append(targets, arg)
				}
			}
			if len(changes) == 0 {
				return fmt.Errorf("at least one update to %s is required", field)
			}
			objects, err := s.find(targets, chosen)
			return errors.Join(err, forEach(s, objects, func(object api.Object) error {
				changed := false
				for key, value := range changes {
					old := object.Get("metadata", field, key)
					if old != nil && value != nil && !*overwrite {
						return fmt.Errorf("'%s' already has a value (%s), and --overwrite is false", key, old)
					}
					changed = changed || old != value
				}
				outcome := outcome
				if !changed && field == "labels" {
					outcome = "not labeled"
				}
				_, err := s.do(http.MethodPatch, pathOf(object), api.Object{"metadata": api.Object{field: changes}})
				return s.announce(object, outcome, err)
			}))
		})
	}
}
