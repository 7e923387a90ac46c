package upgrade

import (
	"fmt"
	"strings"
	"testing"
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
