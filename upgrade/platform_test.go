package upgrade

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/testkit/depth"
)

// missedOn holds, for each step that only some platforms need, such a cluster and the sign that the step was left out.
var missedOn = map[string]struct{ cluster, sign string }{
	"update-runtime": {"crio.ini", "crictl: command not found"},
	"start-runtime":  {"containerized.ini", "start-node failed"},
	"vsphere-role":   {"vsphere.ini", "vSphere provider may not list the nodes"},
}

func TestTheLabMissesEveryPlatformStep(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("an upgrade for each step")
	}
	t.Parallel()
	for step, want := range missedOn {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			failsWith(t, func(limit time.Duration) (*rehearsal, error) {
				r := rehearse(t, want.cluster)
				return r, r.applyWithout(t, step, limit)
			}, want.sign)
		})
	}
}

// The API and etcd are containers of the Docker that is stopped.
func TestResumesWhileTheOnlyMastersDockerIsDown(t *testing.T) {
	depth.Slow(t)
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
	if findings := r.plan(t).Findings; findings.Err() == nil || !reports(findings, "reboot-self") {
		t.Errorf("got %+v", []diag.Finding(findings))
	}
}

func reports(findings diag.Findings, check string) bool {
	return slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.Check == check && f.Fix != "" })
}

func TestAPlatformIsReportedAndNotRefused(t *testing.T) {
	t.Parallel()
	clusters := map[string]string{"containerized": "containerized.ini", "crio-storage": "crio.ini", "other-network": "other-network.ini", "reboot": "reboots.ini"}
	for own, cluster := range clusters {
		t.Run(own, func(t *testing.T) {
			t.Parallel()
			findings := rehearse(t, cluster).plan(t).Findings
			if err := findings.Err(); err != nil {
				t.Error(err)
			}
			for check := range clusters {
				if reports(findings, check) != (check == own) {
					t.Errorf("%s reported: %t", check, check != own)
				}
			}
		})
	}
}

func TestPlansAroundAMastersOwnSettings(t *testing.T) {
	t.Parallel()
	r := rehearse(t, "containerized.ini")
	r.must(t, "m1.test", `set -e; sed -i 's/^OPENSHIFT_DEFAULT_REGISTRY=.*/OPENSHIFT_DEFAULT_REGISTRY=images.test/' /etc/sysconfig/origin-master-api /etc/sysconfig/origin-master-controllers
		printf 'auditConfig:\n  webHookKubeConfig: /dev/null\n' >>/etc/origin/master/master-config.yaml`)
	plan := r.plan(t)
	if err := plan.Findings.Err(); err != nil {
		t.Fatal(err)
	}
	changes := spellOut(plan)
	if !strings.Contains(changes, "remove kubernetesMasterConfig.controllerArguments.flex-volume-plugin-dir") ||
		strings.Contains(changes, "internalRegistryHostname") || strings.Contains(changes, "webHookKubeConfig") {
		t.Errorf("the plan has:\n%s", changes)
	}
}
