package upgrade

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/testkit/depth"
)

const masterConfig = "/etc/origin/master/master-config.yaml"

// addToMasterConfig puts a line of YAML under a key.
func (r *rehearsal) addToMasterConfig(t *testing.T, master, key, line string) {
	t.Helper()
	r.must(t, master, fmt.Sprintf(`sed -i 's|^  %s:$|&\n    %s|' %s && grep -qF '%[2]s' %[3]s`, key, line, masterConfig))
}

func mustHold(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("want %q in: %v", part, err)
		}
	}
}

func errorsOf(findings diag.Findings) (checks []string) {
	for _, f := range findings {
		if f.Severity == diag.Error {
			checks = append(checks, f.Check)
		}
	}
	slices.Sort(checks)
	return slices.Compact(checks)
}

func TestWhatEndsAt310IsRefused(t *testing.T) {
	t.Parallel()
	r := rehearse(t, "small.ini", "master-setting", "master-setting-loss", "pod-presets", "limit-range")
	all := []string{"limit-range", "master-setting", "master-setting-loss", "pod-presets"}
	if got := errorsOf(r.plan(t).Findings); !slices.Equal(got, all) {
		t.Errorf("refused by %v, want %v", got, all)
	}
	r.options.SkipChecks = all
	if got := errorsOf(r.plan(t).Findings); !slices.Equal(got, []string{"master-setting"}) {
		t.Errorf("with every waiver, refused by %v", got)
	}
}

// No list of okdup's has this mistake, so only OpenShift's own validation can find it.
func TestAMasterIsNotStoppedForAConfigurationThat310Refuses(t *testing.T) {
	for name, test := range map[string]struct{ cluster, step string }{
		"Docker": {"small.ini", "try-master-config failed"},
		"CRI-O":  {"crio.ini", "master-pods failed"},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name == "CRI-O" {
				t.Skip("half an upgrade")
			}
			t.Parallel()
			// The pods will read a copy of one file, which must not count as a mistake before it is made.
			r := rehearse(t, test.cluster, "master-files")
			mistake := func() { r.addToMasterConfig(t, "m1.test", "apiServerArguments", `no-such-flag: ["1"]`) }
			if name == "Docker" {
				mistake()
			}
			_, err := r.open(t).Apply(t.Context(), nil, ApplyOptions{RunOptions: RunOptions{WaitTimeout: patientWait, Events: func(e diag.Event) {
				// 3.9 would refuse the flag too, so it comes after 3.9's last restart.
				if e.Type == diag.StepDone && e.Step == "etcd-pod" {
					mistake()
				}
			}}})
			mustHold(t, err, test.step, `"no-such-flag": is not a valid flag`)
			if strings.Contains(fmt.Sprint(err), "could not read file") {
				t.Error(err)
			}
			r.must(t, "m1.test", "systemctl is-active origin-master-api origin-master-controllers && ! test -e "+masterConfig+".okdup")
		})
	}
}

func TestAMigrationThatCannotPassSaysWhyAndEnds(t *testing.T) {
	t.Parallel()
	r := rehearse(t, "small.ini", "limit-range")
	r.options.SkipChecks = []string{"limit-range"}
	retries := 0
	_, err := r.open(t).Apply(t.Context(), nil, ApplyOptions{RunOptions: RunOptions{WaitTimeout: patientWait, Events: func(e diag.Event) {
		if strings.HasPrefix(e.Message, "trying again") {
			retries++
		}
	}}})
	mustHold(t, err, "migrate-early failed", "-n default pods/router-", "pod updates may not change fields")
	if retries != 1 {
		t.Errorf("it was tried again %d times, want once", retries)
	}
}

// One upgrade meets all three: 3.9 refuses mirror pods, somebody has logged in with the administrator's
// kubeconfig, and root's oc remembers an API group that the upgrade ends.
func TestUpgradesAMasterThatPeopleHaveWorkedOn(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("an upgrade of three masters")
	}
	t.Parallel()
	r := rehearse(t, "three-masters.ini")
	for _, master := range []string{"m1.test", "m2.test", "m3.test"} {
		r.addToMasterConfig(t, master, "pluginConfig", `PodNodeConstraints: {configuration: {apiVersion: v1, kind: PodNodeConstraintsConfig}}`)
	}
	r.must(t, "m1.test", `set -e; export KUBECONFIG=/etc/origin/master/admin.kubeconfig
		cluster=$(oc config view -o 'jsonpath={.clusters[0].name}')
		oc config set-credentials visitor --token=expired
		oc config set-context visit --cluster="$cluster" --user=visitor
		oc config use-context visit`)
	outcome, err := r.open(t).Apply(t.Context(), nil, ApplyOptions{RunOptions: RunOptions{WaitTimeout: patientWait, Events: func(e diag.Event) {
		if strings.HasPrefix(e.Message, "trying again") && e.Step == "migrate-after" {
			t.Error(e.Message)
		}
	}}})
	if err != nil || !outcome.Complete {
		t.Fatal(err)
	}
	r.must(t, "m1.test", "oc --config=/etc/origin/master/admin.kubeconfig config current-context | grep -x visit")
	r.mustBeClean(t)
}

func TestUselessCredentialsAreNoOutage(t *testing.T) {
	t.Parallel()
	r := rehearse(t, "small.ini")
	r.must(t, "m1.test", "sed -i /client-key-data/d /etc/origin/master/admin.kubeconfig")
	findings := r.plan(t).Findings
	if got := errorsOf(findings); !slices.Equal(got, []string{"admin-credentials"}) {
		t.Errorf("the plan is refused by %v:\n%v", got, findings)
	}
	status, err := r.open(t).Status(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if got := errorsOf(status.Findings); status.Conditions[0].Status != "Unknown" || !slices.Equal(got, []string{"admin-credentials"}) {
		t.Errorf("status has %+v, and the errors %v", status.Conditions[0], got)
	}
}

func TestAnInterruptLeavesNoServiceStopped(t *testing.T) {
	t.Parallel()
	r := rehearse(t, "small.ini")
	for _, at := range []struct{ host, step, running string }{
		{"m1.test", "stop-node", "systemctl is-active origin-node && test -e /etc/origin/node/node-config.yaml"},
		{"m1.test", "etcd-pod", "test -e /etc/origin/node/pods/etcd.yaml"},
		{"m1.test", "master-pods", "test -e /etc/origin/node/pods/apiserver.yaml -a -e /etc/origin/node/pods/controller.yaml"},
		{"n1.test", "stop-node", "systemctl is-active origin-node && test -e /etc/origin/node/node-config.yaml"},
	} {
		ctx, options := interruptAtStop(t, at.host, at.step)
		if _, err := r.open(t).Apply(ctx, nil, ApplyOptions{RunOptions: options}); !errors.Is(err, context.Canceled) {
			t.Fatalf("%s was not interrupted: %v", at.step, err)
		}
		r.must(t, at.host, at.running)
	}
	ctx, options := interruptAtStop(t, "m1.test", "stop-control-plane")
	if _, err := r.open(t).Rollback(ctx, RollbackOptions{RunOptions: options}); !errors.Is(err, context.Canceled) {
		t.Fatalf("the rollback was not interrupted: %v", err)
	}
	r.must(t, "m1.test", "for unit in etcd origin-master-api origin-master-controllers origin-node; do systemctl is-active $unit || exit; done")
	r.must(t, "n1.test", "systemctl is-active origin-node")
}

// interruptAtStop cancels its context as a step stops its first service.
func interruptAtStop(t *testing.T, host, step string) (context.Context, RunOptions) {
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	return ctx, RunOptions{WaitTimeout: patientWait, Events: func(e diag.Event) {
		if e.Host == host && e.Step == step && strings.HasPrefix(e.Message, "stop ") {
			cancel()
		}
	}}
}

func TestANodeThatDoesNotComeUpShowsItsPodsLogs(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("a wait has to run out")
	}
	t.Parallel()
	failsWith(t, func(limit time.Duration) (*rehearsal, error) {
		r := rehearse(t, "small.ini")
		if _, err := r.open(t).Apply(t.Context(), nil, ApplyOptions{Phase: "prepare"}); err != nil {
			t.Fatal(err)
		}
		_, err := r.open(t).Apply(t.Context(), nil, ApplyOptions{RunOptions: RunOptions{WaitTimeout: limit, Events: func(e diag.Event) {
			if e.Type == diag.StepStarted && e.Step == "start-node" {
				r.must(t, "m1.test", "oc delete configmap all -n openshift-node")
			}
		}}})
		return r, err
	}, "start-node failed", "container-log docker openshift-node sync")
}
