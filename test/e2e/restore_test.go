//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/okdup/okdup/diag"
	api "github.com/okdup/okdup/internal/lab/apiserver"
	"github.com/okdup/okdup/test/e2e/internal/kubeapi"
)

const restoreScript = `
cat >/root/snapshot.db
ETCDCTL_API=3 /opt/lab/real/etcdctl snapshot restore /root/snapshot.db --data-dir /root/restored
systemd-run --unit restored-etcd /opt/lab/real/etcd --data-dir /root/restored
systemd-run --unit restored-api /opt/lab/real/kube-apiserver --etcd-servers http://127.0.0.1:2379 --etcd-prefix /kubernetes.io \
	--secure-port 0 --insecure-bind-address 127.0.0.1 --insecure-port 8080 --advertise-address "$(hostname -i)" \
	--endpoint-reconciler-type none --service-cluster-ip-range 172.30.0.0/16`

// expectSnapshotServes restores okdup's first snapshot into a new etcd on a worker, under a plain kube-apiserver.
func (c *cluster) expectSnapshotServes(worker string, before map[string]string) {
	c.t.Helper()
	snapshots := c.snapshots()
	if len(snapshots) == 0 {
		c.t.Fatal("okdup fetched no snapshot")
	}
	restore := c.HostCommand(c.t.Context(), worker, "bash", "-ec", restoreScript)
	restore.Stdin = bytes.NewReader(readFile(c.t, snapshots[0]))
	c.succeed(restore)
	defer c.on(worker, "systemctl stop restored-api restored-etcd")

	list := func(r *api.Resource) (objects []api.Object) {
		c.eventually(func(ctx context.Context) error {
			answer, err := c.HostCommand(ctx, worker, "curl", "--silent", "--fail", "http://127.0.0.1:8080"+kubeapi.Path(r, "", "")).Output()
			if err == nil {
				objects, err = api.ParseObjects(answer)
			}
			return err
		})
		return objects
	}
	if diff := cmp.Diff(before, identitiesIn(list)); diff != "" {
		c.t.Errorf("the restored objects are not those from before the upgrade (-before +restored):\n%s", diff)
	}
	for _, node := range list(api.Nodes) {
		if version := node.Str("status", "nodeInfo", "kubeletVersion"); !strings.HasPrefix(version, "v1.9.") {
			c.t.Errorf("in the snapshot, node %s runs %s", node.Name(), version)
		}
	}
}

const (
	setAside = `
mkdir /root/old; cd /
yum -y -q --disableexcludes=main reinstall --downloadonly --downloaddir=/root/old 'origin*' openvswitch
tar -cf /root/old/files.tar etc/{origin,etcd,sysconfig,systemd/system,dnsmasq.d} usr/lib/systemd/system/origin*`
	goBack = `
cat >/root/snapshot.db; cd /
systemctl stop origin-node
docker rm -f $(docker ps -aq)
rpm -e --nodeps origin-hyperkube
rpm -U --oldpackage /root/old/*.rpm
rm -rf /etc/{origin,systemd/system} /var/lib/etcd/member
tar -xf /root/old/files.tar
(. /etc/etcd/etcd.conf; ETCDCTL_API=3 etcdctl snapshot restore /root/snapshot.db --data-dir /root/restored --name "$ETCD_NAME" \
	--initial-cluster "$ETCD_INITIAL_CLUSTER" --initial-advertise-peer-urls "$ETCD_INITIAL_ADVERTISE_PEER_URLS")
mv /root/restored/member /var/lib/etcd; chown -R etcd:etcd /var/lib/etcd
systemctl daemon-reload
systemctl start etcd openvswitch origin-master-api origin-master-controllers origin-node`
)

// The lab remembers nothing but what the hosts hold, so putting that back gives a 3.9 cluster.
func TestKilledUpgradeFinishesAndHostGoesBack(t *testing.T) {
	t.Parallel()
	const host = "one.lab.test"
	c := start(t, "all-in-one")
	before := c.identities()
	c.on(host, setAside)

	first := c.begin("apply", "-i", "hosts", "--yes")
	first.pauseAt(diag.StepDone, "tune-node", host)
	first.kill()
	c.expect(host, "systemctl is-active etcd origin-master-api", "active\nactive")
	c.okdup("apply", "-i", "hosts", "--yes", "--wait-timeout", patience.String())
	c.expectUpgraded(before)

	restore := c.HostCommand(t.Context(), host, "bash", "-ec", goBack)
	restore.Stdin = bytes.NewReader(readFile(t, c.snapshots()[0]))
	c.succeed(restore)
	// The snapshot holds a settled cluster, so only new pods show that this one works.
	c.on(host, "oc delete pods -n shop -l app=storefront")
	c.settle()
	c.expect(host, "oc version | grep -c ' v3.9.0'", "2")
	if version := c.list(api.Nodes, "")[0].Str("status", "nodeInfo", "kubeletVersion"); !strings.HasPrefix(version, "v1.9.") {
		t.Errorf("the node runs %s", version)
	}
	if diff := cmp.Diff(before, c.identities()); diff != "" {
		t.Errorf("the objects are not those from before the upgrade (-before +now):\n%s", diff)
	}
}
