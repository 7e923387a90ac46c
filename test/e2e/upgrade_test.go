//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/test/e2e/internal/kubeapi"
)

func TestAllInOne(t *testing.T) {
	t.Parallel()
	const host = "one.lab.test"
	c := start(t, "all-in-one")
	before := c.identities()
	c.upgrade()
	c.expectUpgraded(before)

	t.Run("the master's tools work", func(t *testing.T) {
		c := c.in(t)
		c.expect(host, "master-exec api api openshift version | head -1", "openshift "+api.OpenShiftVersion(blueprint.NewRelease))
		c.expect(host, "master-logs api api 2>&1 | grep -c '^Serving securely on 0.0.0.0:8443'", "1")
		c.expect(host, ". /etc/profile.d/etcdctl.sh; etcdctl2 cluster-health | tail -1", "cluster is healthy")
		c.expect(host, ". /etc/profile.d/etcdctl.sh; etcdctl3 get --keys-only /kubernetes.io/namespaces/shop", "/kubernetes.io/namespaces/shop")
		const running = "docker ps -q --filter label=io.kubernetes.container.name=controllers"
		old := c.on(host, running)
		c.on(host, "master-restart controllers")
		c.eventually(func(context.Context) error {
			if now := c.on(host, running); now == "" || now == old {
				return fmt.Errorf("the controllers' container was %q and is %q", old, now)
			}
			return nil
		})
	})

	t.Run("a backup agrees with etcdctl", func(t *testing.T) { c.in(t).expectBackupAgrees(host) })

	t.Run("it comes back after a power cut", func(t *testing.T) {
		c := c.in(t)
		earlier := map[string]bool{}
		for _, pod := range c.list(api.Pods, "") {
			earlier[containerOf(pod)] = true
		}
		must(t, c.Reboot(t.Context(), host))
		// Until the kubelet reports, the API still shows the pods as they were.
		c.eventually(func(ctx context.Context) error {
			pods, err := c.admin.List(ctx, api.Pods, "")
			for _, pod := range pods {
				if earlier[containerOf(pod)] {
					return errors.New(pod.Key() + " has not been started again")
				}
			}
			return err
		})
		c.expectUpgraded(before)
	})
}

func containerOf(pod api.Object) string {
	for _, status := range pod.List("status", "containerStatuses") {
		return status.Str("containerID")
	}
	return ""
}

func TestSeparateEtcd(t *testing.T) {
	t.Parallel()
	c := start(t, "separate-etcd")
	before := c.identities()
	const started = "systemctl show -p ActiveState -p MainPID etcd"
	members := map[string]string{}
	for _, h := range c.Cluster.EtcdMembers() {
		members[h.Name] = c.on(h.Name, started)
	}
	c.upgrade()
	c.expectUpgraded(before)
	// etcd on a host of its own stays the same process.
	for name, was := range members {
		c.expect(name, started, was)
	}
}

func (c *cluster) upgrade() {
	c.t.Helper()
	c.okdup("plan", "-i", "hosts")
	c.okdup("apply", "--yes", "--wait-timeout", patience.String())
}

// lasting are the kinds of object that no upgrade may lose or make anew.
var lasting = []*api.Resource{api.Nodes, api.Namespaces, api.Secrets, api.Services, api.Deployments, api.DeploymentConfigs, api.Routes, api.HostSubnets}

// identities maps each lasting object to its UID.
func (c *cluster) identities() map[string]string {
	c.t.Helper()
	return identitiesIn(func(r *api.Resource) []api.Object { return c.list(r, "") })
}

func identitiesIn(list func(*api.Resource) []api.Object) map[string]string {
	uids := map[string]string{}
	for _, r := range lasting {
		for _, object := range list(r) {
			uids[r.Name+"/"+object.Key()] = object.UID()
		}
	}
	return uids
}

// expectUpgraded asks okdup, and then the hosts and the API themselves.
func (c *cluster) expectUpgraded(before map[string]string) {
	c.t.Helper()
	c.expectRelease(blueprint.NewRelease, before)
}

// expectRelease is expectUpgraded for any release with static pods.
func (c *cluster) expectRelease(release string, before map[string]string, planFlags ...string) {
	c.t.Helper()
	c.settle()
	c.okdup("verify", "-i", "hosts")
	c.okdup(append([]string{"plan", "-i", "hosts", "--detailed-exitcode"}, planFlags...)...)

	after := c.identities()
	for key, uid := range before {
		if after[key] != uid {
			c.t.Errorf("%s had UID %s, and has %q", key, uid, after[key])
		}
	}
	nodes := c.list(api.Nodes, "")
	if len(nodes) != len(c.Cluster.Nodes()) {
		c.t.Errorf("there are %d nodes, want %d", len(nodes), len(c.Cluster.Nodes()))
	}
	for _, node := range nodes {
		if version := node.Str("status", "nodeInfo", "kubeletVersion"); version != blueprint.Kubernetes(release) || node.Bool("spec", "unschedulable") {
			c.t.Errorf("node %s runs %s, with spec %s", node.Name(), version, node.Map("spec").JSON())
		}
		// The real API server reaches the kubelet only if the real controller manager signed its certificate.
		must(c.t, c.admin.Check(c.t.Context(), kubeapi.Path(api.Nodes, "", node.Name())+"/proxy/healthz"))
	}
	for _, pod := range c.list(api.Pods, "") {
		if image := pod.List("spec", "containers")[0].Str("image"); ofOtherRelease(image, release) {
			c.t.Errorf("pod %s still runs %s", pod.Key(), image)
		}
	}
	for _, h := range c.Cluster.Nodes() {
		c.expect(h.Name, `rpm -qa --qf '%{NAME}-%{VERSION}\n' 'origin*' openvswitch | sort | xargs`,
			strings.ReplaceAll("origin-@ origin-clients-@ origin-docker-excluder-@ origin-excluder-@ origin-hyperkube-@ origin-node-@", "@", release+".0"))
		c.expect(h.Name, "origin-excluder status && origin-docker-excluder status && systemctl is-enabled origin-node", "enabled")
		c.expect(h.Name, "systemctl is-active dnsmasq", "active")
	}
	for _, h := range c.Cluster.Masters() {
		version, err := c.admin.At(c.Cluster.URL(h.IP)).Do(c.t.Context(), http.MethodGet, "/version/openshift", nil)
		if got := version.Str("gitVersion"); err != nil || !strings.HasPrefix(got, "v"+release+".") {
			c.t.Errorf("the API on %s is %q: %v", h.Name, got, err)
		}
		c.expect(h.Name, "systemctl show -p LoadState origin-master-api", "LoadState=not-found")
		if h.Etcd {
			c.expect(h.Name, "systemctl show -p LoadState etcd; grep -c docker.service /proc/$(pgrep -x etcd)/cgroup", "LoadState=masked\n1")
		}
	}
}

func ofOtherRelease(image, release string) bool {
	return slices.ContainsFunc(blueprint.Releases(), func(other string) bool { return other != release && strings.Contains(image, "v"+other) })
}
