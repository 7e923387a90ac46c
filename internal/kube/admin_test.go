package kube

import (
	"net/http"
	"strings"
	"testing"

	"github.com/okdup/okdup/internal/feature/lab/pki"
)

func TestTheAdministratorsContextIsFound(t *testing.T) {
	developer := authority.Issue(pki.Subject{CommonName: "developer", Client: true})
	for name, user := range map[string]pki.User{
		"a token":               {Token: "after oc login"},
		"another's certificate": {ClientCertificateData: developer.Cert, ClientKeyData: developer.Key},
	} {
		config := adminConfig()
		installed := config.CurrentContext
		if got := OtherAdminContext(config.YAML()); got != "" {
			t.Errorf("got %q where the current context will do", got)
		}
		config.Users = append(config.Users, pki.NamedUser{Name: "visitor", User: user})
		config.Contexts = append(config.Contexts, pki.NamedContext{Name: "visit", Context: pki.Context{Cluster: config.Clusters[0].Name, User: "visitor"}})
		config.CurrentContext = "visit"
		if got := OtherAdminContext(config.YAML()); got != installed {
			t.Errorf("with %s: got %q, want %q", name, got, installed)
		}
		config.Contexts = config.Contexts[1:]
		if got := OtherAdminContext(config.YAML()); got != "" {
			t.Errorf("with only %s: got %q", name, got)
		}
	}
}

func TestAFailedHealthCheckShowsWhatFailed(t *testing.T) {
	body := strings.Repeat("[+]poststarthook/start-apiextensions-informers ok\n", 20) +
		"[-]poststarthook/ca-registration failed: reason withheld\n[-]autoregister-completion failed: reason withheld\nhealthz check failed\n"
	const want = "GET /healthz: 500 poststarthook/ca-registration failed: reason withheld; autoregister-completion failed: reason withheld"
	if got := newStatusError(http.MethodGet, "/healthz", http.StatusInternalServerError, []byte(body)).Error(); got != want {
		t.Errorf("got %q", got)
	}
}
