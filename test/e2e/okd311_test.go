//go:build e2e

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/test/e2e/internal/okd"
)

// syncDownloads is where a sync pod leaves its group's files when it has found no change in them.
const syncDownloads = "/etc/origin/node/tmp/"

// One cluster goes all the way and back, since each release costs minutes.
func TestOKDTo311AndBack(t *testing.T) {
	t.Parallel()
	const master, worker = "master1.lab.test", "node1.lab.test"
	if folder := os.Getenv(okd.Variable); folder != "" {
		must(t, okd.CheckLast(folder))
	}
	c := startOKD(t, "logins")
	c.addGuardedApp(worker)
	token := c.logIn()
	before, at39 := c.identities(), c.hostStates()

	stage := func(name string, test func(c *cluster)) {
		passed := t.Run(name, func(t *testing.T) {
			c := c.in(t)
			test(c)
			c.expectLogins(token)
			c.expectWrongPasswordRefused()
			c.expectNewPodsStart()
		})
		if !passed {
			t.FailNow()
		}
	}
	var at310 map[string][]string
	stage("to 3.11, across two kills", func(c *cluster) {
		p := c.startProbe()
		c.okdup("plan", "-i", "hosts", "--to", "3.11")
		run := c.begin("apply", "--yes", "--wait-timeout", patience.String())
		run.pauseAt(diag.StepDone, "snapshot-etcd", "")
		run.pauseAt(diag.StepDone, "snapshot-etcd", "")
		c.expect(master, "oc version | grep -c '^openshift v3.10'", "1")
		c.settle()
		c.expectLogins(token)
		at310 = c.hostStates()

		// The master has 3.11's packages, and no kubelet.
		run.pauseAt(diag.StepDone, "replace-build", master)
		run.kill()
		run = c.begin("apply", "--yes", "--wait-timeout", patience.String())
		run.pauseAt(diag.StepDone, "preset-config", worker)
		run.kill()
		c.expectLogins(token)
		// The inventory pins 3.10, and the open operation comes first.
		c.begin(unasked("apply")...).succeed()
		p.finish(c.t)
		c.expectRelease(blueprint.LastRelease, before, "--to", "3.11")
	})
	stage("back to 3.10", func(c *cluster) {
		c.create(latecomer)
		c.expectNewerFieldsRefused()
		written, newerToken := c.identities(), c.logIn()
		p := c.startProbe()
		c.begin(unasked("rollback", "--to", "3.10")...).succeed()
		p.finish(c.t)
		c.expectRelease(blueprint.NewRelease, written)
		c.expectLogins(newerToken)
		for name, state := range at310 {
			c.expectHostAsBefore(name, state, syncDownloads)
		}
	})
	stage("back to 3.9", func(c *cluster) {
		c.expectLatecomerRefused("--to", "3.9")
		c.begin(unasked("rollback", "--to", "3.9", "--discard-writes")...).succeed()
		c.expectRolledBack(before, at39)
	})
}

// expectNewerFieldsRefused wants a rollback to name what 3.10 cannot keep, and nothing of the system's.
func (c *cluster) expectNewerFieldsRefused() {
	c.t.Helper()
	master := c.Cluster.Masters()[0].Name
	c.on(master, "oc create priorityclass high --value=1000")
	defer c.on(master, "oc delete priorityclass high")
	said, code := c.finish(c.Command(c.t.Context(), append([]string{"okdup"}, unasked("rollback", "--to", "3.10")...)...))
	if code != 3 || !strings.Contains(said, "PriorityClass high") || strings.Contains(said, "dropped") {
		c.t.Fatalf("a rollback without --discard-writes ended with %d:\n%s", code, said)
	}
}

// expectNewPodsStart needs the controllers, the scheduler, a kubelet and its network.
func (c *cluster) expectNewPodsStart() {
	c.t.Helper()
	c.on(c.Cluster.Masters()[0].Name, "oc delete pods -n shop -l app=storefront")
	c.settle()
}
