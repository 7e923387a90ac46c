package upgrade

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/testkit/depth"
)

const (
	cpuState     = "/var/lib/origin/openshift.local.volumes/cpu_manager_state"
	staticPolicy = `, {"key": "kubeletArguments.cpu-manager-policy", "value": ["static"]}, {"key": "kubeletArguments.kube-reserved", "value": ["cpu=500m"]}`
)

func (r *rehearsal) giveKubelet(t *testing.T, host, argument string) {
	t.Helper()
	r.must(t, host, fmt.Sprintf(`sed -i 's/^kubeletArguments:.*/&\n  %s/' /etc/origin/node/node-config.yaml`, argument))
}

func (r *rehearsal) mustFind(t *testing.T, check, host, text string) diag.Finding {
	t.Helper()
	findings := r.plan(t).Findings
	i := slices.IndexFunc(findings, func(f diag.Finding) bool {
		return f.Check == check && f.Host == host && strings.Contains(f.Message, text)
	})
	if i < 0 {
		t.Fatalf("no %s on %q names %s: %v", check, host, text, []diag.Finding(findings))
	}
	return findings[i]
}

func TestAnUpgradeGivesNodesOnlyWhatTheyStartWith(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("it adds no concurrency to the sweep's")
	}
	t.Parallel()
	r := rehearse(t, "one-master.ini")
	r.giveKubelet(t, "n1.test", `feature-gates: [PVCProtection=true]`)
	r.giveKubelet(t, "m1.test", `require-kubeconfig: ["true"]`)
	r.mustFind(t, "node-config-retired", "", "PVCProtection")

	r.must(t, "n2.test", "mv /etc/origin/node/resolv.conf /root/; cp /etc/origin/node/node-config.yaml /root/")
	r.mustFind(t, "missing-file", "n2.test", "dnsRecursiveResolvConf names /etc/origin/node/resolv.conf")
	r.giveKubelet(t, "n2.test", `sync-frequency: [0s]`)
	r.options.SkipChecks = []string{"node-config-loss", "step"}
	if f := r.mustFind(t, "step", "n2.test", "sync-frequency"); f.Severity != diag.Error {
		t.Errorf("a waiver passes %+v", f)
	}
	r.options.SkipChecks = nil
	r.must(t, "n2.test", "mv /root/resolv.conf /root/node-config.yaml /etc/origin/node/")

	r.must(t, "m1.test", `sed -i 's|^  clusterNetworks:|&\n  - {cidr: 10.132.0.0/14, hostSubnetLength: 9}|' /etc/origin/master/master-config.yaml`)
	r.options.ExtraVars = workersWith(staticPolicy)
	if err := applyAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	r.mustRun(t, "cpu-manager-policy=static", "n1.test", "n2.test")
	r.must(t, "n1.test", "cd /etc/origin/node; ! grep PVCProtection bootstrap-node-config.yaml && ! grep cluster-cidr node-config.yaml && grep static "+cpuState)
	r.mustBeClean(t)
}

// refusingBuild stands for a build whose validation knows better than okdup.
const refusingBuild = `printf '#!/bin/bash\necho "Invalid NodeConfig: $*" >&2; exit 255\n' >`

func TestNoNodeIsDrainedForWhatTheNewImageRefuses(t *testing.T) {
	t.Parallel()
	r := rehearse(t, "one-master.ini")
	r.must(t, "m1.test", refusingBuild+`/root/openshift; chmod +x /root/openshift
		printf '#!/bin/bash\n[[ $1 == run ]] && exec /root/openshift "$@"\nexec /root/docker "$@"\n' >/root/wrapper
		chmod +x /root/wrapper; mv /usr/bin/docker /root/docker; mv /root/wrapper /usr/bin/docker`)
	err := applyAll(t.Context(), r.open(t))
	if err == nil || !strings.Contains(err.Error(), "try-node-configs failed") || !strings.Contains(err.Error(), "origin-node:v3.10 start network") {
		t.Fatalf("the upgrade ended with: %v", err)
	}
	r.must(t, "m1.test", "! oc get nodes | grep Disabled && ! oc get configmap workers -n openshift-node && ! ls -d /var/tmp/okdup-trial.*")
}

func TestRolloutsMindWhatIsOnTheNode(t *testing.T) {
	if testing.Short() {
		t.Skip("it adds no concurrency to the sweep's")
	}
	t.Parallel()
	r := upgraded(t, "ansible-3.11")
	r.options.ExtraVars = workersWith(`, {"key": "kubeletArguments.resolv-conf", "value": ["/etc/pods.conf"]}`)
	r.mustFind(t, "missing-file", "n1.test", "kubeletArguments.resolv-conf names /etc/pods.conf")

	r.options.ExtraVars = workersWith(staticPolicy)
	r.must(t, "m1.test", "mv /usr/bin/openshift /root/; "+refusingBuild+"/usr/bin/openshift; chmod +x /usr/bin/openshift")
	before := r.kubeletStarts()
	if err := applyAll(t.Context(), r.open(t)); err == nil || !strings.Contains(err.Error(), "the group workers did not pass") || r.kubeletStarts()["n1.test"] != before["n1.test"] {
		t.Fatalf("the rollout ended with: %v", err)
	}
	r.must(t, "m1.test", "mv /root/openshift /usr/bin/; ! oc get nodes | grep Disabled")

	r.must(t, "n1.test", "grep none "+cpuState)
	if err := applyAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	r.mustRun(t, "cpu-manager-policy=static", "n1.test", "n2.test")
	r.mustBeClean(t)
}

func TestARolloutReplacesTheProxyBesideAnotherNetwork(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("an upgrade and a rollout")
	}
	t.Parallel()
	r := rehearse(t, "other-network.ini")
	if err := applyAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	const list = "oc get pods -n kube-proxy-and-dns -o wide | grep n1.test | cut -d' ' -f1"
	before := r.must(t, "m1.test", list)
	r.options.ExtraVars = []string{`{"openshift_node_groups": [
		{"name": "all", "labels": ["node-role.kubernetes.io/master=true", "node-role.kubernetes.io/infra=true", "node-role.kubernetes.io/compute=true"]},
		{"name": "workers", "labels": ["node-role.kubernetes.io/compute=true"], "edits": [{"key": "proxyArguments.masquerade-all", "value": ["true"]}]}]}`}
	if err := applyAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	if after := r.must(t, "m1.test", list); after == before || after == "" {
		t.Errorf("the pod was %q, and is %q", before, after)
	}
}
