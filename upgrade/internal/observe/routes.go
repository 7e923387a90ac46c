package observe

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/baseline"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

const routeTimeout = 10 * time.Second

var routes = kube.ResourceOf("route.openshift.io/v1", "Route", "routes")

// askRoutes goes from the first master straight to the routers' pods. So it depends on no DNS or load
// balancer, gives the same answer on any operator's machine, and connects to no host that a route names.
func (o *Observer) askRoutes(ctx context.Context, c *facts.Cluster, asked func(string) bool) ([]baseline.Route, error) {
	found, err := kube.List[struct {
		Metadata kube.Meta
		Spec     struct {
			Host, Path string
			TLS        *struct{}
		}
	}](ctx, o.API, routes.In(""), nil)
	if err != nil {
		return nil, err
	}
	results := []baseline.Route{}
	for _, route := range found {
		target := url.URL{Scheme: "http", Host: route.Spec.Host, Path: cmp.Or(route.Spec.Path, "/")}
		if route.Spec.TLS != nil {
			target.Scheme = "https"
		}
		if target.Host != "" && asked(route.Metadata.ID()) {
			results = append(results, baseline.Route{Name: route.Metadata.ID(), URL: target.String(), Trouble: "no ready router can be reached from " + c.FirstMaster().Name})
		}
	}
	if len(results) == 0 {
		return results, nil
	}
	endpoints, err := o.routerEndpoints(ctx, c)
	var group errgroup.Group
	group.SetLimit(8)
	for i := range results {
		// A router that does not serve the route answers 503, so the next is asked.
		group.Go(func() error {
			for _, endpoint := range endpoints {
				endpoint.ask(ctx, &results[i])
				if results[i].Answers() {
					break
				}
			}
			return nil
		})
	}
	_ = group.Wait() // each failure is in its result
	return results, cmp.Or(err, ctx.Err())
}

// routerEndpoint is one port of one router pod.
type routerEndpoint struct {
	scheme    string
	transport *http.Transport
}

func (e routerEndpoint) ask(ctx context.Context, route *baseline.Route) {
	ctx, cancel := context.WithTimeout(ctx, routeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, route.URL, nil)
	if err != nil || request.URL.Scheme != e.scheme {
		return
	}
	request.Header.Set("User-Agent", "okdup")
	response, err := e.transport.RoundTrip(request)
	if errors.Is(err, context.DeadlineExceeded) {
		route.Trouble = "no answer came in " + routeTimeout.String()
	} else if err != nil {
		route.Trouble = err.Error()
	} else {
		route.Status = response.StatusCode
		_ = response.Body.Close() // it is empty
	}
}

// routerEndpoints leaves out the ports that take no connection, so that a firewall costs one timeout and not one a route.
func (o *Observer) routerEndpoints(ctx context.Context, c *facts.Cluster) (endpoints []routerEndpoint, _ error) {
	dial := o.Conns[c.FirstMaster().Name].Dial
	for _, router := range c.API.Routers {
		pods, err := kube.List[routerPod](ctx, o.API, kube.Pods.In(router.Metadata.Namespace), kube.Labelled("deploymentconfig="+router.Metadata.Name))
		if err != nil {
			return nil, err
		}
		for _, pod := range slices.DeleteFunc(pods, func(pod routerPod) bool { return !pod.Status.Conditions.True("Ready") || pod.Status.PodIP == "" }) {
			for scheme, port := range map[string]string{"http": pod.setting("ROUTER_SERVICE_HTTP_PORT", "80"), "https": pod.setting("ROUTER_SERVICE_HTTPS_PORT", "443")} {
				connect := func(ctx context.Context, _, _ string) (net.Conn, error) {
					return dial(ctx, "tcp", net.JoinHostPort(pod.Status.PodIP, port))
				}
				limited, cancel := context.WithTimeout(ctx, routeTimeout)
				conn, err := connect(limited, "", "")
				cancel()
				if err == nil {
					_ = conn.Close() // it has shown that the port is open
					// The request holds no secret and only its status is used, so the certificate need not be verified.
					transport := &http.Transport{DialContext: connect, DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
					endpoints = append(endpoints, routerEndpoint{scheme, transport})
				}
			}
		}
	}
	return endpoints, nil
}

type routerPod struct {
	Spec struct {
		Containers []struct {
			Env []struct{ Name, Value string }
		}
	}
	Status struct {
		PodIP      string
		Conditions kube.Conditions
	}
}

func (p routerPod) setting(name, fallback string) string {
	for _, container := range p.Spec.Containers {
		for _, variable := range container.Env {
			if variable.Name == name && variable.Value != "" {
				return variable.Value
			}
		}
	}
	return fallback
}
