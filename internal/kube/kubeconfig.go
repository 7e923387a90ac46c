package kube

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	"sigs.k8s.io/yaml"
)

// Identity is the current context of a kubeconfig. It lives in memory only.
type Identity struct {
	Roots       *x509.CertPool
	Certificate tls.Certificate
}

type kubeconfig struct {
	CurrentContext string `json:"current-context"`
	Contexts       []struct {
		Name    string
		Context struct{ Cluster, User string }
	}
	Clusters []struct {
		Name    string
		Cluster struct {
			CA []byte `json:"certificate-authority-data"`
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

// ParseKubeconfig follows the current context to its embedded CA, certificate and key.
func ParseKubeconfig(content []byte) (*Identity, error) {
	var config kubeconfig
	if yaml.Unmarshal(content, &config) != nil {
		// The parser's message could quote the key.
		return nil, errors.New("it is not a valid kubeconfig")
	}
	var cluster, user string
	for _, context := range config.Contexts {
		if context.Name == config.CurrentContext {
			cluster, user = context.Context.Cluster, context.Context.User
		}
	}
	identity := &Identity{Roots: x509.NewCertPool()}
	trusted := false
	for _, c := range config.Clusters {
		if c.Name == cluster && identity.Roots.AppendCertsFromPEM(c.Cluster.CA) {
			trusted = true
		}
	}
	if !trusted {
		return nil, fmt.Errorf("its current context %q has no embedded CA certificate", config.CurrentContext)
	}
	for _, u := range config.Users {
		if u.Name != user {
			continue
		}
		if pair, err := tls.X509KeyPair(u.User.Certificate, u.User.Key); err == nil {
			identity.Certificate = pair
			return identity, nil
		}
	}
	return nil, fmt.Errorf("its current context %q has no embedded client certificate with a matching key", config.CurrentContext)
}
