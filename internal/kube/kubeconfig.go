package kube

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// Identity is the current context of a kubeconfig. It lives in memory only.
type Identity struct {
	Server      string
	Roots       *x509.CertPool
	Certificate tls.Certificate
}

type kubeconfig struct {
	CurrentContext string `json:"current-context"`
	Contexts       []struct {
		Name    string
		Context struct{ Cluster, User, Namespace string }
	}
	Clusters []struct {
		Name    string
		Cluster struct {
			Server string
			CA     []byte `json:"certificate-authority-data"`
		}
	}
	Users []struct {
		Name string
		User struct {
			Certificate []byte `json:"client-certificate-data"`
			Key         []byte `json:"client-key-data"`
		}
	}
}

var errorLine = regexp.MustCompile(`line \d+: `)

// unusableError is a kubeconfig that gives no identity.
type unusableError struct{ error }

// ParseKubeconfig follows the current context to its embedded CA, certificate and key. As with oc,
// the last entry of a name counts.
func ParseKubeconfig(content []byte) (*Identity, error) {
	config, err := decodeKubeconfig(content)
	if err != nil {
		return nil, unusableError{err}
	}
	identity, err := config.identity(config.CurrentContext)
	if err != nil {
		return nil, unusableError{err}
	}
	return identity, nil
}

// OtherAdminContext names a context of the cluster's administrator, if there is one and the current one is not.
func OtherAdminContext(content []byte) string {
	config, err := decodeKubeconfig(content)
	if err != nil || config.isAdmin(config.CurrentContext) {
		return ""
	}
	chosen := ""
	for _, context := range config.Contexts {
		if !config.isAdmin(context.Name) {
			continue
		}
		// The installer's context is for the project default, and "oc project" adds others.
		if context.Context.Namespace == "default" {
			return context.Name
		}
		chosen = context.Name
	}
	return chosen
}

func (config *kubeconfig) isAdmin(context string) bool {
	identity, err := config.identity(context)
	if err != nil {
		return false
	}
	subject := identity.Certificate.Leaf.Subject
	return subject.CommonName == "system:admin" || slices.Contains(subject.Organization, "system:cluster-admins")
}

func decodeKubeconfig(content []byte) (*kubeconfig, error) {
	var config kubeconfig
	if err := yaml.Unmarshal(content, &config); err != nil {
		// The parser's message could quote the key.
		if strings.Contains(err.Error(), "illegal base64 data") {
			return nil, errors.New("an embedded certificate or key is not valid base64")
		}
		return nil, fmt.Errorf("%sit is not a valid kubeconfig", errorLine.FindString(err.Error()))
	}
	return &config, nil
}

func (config *kubeconfig) identity(current string) (*Identity, error) {
	var cluster, user, server string
	for _, context := range config.Contexts {
		if context.Name == current {
			cluster, user = context.Context.Cluster, context.Context.User
		}
	}
	if cluster == "" || user == "" {
		return nil, fmt.Errorf("its current-context %q is not a context with a cluster and a user", current)
	}
	var ca, certificate, key []byte
	for _, c := range config.Clusters {
		if c.Name == cluster {
			server, ca = c.Cluster.Server, c.Cluster.CA
		}
	}
	for _, u := range config.Users {
		if u.Name == user {
			certificate, key = u.User.Certificate, u.User.Key
		}
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(ca) {
		return nil, fmt.Errorf("its current context %q has no embedded CA certificate", current)
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("its current context %q has no embedded client certificate with a matching key", current)
	}
	return &Identity{Server: server, Roots: roots, Certificate: pair}, nil
}

// Endpoint is where a kubeconfig's API is, and the certificates that it is trusted by, in PEM.
type Endpoint struct {
	Server string
	CA     []byte
}

// EndpointOf follows a kubeconfig's current context to its cluster. What it does not find is left empty.
func EndpointOf(content []byte) (endpoint Endpoint) {
	config, err := decodeKubeconfig(content)
	if err != nil {
		return endpoint
	}
	for _, context := range config.Contexts {
		for _, c := range config.Clusters {
			if context.Name == config.CurrentContext && c.Name == context.Context.Cluster {
				endpoint = Endpoint(c.Cluster)
			}
		}
	}
	return endpoint
}
