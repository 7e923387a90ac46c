package oc

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

func viewConfig(s *session, flags *pflag.FlagSet) func([]string) error {
	out := outputFlags(flags, "yaml")
	flatten := flags.Bool("flatten", false, "embed the files that it names")
	onlyCurrent := flags.Bool("minify", false, "only the current context")
	raw := flags.Bool("raw", false, "show certificates and keys")
	return func(args []string) error {
		config, err := s.loadConfig(false)
		if err = errors.Join(wantArguments(args, 0), err); err == nil && *onlyCurrent {
			err = minify(config)
		}
		if err == nil && *flatten {
			err = s.flatten(config)
		}
		if err != nil {
			return err
		}
		if !*raw && !*flatten {
			redact(config)
		}
		object, err := api.ParseJSON(config.JSON())
		if err != nil {
			return err
		}
		return s.printDocument(out, object)
	}
}

// redact hides what oc hides, which leaves out tokens.
func redact(config *pki.Kubeconfig) {
	redacted, _ := base64.StdEncoding.DecodeString("REDACTED") // the word happens to be valid base64
	hide := func(data *[]byte) {
		if len(*data) > 0 {
			*data = bytes.Clone(redacted)
		}
	}
	for i := range config.Clusters {
		hide(&config.Clusters[i].Cluster.CertificateAuthorityData)
	}
	for i := range config.Users {
		hide(&config.Users[i].User.ClientCertificateData)
		hide(&config.Users[i].User.ClientKeyData)
	}
}

func currentContext(s *session, _ *pflag.FlagSet) func([]string) error {
	return func(args []string) error {
		config, err := s.loadConfig(false)
		if err = errors.Join(wantArguments(args, 0), err); err != nil {
			return err
		}
		if config.CurrentContext == "" {
			return errors.New("current-context is not set")
		}
		s.printf("%s\n", config.CurrentContext)
		return nil
	}
}

// editConfig makes a command that takes one name, changes the kubeconfig and says so.
func (s *session) editConfig(message string, edit func(config *pki.Kubeconfig, name string) error) func([]string) error {
	return func(args []string) error {
		config, err := s.loadConfig(true)
		if err = errors.Join(wantArguments(args, 1), err); err != nil {
			return err
		}
		if args[0] == "" {
			return errors.New("you must specify a non-empty name")
		}
		if err := edit(config, args[0]); err != nil {
			return err
		}
		if err := s.Files.WriteFile(s.configPath(), config.YAML(), 0o600); err != nil {
			return err
		}
		s.printf(message+"\n", args[0])
		return nil
	}
}

// entry returns the item of a list that matches, after adding blank if none does.
func entry[T any](list *[]T, blank T, matches func(T) bool) *T {
	if !slices.ContainsFunc(*list, matches) {
		*list = append(*list, blank)
	}
	return &(*list)[slices.IndexFunc(*list, matches)]
}

func useContext(s *session, _ *pflag.FlagSet) func([]string) error {
	return s.editConfig("Switched to context %q.", func(config *pki.Kubeconfig, name string) error {
		if !slices.ContainsFunc(config.Contexts, func(c pki.NamedContext) bool { return c.Name == name }) {
			return fmt.Errorf("no context exists with the name: %q", name)
		}
		config.CurrentContext = name
		return nil
	})
}

func setContext(s *session, flags *pflag.FlagSet) func([]string) error {
	cluster, user := flags.String("cluster", "", "the cluster's entry"), flags.String("user", "", "the user's entry")
	return s.editConfig("Context %q modified.", func(config *pki.Kubeconfig, name string) error {
		c := &entry(&config.Contexts, pki.NamedContext{Name: name}, func(c pki.NamedContext) bool { return c.Name == name }).Context
		c.Cluster, c.User, c.Namespace = cmp.Or(*cluster, c.Cluster), cmp.Or(*user, c.User), cmp.Or(s.namespaceFlag, c.Namespace)
		return nil
	})
}

// setFile stores a file named by a flag, as its path or its content.
func (s *session) setFile(given string, embed bool, file *string, data *[]byte) (err error) {
	if given != "" && embed {
		*file = ""
		*data, err = s.Files.ReadFile(given)
	} else if given != "" {
		*file, *data = given, nil
	}
	return err
}

func setCluster(s *session, flags *pflag.FlagSet) func([]string) error {
	ca := flags.String("certificate-authority", "", "the authority's file")
	embed := flags.Bool("embed-certs", false, "copy the file in")
	return s.editConfig("Cluster %q set.", func(config *pki.Kubeconfig, name string) error {
		c := &entry(&config.Clusters, pki.NamedCluster{Name: name}, func(c pki.NamedCluster) bool { return c.Name == name }).Cluster
		c.Server = cmp.Or(s.serverFlag, c.Server)
		return s.setFile(*ca, *embed, &c.CertificateAuthority, &c.CertificateAuthorityData)
	})
}

func setCredentials(s *session, flags *pflag.FlagSet) func([]string) error {
	certificate, key := flags.String("client-certificate", "", "the certificate's file"), flags.String("client-key", "", "the key's file")
	embed := flags.Bool("embed-certs", false, "copy the files in")
	return s.editConfig("User %q set.", func(config *pki.Kubeconfig, name string) error {
		u := &entry(&config.Users, pki.NamedUser{Name: name}, func(u pki.NamedUser) bool { return u.Name == name }).User
		u.Token = cmp.Or(s.tokenFlag, u.Token)
		return errors.Join(s.setFile(*certificate, *embed, &u.ClientCertificate, &u.ClientCertificateData),
			s.setFile(*key, *embed, &u.ClientKey, &u.ClientKeyData))
	})
}

func createKubeconfig(s *session, _ *pflag.FlagSet) func([]string) error {
	return s.connected(func(args []string) error {
		if err := wantArguments(args, 1); err != nil {
			return err
		}
		account, err := s.get(api.ServiceAccounts, s.namespace(), args[0])
		if err != nil {
			return err
		}
		for _, reference := range account.List("secrets") {
			secret, err := s.get(api.Secrets, s.namespace(), reference.Str("name"))
			if err != nil || secret.Str("type") != api.TokenSecretType {
				continue
			}
			content, err := contentOf(secret)
			if err != nil {
				return err
			}
			name := account.Name()
			config := pki.NewKubeconfig(s.server, s.cluster.CertificateAuthorityData, name, pki.User{Token: string(content["token"])})
			current := &config.Contexts[0]
			config.CurrentContext, config.Users[0].Name = name, name
			current.Name, current.Context.User, current.Context.Namespace = name, name, s.namespace()
			s.printf("%s", config.YAML())
			return nil
		}
		return fmt.Errorf("could not find a service account token for service account %q", account.Name())
	})
}
