package upgrade

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/testkit/depth"
)

// applyUntil ends a run at the first event of a step whose message starts so.
func (r *rehearsal) applyUntil(t *testing.T, host, step, message string) (outcome *Outcome) {
	t.Helper()
	r.until(t, host, step, message, func(ctx context.Context, client *Client, options RunOptions) (err error) {
		outcome, err = client.Apply(ctx, nil, ApplyOptions{RunOptions: options})
		return err
	})
	return outcome
}

// until interrupts a run at that event. One that goes on to another change, because a service is down, is killed.
func (r *rehearsal) until(t *testing.T, host, step, message string, work func(context.Context, *Client, RunOptions) error) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	client := r.open(t)
	err := work(ctx, client, RunOptions{WaitTimeout: patientWait, Events: func(e diag.Event) {
		if ctx.Err() != nil && e.Type == diag.Changing {
			client.Close()
		}
		if e.Host == host && e.Step == step && strings.HasPrefix(e.Message, message) {
			cancel()
		}
	}})
	if err == nil || ctx.Err() == nil {
		t.Fatalf("the run was not interrupted: %v", err)
	}
}

func states(hosts []Host) (all []State) {
	for _, h := range hosts {
		all = append(all, h.State)
	}
	return all
}

func TestOneMasterIsRebootedAtEveryStage(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("the lock's tests reboot a master too")
	}
	t.Parallel()
	r := rehearse(t, "small.ini")
	for _, at := range []struct {
		host, step, message string
		want                []State
	}{
		{"m1.test", "bootstrap-node", "remove", []State{PartWay, Old}},
		{"m1.test", "etcd-pod", "mask", []State{PartWay, Old}},
		{"m1.test", "master-pods", "uninstall", []State{PartWay, Old}},
		{"n1.test", "update-node", "uninstall", []State{New, PartWay}},
	} {
		r.applyUntil(t, at.host, at.step, at.message)
		if err := r.Reboot(at.host); err != nil {
			t.Fatal(err)
		}
		r.await(t, at.host, "systemctl is-active docker")
		if got := states(r.plan(t).Hosts); !slices.Equal(got, at.want) {
			t.Errorf("after %s: %v, want %v", at.step, got, at.want)
		}
	}
	if err := applyAll(t.Context(), r.open(t)); err != nil {
		t.Error(err)
	}

	// The host also comes back, with etcd on the old data, just before that is to be restored.
	_, err := r.open(t).Rollback(t.Context(), RollbackOptions{RunOptions: RunOptions{WaitTimeout: patientWait, Events: func(e diag.Event) {
		if e.Type == diag.StepStarted && e.Step == "restore-etcd" {
			r.Exec("m1.test", "chown -R etcd:etcd /var/lib/etcd && systemctl start etcd")
		}
	}}})
	if err != nil {
		t.Error(err)
	}
}

// The API servers go on running, and say that they are ready.
func TestResumesWhileTheOnlyEtcdIsDown(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("it adds no concurrency to the sweep's")
	}
	t.Parallel()
	r := rehearse(t, "one-member.ini")
	r.applyUntil(t, "m1.test", "etcd-pod", "disable")
	r.must(t, "m1.test", "! systemctl is-active etcd && systemctl is-active origin-master-api")
	if err := applyAll(t.Context(), r.open(t)); err != nil {
		t.Error(err)
	}
	r.mustBeClean(t)
}

func TestResumesWhileSystemdRemembersRemovedUnits(t *testing.T) {
	if testing.Short() {
		t.Skip("it adds no concurrency to the sweep's")
	}
	t.Parallel()
	r := rehearse(t, "small.ini")
	r.applyUntil(t, "m1.test", "master-pods", "remove")
	r.must(t, "m1.test", "! test -e /usr/lib/systemd/system/origin-master-api.service && systemctl show -p LoadState origin-master-api | grep =loaded")
	if err := applyAll(t.Context(), r.open(t)); err != nil {
		t.Error(err)
	}
	r.mustBeClean(t)
}

func TestARollbackLeavesSystemdAloneBeforeTheHostsBackup(t *testing.T) {
	t.Parallel()
	r := rehearse(t, "small.ini")
	before := r.lasting()
	r.applyUntil(t, "", "baseline", "keep")
	r.must(t, "m1.test", "test -s /var/lib/okdup/sccs-3.9.yaml")
	if err := rollBackAll(t.Context(), r.open(t)); err != nil {
		t.Error(err)
	}
	r.must(t, "m1.test", "! test -e /var/lib/okdup/sccs-3.9.yaml")
	r.mustBeAsBefore(t, before)
}

func TestAResumedRollbackKeepsTheAPIThatIsBack(t *testing.T) {
	if testing.Short() {
		t.Skip("the sweep has its concurrency")
	}
	t.Parallel()
	r := rehearse(t, "small.ini")
	r.applyUntil(t, "m1.test", "etcd-pod", "mask")
	r.until(t, "m1.test", "start-master", "start origin-master-controllers", func(ctx context.Context, client *Client, options RunOptions) error {
		// With the only etcd down, nothing tells what the restore loses.
		_, err := client.Rollback(ctx, RollbackOptions{RunOptions: options, DiscardWrites: true})
		return err
	})
	const process = "systemctl is-active origin-master-api && systemctl show -p MainPID origin-master-api"
	first := r.must(t, "m1.test", process)
	if err := rollBackAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	if then := r.must(t, "m1.test", process); then != first {
		t.Errorf("the API was restarted: first %q, then %q", first, then)
	}
}

func TestTheHostsAloneTellWhereToGoOn(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("it adds no concurrency to the sweep's")
	}
	t.Parallel()
	r := rehearse(t, "three-masters.ini")
	for _, at := range [][3]string{{"m2.test", "node-service", "write"}, {"m1.test", "etcd-pod", "mask"}, {"m3.test", "master-pods", "uninstall"}} {
		r.applyUntil(t, at[0], at[1], at[2])
		for _, master := range []string{"m1.test", "m2.test", "m3.test"} {
			r.must(t, master, "rm /var/lib/okdup/journal.jsonl")
		}
	}
	if err := applyAll(t.Context(), r.open(t)); err != nil {
		t.Error(err)
	}
	// Without the journal a cordon may be an administrator's, and so it stays.
	r.must(t, "m1.test", "oc get node m2.test | grep SchedulingDisabled")
	r.mustBeClean(t)
}

func TestAnInterruptedDrainGivesTheNodeBack(t *testing.T) {
	t.Parallel()
	r := rehearse(t, "small.ini")
	outcome := r.applyUntil(t, "n1.test", "drain", "drain")
	if got := states(outcome.Hosts); len(outcome.Cordoned) > 0 || !slices.Equal(got, []State{New, Old}) {
		t.Errorf("cordoned %v, states %v", outcome.Cordoned, got)
	}
	if nodes := r.must(t, "m1.test", "oc get nodes"); strings.Contains(nodes, "SchedulingDisabled") {
		t.Error(nodes)
	}
}

func TestTheWindow(t *testing.T) {
	t.Parallel()
	r := rehearse(t, "one-master.ini")
	var drained []string
	apply := func(left, hostTime time.Duration, want ...State) *Outcome {
		t.Helper()
		outcome, err := r.open(t).Apply(t.Context(), nil, ApplyOptions{StopBy: time.Now().Add(left), HostTime: hostTime, RunOptions: RunOptions{
			WaitTimeout: patientWait, Events: func(e diag.Event) {
				if e.Type == diag.StepStarted && e.Step == "drain" {
					drained = append(drained, e.Host)
				}
			},
		}})
		if got := states(outcome.Hosts); err != nil || len(outcome.Cordoned) > 0 || !slices.Equal(got, want) || outcome.Complete == (outcome.Paused != "") {
			t.Fatalf("got %v with %+v", err, outcome)
		}
		return outcome
	}
	apply(time.Hour, time.Hour, Old, Old, Old)
	// A control plane that has been begun is finished, however late it is.
	r.applyUntil(t, "m1.test", "etcd-pod", "pull")
	apply(time.Minute, time.Hour, New, Old, Old)

	// A dead worker need not hold up the others.
	r.must(t, "n2.test", "mv /etc/origin/node/node-config.yaml /root/")
	r.options.Limit, r.options.SkipChecks = "all:!n2.test", []string{"host-config@n2.test"}
	if outcome, err := r.open(t).Apply(t.Context(), nil, ApplyOptions{}); err != nil || outcome.Complete {
		t.Fatal(err)
	}
	r.options.Limit = ""
	r.must(t, "n2.test", "mv /root/node-config.yaml /etc/origin/node/")
	if paused := apply(time.Hour, 2*time.Hour, New, New, Old).Paused; !strings.Contains(paused, "n2.test was not begun") {
		t.Error(paused)
	}

	// The worker that waits for the next window still starts as it is.
	if err := r.Reboot("n2.test"); err != nil {
		t.Fatal(err)
	}
	r.await(t, "n2.test", "systemctl is-active origin-node && test -e /etc/cni/net.d/80-openshift-network.conf")
	r.await(t, "m1.test", "oc get node n2.test | grep -w Ready")
	apply(time.Hour, time.Minute, New, New, New)
	if !slices.Equal(drained, []string{"n2.test"}) {
		t.Errorf("drained %v", drained)
	}
	r.mustBeClean(t)
}
