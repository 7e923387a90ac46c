package kube

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/feature/lab/pki"
	"github.com/okdup/okdup/internal/testkit/seeded"
)

func TestKubeconfigFollowsItsCurrentContext(t *testing.T) {
	other := authority.Issue(pki.Subject{CommonName: "other", Client: true})
	seeded.Check(t, func(t *rapid.T) {
		config := adminConfig()
		config.Users = rapid.Permutation(append(config.Users,
			pki.NamedUser{Name: "other", User: pki.User{ClientCertificateData: other.Cert, ClientKeyData: other.Key}})).Draw(t, "users")
		config.Contexts = rapid.Permutation(append(config.Contexts,
			pki.NamedContext{Name: "other", Context: pki.Context{Cluster: "other", User: "other"}})).Draw(t, "contexts")
		text := rapid.SampledFrom([]string{string(config.YAML()), string(config.JSON())}).Draw(t, "text")
		text = rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark") + strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end"))
		identity, err := ParseKubeconfig([]byte(text))
		must(t, err)
		if got := identity.Certificate.Leaf.Subject.CommonName; got != "system:admin" {
			t.Fatalf("got the identity of %s", got)
		}
	})
}

func TestUnusableKubeconfigs(t *testing.T) {
	for _, c := range []struct {
		want   string
		change func(*pki.Kubeconfig)
	}{
		{`current-context "lost" is not a context`, func(k *pki.Kubeconfig) { k.CurrentContext = "lost" }},
		{"no embedded CA", func(k *pki.Kubeconfig) { k.Clusters = nil }},
		{"matching key", func(k *pki.Kubeconfig) { k.Users[0].User.ClientKeyData = pki.NewKey() }},
		{"no embedded client certificate", func(k *pki.Kubeconfig) { k.Users[0].User = pki.User{Token: "after oc login"} }},
		{"no embedded client certificate", func(k *pki.Kubeconfig) { k.Users = append(k.Users, pki.NamedUser{Name: k.Users[0].Name}) }},
	} {
		config := adminConfig()
		c.change(config)
		_, err := ParseKubeconfig(config.YAML())
		refused(t, err, c.want)
	}
	_, err := ParseKubeconfig([]byte("kind: Config\nusers:\n\t- name: a\n"))
	refused(t, err, "line 3: it is not a valid kubeconfig")
	_, err = ParseKubeconfig([]byte("users: [{user: {client-key-data: cut short}}]"))
	refused(t, err, "not valid base64")
}

// FuzzKubeconfig puts text before the key, which no error may then quote.
func FuzzKubeconfig(f *testing.F) {
	config := adminConfig()
	key := []byte(base64.StdEncoding.EncodeToString(config.Users[0].User.ClientKeyData))
	before, after, _ := bytes.Cut(config.YAML(), key)
	for _, text := range []string{"", "*", "!!int ", "[", "\n"} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		identity, err := ParseKubeconfig(slices.Concat(before, text, key, after))
		if err == nil && identity.Certificate.Leaf == nil || err != nil && strings.Contains(err.Error(), string(key[:20])) {
			t.Fatalf("got %v, %v", identity, err)
		}
	})
}
