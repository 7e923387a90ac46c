//go:build linux

package node

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	simulated "github.com/okdup/okdup/internal/feature/lab/kubelet"
	"github.com/okdup/okdup/test/e2e/internal/docker"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

const (
	// applicationStart is how long an application takes to become ready, which gives a disruption budget something to wait for.
	applicationStart = 2 * time.Second
	// Kubernetes 1.10 does not time exec probes out, and the lab's hosts share a few cores.
	probeTimeout = 20 * time.Second
)

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

func due(probe *simulated.Action, c docker.Container, last time.Time) bool {
	return time.Since(c.Started) >= seconds(probe.InitialDelaySeconds) && time.Since(last) >= seconds(cmp.Or(probe.PeriodSeconds, 10))
}

func (w *worker) probe(ctx context.Context, container simulated.ContainerSpec, s *state) {
	c := s.latest
	if c.Idle {
		s.ready = time.Since(c.Started) >= applicationStart
		return
	}
	if probe := container.ReadinessProbe; probe == nil {
		s.ready = true
	} else if due(probe, c, s.checked) {
		if s.ready = !system.Failed("Readiness probe failed for "+w.pod.Name(), w.try(ctx, c, probe)); s.ready {
			s.checked = time.Now()
		}
	}
	if probe := container.LivenessProbe; probe != nil && due(probe, c, s.probed) {
		s.probed = time.Now()
		if !system.Failed("Liveness probe failed for "+w.pod.Name(), w.try(ctx, c, probe)) {
			s.failures = 0
		} else if s.failures++; s.failures >= cmp.Or(probe.FailureThreshold, 3) {
			w.stop(ctx, c)
		}
	}
}

// A kubelet's probes check no certificate.
var prober = &http.Client{Timeout: probeTimeout, Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}

func (w *worker) try(ctx context.Context, c docker.Container, probe *simulated.Action) error {
	switch get := probe.HTTPGet; {
	case probe.Exec != nil:
		return execute(ctx, c, probe.Exec.Command, probeTimeout)
	case get != nil:
		response, err := prober.Get(strings.ToLower(cmp.Or(get.Scheme, "http")) + "://" + net.JoinHostPort(cmp.Or(get.Host, w.ip), get.Port.String()) + "/" + strings.TrimPrefix(get.Path, "/"))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode >= http.StatusBadRequest {
			return errors.New(response.Status)
		}
	case probe.TCPSocket != nil:
		conn, err := net.DialTimeout("tcp", net.JoinHostPort(w.ip, probe.TCPSocket.Port.String()), probeTimeout)
		if err != nil {
			return err
		}
		conn.Close()
	}
	return nil
}
