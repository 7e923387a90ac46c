//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/okdup/okdup/diag"
	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

// kubeletFlags prints the arguments of the running kubelet, one on each line.
const kubeletFlags = `tr '\0' '\n' </proc/"$(systemctl show --value -p MainPID origin-node)"/cmdline `

func TestRollout(t *testing.T) {
	t.Parallel()
	c := start(t, "workers")
	c.upgrade()
	c.settle()
	workers := []string{"node1.lab.test", "node2.lab.test", "node3.lab.test", "node4.lab.test"}
	const (
		reserved = `{"key": "kubeletArguments.system-reserved", "value": ["cpu=100m"]}`
		fatal    = `{"key": "kubeletArguments.cgroup-driver", "value": ["cgroupfs"]}`
		kubelet  = "systemctl show -p MainPID origin-node"
	)
	expectReserving := func(c *cluster) {
		c.settle()
		for _, name := range workers {
			c.expect(name, "grep BOOTSTRAP_CONFIG_NAME /etc/sysconfig/origin-node", "BOOTSTRAP_CONFIG_NAME=node-config-compute")
			c.expect(name, kubeletFlags+`| grep -e system-reserved -e cgroupfs`, "--system-reserved=cpu=100m")
		}
		c.okdup("plan", "-i", "hosts", "-e", computeWith(reserved), "--detailed-exitcode")
	}

	t.Run("a good edit rolls through the group, across a kill", func(t *testing.T) {
		c := c.in(t)
		mostOut := c.countNodesOut()
		c.okdup("plan", "-i", "hosts", "-e", computeWith(reserved), "--max-unavailable", "50%")
		run := c.begin("apply", "--yes")
		run.pauseWhen(func(e diag.Event) bool {
			return e.Type == diag.Changing && e.Step == "move-node" && e.Host == workers[1]
		})
		run.kill()
		c.begin("apply", "--yes").succeed()
		if most := mostOut(); most < 1 || most > 2 {
			t.Errorf("%d nodes were out at once, and 2 may be", most)
		}
		expectReserving(c)
	})

	t.Run("an edit that kills the kubelet touches one node", func(t *testing.T) {
		c := c.in(t)
		before := map[string]string{}
		for _, name := range workers[1:] {
			before[name] = c.on(name, kubelet)
		}
		run := c.begin("apply", "-i", "hosts", "-e", computeWith(reserved, fatal), "--yes")
		if code := run.wait(); code != 1 || !strings.Contains(run.printed.String(), "is different from docker cgroup driver") {
			t.Errorf("exit status %d:\n%s", code, run.lastWords())
		}
		for name, was := range before {
			c.expect(name, kubelet, was)
		}
		c.okdup("apply", "-i", "hosts", "-e", computeWith(reserved), "--yes")
		expectReserving(c)
	})
}

func computeWith(edits ...string) string {
	return fmt.Sprintf(`{"openshift_node_groups": [
		{"name": "node-config-master-infra", "labels": ["node-role.kubernetes.io/infra=true", "node-role.kubernetes.io/master=true"]},
		{"name": "node-config-compute", "labels": ["node-role.kubernetes.io/compute=true"], "edits": [%s]}]}`, strings.Join(edits, ", "))
}

// countNodesOut watches until its result is called, which gives the most nodes that were cordoned or not Ready at once.
func (c *cluster) countNodesOut() func() int {
	ctx, cancel := context.WithCancel(c.t.Context())
	var watching sync.WaitGroup
	most := 0
	watching.Go(func() {
		for system.Sleep(ctx, probeEvery) {
			nodes, _ := c.admin.List(ctx, api.Nodes, "") // a failed sample counts none
			out := 0
			for _, node := range nodes {
				if node.Bool("spec", "unschedulable") || !node.Ready() {
					out++
				}
			}
			most = max(most, out)
		}
	})
	stop := func() int { cancel(); watching.Wait(); return most }
	c.t.Cleanup(func() { stop() })
	return stop
}
