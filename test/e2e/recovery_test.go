//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/okdup/okdup/diag"
	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

// unasked are the arguments of an apply or a rollback that plans for itself.
func unasked(command string, more ...string) []string {
	return append([]string{command, "-i", "hosts", "--yes", "--wait-timeout", patience.String()}, more...)
}

// One upgrade takes all the blows, since each costs minutes. CI leaves out "afterwards".
func TestThreeMasters(t *testing.T) {
	t.Parallel()
	const member, master, worker = "master2.lab.test", "master1.lab.test", "node1.lab.test"
	c := start(t, "three-masters")
	c.addGuardedApp(worker)
	c.addHooks()
	before, old := c.identities(), c.hostStates()
	p := c.startProbe()

	run := c.oneOfTwo(unasked("apply"))
	run.pauseBefore("disable etcd", "etcd-pod", member)
	run.kill()
	c.expect(member, "systemctl show -p ActiveState etcd", "ActiveState=inactive")

	run = c.begin(unasked("apply")...)
	run.pauseAt(diag.StepDone, "etcd-pod", member)
	run.pauseBefore("disable origin-master-api", "master-pods", master)
	run.kill()
	c.expect(master, "systemctl is-active origin-master-api origin-master-controllers | grep -cx active || true", "0")

	// The rest is done as from another machine, which the rollback has to fetch its snapshot to.
	must(t, os.RemoveAll(filepath.Join(c.Dir, ".okdup")))
	run = c.begin(unasked("apply")...)
	run.pauseAt(diag.StepDone, "master-pods", master)
	run.pauseAt(diag.StepStarted, "stop-node", worker)
	run.signal(syscall.SIGCONT)
	c.on(worker, freezeYum)
	run.kill()

	run = c.begin(unasked("apply")...)
	run.pauseWhen(func(e diag.Event) bool {
		if e.Type == diag.RunStarted {
			t.Fatal("the next run did not wait for yum")
		}
		return e.Type == diag.Waiting && strings.Contains(e.Message, "okdup-yum")
	})
	c.on(worker, "systemctl kill --signal=CONT okdup-yum")
	run.succeed()
	for _, finished := range []string{"master1", "master2", "master3", "infra1"} {
		if strings.Contains(run.printed.String(), `"step":"drain","host":"`+finished) {
			t.Errorf("%s was drained again", finished)
		}
	}
	p.finish(t)
	c.expectUpgraded(before)
	c.expectHooksRanOnce(run.printed.String())

	c.create(latecomer)
	c.expectLatecomerRefused()
	c.begin(unasked("rollback", "--discard-writes")...).succeed()
	c.expectRolledBack(before, old)

	t.Run("afterwards", func(t *testing.T) {
		c := c.in(t)
		holder := c.holdLock("-i", "hosts", "--wait-timeout", patience.String())
		c.expectLockOutlastsReboot(holder, master, "hosts")
		c.goOn(holder)
		c.expectUpgraded(before)

		c.create(latecomer)
		upgraded := c.identities()
		p := c.startProbe()
		c.okdup(unasked("rollback", "--limit", worker)...)
		p.finish(t)
		c.expectHostAsBefore(worker, old[worker])
		c.expectKubelets(func(name string) bool { return name == worker })
		c.okdup(unasked("apply")...)
		c.expectUpgraded(upgraded)
	})
}

// The only etcd, and then the only API, is down when okdup is started again.
func TestOnlyMasterResumesAndGoesBack(t *testing.T) {
	t.Parallel()
	const host = "one.lab.test"
	c := start(t, "all-in-one")
	before, old := c.identities(), c.hostStates()

	run := c.begin(unasked("apply")...)
	run.pauseAt(diag.StepDone, "csr-signing", host)
	c.create(latecomer)
	run.pauseBefore("disable etcd", "etcd-pod", host)
	run.kill()

	run = c.begin(unasked("apply")...)
	run.pauseAt(diag.StepDone, "etcd-pod", host)
	run.pauseBefore("disable origin-master-api", "master-pods", host)
	run.kill()

	run = c.begin(unasked("rollback", "--discard-writes")...)
	run.pauseAt(diag.StepDone, "return-files", host)
	run.kill()
	c.begin(unasked("rollback")...).succeed()
	c.expectRolledBack(before, old)
}

// freezeYum keeps the next yum job from ending.
const freezeYum = `timeout 300 bash -c 'until systemctl is-active --quiet okdup-yum; do sleep 0.05; done'
systemctl kill --signal=STOP okdup-yum`

// latecomer is made after the snapshot.
const latecomer = "{apiVersion: v1, kind: Secret, metadata: {name: latecomer, namespace: shop}}"

// expectLatecomerRefused wants a rollback to name the latecomer as its only loss.
func (c *cluster) expectLatecomerRefused(flags ...string) {
	said, code := c.finish(c.Command(c.t.Context(), append([]string{"okdup"}, unasked("rollback", flags...)...)...))
	if code != 3 || !strings.Contains(said, "discards 1 object") || !strings.Contains(said, "shop: 1 Secret created (latecomer)") {
		c.t.Fatalf("a rollback without --discard-writes ended with %d:\n%s", code, said)
	}
}

// oneOfTwo starts the same command twice, and returns the one run that gets the lock.
func (c *cluster) oneOfTwo(args []string) *running {
	c.t.Helper()
	var started, refused []*running
	for _, run := range []*running{c.begin(args...), c.begin(args...)} {
		if event, _ := run.next(); event.Type == diag.RunStarted {
			started = append(started, run)
		} else {
			refused = append(refused, run)
		}
	}
	if len(started) != 1 {
		for _, run := range refused {
			c.t.Log(run.lastWords())
		}
		c.t.Fatalf("%d of two runs started", len(started))
	}
	holder := asHolder(started[0].command)
	if code := refused[0].wait(); code != exitRefused || !strings.Contains(refused[0].lastWords(), holder) {
		c.t.Errorf("want a refusal that names %s; got exit status %d:\n%s", holder, code, refused[0].lastWords())
	}
	return started[0]
}

// expectKubelets wants every node in service, and 3.9's kubelet on just those that pass a test.
func (c *cluster) expectKubelets(old func(name string) bool) {
	c.t.Helper()
	c.settle()
	for _, node := range c.list(api.Nodes, "") {
		if version := node.Str("status", "nodeInfo", "kubeletVersion"); strings.HasPrefix(version, "v1.9.") != old(node.Name()) || node.Bool("spec", "unschedulable") {
			c.t.Errorf("node %s runs %s, with spec %s", node.Name(), version, node.Map("spec").JSON())
		}
	}
}
