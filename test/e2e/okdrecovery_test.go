//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/pki"
	"github.com/okdup/okdup/test/e2e/internal/kubeapi"
)

// One cluster meets every disaster, since its upgrade costs minutes.
func TestOKDRecovery(t *testing.T) {
	t.Parallel()
	c := startOKD(t, "logins")
	c.upgrade()
	c.addGuardedApp("node1.lab.test")
	c.meetDisasters()
}

func (c *cluster) meetDisasters() {
	login, account := c.logIn(), c.on(c.Cluster.Masters()[0].Name, "oc serviceaccounts get-token -n shop default")
	for _, disaster := range []struct {
		name string
		meet func(*cluster)
	}{
		{"all data lost", (*cluster).loseAllData},
		{"quorum lost", (*cluster).loseQuorum},
		{"first master lost", (*cluster).loseFirstMaster},
		{"renewal in service", (*cluster).renewInService},
		{"every certificate ended", (*cluster).outliveCertificates},
	} {
		passed := c.t.Run(disaster.name, func(t *testing.T) {
			c := c.in(t)
			before := c.identities()
			disaster.meet(c)
			c.expectRecovered(before)
			c.expectLogins(login)
			c.expectWrongPasswordRefused()
			for _, h := range c.Cluster.Masters() {
				oc := "KUBECONFIG=/tmp/none oc --certificate-authority=/etc/origin/master/ca.crt --server=" + c.Cluster.URL(h.IP)
				c.expect(h.Name, oc+" --token="+account+" whoami; oc whoami", "system:serviceaccount:shop:default\nsystem:admin")
			}
		})
		if !passed {
			c.t.FailNow()
		}
	}
}

// expectRecovered wants the objects from before, in a cluster that works and has one etcd.
func (c *cluster) expectRecovered(before map[string]string) {
	c.t.Helper()
	// The stored status is of a settled cluster, so only new pods show that this one works.
	c.on(c.Cluster.Masters()[0].Name, "oc delete pods -n shop -l app=storefront")
	c.settle()
	after := c.identities()
	for key, uid := range before {
		if after[key] != uid {
			c.t.Errorf("%s had UID %s, and has %q", key, uid, after[key])
		}
	}
	for _, h := range c.Cluster.Nodes() {
		must(c.t, c.admin.Check(c.t.Context(), kubeapi.Path(api.Nodes, "", h.NodeName)+"/proxy/healthz"))
	}
	members, mark := c.Cluster.EtcdMembers(), api.RandomSuffix()
	c.on(members[0].Name, inEtcdPod("put /recovered "+mark))
	for _, h := range members {
		c.expect(h.Name, inEtcdPod("get --print-value-only /recovered"), mark)
		c.expect(h.Name, inEtcdPod("member list")+" | cut -d, -f2 | xargs", "started started started")
	}
	c.okdup("verify", "-i", "hosts")
	c.okdup("status", "-i", "hosts")
	c.okdup("plan", "-i", "hosts", "--detailed-exitcode")
}

// inEtcdPod runs etcdctl from the image, since a rebuilt master has none of its own.
func inEtcdPod(args string) string {
	return "docker exec " + runningContainer("etcd") + " env " + etcdctl + args
}

func runningContainer(name string) string {
	return "$(docker ps -q --filter label=io.kubernetes.container.name=" + name + ")"
}

// backUp returns the new backup's folder.
func (c *cluster) backUp() string {
	c.t.Helper()
	c.okdup("backup", "-i", "hosts")
	return c.locally(`dirname "$(ls -t $(find .okdup -name manifest.json) | head -n 1)"`)
}

// destroyData lets the members start again on empty disks.
func (c *cluster) destroyData(members []*blueprint.Host) {
	c.t.Helper()
	for _, h := range members {
		c.on(h.Name, "systemctl stop origin-node docker; find /var/lib/etcd -mindepth 1 -delete")
	}
	c.rebootAll(members)
}

func (c *cluster) rebootAll(hosts []*blueprint.Host) {
	c.t.Helper()
	for _, h := range hosts {
		must(c.t, c.PowerOff(c.t.Context(), h.Name))
	}
	for _, h := range hosts {
		must(c.t, c.PowerOn(c.t.Context(), h.Name))
	}
}

// expectFailure wants okdup to fail, and to say something.
func (c *cluster) expectFailure(words string, args ...string) {
	c.t.Helper()
	output, code := c.finish(c.Command(c.t.Context(), append([]string{"okdup"}, args...)...), c.t.Output())
	if code == 0 || !strings.Contains(strings.Join(strings.Fields(output), " "), words) {
		c.t.Fatalf("okdup %s: exit status %d, want a failure with %q", strings.Join(args, " "), code, words)
	}
}

// awaitAdvice waits until status names a command. It cannot tell while the hosts boot.
func (c *cluster) awaitAdvice(command string) {
	c.t.Helper()
	c.eventually(func(ctx context.Context) error {
		if output, _ := c.finish(c.Command(ctx, "okdup", "status", "-i", "hosts")); !strings.Contains(output, command) {
			return fmt.Errorf("status does not name %q:\n%s", command, output)
		}
		return nil
	})
}

func (c *cluster) loseAllData() {
	master := c.Cluster.Masters()[0].Name
	backup := c.backUp()
	c.on(master, "oc create configmap -n shop after-backup")
	c.destroyData(c.Cluster.EtcdMembers())
	// The members found a new cluster, which the masters then fill with their defaults.
	c.awaitAdvice("okdup restore BACKUP")
	c.expectFailure("--discard-writes", unasked("restore", backup)...)
	c.okdup(unasked("restore", "--discard-writes", backup)...)
	c.expect(master, "oc get configmap -n shop after-backup --ignore-not-found", "")
}

// The two members without data found a new cluster, which has a quorum. The survivor has a write that no backup has.
func (c *cluster) loseQuorum() {
	members := c.Cluster.EtcdMembers()
	c.on(members[0].Name, "oc create configmap -n shop last-write --from-literal=kept=yes")
	// etcd refuses that under the cluster's own token. A rollback's restore, or one by hand, leaves the installer's.
	for _, h := range members[1:] {
		c.on(h.Name, "sed -i 's/^ETCD_INITIAL_CLUSTER_TOKEN=.*/ETCD_INITIAL_CLUSTER_TOKEN=etcd-cluster-1/' /etc/etcd/etcd.conf")
	}
	c.destroyData(members[1:])
	c.awaitAdvice("okdup restore --from-member")
	c.expectFailure("may have the only data", append([]string{"nodes"}, unasked("replace", members[0].Name)...)...)
	c.okdup(unasked("restore", "--from-member", "--discard-writes")...)
	c.expect(members[0].Name, "oc get configmap -n shop last-write -o 'jsonpath={.data.kept}'", "yes")
}

// Only the first master has etcd's CA and the serial file, so those have to come from the backup.
func (c *cluster) loseFirstMaster() {
	const onlyThere = "sha256sum /etc/etcd/ca/ca.{crt,key} /etc/origin/master/ca.{crt,key,serial.txt}"
	lost := c.Cluster.Masters()[0]
	files := c.on(lost.Name, onlyThere)
	c.backUp()
	must(c.t, c.Reinstall(c.t.Context(), lost.Name))
	c.expect(lost.Name, "ls -d /etc/origin /etc/etcd /var/lib/etcd 2>/dev/null || true", "")
	c.eventually(func(ctx context.Context) error {
		node, err := c.admin.Get(ctx, api.Nodes, "", lost.NodeName)
		if err == nil && node.Ready() {
			return errors.New("the lost master is still Ready")
		}
		return err
	})
	p := c.startProbe()
	c.okdup(append([]string{"nodes"}, unasked("replace", lost.Name)...)...)
	p.finish(c.t)
	c.expect(lost.Name, onlyThere, files)
}

func (c *cluster) renewInService() {
	began := time.Now().Truncate(time.Second)
	p := c.startProbe()
	c.okdup(append([]string{"certs"}, unasked("renew", "--all", "--ca")...)...)
	p.finish(c.t)
	c.expectRenewedSince(began)
}

// expectRenewedSince wants each API server, controller manager, etcd member and kubelet to serve a certificate whose whole life was then ahead.
func (c *cluster) expectRenewedSince(began time.Time) {
	c.t.Helper()
	for port, hosts := range map[string][]*blueprint.Host{
		"8443": c.Cluster.Masters(), "8444": c.Cluster.Masters(), "2379": c.Cluster.EtcdMembers(), "2380": c.Cluster.EtcdMembers(), "10250": c.Cluster.Nodes(),
	} {
		for _, h := range hosts {
			if leaf := c.served(h.Name + ":" + port); leaf.NotAfter.Before(began.Add(leaf.NotAfter.Sub(leaf.NotBefore).Round(day))) {
				c.t.Errorf("%s:%s still serves a certificate that ends on %s", h.Name, port, leaf.NotAfter)
			}
		}
	}
}

// served ends the handshake once it has the server's certificate, and so needs none of its own.
func (c *cluster) served(address string) (leaf *x509.Certificate) {
	c.t.Helper()
	conn, err := c.Dial(c.t.Context(), "tcp", address)
	must(c.t, err)
	defer conn.Close()
	err = tls.Client(conn, &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error { //nolint:gosec // nothing is sent
		leaf = state.PeerCertificates[0]
		return io.EOF
	}}).HandshakeContext(c.t.Context())
	if leaf == nil {
		c.t.Fatalf("%s: %v", address, err)
	}
	return leaf
}

func (c *cluster) outliveCertificates() {
	c.endCertificates()
	if c.checkAPI(c.t.Context()) == nil {
		c.t.Fatal("an API server answers with a certificate that has ended")
	}
	c.expectFailure("ended", "certs", "list", "-i", "hosts")
	c.expectFailure("--ca", append([]string{"certs"}, unasked("renew")...)...)
	c.okdup(append([]string{"certs"}, unasked("renew", "--ca")...)...)
	c.okdup("certs", "list", "-i", "hosts")
	c.expectRenewedSince(time.Now().Add(-day))
	for _, secret := range c.list(api.Secrets, "") {
		var held struct{ Data map[string][]byte }
		must(c.t, secret.Decode(&held))
		for key, value := range held.Data {
			for block, rest := pem.Decode(value); block != nil; block, rest = pem.Decode(rest) {
				if certificate, err := x509.ParseCertificate(block.Bytes); err == nil && certificate.NotAfter.Before(time.Now()) {
					c.t.Errorf("%s in the Secret %s still has the ended certificate of %s", key, secret.Key(), certificate.Subject)
				}
			}
		}
	}
}

// endCertificates makes the CAs and all that they signed end three days ago, in the API and on the hosts, and reboots those.
func (c *cluster) endCertificates() {
	c.t.Helper()
	first, ager := c.Cluster.Masters()[0].Name, &pki.Ager{CAs: true}
	for _, stem := range pki.SignerFiles {
		signer, err := pki.LoadCA(c.read(first, stem+".crt"), c.read(first, stem+".key"))
		must(c.t, err)
		ager.Signers = append(ager.Signers, signer)
	}
	// The controllers would put the CAs that they have in memory back into the tokens.
	for _, h := range c.Cluster.Masters() {
		c.on(h.Name, "systemctl stop origin-node; docker stop "+runningContainer("controllers"))
	}
	for _, r := range []*api.Resource{api.Secrets, api.ConfigMaps} {
		for _, object := range c.list(r, "") {
			aged, err := api.ParseJSON(ager.Age(object.JSON()))
			if err == nil && !bytes.Equal(aged.JSON(), object.JSON()) {
				_, err = c.admin.Do(c.t.Context(), http.MethodPut, kubeapi.Path(r, object.Namespace(), object.Name()), aged)
			}
			must(c.t, err)
		}
	}
	find := fmt.Sprintf("grep -rIls -e 'BEGIN CERTIFICATE' -e LS0tLS1CRUdJTi %s || true", strings.Join(pki.CertificateFolders, " "))
	for _, h := range c.Cluster.Nodes() {
		c.on(h.Name, "systemctl stop origin-node docker")
		for file := range strings.SplitSeq(c.on(h.Name, find), "\n") {
			c.write(h.Name, file, string(ager.Age(c.read(h.Name, file))))
		}
	}
	c.rebootAll(c.Cluster.Nodes())
}

func (c *cluster) read(host, file string) []byte {
	c.t.Helper()
	content, err := c.HostCommand(c.t.Context(), host, "cat", file).Output()
	if err != nil {
		c.t.Fatalf("reading %s on %s: %v", file, host, err)
	}
	return content
}
