//go:build e2e

package e2e

import (
	"context"
	"testing"
)

// offerUpdates gives a host a newer build of every package, OKD's among them.
const offerUpdates = `for path in updates/x86_64 paas/x86_64/openshift-origin3101; do
	printf '[%s]\nname=newer\nbaseurl=https://vault.centos.org/centos/7/%s/\ngpgcheck=0\n' "${path##*/}" "$path"
done >/etc/yum.repos.d/newer.repo`

const rackedPod = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "racked", "namespace": "shop"},
	"spec": {"nodeSelector": {"rack": "r2"}, "containers": [{"name": "app", "image": "registry.example.com/shop/storefront:1"}]}}`

func TestOKDNodes(t *testing.T) {
	t.Parallel()
	const master, newcomer = "master1.lab.test", "node2.lab.test"
	const bootID = "cat /proc/sys/kernel/random/boot_id"
	c := startOKD(t, "growing")
	nodes := func(args ...string) string {
		return c.okdup(append([]string{"nodes"}, append(unasked(args[0]), args[1:]...)...)...)
	}
	c.upgrade()
	c.settle()

	nodes("add", "--write")
	c.expect(newcomer, "grep -c token: /etc/origin/node/*.kubeconfig | cut -d: -f2 || true", "0\n0")
	c.expect(newcomer, "sysctl -n net.ipv4.ip_forward", "1")
	c.okdup("verify", "-i", "hosts")
	c.okdup("plan", "-i", "hosts", "--detailed-exitcode")
	c.create(rackedPod)
	c.settle()
	c.expect(master, "oc get pod -n shop racked -o wide | grep -o 'node[0-9].lab.test'", newcomer)
	c.on(master, "oc delete pod -n shop racked")

	boots := map[string]string{}
	for _, host := range []string{master, newcomer} {
		c.on(host, offerUpdates)
		boots[host] = c.on(host, bootID)
	}
	c.locally(`printf '#!/bin/bash\necho patched >>/root/nights\n' >night.sh`)
	nodes("maintain", "--update", "--run", "night.sh", "--reboot", "--limit", master+","+newcomer)
	for host, before := range boots {
		c.expect(host, `rpm -q --qf '%{VERSION}-%{RELEASE}\n' dnsmasq; rpm -q --qf '%{VERSION}\n' origin-node; cat /root/nights`, "2.76-2.el7\n3.10.0\npatched")
		if c.on(host, bootID) == before {
			t.Errorf("%s has not rebooted", host)
		}
	}
	c.settle()
	c.okdup("verify", "-i", "hosts")

	nodes("remove", newcomer)
	must(t, c.Reboot(t.Context(), newcomer))
	c.eventually(func(ctx context.Context) error {
		return c.HostCommand(ctx, newcomer, "systemctl", "is-active", "sshd", "--quiet").Run()
	})
	c.expect(newcomer, "systemctl is-active origin-node || grep -rl 'PRIVATE KEY' /etc/origin /var/lib/okdup || true", "inactive")
	c.expect(master, "oc get nodes -o name | grep -o '[a-z0-9]*.lab.test'", master+"\nnode1.lab.test")
	c.settle()
	c.okdup("status", "-i", "hosts")
}
