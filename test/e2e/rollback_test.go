//go:build e2e

package e2e

import (
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
)

// describeHost prints a line for each file, package and enabled unit, and for each of the cluster's services that runs.
const describeHost = `
folders=(/etc /opt/cni /usr/local /usr/lib/systemd/system)
{
	find "${folders[@]}" -printf '%p %y %m %u:%g %l\n'
	find "${folders[@]}" -type f ! -path /etc/etcd/etcd.conf -exec sha256sum {} +
	# A restore of etcd gives it a new token.
	grep -v ^ETCD_INITIAL_CLUSTER_TOKEN= /etc/etcd/etcd.conf | sha256sum
	find /usr/{bin,sbin,libexec} ! -type d -printf '%p %y %m %s %l\n'
} 2>&1 || true
rpm -qa
systemctl list-unit-files --no-legend --state=enabled,masked | tr -s ' '
systemctl list-units --no-legend --plain --state=active,activating,failed 'origin*' 'okdup*' {etcd,openvswitch,dnsmasq,docker,haproxy}.service | tr -s ' '`

// hostStates describes every host, with none of okdup's code.
func (c *cluster) hostStates() map[string][]string {
	c.t.Helper()
	states := map[string][]string{}
	for _, h := range c.Cluster.Hosts {
		states[h.Name] = c.hostState(h.Name)
	}
	return states
}

func (c *cluster) hostState(host string) []string {
	c.t.Helper()
	return slices.Sorted(strings.SplitSeq(c.on(host, describeHost), "\n"))
}

func (c *cluster) expectHostAsBefore(host string, before []string, ignoredFolders ...string) {
	c.t.Helper()
	only := func(these, others []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(these), func(line string) bool {
			_, found := slices.BinarySearch(others, line)
			return found || slices.ContainsFunc(ignoredFolders, func(folder string) bool { return strings.Contains(line, folder) })
		}), "\n")
	}
	now := c.hostState(host)
	if gone, added := only(before, now), only(now, before); gone+added != "" {
		c.t.Errorf("%s is not as it was.\nOnly before:\n%s\nOnly now:\n%s", host, gone, added)
	}
}

// expectRolledBack wants the hosts and the objects from before the upgrade, and no others, in a cluster that works.
func (c *cluster) expectRolledBack(objects map[string]string, hosts map[string][]string) {
	c.t.Helper()
	// The snapshot holds a settled cluster, so only new pods show that this one works.
	c.on(c.Cluster.Masters()[0].Name, "oc delete pods -n shop -l app=storefront")
	c.expectKubelets(func(string) bool { return true })
	if diff := cmp.Diff(objects, c.identities()); diff != "" {
		c.t.Errorf("the objects are not those from before the upgrade (-before +now):\n%s", diff)
	}
	for name, before := range hosts {
		c.expectHostAsBefore(name, before)
	}
	for _, h := range c.Cluster.Masters() {
		version, err := c.admin.At(c.Cluster.URL(h.IP)).Do(c.t.Context(), http.MethodGet, "/version/openshift", nil)
		if got := version.Str("gitVersion"); err != nil || !strings.HasPrefix(got, "v3.9.") {
			c.t.Errorf("the API on %s is %q: %v", h.Name, got, err)
		}
	}
	// Members that had each restored a cluster of their own would not see one another's writes.
	members := c.Cluster.EtcdMembers()
	c.on(members[0].Name, etcdctl+"put /rolled-back yes")
	for _, h := range members {
		c.expect(h.Name, etcdctl+"get --print-value-only /rolled-back", "yes")
		c.expect(h.Name, "ps -o user= -C etcd; ls -d /var/lib/etcd/member.before-rollback-* | wc -l", "etcd\n1")
	}
}

// etcdctl asks the host's own member.
const etcdctl = `ETCDCTL_API=3 etcdctl --endpoints="https://$(hostname -i):2379" --dial-timeout=1m --command-timeout=1m ` +
	"--cacert=/etc/etcd/ca.crt --cert=/etc/etcd/peer.crt --key=/etc/etcd/peer.key "
