// Package install leaves on hosts and in the API what the installer of the cluster's release would have left.
package install

import (
	"crypto/rand"
	"embed"
	"encoding/json"
	"io/fs"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"

	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

//go:embed files
var files embed.FS

// Installer holds what all of one cluster's hosts share. Its exported fields and methods are also
// what the embedded files can use.
type Installer struct {
	*blueprint.Cluster
	CA                  *pki.CA
	SessionSecret       string
	RegistryCertificate pki.Pair

	// otherCA stands for every authority outside the cluster.
	etcdCA, otherCA *pki.CA
	accountSigner   pki.Pair
	// shared holds the certificates and keys that are the same on all masters, by file name without its ending.
	shared map[string]pki.Pair
}

// New makes the cluster's authorities and the certificates that all masters share.
func New(c *blueprint.Cluster) *Installer {
	ca, frontProxy := pki.NewCA("openshift-signer"), pki.NewCA("openshift-front-proxy-signer")
	client := func(signer *pki.CA, name string, groups ...string) pki.Pair {
		return signer.Issue(pki.Subject{CommonName: name, Groups: groups, Client: true})
	}
	registry := []string{"docker-registry.default.svc", "docker-registry.default.svc.cluster.local", "docker-registry-default." + c.Subdomain}
	return &Installer{
		Cluster: c, CA: ca, etcdCA: pki.NewCA("etcd-signer"), otherCA: pki.NewCA("Example Corporation"),
		accountSigner: pki.NewCA("service-accounts").Pair, SessionSecret: (rand.Text() + rand.Text())[:32],
		RegistryCertificate: ca.Issue(pki.Subject{CommonName: registry[0], Hosts: registry, Server: true}),
		shared: map[string]pki.Pair{
			"ca": ca.Pair, "front-proxy-ca": frontProxy.Pair, "service-signer": pki.NewCA("openshift-service-serving-signer").Pair,
			"admin":                  client(ca, "system:admin", "system:cluster-admins"),
			"master.kubelet-client":  client(ca, "system:openshift-node-admin", "system:node-admins"),
			"master.proxy-client":    client(ca, "system:master-proxy"),
			"aggregator-front-proxy": client(frontProxy, "aggregator-front-proxy"),
		},
	}
}

// ConsoleImage is the web console's image, which even the 3.9 installer named with its registry.
func (in *Installer) ConsoleImage() string {
	switch image := in.Image("web-console"); {
	case in.ImageFormat != in.Product.ImageFormat || in.Bootstrapped():
		return image
	case in.Product.Enterprise:
		return "registry.access.redhat.com/" + image
	default:
		return "docker.io/" + image
	}
}

func (in *Installer) kubeconfig(server, user string, pair pki.Pair) string {
	return string(pki.NewKubeconfig(in.URL(server), in.CA.Cert, user, pki.User{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key}).YAML())
}

func (in *Installer) serviceIP() string {
	return netip.MustParsePrefix(in.ServiceCIDR).Addr().Next().String()
}

var templates = sync.OnceValues(func() (*template.Template, error) {
	root := template.New("").Funcs(template.FuncMap{
		"json": toJSON, "yaml": toYAML, "pairs": pairs, "join": strings.Join, "regexp": regexp.QuoteMeta,
		"add":   func(a, b int) int { return a + b },
		"clamp": func(n, low, high int) int { return min(max(n, low), high) },
	})
	return root, fs.WalkDir(files, "files", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := files.ReadFile(name)
		if err == nil {
			_, err = root.New(strings.TrimPrefix(name, "files/")).Parse(string(text))
		}
		return err
	})
})

func render(name string, data any) (string, error) {
	var text strings.Builder
	root, err := templates()
	if err == nil {
		err = root.ExecuteTemplate(&text, name, data)
	}
	return text.String(), err
}

func toJSON(value any) (string, error) {
	text, err := json.Marshal(value)
	return string(text), err
}

func toYAML(indent int, value any) (string, error) {
	text, err := yaml.Marshal(value)
	margin := strings.Repeat(" ", indent)
	return margin + strings.ReplaceAll(strings.TrimSuffix(string(text), "\n"), "\n", "\n"+margin), err
}

// pairs lists a map as sorted "key=value" texts.
func pairs(labels map[string]string) []string {
	list := []string{}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		list = append(list, key+"="+labels[key])
	}
	return list
}
