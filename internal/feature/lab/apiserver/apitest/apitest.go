// Package apitest serves a seeded API on loopback, for the tests of the lab's own packages.
package apitest

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/apiserver/controller"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

// Cluster is a store with no hosts around it.
type Cluster struct {
	*api.Store
	Admin *api.Client
	CA    *pki.CA
	t     testing.TB
}

// New returns a seeded store that also holds the given manifests.
func New(t testing.TB, manifests string) *Cluster {
	t.Helper()
	store := api.NewStore()
	c := &Cluster{store, store.As(api.Admin), pki.NewCA("signer"), t}
	c.Must(store.Seed(api.StockConfig{}))
	c.Must(c.Admin.CreateAll(manifests))
	return c
}

// Must ends the test on an error.
func (c *Cluster) Must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// Control runs the controllers until the test ends, and lets them settle.
func (c *Cluster) Control(config controller.Config) *controller.Manager {
	manager := controller.Start(c.Store, config)
	c.t.Cleanup(manager.Stop)
	manager.Settle()
	return manager
}

// Serve starts a master's API and returns its URL.
func (c *Cluster) Serve(config api.Config) string {
	c.t.Helper()
	var err error
	config.ClientCAs, err = pki.Pool(c.CA.Cert)
	c.Must(err)
	certificate, err := c.CA.Issue(pki.Subject{Hosts: []string{"127.0.0.1"}, Server: true}).TLS()
	c.Must(err)
	handler := api.NewServer(c.Store, config)
	server := httptest.NewUnstartedServer(handler)
	server.TLS, server.Config.ErrorLog = api.TLSConfig(certificate), log.New(io.Discard, "", 0)
	server.StartTLS()
	c.t.Cleanup(func() {
		handler.Close()
		server.Close()
	})
	return server.URL
}

// Kubeconfig returns a kubeconfig with a client certificate for a user.
func (c *Cluster) Kubeconfig(url string, user api.User) *pki.Kubeconfig {
	pair := c.CA.Issue(pki.Subject{CommonName: user.Name, Groups: user.Groups, Client: true})
	return pki.NewKubeconfig(url, c.CA.Cert, user.Name, pki.User{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key})
}

// Dial reaches the servers that Serve starts.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, address)
}

// Caller makes requests as one user.
type Caller struct {
	*http.Client
	URL string
	t   testing.TB
}

// Caller connects with a kubeconfig.
func (c *Cluster) Caller(config *pki.Kubeconfig) *Caller {
	c.t.Helper()
	client, url, err := config.Client(Dial)
	c.Must(err)
	c.t.Cleanup(client.CloseIdleConnections)
	return &Caller{client, url, c.t}
}

// Expect sends a request such as "PATCH /path media/type", fails the test unless
// the answer has the given code, and returns it; plain text is under "text".
func (c *Caller) Expect(code int, line, body string) api.Object {
	c.t.Helper()
	words := append(strings.Fields(line), "application/json")
	request, err := http.NewRequestWithContext(c.t.Context(), words[0], c.URL+words[1], strings.NewReader(body))
	if err != nil {
		c.t.Fatal(err)
	}
	request.Header.Set("Content-Type", words[2])
	response, err := c.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != code {
		c.t.Fatalf("%s: got %d, want %d: %v %s", line, response.StatusCode, code, err, data)
	}
	if object, err := api.ParseJSON(data); err == nil {
		return object
	}
	return api.Object{"text": string(data)}
}

// Equal fails the test, and lets it go on, unless got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// Contains fails the test, and lets it go on, unless text has want in it.
func Contains(t testing.TB, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("got %q, want it to contain %q", text, want)
	}
}
