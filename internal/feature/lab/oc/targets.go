package oc

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

// findResource takes a plural, a kind or a short name, with or without its group.
func findResource(word string) (*api.Resource, error) {
	name, group, qualified := strings.Cut(strings.ToLower(word), ".")
	for _, r := range api.Resources() {
		inGroup := slices.ContainsFunc(r.Versions, func(version string) bool { return strings.HasPrefix(version, group+"/") })
		if name != "" && slices.Contains([]string{r.Name, r.ShortName, strings.ToLower(r.Kind)}, name) && (!qualified || inGroup) {
			return r, nil
		}
	}
	return nil, fmt.Errorf("the server doesn't have a resource type %q", word)
}

// target is one object or, with no name, all of a resource.
type target struct {
	resource *api.Resource
	name     string
}

// parseTargets reads "TYPE[,TYPE] [NAME...]" or "TYPE/NAME...".
func parseTargets(args []string) ([]target, error) {
	if len(args) == 0 {
		return nil, errors.New("you must specify the type of resource")
	}
	var pairs [][2]string
	if strings.Contains(args[0], "/") {
		for _, arg := range args {
			word, name, _ := strings.Cut(arg, "/")
			if name == "" {
				return nil, fmt.Errorf("arguments in resource/name form must have a single resource and name: %q", arg)
			}
			pairs = append(pairs, [2]string{word, name})
		}
	} else {
		names := args[1:]
		if slices.Contains(names, "") {
			return nil, errors.New("resource name may not be empty")
		} else if len(names) == 0 {
			names = []string{""}
		}
		for word := range strings.SplitSeq(args[0], ",") {
			for _, name := range names {
				pairs = append(pairs, [2]string{word, name})
			}
		}
	}
	targets := make([]target, len(pairs))
	for i, pair := range pairs {
		r, err := findResource(pair[0])
		if err != nil {
			return nil, err
		}
		targets[i] = target{r, pair[1]}
	}
	return targets, nil
}

// selection is the flags that choose objects.
type selection struct {
	labels, fields                     string
	all, allNamespaces, ignoreNotFound bool
}

func selectionFlags(flags *pflag.FlagSet) *selection {
	chosen := &selection{}
	flags.StringVarP(&chosen.labels, "selector", "l", "", "a label selector")
	return chosen
}

// find returns what it could read, even when it also fails.
func (s *session) find(args []string, chosen *selection) ([]api.Object, error) {
	targets, err := parseTargets(args)
	if err != nil {
		return nil, err
	}
	var objects []api.Object
	err = forEach(s, targets, func(t target) error {
		filtered := chosen.labels != "" || chosen.fields != ""
		if t.name != "" {
			if filtered || chosen.allNamespaces {
				return errors.New("name cannot be provided with a selector or across all namespaces")
			}
			object, err := s.get(t.resource, s.namespace(), t.name)
			if err == nil {
				objects = append(objects, object)
			} else if !chosen.ignoreNotFound || !api.IsNotFound(err) {
				return err
			}
			return nil
		}
		if !filtered && !chosen.all {
			return errors.New("resource(s) were provided, but no name, label selector, or --all flag specified")
		}
		namespace := s.namespace()
		if chosen.allNamespaces {
			namespace = ""
		}
		listed, err := s.list(t.resource, namespace, url.Values{"labelSelector": {chosen.labels}, "fieldSelector": {chosen.fields}})
		objects = append(objects, listed...)
		return err
	})
	return objects, err
}

func fileFlag(flags *pflag.FlagSet) *[]string {
	return flags.StringSliceP("filename", "f", nil, "a file, a directory, or - for standard input")
}

// readManifests returns the objects in files, each of a served kind and with its namespace set.
func (s *session) readManifests(files []string) ([]api.Object, error) {
	if len(files) == 0 {
		return nil, errors.New("must specify one of -f")
	}
	var objects []api.Object
	for _, file := range s.expandDirectories(files) {
		var data []byte
		var err error
		if file != "-" {
			data, err = s.Files.ReadFile(file)
		} else if s.Stdin != nil {
			data, err = io.ReadAll(s.Stdin)
		}
		if err != nil {
			return nil, err
		}
		parsed, err := api.ParseObjects(data)
		if err != nil {
			return nil, fmt.Errorf("parsing %s: %w", file, err)
		}
		for _, object := range parsed {
			if err := s.place(object); err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
		}
		objects = append(objects, parsed...)
	}
	return objects, nil
}

func (s *session) expandDirectories(files []string) []string {
	var expanded []string
	for _, file := range files {
		names, err := s.Files.ReadDir(file)
		if err != nil {
			expanded = append(expanded, file)
		}
		for _, name := range slices.Sorted(slices.Values(names)) {
			if slices.Contains([]string{".json", ".yaml", ".yml"}, path.Ext(name)) {
				expanded = append(expanded, path.Join(file, name))
			}
		}
	}
	return expanded
}

func (s *session) place(object api.Object) error {
	r := resourceOf(object)
	switch {
	case r == nil:
		return fmt.Errorf("no matches for kind %q in version %q", object.Kind(), object.Str("apiVersion"))
	case !r.Namespaced:
	case object.Namespace() == "":
		object.Set(s.namespace(), "metadata", "namespace")
	case s.namespaceFlag != "" && object.Namespace() != s.namespaceFlag:
		return fmt.Errorf("the namespace from the provided object %q does not match the namespace %q", object.Namespace(), s.namespaceFlag)
	}
	return nil
}
