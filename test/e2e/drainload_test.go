//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/diag"
	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/test/e2e/reallab"
)

const spreadApp = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: spread, namespace: shop}
spec:
  replicas: 16
  selector: {matchLabels: {app: spread}}
  template:
    metadata: {labels: {app: spread}}
    spec:
      containers: [{name: spread, image: spread}]
`

// TestDrainLoadOnOKD upgrades one worker beside few pods, and another beside 20,000.
func TestDrainLoadOnOKD(t *testing.T) {
	c := startOKD(t, "workers")
	c.okdup(unasked("apply", "--phase", "prepare")...)
	c.okdup(unasked("apply", "--phase", "control-plane")...)
	c.create(spreadApp)
	c.settle()
	few := c.loadOfTurn("node1.lab.test", "node2.lab.test")
	t.Log("a turn beside few pods:", few)

	c.addIdlePods(20_000)
	before := c.load()
	must(t, c.admin.Check(t.Context(), "/api/v1/pods?limit=500&fieldSelector=spec.nodeName=node4.lab.test"))
	fromEtcd := c.load().since(before)
	t.Log("one plain list of a node's pods:", fromEtcd)
	before = c.load()
	must(t, c.admin.Check(t.Context(), "/api/v1/pods?resourceVersion=0&fieldSelector=spec.nodeName=node4.lab.test"))
	t.Log("the same from the cache:", c.load().since(before))

	many := c.loadOfTurn("node3.lab.test", "node4.lab.test")
	t.Log("a turn beside 20,000 pods:", many)
	if many.etcdBytes-few.etcdBytes > fromEtcd.etcdBytes/2 {
		t.Error("the turn has had etcd send every pod")
	}
}

// load is what the one master has done, for okdup and for everybody else.
type load struct{ etcdBytes, apiSeconds float64 }

func (l load) since(before load) load {
	return load{l.etcdBytes - before.etcdBytes, l.apiSeconds - before.apiSeconds}
}

func (l load) String() string {
	return fmt.Sprintf("%.1f MB from etcd, %.2f s of the API's CPU", l.etcdBytes/1e6, l.apiSeconds)
}

func (c *cluster) load() load {
	c.t.Helper()
	member := &reallab.API{HTTP: c.etcdClient(), Server: "https://" + c.Cluster.EtcdMembers()[0].IP + ":2379"}
	return load{c.metric(member, "etcd_network_client_grpc_sent_bytes_total"), c.metric(c.admin, "process_cpu_seconds_total")}
}

func (c *cluster) metric(server *reallab.API, name string) float64 {
	c.t.Helper()
	all, err := server.Raw(c.t.Context(), http.MethodGet, "/metrics", "", nil)
	must(c.t, err)
	found := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(all)
	if found == nil {
		c.t.Fatalf("%s has no metric %s", server.Server, name)
	}
	value, err := strconv.ParseFloat(string(found[1]), 64)
	must(c.t, err)
	return value
}

// loadOfTurn measures the second of two workers, since before the first a run reads the whole cluster.
func (c *cluster) loadOfTurn(first, second string) load {
	c.t.Helper()
	run := c.begin(unasked("apply", "--max-unavailable", "1", "--limit", first+","+second)...)
	run.pauseAt(diag.StepStarted, "uncordon", first)
	before := c.load()
	run.pauseAt(diag.StepStarted, "uncordon", second)
	turn := c.load().since(before)
	run.succeed()
	return turn
}

// addIdlePods makes pods of about 4 kB that no scheduler takes.
func (c *cluster) addIdlePods(count int) {
	c.t.Helper()
	c.create("{apiVersion: v1, kind: Namespace, metadata: {name: idle}}")
	c.eventually(func(ctx context.Context) error {
		return c.admin.Check(ctx, "/api/v1/namespaces/idle/serviceaccounts/default")
	})
	var group errgroup.Group
	group.SetLimit(8)
	for i := range count {
		group.Go(func() error {
			container := api.Object{"name": "idle", "image": "idle", "args": []string{strings.Repeat("x", 2500)}}
			_, err := c.admin.Create(c.t.Context(), api.Object{
				"apiVersion": "v1", "kind": "Pod", "metadata": api.Object{"namespace": "idle", "name": fmt.Sprint("idle-", i)},
				"spec": api.Object{"schedulerName": "nobody", "containers": []api.Object{container}},
			})
			return err
		})
	}
	must(c.t, group.Wait())
}
