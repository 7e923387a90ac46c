//go:build e2e

package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

func TestUpdate(t *testing.T) {
	t.Parallel()
	const (
		worker = "node1.lab.test"
		// This repository has only the newer build, so the present one has to be stored before the hosts leave theirs.
		mirror = "https://vault.centos.org/centos/7/paas/x86_64/openshift-origin3101/"
	)
	c := start(t, "one-worker")
	c.upgrade()
	c.settle()

	c.okdup("plan", "-i", "hosts", "--to", "3.10.1", "--repo-url", mirror)
	run := c.begin("apply", "--yes")
	run.pauseAt(diag.StepStarted, "drain-for-update", worker)
	// The real DaemonSet controller has had the new image since before the master's turn.
	for _, pod := range c.list(api.Pods, "") {
		if owner, _, _ := pod.Controller(); owner == "DaemonSet" && pod.Str("spec", "nodeName") == worker && strings.HasSuffix(imageOf(pod), ":v3.10.1") {
			t.Errorf("pod %s has the new image before its node's turn", pod.Key())
		}
	}
	run.kill()
	run = c.begin("apply", "--yes")
	run.pauseAt(diag.StepDone, "replace-build", worker)
	run.kill()
	c.begin("apply", "-i", "hosts", "--yes").succeed()
	c.expectBuild("3.10.1", "v3.10.1")

	c.create(`{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "since-the-update"}}`)
	before := c.identities()
	c.okdup("rollback", "-i", "hosts", "--yes", "--wait-timeout", patience.String())
	c.expectBuild("3.10.0", "v3.10")
	c.expectUpgraded(before)
}

func imageOf(pod api.Object) string { return pod.List("spec", "containers")[0].Str("image") }

// expectBuild asks okdup, and then the hosts and the API themselves.
func (c *cluster) expectBuild(version, tag string) {
	c.t.Helper()
	c.settle()
	c.okdup("verify", "-i", "hosts")
	c.okdup("plan", "-i", "hosts", "--detailed-exitcode")
	for _, h := range c.Cluster.Nodes() {
		c.expect(h.Name, `rpm -qa --qf '%{VERSION}\n' 'origin*' | sort -u`, version)
		// A stand-in's first argument is the version of the file that started it.
		c.expect(h.Name, `tr '\0' '\n' </proc/"$(systemctl show --value -p MainPID origin-node)"/cmdline | sed -n 2p`, version)
	}
	for _, pod := range c.list(api.Pods, "") {
		if image := imageOf(pod); strings.Contains(image, "openshift/origin-") && !pod.Finished() && !pod.Terminating() && !strings.HasSuffix(image, ":"+tag) {
			c.t.Errorf("pod %s runs %s", pod.Key(), image)
		}
	}
	answer, err := c.admin.Do(c.t.Context(), http.MethodGet, "/version/openshift", nil)
	if got, _, _ := strings.Cut(answer.Str("gitVersion"), "+"); err != nil || got != "v"+version {
		c.t.Errorf("the API is %q: %v", got, err)
	}
}
