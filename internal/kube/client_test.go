package kube

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/apiserver/apitest"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t rapid.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

var authority = pki.NewCA("signer")

func adminConfig() *pki.Kubeconfig {
	pair := authority.Issue(pki.Subject{CommonName: api.Admin.Name, Groups: api.Admin.Groups, Client: true})
	return pki.NewKubeconfig("https://master.invalid", authority.Cert, "admin", pki.User{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key})
}

// serveAs starts a master on loopback with a certificate for the given name.
func serveAs(t *testing.T, name string, handler http.HandlerFunc) *Server {
	certificate, err := authority.Issue(pki.Subject{Hosts: []string{name}, Server: true}).TLS()
	must(t, err)
	listener := httptest.NewUnstartedServer(handler)
	listener.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, ClientAuth: tls.RequestClientCert}
	listener.Config.ErrorLog = log.New(io.Discard, "", 0)
	listener.StartTLS()
	t.Cleanup(listener.Close)
	identity, err := ParseKubeconfig(adminConfig().YAML())
	must(t, err)
	server := NewServer("master", listener.Listener.Addr().String(), apitest.Dial, identity)
	t.Cleanup(server.Close)
	return server
}

func serve(t *testing.T, handler http.HandlerFunc) *Server { return serveAs(t, serverName, handler) }

func answer(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}
}

func writer(servers ...*Server) *Client {
	client := NewClient(io.Discard, servers...)
	client.AllowWrites()
	return client
}

// simulate serves the lab's API with the given objects.
func simulate(t *testing.T, manifests string) (*apitest.Cluster, *Client) {
	cluster := apitest.New(t, manifests)
	clients, err := pki.Pool(authority.Cert)
	must(t, err)
	handler := api.NewServer(cluster.Store, api.Config{Release: "3.9", ClientCAs: clients})
	t.Cleanup(handler.Close)
	return cluster, writer(serve(t, handler.ServeHTTP))
}

func TestNoWriteLeavesAPlanningClient(t *testing.T) {
	var writes atomic.Int32
	var logged strings.Builder
	ctx, client := t.Context(), NewClient(&logged, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			writes.Add(1)
		}
		_, _ = io.WriteString(w, `{"metadata":{"name":"private"}}`)
	}))
	writeAll := func() []error {
		return []error{
			client.Create(ctx, "/a", "private"), client.Replace(ctx, "/a", 1), client.Merge(ctx, "/a", 1), client.Patch(ctx, "/a", nil),
			client.SetUnschedulable(ctx, "n", true), client.SetNodeLabel(ctx, "n", "k", nil), client.Evict(ctx, &Pod{}), client.Approve(ctx, &SigningRequest{}),
		}
	}
	for i, err := range writeAll() {
		if !errors.Is(err, ErrReadOnly) || Transient(err) {
			t.Errorf("write %d: %v", i, err)
		}
	}
	apitest.Equal(t, "writes while planning", writes.Load(), 0)
	client.AllowWrites()
	must(t, errors.Join(writeAll()...))
	apitest.Equal(t, "writes afterwards", writes.Load(), 8)
	apitest.Contains(t, logged.String(), "master api POST /a: ok\n")
	apitest.Equal(t, "a body is logged", strings.Contains(logged.String(), "private"), false)
}

func TestRequestsMoveToAMasterThatWorks(t *testing.T) {
	var drops atomic.Int32
	dropping := serve(t, func(http.ResponseWriter, *http.Request) {
		drops.Add(1)
		panic(http.ErrAbortHandler)
	})
	healthy := serve(t, answer(200, "ok"))
	client := writer(dropping, healthy)
	must(t, errors.Join(client.Merge(t.Context(), "/a", 1), client.Merge(t.Context(), "/a", 1)))
	apitest.Equal(t, "tries at the broken master", drops.Load(), 1)

	client = writer(serve(t, answer(500, "etcd has no leader")), healthy)
	refused(t, client.Merge(t.Context(), "/a", 1), "500 etcd has no leader")
	must(t, client.Merge(t.Context(), "/a", 1))

	ctx, giveUp := context.WithCancel(t.Context())
	client = writer(serve(t, func(_ http.ResponseWriter, r *http.Request) {
		giveUp()
		<-r.Context().Done()
	}), healthy)
	apitest.Equal(t, "cancelled", errors.Is(client.ProbeKubelet(ctx, "n"), context.Canceled), true)
	must(t, client.ProbeKubelet(t.Context(), "n"))
}

func TestFailures(t *testing.T) {
	redirect := func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			http.Redirect(w, r, "/b", http.StatusFound)
		}
	}
	for _, c := range []struct {
		server    *Server
		want      string
		transient bool
	}{
		{serve(t, answer(403, `{"message":"forbidden"}`)), "POST /a: 403 forbidden", false},
		{serve(t, answer(429, `{"message":"No.","details":{"causes":[{"message":"Budget b."}]}}`)), "429 No. Budget b.", true},
		{serve(t, answer(503, "<html>\n  down\n")), "503 <html> down", true},
		{serve(t, redirect), "302", false},
		{serveAs(t, "other.invalid", answer(200, "")), "certificate is valid for other.invalid", true},
	} {
		err := writer(c.server).Create(t.Context(), "/a", 1)
		refused(t, err, c.want)
		apitest.Equal(t, c.want+" is transient", Transient(err), c.transient)
	}
}

func TestListReadsEveryPage(t *testing.T) {
	var manifests strings.Builder
	for i := range 7 {
		fmt.Fprintf(&manifests, "---\n{apiVersion: v1, kind: Node, metadata: {name: n%d, labels: {odd: '%d'}}}\n", i, i%2)
	}
	_, client := simulate(t, manifests.String())
	filter := Labelled("odd=0")
	filter.Set("limit", "3")
	nodes, err := List[Node](t.Context(), client, Nodes.In(""), filter)
	must(t, err)
	var names []string
	for _, node := range nodes {
		names = append(names, node.Metadata.Name)
	}
	apitest.Equal(t, "nodes", fmt.Sprint(names), "[n0 n2 n4 n6]")
}

func TestListOutlivesOneCompactionAndNeverLoops(t *testing.T) {
	first, last, gone := answer(200, `{"metadata":{"continue":"c"},"items":[1]}`), answer(200, `{"items":[2]}`), answer(410, "expired")
	list := func(pages ...http.HandlerFunc) ([]int, error) {
		var asked atomic.Int32
		server := serve(t, func(w http.ResponseWriter, r *http.Request) { pages[int(asked.Add(1)-1)%len(pages)](w, r) })
		return List[int](t.Context(), writer(server), "/a", nil)
	}
	if got, err := list(first, gone, first, last); err != nil || !slices.Equal(got, []int{1, 2}) {
		t.Errorf("got %v, %v", got, err)
	}
	_, err := list(first, gone)
	refused(t, err, "410 expired")
	_, err = list(first)
	refused(t, err, "the same page")
}
