package kubelet

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/lab/link"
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
	if c.ReadinessProbe == nil {
		c.ready = true
	} else if !c.ready || k.ticked {
		err := k.try(c, c.ReadinessProbe)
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
	if !k.failed("Liveness probe failed for "+p.object.Name(), k.try(c, c.LivenessProbe)) {
		c.failures = 0
	} else if c.failures++; c.failures >= allowedFailures && k.p.Context().Err() == nil {
		k.stopContainer(p, c)
	}
}

func (k *kubelet) try(c *container, probe *action) error {
	switch {
	case probe.Exec != nil:
		if output, code := k.execute(c, probe.Exec.Command); code != 0 {
			return fmt.Errorf("exit status %d: %s", code, strings.TrimSpace(output))
		}
	case probe.HTTPGet != nil:
		get := probe.HTTPGet
		server := strings.ToLower(cmp.Or(get.Scheme, "http")) + "://" + net.JoinHostPort(cmp.Or(get.Host, k.Host.IP), get.Port.String())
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

func (k *kubelet) execute(c *container, command []string) (string, int) {
	ctx, cancel := context.WithTimeout(k.p.Kernel.Context(), execTimeout)
	defer cancel()
	return c.current.Exec(ctx, command...)
}
