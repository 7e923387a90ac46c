//go:build e2e

package e2e

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/okdup/okdup/diag"
	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/pki"
	"github.com/okdup/okdup/test/e2e/contract"
	"github.com/okdup/okdup/test/e2e/internal/kubeapi"
	"github.com/okdup/okdup/test/e2e/internal/okd"
)

const day = 24 * time.Hour

// startOKD is start for a test that only OKD's own programs can run.
func startOKD(t *testing.T, inventory string) *cluster {
	t.Helper()
	if os.Getenv(okd.Variable) == "" {
		t.Skip(okd.Variable, "does not name OKD's programs")
	}
	return start(t, inventory)
}

// One cluster goes through all of it, since each upgrade costs minutes.
func TestOKD(t *testing.T) {
	t.Parallel()
	const master, worker = "master1.lab.test", "node1.lab.test"
	c := startOKD(t, "logins")
	c.addGuardedApp(worker)
	token := c.logIn()
	c.expectLogins(token)
	before, old := c.identities(), c.hostStates()

	stage := func(name string, test func(c *cluster)) {
		passed := t.Run(name, func(t *testing.T) {
			test(c.in(t))
			c.in(t).expectLogins(token)
			c.in(t).expectWrongPasswordRefused()
		})
		if !passed {
			t.FailNow()
		}
	}
	stage("an upgrade, across a kill", func(c *cluster) {
		p := c.startProbe()
		run := c.begin(unasked("apply")...)
		run.pauseBefore("disable origin-master-api", "master-pods", master)
		run.kill()
		run = c.begin(unasked("apply")...)
		run.pauseAt(diag.StepDone, "master-pods", master)
		run.succeed()
		p.finish(c.t)
		c.expectUpgraded(before)
		c.expectCertificatesLastAYear()
	})
	stage("a rollback", func(c *cluster) {
		c.create(latecomer)
		c.expectLatecomerRefused()
		c.begin(unasked("rollback", "--discard-writes")...).succeed()
		c.expectRolledBack(before, old)
	})
	stage("a second upgrade", func(c *cluster) {
		p := c.startProbe()
		c.upgrade()
		p.finish(c.t)
		c.expectUpgraded(before)
	})
	stage("a worker's rollback", func(c *cluster) {
		c.create(latecomer)
		upgraded := c.identities()
		p := c.startProbe()
		c.okdup(unasked("rollback", "--limit", worker)...)
		c.expectHostAsBefore(worker, old[worker])
		c.expectKubelets(func(name string) bool { return name == worker })
		c.okdup(unasked("apply")...)
		p.finish(c.t)
		c.expectUpgraded(upgraded)
	})
	stage("a renewal", func(c *cluster) { c.expectRenewal(worker) })
	stage("a rollout", func(c *cluster) {
		const groups = `{"openshift_node_groups": [
			{"name": "node-config-master", "labels": ["node-role.kubernetes.io/master=true"]},
			{"name": "node-config-infra", "labels": ["node-role.kubernetes.io/infra=true"]},
			{"name": "node-config-compute", "labels": ["node-role.kubernetes.io/compute=true"],
			 "edits": [{"key": "kubeletArguments.system-reserved", "value": ["cpu=100m"]}]}]}`
		p := c.startProbe()
		c.okdup(unasked("apply", "-e", groups)...)
		p.finish(c.t)
		for _, name := range []string{worker, "node2.lab.test"} {
			c.expect(name, kubeletFlags+"| grep system-reserved", "--system-reserved=cpu=100m")
		}
		c.okdup("plan", "-i", "hosts", "-e", groups, "--detailed-exitcode")
	})
	stage("the rollout's rollback", func(c *cluster) {
		p := c.startProbe()
		c.okdup(unasked("rollback")...)
		p.finish(c.t)
		for _, name := range []string{worker, "node2.lab.test"} {
			c.expect(name, kubeletFlags+"| grep -e system-reserved -e ^--fail-swap-on", "--fail-swap-on=false")
		}
		c.okdup("plan", "-i", "hosts", "--detailed-exitcode")
	})
}

// For a while a master has 3.10's packages under 3.9's services, which a reboot then starts on 3.9's configuration.
func TestOKDOnlyMaster(t *testing.T) {
	t.Parallel()
	const host = contract.Host
	c := startOKD(t, "all-in-one")
	before := c.identities()
	for _, step := range []string{"update-node", "etcd-pod"} {
		run := c.begin(unasked("apply")...)
		run.pauseAt(diag.StepDone, step, host)
		run.kill()
		must(t, c.Reboot(t.Context(), host))
		c.eventually(func(ctx context.Context) error { return c.admin.Check(ctx, "/healthz") })
		// Only working controllers give an account its token.
		c.on(host, "oc create serviceaccount -n shop after-"+step)
		c.eventually(func(ctx context.Context) error {
			return c.HostCommand(ctx, host, "oc", "serviceaccounts", "get-token", "-n", "shop", "after-"+step).Run()
		})
		c.expect(host, "systemctl is-active origin-master-api; oc version | grep -c '^openshift v3.10'", "active\n1")
	}
	c.begin(unasked("apply")...).succeed()
	c.expectUpgraded(before)

	// The stand-ins share the built-in lab's 3.10, so only OKD's own programs can hold it to account.
	t.Run("the contract holds at 3.10", func(t *testing.T) { contract.RunAt310(t, c.in(t).contractLogin()) })
}

// logIn returns a new token of alice's.
func (c *cluster) logIn() string {
	c.t.Helper()
	return c.on(c.Cluster.Masters()[0].Name, `export KUBECONFIG=/tmp/alice.kubeconfig; rm -f $KUBECONFIG
		oc login --certificate-authority=/etc/origin/master/ca.crt -u alice -p 'open sesame' `+c.Cluster.URL(c.Cluster.APIHost)+` >/dev/null
		oc whoami -t`)
}

// expectLogins wants every master to know alice by a new token and by an older one, and to refuse a wrong password.
func (c *cluster) expectLogins(older string) {
	c.t.Helper()
	newer := c.logIn()
	for _, h := range c.Cluster.Masters() {
		oc := "KUBECONFIG=/tmp/none oc --certificate-authority=/etc/origin/master/ca.crt --server=" + c.Cluster.URL(h.IP)
		c.expect(h.Name, oc+" --token="+older+" whoami; "+oc+" --token="+newer+" whoami", "alice\nalice")
	}
}

func (c *cluster) expectWrongPasswordRefused() {
	c.t.Helper()
	for _, h := range c.Cluster.Masters() {
		oc := "KUBECONFIG=/tmp/none oc --certificate-authority=/etc/origin/master/ca.crt --server=" + c.Cluster.URL(h.IP)
		c.expect(h.Name, oc+" login -u alice -p wrong 2>&1 | grep -o '401 Unauthorized' || true", "401 Unauthorized")
	}
}

func certificateFile(kind string) string {
	return "/etc/origin/node/certificates/kubelet-" + kind + "-current.pem"
}

func (c *cluster) certificate(host, kind string) *x509.Certificate {
	c.t.Helper()
	certificate, err := pki.ParseCertificate([]byte(c.on(host, "cat "+certificateFile(kind))))
	must(c.t, err)
	return certificate
}

// The masters' certificates are signed by 3.9, which gives 30 days unless it is told otherwise.
func (c *cluster) expectCertificatesLastAYear() {
	c.t.Helper()
	for _, h := range c.Cluster.Nodes() {
		for _, kind := range []string{"client", "server"} {
			if end := c.certificate(h.Name, kind).NotAfter; time.Until(end) < 364*day {
				c.t.Errorf("the %s certificate of %s ends on %s", kind, h.Name, end)
			}
		}
	}
}

// expectRenewal gives a kubelet certificates that are eleven months old, and wants approve to get it new ones.
func (c *cluster) expectRenewal(host string) {
	c.t.Helper()
	master := c.Cluster.Masters()[0].Name
	signer, err := pki.LoadCA([]byte(c.on(master, "cat /etc/origin/master/ca.crt")), []byte(c.on(master, "cat /etc/origin/master/ca.key")))
	must(c.t, err)
	kinds := []string{"client", "server"}
	for _, kind := range kinds {
		subject := pki.Subject{CommonName: "system:node:" + host, Groups: []string{"system:nodes"}, Client: kind == "client", Age: 335 * day, Lifetime: 30 * day}
		if kind == "server" {
			subject.Server, subject.Hosts = true, []string{host, c.Cluster.Host(host).IP}
		}
		aged := signer.Issue(subject)
		c.write(host, certificateFile(kind), string(aged.Cert)+string(aged.Key))
	}
	c.on(host, "systemctl restart origin-node")
	c.eventually(func(context.Context) error {
		for _, request := range c.list(api.CSRs, "") {
			if len(request.List("status", "conditions")) == 0 && strings.Contains(fmt.Sprint(request.Get("spec", "usages")), "server auth") {
				return nil
			}
		}
		return errors.New("the kubelet has not asked for a serving certificate")
	})
	c.okdup("approve", "-i", "hosts", "--yes")
	c.eventually(func(context.Context) error {
		for _, kind := range kinds {
			if end := c.certificate(host, kind).NotAfter; time.Until(end) < 364*day {
				return fmt.Errorf("the %s certificate still ends on %s", kind, end)
			}
		}
		return nil
	})
	must(c.t, c.admin.Check(c.t.Context(), kubeapi.Path(api.Nodes, "", host)+"/proxy/healthz"))
	c.okdup("status", "-i", "hosts")
}
