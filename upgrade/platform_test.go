package upgrade

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
)

// missedOn holds, for each step that only some platforms need, such a cluster and the sign that the step was left out.
var missedOn = map[string]struct{ cluster, sign string }{
	"update-runtime": {"crio.ini", "crictl: command not found"},
	"start-runtime":  {"containerized.ini", "start-node failed"},
	"vsphere-role":   {"vsphere.ini", "vSphere provider may not list the nodes"},
}

func TestTheLabMissesEveryPlatformStep(t *testing.T) {
	if testing.Short() {
		t.Skip("an upgrade for each step")
	}
	t.Parallel()
	for step, want := range missedOn {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			r := rehearse(t, want.cluster)
			client := r.open(t)
			client.procedure = without(step)
			_, err := client.Apply(t.Context(), nil, ApplyOptions{RunOptions: RunOptions{WaitTimeout: hopelessWait}})
			if told := fmt.Sprint(err, r.Violations()); !strings.Contains(told, want.sign) {
				t.Errorf("want %q in: %s", want.sign, told)
			}
		})
	}
}

// The API and etcd are containers of the Docker that is stopped.
func TestResumesWhileTheOnlyMastersDockerIsDown(t *testing.T) {
	if testing.Short() {
		t.Skip("an upgrade and a rollback")
	}
	t.Parallel()
	r := rehearse(t, "containerized.ini")
	before := r.lasting()
	r.applyUntil(t, "m1.test", "update-runtime", "install")
	r.must(t, "m1.test", "! systemctl is-active docker")
	if err := applyAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	if err := rollBackAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	r.mustBeAsBefore(t, before)
}

// An interrupted drain ends the master's turn, and its reboot opens it again.
func TestAPlanAfterAMastersDrainHoldsTheRestOfItsTurn(t *testing.T) {
	if testing.Short() {
		t.Skip("half an upgrade")
	}
	t.Parallel()
	r, hook := rehearse(t, "reboots.ini"), filepath.Join(t.TempDir(), "hook.sh")
	if err := os.WriteFile(hook, []byte("#!/bin/bash\ntrue\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	r.options.ExtraVars = []string{"openshift_master_upgrade_post_hook=" + hook}
	r.applyUntil(t, "m1.test", "reboot-master", "drain")
	held := approvalOf(r.plan(t))
	for _, step := range []string{"master-pods", "reboot-master", "master-post-hook"} {
		if held[turn{"control-plane", step, "m1.test"}] == nil {
			t.Errorf("the plan lacks %s", step)
		}
	}
}

func TestWarnsThatTheRegistryConsoleStays(t *testing.T) {
	t.Parallel()
	r := rehearse(t, "cloud.ini")
	r.must(t, "m1.test", `oc create -f - <<<'{"apiVersion": "apps.openshift.io/v1", "kind": "DeploymentConfig", "metadata": {"name": "registry-console", "namespace": "default"},
		"spec": {"replicas": 0, "selector": {"name": "c"}, "template": {"metadata": {"labels": {"name": "c"}}, "spec": {"containers": [{"name": "c", "image": "openshift3/registry-console:v3.9"}]}}}}'`)
	if findings := r.plan(t).Findings; !strings.Contains(fmt.Sprintf("%+v", []diag.Finding(findings)), "does not update the registry console") {
		t.Errorf("no warning among %v", findings)
	}
}

func TestRefusesToRebootItsOwnHost(t *testing.T) {
	if ownBoot() == "" {
		t.Skip("this system has no boot id")
	}
	t.Parallel()
	r := rehearse(t, "reboots.ini")
	r.must(t, "m1.test", "echo "+ownBoot()+" >/proc/sys/kernel/random/boot_id")
	if err := r.plan(t).Findings.Err(); err == nil || !strings.Contains(err.Error(), "okdup runs on this host") {
		t.Errorf("got %v", err)
	}
}
