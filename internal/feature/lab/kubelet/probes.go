package kubelet

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/link"
)

// Liveness follows the real clock, so that a busy machine does not get healthy containers killed.
const (
	livenessPeriod  = time.Second
	allowedFailures = 3
	execTimeout     = 20 * time.Second
)

func (k *kubelet) probe(p *pod, c *container) {
	if !k.passed(k.after(c.started, startDelay)) {
		return
	}
	hostNetwork := p.object.Bool("spec", "hostNetwork")
	if c.ReadinessProbe == nil {
		c.ready = true
	} else if !c.ready || k.ticked {
		err := k.try(c, c.ReadinessProbe, hostNetwork)
		if k.p.Context().Err() != nil {
			return
		}
		if c.ready = !k.failed("Readiness probe failed for "+p.object.Name(), err); !c.ready {
			k.passed(time.Now().Add(min(time.Since(c.started), busyTick)))
		}
	}
	if c.LivenessProbe == nil || !k.ticked || time.Since(c.probed) < livenessPeriod {
		return
	}
	c.probed = time.Now()
	if !k.failed("Liveness probe failed for "+p.object.Name(), k.try(c, c.LivenessProbe, hostNetwork)) {
		c.failures = 0
	} else if c.failures++; c.failures >= allowedFailures && k.p.Context().Err() == nil {
		k.stopContainer(p, c)
	}
}

func (k *kubelet) try(c *container, probe *action, hostNetwork bool) error {
	switch {
	case probe.Exec != nil:
		if output, code := k.execute(c, probe.Exec.Command); code != 0 {
			return fmt.Errorf("exit status %d: %s", code, strings.TrimSpace(output))
		}
	case probe.HTTPGet != nil:
		get := probe.HTTPGet
		scheme, target := strings.ToLower(cmp.Or(get.Scheme, "http")), cmp.Or(get.Host, k.Host.IP)
		server := scheme + "://" + net.JoinHostPort(target, get.Port.String())
		// The lab's proxy, like most, does not lead back into the cluster.
		if (get.Host != "" || hostNetwork) && k.proxied(scheme, target) {
			return fmt.Errorf("the proxy answered %s with Forbidden", server)
		}
		// A kubelet's probes check no certificate.
		client := link.New(k.p, server, &tls.Config{InsecureSkipVerify: true})
		defer client.Close()
		_, err := client.Get("/" + strings.TrimPrefix(get.Path, "/"))
		return err
	case probe.TCPSocket != nil:
		conn, err := k.p.Dial(k.p.Context(), "tcp", net.JoinHostPort(k.Host.IP, probe.TCPSocket.Port.String()))
		if err != nil {
			return err
		}
		conn.Close()
	}
	return nil
}

// proxied reports whether the kubelet's environment sends its request to a proxy.
func (k *kubelet) proxied(scheme, target string) bool {
	variable := func(name string) string { return cmp.Or(k.p.Getenv(strings.ToUpper(name)), k.p.Getenv(name)) }
	// Go 1.10 takes HTTP_PROXY for HTTPS too, if there is no other.
	if cmp.Or(variable(scheme+"_proxy"), variable("http_proxy")) == "" {
		return false
	}
	ip := net.ParseIP(target)
	if target == "localhost" || ip.IsLoopback() || variable("no_proxy") == "*" {
		return false
	}
	for exempt := range strings.SplitSeq(variable("no_proxy"), ",") {
		_, network, err := net.ParseCIDR(exempt)
		if strings.TrimSpace(exempt) == target || err == nil && network.Contains(ip) {
			return false
		}
	}
	return true
}

func (k *kubelet) execute(c *container, command []string) (string, int) {
	ctx, cancel := context.WithTimeout(k.p.Kernel.Context(), execTimeout)
	defer cancel()
	return c.current.Exec(ctx, command...)
}
