package pki

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path"
	"strings"
	"time"

	"sigs.k8s.io/yaml"
)

// Kubeconfig is a client configuration file.
type Kubeconfig struct {
	APIVersion     string         `json:"apiVersion"`
	Kind           string         `json:"kind"`
	Clusters       []NamedCluster `json:"clusters"`
	Contexts       []NamedContext `json:"contexts"`
	Users          []NamedUser    `json:"users"`
	CurrentContext string         `json:"current-context"`
	Preferences    struct{}       `json:"preferences"`
}

// NamedCluster is an entry of a kubeconfig's clusters.
type NamedCluster struct {
	Name    string  `json:"name"`
	Cluster Cluster `json:"cluster"`
}

// NamedContext is an entry of a kubeconfig's contexts.
type NamedContext struct {
	Name    string  `json:"name"`
	Context Context `json:"context"`
}

// NamedUser is an entry of a kubeconfig's users.
type NamedUser struct {
	Name string `json:"name"`
	User User   `json:"user"`
}

// Cluster says where a server is and how to know it.
type Cluster struct {
	Server                   string `json:"server"`
	CertificateAuthority     string `json:"certificate-authority,omitempty"`
	CertificateAuthorityData []byte `json:"certificate-authority-data,omitempty"`
	InsecureSkipTLSVerify    bool   `json:"insecure-skip-tls-verify,omitempty"`
}

// Context pairs a cluster with a user.
type Context struct {
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace,omitempty"`
	User      string `json:"user"`
}

// User holds credentials, embedded or as paths.
type User struct {
	ClientCertificate     string `json:"client-certificate,omitempty"`
	ClientCertificateData []byte `json:"client-certificate-data,omitempty"`
	ClientKey             string `json:"client-key,omitempty"`
	ClientKeyData         []byte `json:"client-key-data,omitempty"`
	Token                 string `json:"token,omitempty"`
}

// NewKubeconfig makes a file with one context, named the way OpenShift names them.
func NewKubeconfig(server string, ca []byte, userName string, user User) *Kubeconfig {
	cluster := strings.ReplaceAll(strings.TrimPrefix(server, "https://"), ".", "-")
	if !strings.Contains(cluster, ":") {
		cluster += ":443"
	}
	current, credentials := "default/"+cluster+"/"+userName, userName+"/"+cluster
	return &Kubeconfig{
		APIVersion:     "v1",
		Kind:           "Config",
		Clusters:       []NamedCluster{{cluster, Cluster{Server: server, CertificateAuthorityData: ca}}},
		Contexts:       []NamedContext{{current, Context{Cluster: cluster, Namespace: "default", User: credentials}}},
		Users:          []NamedUser{{credentials, user}},
		CurrentContext: current,
	}
}

// ParseKubeconfig reads YAML or JSON.
func ParseKubeconfig(data []byte) (*Kubeconfig, error) {
	config := &Kubeconfig{APIVersion: "v1", Kind: "Config"}
	if err := yaml.Unmarshal(data, config); err != nil {
		return nil, err
	}
	if config.Kind != "Config" {
		return nil, fmt.Errorf("kind is %q, not Config", config.Kind)
	}
	return config, nil
}

// YAML returns the file as oc writes it.
func (k *Kubeconfig) YAML() []byte { return must(yaml.Marshal(k)) }

// JSON returns the file as indented JSON.
func (k *Kubeconfig) JSON() []byte { return append(must(json.MarshalIndent(k, "", "    ")), '\n') }

// Flatten embeds the files that the kubeconfig names. Relative paths start at dir.
func (k *Kubeconfig) Flatten(dir string, read func(path string) ([]byte, error)) error {
	var failures []error
	embed := func(file *string, data *[]byte) {
		if *file == "" {
			return
		}
		name := *file
		if !path.IsAbs(name) {
			name = path.Join(dir, name)
		}
		content, err := read(name)
		failures = append(failures, err)
		*file, *data = "", content
	}
	for i := range k.Clusters {
		cluster := &k.Clusters[i].Cluster
		embed(&cluster.CertificateAuthority, &cluster.CertificateAuthorityData)
	}
	for i := range k.Users {
		user := &k.Users[i].User
		embed(&user.ClientCertificate, &user.ClientCertificateData)
		embed(&user.ClientKey, &user.ClientKeyData)
	}
	return errors.Join(failures...)
}

// Current returns what the current context refers to. An unknown user is anonymous.
func (k *Kubeconfig) Current() (cluster Cluster, user User, current Context, err error) {
	found := false
	for _, entry := range k.Contexts {
		if entry.Name == k.CurrentContext {
			current, found = entry.Context, true
		}
	}
	if !found {
		return cluster, user, current, fmt.Errorf("context was not found for specified context: %s", k.CurrentContext)
	}
	for _, entry := range k.Clusters {
		if entry.Name == current.Cluster {
			cluster = entry.Cluster
		}
	}
	for _, entry := range k.Users {
		if entry.Name == current.User {
			user = entry.User
		}
	}
	if cluster.Server == "" {
		err = fmt.Errorf("no server found for cluster %q", current.Cluster)
	}
	return cluster, user, current, err
}

// Client connects as the current context of a flattened kubeconfig, only ever through dial.
func (k *Kubeconfig) Client(dial func(ctx context.Context, network, address string) (net.Conn, error)) (client *http.Client, server string, err error) {
	if dial == nil {
		return nil, "", errors.New("no network to reach the server on")
	}
	cluster, user, _, err := k.Current()
	if err != nil {
		return nil, "", err
	}
	config := &tls.Config{
		MinVersion:         tls.VersionTLS12,
		RootCAs:            x509.NewCertPool(),
		InsecureSkipVerify: cluster.InsecureSkipTLSVerify, //nolint:gosec // the kubeconfig asks for it
	}
	if len(cluster.CertificateAuthorityData) > 0 {
		if config.RootCAs, err = Pool(cluster.CertificateAuthorityData); err != nil {
			return nil, "", err
		}
	}
	if len(user.ClientCertificateData) > 0 {
		certificate, err := Pair{user.ClientCertificateData, user.ClientKeyData}.TLS()
		if err != nil {
			return nil, "", err
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	transport := &http.Transport{DialContext: dial, TLSClientConfig: config, TLSHandshakeTimeout: 10 * time.Second}
	return &http.Client{Transport: bearer{transport, user.Token}}, strings.TrimSuffix(cluster.Server, "/"), nil
}

// TLSConfigOf is that of a client which Client has made.
func TLSConfigOf(client *http.Client) *tls.Config { return client.Transport.(bearer).TLSClientConfig }

type bearer struct {
	*http.Transport
	token string
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	if b.token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+b.token)
	}
	return b.Transport.RoundTrip(request)
}
