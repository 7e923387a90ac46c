package oc

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

func version(s *session, _ *pflag.FlagSet) func([]string) error {
	return func(args []string) error {
		if err := wantArguments(args, 0); err != nil {
			return err
		}
		s.printf("oc %s\nkubernetes %s\nfeatures: Basic-Auth GSSAPI Kerberos SPNEGO\n", api.OpenShiftVersion(s.Release), api.KubernetesVersion(s.Release))
		if config, err := s.loadConfig(false); err != nil || config.CurrentContext == "" {
			return err
		}
		if err := s.connect(); err != nil {
			return err
		}
		openShift, err := s.do(http.MethodGet, "/version/openshift", nil)
		if err != nil {
			return err
		}
		kubernetes, err := s.do(http.MethodGet, "/version", nil)
		if err == nil {
			s.printf("\nServer %s\nopenshift %s\nkubernetes %s\n", s.server, openShift.Str("gitVersion"), kubernetes.Str("gitVersion"))
		}
		return err
	}
}

func whoami(s *session, flags *pflag.FlagSet) func([]string) error {
	showToken := flags.BoolP("show-token", "t", false, "print the token")
	showServer := flags.Bool("show-server", false, "print the server's URL")
	return s.connected(func(args []string) error {
		switch err := wantArguments(args, 0); {
		case err != nil:
			return err
		case *showToken && s.token == "":
			return errors.New("no token is currently in use for this session")
		case *showToken:
			s.printf("%s\n", s.token)
		case *showServer:
			s.printf("%s\n", s.server)
		default:
			user, err := s.get(api.Users, "", "~")
			if err != nil {
				return err
			}
			s.printf("%s\n", user.Name())
		}
		return nil
	})
}

func get(s *session, flags *pflag.FlagSet) func([]string) error {
	chosen, out := selectionFlags(flags), outputFlags(flags, "")
	chosen.all = true
	flags.StringVar(&chosen.fields, "field-selector", "", "a field selector")
	flags.BoolVar(&chosen.allNamespaces, "all-namespaces", false, "look in every namespace")
	flags.BoolVar(&chosen.ignoreNotFound, "ignore-not-found", false, "a missing object is no error")
	flags.BoolVar(&out.showLabels, "show-labels", false, "add a column of labels")
	raw := flags.String("raw", "", "a URL path to fetch")
	return s.connected(func(args []string) error {
		if *raw != "" {
			if len(args) > 0 || out.format != "" || !strings.HasPrefix(*raw, "/") {
				return errors.New("--raw takes a URL path, and neither arguments nor --output")
			}
			data, err := s.raw(http.MethodGet, *raw, nil)
			s.printf("%s", data)
			return err
		}
		objects, err := s.find(args, chosen)
		single := len(args) == 1 && strings.Contains(args[0], "/") || len(args) == 2 && !strings.ContainsAny(args[0], "/,")
		if len(objects) == 0 && (err != nil || single) {
			return err
		}
		out.showNamespace = chosen.allNamespaces
		return errors.Join(s.print(out, objects, single), err)
	})
}

func extract(s *session, flags *pflag.FlagSet) func([]string) error {
	to := flags.String("to", ".", "a directory, or - for standard output")
	overwrite := flags.Bool("confirm", false, "overwrite files")
	keys := flags.StringSlice("keys", nil, "only these keys")
	return s.connected(func(args []string) error {
		if _, err := s.Files.ReadDir(*to); err != nil && *to != "-" {
			return err
		}
		objects, err := s.find(args, &selection{})
		if err != nil {
			return err
		}
		return forEach(s, objects, func(object api.Object) error {
			content, err := contentOf(object)
			if err != nil {
				return err
			}
			return forEach(s, slices.Sorted(maps.Keys(content)), func(key string) error {
				if len(*keys) > 0 && !slices.Contains(*keys, key) {
					return nil
				}
				return s.extractFile(*to, key, content[key], *overwrite)
			})
		})
	})
}

func contentOf(object api.Object) (map[string][]byte, error) {
	content := map[string][]byte{}
	switch resourceOf(object) {
	case api.Secrets:
		err := object.Map("data").Decode(&content)
		return content, err
	case api.ConfigMaps:
		for key, text := range object.StringMap("data") {
			content[key] = []byte(text)
		}
		return content, nil
	}
	return nil, fmt.Errorf("%s %q does not support extraction", object.Kind(), object.Name())
}

func (s *session) extractFile(dir, key string, content []byte, overwrite bool) error {
	if dir == "-" {
		fmt.Fprintf(s.Stderr, "# %s\n", key)
		s.printf("%s\n", strings.TrimSuffix(string(content), "\n"))
		return nil
	}
	file := path.Join(dir, key)
	if _, err := s.Files.ReadFile(file); !overwrite && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: file exists, pass --confirm to overwrite", file)
	}
	if err := s.Files.WriteFile(file, content, 0o600); err != nil {
		return err
	}
	s.printf("%s\n", file)
	return nil
}
