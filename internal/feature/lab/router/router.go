// Package router answers for routes as HAProxy would. The applications behind them run nothing, so one
// that has a ready pod answers 200.
package router

import (
	"cmp"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/machine/vnet"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

var certificate = sync.OnceValues(func() (tls.Certificate, error) {
	return pki.NewCA("router").Issue(pki.Subject{CommonName: "router.default.svc", Server: true}).TLS()
})

// Serve listens on the ports that a router's variables name, where they are free, until stop is called.
func Serve(host *vnet.Host, store *apiserver.Store, env map[string]string) (stop func()) {
	shard, err := labels.Parse(env["ROUTE_LABELS"])
	if err != nil {
		shard = labels.Nothing()
	}
	server := &http.Server{ErrorLog: log.New(io.Discard, "", 0), Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !slices.ContainsFunc(store.List(apiserver.Routes, ""), func(route apiserver.Object) bool {
			return route.Str("spec", "host") == r.Host && strings.HasPrefix(r.URL.Path, route.Str("spec", "path")) &&
				(route.Map("spec", "tls") != nil) == (r.TLS != nil) && shard.Matches(route.LabelSet()) && hasEndpoint(store, route)
		}) {
			http.Error(w, "Application is not available", http.StatusServiceUnavailable)
		}
	})}
	var listeners []net.Listener
	if plain, err := host.Listen("tcp", ":"+cmp.Or(env["ROUTER_SERVICE_HTTP_PORT"], "80")); err == nil {
		listeners = append(listeners, plain)
	}
	if secure, err := host.Listen("tcp", ":"+cmp.Or(env["ROUTER_SERVICE_HTTPS_PORT"], "443")); err == nil {
		listeners = append(listeners, tls.NewListener(secure, &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			own, err := certificate()
			return &own, err
		}}))
	}
	for _, listener := range listeners {
		go server.Serve(listener) //nolint:errcheck // it only ever reports that the listener closed
	}
	return func() {
		for _, listener := range listeners {
			listener.Close()
		}
		server.Close()
	}
}

func hasEndpoint(store *apiserver.Store, route apiserver.Object) bool {
	selector := store.Get(apiserver.Services, route.Namespace(), route.Str("spec", "to", "name")).StringMap("spec", "selector")
	return len(selector) > 0 && slices.ContainsFunc(store.List(apiserver.Pods, route.Namespace()), func(pod apiserver.Object) bool {
		return pod.Ready() && !pod.Terminating() && labels.SelectorFromSet(selector).Matches(pod.LabelSet())
	})
}
