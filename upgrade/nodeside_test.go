package upgrade

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/testkit/depth"
)

func refuses(findings diag.Findings, check, host string) bool {
	return slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.Check == check && f.Host == host && f.Severity == diag.Error })
}

func TestRefusesWhatWouldStrandANode(t *testing.T) {
	t.Parallel()
	r := rehearse(t, "small.ini", "unsupported-bootstrap@n1.test", "docker-exec@m1.test", "network-room@m1.test", "signing-duration@m1.test")
	r.options.SkipChecks = []string{"unsupported-bootstrap"}
	findings := r.plan(t).Findings
	for check, host := range map[string]string{"unsupported-bootstrap": "n1.test", "docker-exec": "m1.test", "network-room": "m1.test", "signing-duration": "m1.test"} {
		if !refuses(findings, check, host) {
			t.Errorf("%s does not refuse %s", check, host)
		}
	}
	if hasFinding(r.status(t).Findings, "part-way", "n1.test") {
		t.Error("status takes the bootstrapping node for one that is part-way")
	}
}

func TestABootstrappingWorkerDoesNotHoldUpMastersThatHaveBegun(t *testing.T) {
	if testing.Short() {
		t.Skip("half an upgrade")
	}
	t.Parallel()
	r := rehearse(t, "small.ini")
	bootstrap := func(value string) {
		r.must(t, "n1.test", "echo BOOTSTRAP_CONFIG_NAME="+value+" >>/etc/sysconfig/origin-node")
	}
	refused := func(limit string) bool {
		r.options.Limit = limit
		defer func() { r.options.Limit = "" }()
		return refuses(r.plan(t).Findings, "unsupported-bootstrap", "n1.test")
	}
	bootstrap("node-config-compute")
	if !refused("all:!n1.test") {
		t.Error("--limit lets an upgrade begin")
	}
	bootstrap("")
	r.applyUntil(t, "m1.test", "etcd-pod", "pull")
	bootstrap("node-config-compute")
	if !refused("") {
		t.Error("the worker would be converted")
	}
	if refused("all:!n1.test") {
		t.Error("the masters cannot be finished without the worker")
	}
}

func TestEtcdStaysAServiceWhereExecFails(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("half an upgrade")
	}
	t.Parallel()
	r := rehearse(t, "small.ini")
	r.applyUntil(t, "m1.test", "etcd-pod", "pull")
	r.must(t, "m1.test", "mkdir -p /usr/libexec/docker")
	broken := rehearse(t, "small.ini", "docker-exec@m1.test").must(t, "m1.test", "base64 -w0 /usr/libexec/docker/docker-runc-current")
	r.must(t, "m1.test", "echo "+strings.TrimSpace(broken)+" | base64 -d >/usr/libexec/docker/docker-runc-current")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	told := false
	_, err := r.open(t).Apply(ctx, nil, ApplyOptions{RunOptions: RunOptions{WaitTimeout: patientWait, Events: func(e diag.Event) {
		if e.Step == "etcd-pod" && strings.Contains(e.Message, "exec failed") {
			told = true
			cancel()
		}
	}}})
	if !told {
		t.Errorf("the run did not tell that exec fails, and ended with: %v", err)
	}
	r.must(t, "m1.test", "systemctl is-active etcd")
}

func TestUpgradesACloudBehindAProxy(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("an upgrade")
	}
	t.Parallel()
	r := rehearse(t, "cloud.ini")
	r.must(t, "m1.test", "printf 'HTTPS_PROXY=http://proxy.test:3128\\nNO_PROXY=.svc,m1.test\\n' >>/etc/sysconfig/atomic-openshift-node")
	if err := applyAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	r.mustBeClean(t)
	if hasFinding(r.status(t).Findings, "proxied-probes", "m1.test") {
		t.Error("status tells of proxied probes")
	}
	r.must(t, "m1.test", "sed -i 's/host: \"127.0.0.1\", //' /etc/origin/node/pods/controller.yaml")
	if !hasFinding(r.status(t).Findings, "proxied-probes", "m1.test") {
		t.Error("status does not tell of a probe that goes to the proxy")
	}
}

// nodeTraits is what an operator has set on n1, and the ID of its Node.
func (r *rehearsal) nodeTraits(t *testing.T) (traits, externalID string) {
	t.Helper()
	const node = "oc get node n1.test -o "
	return r.must(t, "m1.test", node+`'jsonpath={.metadata.labels.rack} {.metadata.annotations.owner} {.spec.taints[0].key} {.spec.unschedulable} '
		oc get hostsubnet n1.test -o 'jsonpath={.egressIPs[0]}'`), r.must(t, "m1.test", node+"'jsonpath={.spec.externalID}'")
}

// dieWithoutNode ends a run between the deletion of n1's Node and the next write.
func (r *rehearsal) dieWithoutNode(t *testing.T, work func(context.Context, *Client) error) {
	t.Helper()
	client := r.open(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	client.aroundWrite = func(write func() error) error {
		if output, _ := r.Exec("m1.test", "oc get node n1.test"); strings.Contains(output, "not found") {
			cancel()
			client.Close()
			return errKilled
		}
		return write()
	}
	if err := work(ctx, client); ctx.Err() == nil {
		t.Errorf("the Node was never gone, and the run ended with: %v", err)
	}
}

func TestAVSphereNodeKeepsWhatWasSetOnIt(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("upgrades and a worker's rollbacks")
	}
	t.Parallel()
	for _, foreseen := range []bool{true, false} {
		t.Run(fmt.Sprint("ID foreseen ", foreseen), func(t *testing.T) {
			t.Parallel()
			r := rehearse(t, "vsphere.ini")
			if _, err := r.open(t).Backup(t.Context(), BackupOptions{}); err != nil {
				t.Fatal(err)
			}
			r.must(t, "m1.test", `set -e; oc label node n1.test rack=r12; oc annotate node n1.test owner=storage
				oc get node n1.test -o json | sed 's/"externalID"/"unschedulable": true, "taints": [{"key": "slow", "effect": "PreferNoSchedule"}], &/; /resourceVersion/d' | oc replace -f -
				oc get hostsubnet n1.test -o json | sed 's/"hostIP"/"egressIPs": ["192.0.2.77"], &/' | oc replace -f -`)
			const before = "r12 storage slow true 192.0.2.77"
			_, oldID := r.nodeTraits(t)
			if foreseen {
				r.dieWithoutNode(t, applyAll)
			} else {
				r.must(t, "n1.test", "echo 'VMware-00 00 00 00 00 00 00 00-00 00 00 00 00 00 00 01' >/sys/class/dmi/id/product_serial")
			}
			if err := applyAll(t.Context(), r.open(t)); err != nil {
				t.Fatal(err)
			}
			after, newID := r.nodeTraits(t)
			if diff := cmp.Diff(before, after); diff != "" || newID == oldID {
				t.Fatalf("after the upgrade the ID is %s, and:\n%s", newID, diff)
			}
			if log := r.must(t, "n1.test", "journalctl -u origin-node"); strings.Contains(log, "will delete and recreate") == foreseen {
				t.Errorf("the kubelet's log:\n%s", log)
			}

			r.options.Limit = "n1.test"
			var createdAs string
			beforeKubelet := func(e diag.Event) {
				if e.Type == diag.Changing && e.Message == "restart origin-node" {
					createdAs, _ = r.Exec("m1.test", "oc get node n1.test -o 'jsonpath={.status.nodeInfo.kubeletVersion}'")
				}
			}
			rollBack := func(ctx context.Context, client *Client) error {
				_, err := client.Rollback(ctx, RollbackOptions{RunOptions: RunOptions{WaitTimeout: patientWait, Events: beforeKubelet}})
				return err
			}
			r.dieWithoutNode(t, rollBack)
			if err := rollBack(t.Context(), r.open(t)); err != nil {
				t.Fatal(err)
			}
			// 3.10's controllers would take a newer kubelet's provider ID for a UUID, and never find the machine.
			if !strings.HasPrefix(createdAs, "v1.9.") {
				t.Errorf("the Node with 3.9's ID was created with the kubelet %q", createdAs)
			}
			after, id := r.nodeTraits(t)
			if diff := cmp.Diff(before, after); diff != "" || id != oldID {
				t.Errorf("after the rollback the ID is %s, and:\n%s", id, diff)
			}
			r.must(t, "m1.test", "oc get node n1.test -o json | grep okdup/hold")
			r.mustBeClean(t)
		})
	}
}
