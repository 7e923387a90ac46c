//go:build e2e

package e2e

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/pki"
	"github.com/okdup/okdup/test/e2e/internal/system"
	"github.com/okdup/okdup/test/e2e/reallab"
)

const (
	probeEvery = 250 * time.Millisecond
	// An election takes up to twice etcd.conf's 2.5 seconds, and requests wait for it.
	probeLimit = 15 * time.Second
)

// The promises that a probe watches.
const (
	etcdQuorum  = "etcd keeps quorum"
	apiAnswers  = "an API server answers"
	budgetsHold = "no disruption budget is broken"
)

// probe watches the cluster from outside, with none of okdup's code.
type probe struct {
	stop func()
	// promises are those that finish holds the cluster to.
	promises []string

	mu      sync.Mutex
	samples map[string]int
	broken  map[string][]string
}

func (c *cluster) startProbe() *probe {
	c.t.Helper()
	ctx, cancel := context.WithCancel(c.t.Context())
	var running sync.WaitGroup
	p := &probe{stop: func() { cancel(); running.Wait() }, samples: map[string]int{}, broken: map[string][]string{}}
	p.promises = []string{etcdQuorum, apiAnswers, budgetsHold}
	// An only master's etcd and API have to restart.
	if len(c.Cluster.Masters()) == 1 {
		p.promises = []string{budgetsHold}
	}
	c.t.Cleanup(p.stop)
	for promise, check := range map[string]func(context.Context) error{etcdQuorum: c.quorumCheck(), apiAnswers: c.checkAPI, budgetsHold: c.checkBudgets} {
		running.Go(func() {
			for system.Sleep(ctx, probeEvery) {
				limited, cancel := context.WithTimeout(ctx, probeLimit)
				if err := check(limited); ctx.Err() == nil {
					p.record(promise, err)
				}
				cancel()
			}
		})
	}
	return p
}

// errUnknown is a sample that says nothing either way.
var errUnknown = errors.New("unknown")

func (p *probe) record(promise string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if errors.Is(err, errUnknown) {
		return
	}
	if p.samples[promise]++; err != nil {
		p.broken[promise] = append(p.broken[promise], time.Now().Format(time.TimeOnly)+" "+err.Error())
	}
}

func (p *probe) failures(promise string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.broken[promise])
}

// finish fails the test for each promise that was broken, or never looked at.
func (p *probe) finish(t *testing.T) {
	t.Helper()
	p.stop()
	for _, promise := range p.promises {
		failures := p.failures(promise)
		t.Logf("%s: %d samples, %d failed", promise, p.samples[promise], len(failures))
		if len(failures) > 0 || p.samples[promise] == 0 {
			t.Errorf("it is not shown that %s:\n%s", promise, strings.Join(failures[:min(len(failures), 10)], "\n"))
		}
	}
}

// atLeast asks all hosts at once, and succeeds as soon as enough of them have.
func atLeast(enough int, hosts []*blueprint.Host, ask func(*blueprint.Host) error) error {
	answers := make(chan error, len(hosts))
	for _, h := range hosts {
		go func() { answers <- ask(h) }()
	}
	var failures error
	for range hosts {
		if err := <-answers; err != nil {
			failures = errors.Join(failures, err)
		} else if enough--; enough == 0 {
			return nil
		}
	}
	return failures
}

// etcdClient has a master's credentials.
func (c *cluster) etcdClient() *http.Client {
	c.t.Helper()
	// The first master may be the one that is lost.
	masters := c.Cluster.Masters()
	read := func(name string) []byte { return c.read(masters[len(masters)-1].Name, "/etc/origin/master/"+name) }
	roots, poolErr := pki.Pool(read("master.etcd-ca.crt"))
	identity, err := tls.X509KeyPair(read("master.etcd-client.crt"), read("master.etcd-client.key"))
	must(c.t, errors.Join(poolErr, err))
	return &http.Client{Timeout: probeLimit, Transport: &http.Transport{DialContext: c.Dial, TLSClientConfig: &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{identity}}}}
}

// quorumCheck wants most members to answer a read that goes through the raft log.
func (c *cluster) quorumCheck() func(context.Context) error {
	c.t.Helper()
	client, members := c.etcdClient(), c.Cluster.EtcdMembers()
	return func(ctx context.Context) error {
		// A member drops a read that it passed to a leader who then left, so each may be asked again.
		ask := func(h *blueprint.Host) error {
			member := &reallab.API{HTTP: client, Server: "https://" + h.IP + ":2379"}
			err := member.Check(context.WithoutCancel(ctx), "/v2/keys/?quorum=true")
			if _, refused := errors.AsType[*api.StatusError](err); refused {
				err = member.Check(context.WithoutCancel(ctx), "/v2/keys/?quorum=true")
			}
			return err
		}
		return atLeast(len(members)/2+1, members, ask)
	}
}

// checkAPI wants a master to serve an object from etcd.
func (c *cluster) checkAPI(ctx context.Context) error {
	return atLeast(1, c.Cluster.Masters(), func(h *blueprint.Host) error {
		// The slower answers are not cancelled, which would cost a new connection each time.
		return c.admin.At(c.Cluster.URL(h.IP)).Check(context.WithoutCancel(ctx), "/api/v1/namespaces/default")
	})
}

// checkBudgets counts the pods itself, and believes no budget's status.
func (c *cluster) checkBudgets(ctx context.Context) error {
	budgets, budgetsErr := c.admin.List(ctx, api.DisruptionBudgets, "shop")
	pods, err := c.admin.List(ctx, api.Pods, "shop")
	if budgetsErr != nil || err != nil || len(budgets) == 0 {
		return errUnknown
	}
	for _, budget := range budgets {
		selector, err := api.ParseSelector(budget.Map("spec", "selector"))
		if err != nil {
			return err
		}
		healthy := 0
		for _, pod := range pods {
			if selector.Matches(pod.LabelSet()) && pod.Ready() && !pod.Terminating() {
				healthy++
			}
		}
		if wanted := budget.Int("spec", "minAvailable"); healthy < wanted {
			return fmt.Errorf("%s has %d healthy pods and needs %d", budget.Key(), healthy, wanted)
		}
	}
	return nil
}

// addGuardedApp puts three pods on one node, under a budget that lets only one go at a time.
func (c *cluster) addGuardedApp(node string) {
	c.t.Helper()
	c.create(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: ledger, namespace: shop}
spec:
  replicas: 3
  selector: {matchLabels: {app: ledger}}
  template:
    metadata: {labels: {app: ledger}}
    spec:
      containers: [{name: ledger, image: ledger}]
      affinity:
        podAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 100, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: ledger}}}}
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 100, preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [` + node + `]}]}}
---
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: ledger, namespace: shop}
spec: {minAvailable: 2, selector: {matchLabels: {app: ledger}}}
`)
	c.settle()
}

// A probe that cannot fail would prove nothing.
func TestProbeSeesEachOutage(t *testing.T) {
	t.Parallel()
	c := start(t, "separate-etcd")
	c.addGuardedApp("worker.lab.test")
	p := c.startProbe()
	for _, outage := range []struct {
		promise string
		cause   func()
	}{
		{budgetsHold, func() { c.on("master1.lab.test", "oc delete pods -n shop -l app=ledger") }},
		{apiAnswers, func() { c.on("master1.lab.test", "systemctl stop origin-master-controllers origin-master-api") }},
		{etcdQuorum, func() {
			c.on("etcd1.lab.test", "systemctl stop etcd")
			must(t, c.PowerOff(t.Context(), "etcd2.lab.test"))
		}},
	} {
		if failures := p.failures(outage.promise); len(failures) > 0 {
			t.Fatalf("before any cause, the probe denies that %s: %s", outage.promise, failures[0])
		}
		outage.cause()
		c.eventually(func(context.Context) error {
			if len(p.failures(outage.promise)) == 0 {
				return errors.New("the probe still says that " + outage.promise)
			}
			return nil
		})
	}
}
