package upgrade

import (
	"cmp"
	"context"
	"encoding/base64"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/okdup/okdup/internal/feature/lab/fault"
	"github.com/okdup/okdup/internal/testkit/depth"
)

var (
	sweepRecovery = flag.Int("sweep-recovery", 0, "cut each restore, renewal and rebuilding at so many writes, on more clusters")
	sweepStride   = flag.Int64("sweep-stride", 0, "cut each restore, renewal and rebuilding again and again, later by so many writes, on more clusters")
)

// usualStride gives each command a few cuts.
const usualStride = 40

var patiently = RunOptions{WaitTimeout: patientWait}

func TestSweepOfRecovery(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("it adds no concurrency to the scripts'")
	}
	t.Parallel()
	cases := map[string]swept{
		"restore":        restoreOfBackup("3.10", "bare.ini"),
		"from-member":    restoreFromMember("3.11", "three-masters.ini"),
		"replace-master": rebuilding("3.10", "three-masters.ini", "master-lost", "m2.test"),
		"renew-ended":    renewalOfEnded("3.10", "bare.ini", "ca-expired"),
		"renew-rollback": rollbackOfRenewal("3.10", "bare.ini"),
	}
	if *sweepRecovery > 0 || *sweepStride > 0 {
		maps.Copy(cases, map[string]swept{
			"restore-three-masters":        restoreOfBackup("3.11", "three-masters.ini"),
			"restore-etcd-lost":            restoreOfLostEtcd("3.11", "three-masters.ini", "m1.test"),
			"restore-etcd-apart":           restoreOfLostEtcd("3.10", "etcd-apart.ini", "e1.test"),
			"from-member-etcd-apart":       restoreFromMember("3.10", "etcd-apart.ini"),
			"replace-last-master":          rebuilding("3.11", "three-masters.ini", "master-lost", "m3.test"),
			"replace-member":               rebuilding("3.11", "etcd-apart.ini", "member-lost", "e2.test"),
			"renew":                        renewalOfAll("3.11", "bare.ini"),
			"renew-three-masters":          renewalOfAll("3.10", "three-masters.ini"),
			"renew-3.9":                    renewalOfAll("3.9", "small.ini"),
			"renew-ended-three-masters":    renewalOfEnded("3.11", "three-masters.ini", "ca-expired"),
			"renew-ended-leaves":           renewalOfEnded("3.10", "etcd-apart.ini", "certificates-expired"),
			"renew-rollback-three-masters": rollbackOfRenewal("3.11", "three-masters.ini"),
		})
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if *sweepRecovery > 0 {
				c.sweep(t, *sweepRecovery)
				return
			}
			c.stutter(t, cmp.Or(*sweepStride, usualStride))
		})
	}
}

// chosenBackup is where a lab's backup is put, so that one command fits every lab.
func chosenBackup(options Options) string { return filepath.Join(options.BackupDir, "chosen") }

func restoreChosen(ctx context.Context, client *Client) error {
	return completed(client.Restore(ctx, RestoreOptions{RunOptions: patiently, Backup: chosenBackup(client.opened.options), DiscardWrites: true}))
}

func createProject(name string) string {
	return `oc create -f - <<<'{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "` + name + `"}}'`
}

func restoreOfBackup(release, cluster string) swept {
	start := func(t *testing.T) *rehearsal {
		r := rehearseAt(t, release, cluster)
		r.must(t, "m1.test", createProject("earlier"))
		if err := os.Rename(r.mustBackUp(t), chosenBackup(r.options)); err != nil {
			t.Fatal(err)
		}
		r.must(t, "m1.test", "oc delete namespace earlier")
		r.await(t, "m1.test", "! oc get namespace earlier")
		r.must(t, "m1.test", createProject("later"))
		return r
	}
	return swept{start: start, run: restoreChosen, proof: func(t *testing.T, r *rehearsal) func() {
		restarted := restartProof(t, r)
		return func() {
			restarted()
			r.must(t, "m1.test", "oc get namespace earlier && ! oc get namespace later")
		}
	}}
}

func (r *rehearsal) mustBackUp(t *testing.T) (dir string) {
	t.Helper()
	taken, err := r.open(t).Backup(t.Context(), BackupOptions{})
	if err != nil || !taken.Whole {
		t.Fatalf("no whole backup: %+v, %v", taken, err)
	}
	return taken.Dir
}

func restoreOfLostEtcd(release, cluster, firstMember string) swept {
	start := func(t *testing.T) *rehearsal {
		r := rehearseAt(t, release, cluster, "etcd-lost")
		writePrivate(t, chosenBackup(r.options), r.readFile(t, firstMember, fault.SavedSnapshot))
		return r
	}
	return swept{start: start, run: restoreChosen, proof: healthProof}
}

func (r *rehearsal) readFile(t *testing.T, host, file string) []byte {
	t.Helper()
	content, err := base64.StdEncoding.DecodeString(r.must(t, host, "base64 "+file))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func restoreFromMember(release, cluster string) swept {
	return swept{
		start: func(t *testing.T) *rehearsal { return rehearseAt(t, release, cluster, "quorum-lost") },
		run: func(ctx context.Context, client *Client) error {
			return completed(client.Restore(ctx, RestoreOptions{RunOptions: patiently}))
		},
		proof: healthProof,
	}
}

func rebuilding(release, cluster, loss, host string) swept {
	c := nodeCase{release, cluster, []string{loss + "@" + host}, workOn(ReplaceNodes, host)}
	return swept{start: c.start, run: c.run, proof: healthProof}
}

func renewEverything(ctx context.Context, client *Client) error {
	return completed(client.Renew(ctx, RenewOptions{RunOptions: patiently, All: true, CA: true}))
}

// aSecondOld starts a lab whose certificates can be outlasted, since their ends are whole seconds.
func aSecondOld(release, cluster string) func(*testing.T) *rehearsal {
	return func(t *testing.T) *rehearsal {
		r := rehearseAt(t, release, cluster)
		time.Sleep(time.Second)
		return r
	}
}

func renewalOfAll(release, cluster string) swept {
	return swept{
		start: aSecondOld(release, cluster),
		run:   renewEverything,
		proof: func(t *testing.T, r *rehearsal) func() {
			old, restarted := r.certificateEnds(t), restartProof(t, r)
			return func() {
				restarted()
				for place, end := range r.certificateEnds(t) {
					if !end.After(old[place]) {
						t.Errorf("%s still ends at %v", place, end)
					}
				}
			}
		},
	}
}

func renewalOfEnded(release, cluster, fault string) swept {
	return swept{
		start: func(t *testing.T) *rehearsal { return rehearseAt(t, release, cluster, fault) },
		run: func(ctx context.Context, client *Client) error {
			return completed(client.Renew(ctx, RenewOptions{RunOptions: patiently, CA: fault == "ca-expired"}))
		},
		proof: func(t *testing.T, r *rehearsal) func() {
			return func() {
				r.mustBeHealthy(t)
				for place, end := range r.certificateEnds(t) {
					if end.Before(time.Now()) {
						t.Errorf("%s ended at %v", place, end)
					}
				}
			}
		},
	}
}

func rollbackOfRenewal(release, cluster string) swept {
	return swept{
		start:   aSecondOld(release, cluster),
		prepare: func(t *testing.T, r *rehearsal) { r.die(t, cut{}, renewEverything) },
		run:     rollBackAll,
		proof: func(t *testing.T, r *rehearsal) func() {
			old := withoutBootstrap(r.certificateEnds(t))
			return func() {
				r.mustBeHealthy(t)
				if diff := gocmp.Diff(old, withoutBootstrap(r.certificateEnds(t))); diff != "" {
					t.Errorf("the certificates are not the old ones:\n%s", diff)
				}
			}
		},
	}
}

// withoutBootstrap leaves out the logins that a rollback does not return, since a master's was the administrator's.
func withoutBootstrap(ends map[string]time.Time) map[string]time.Time {
	maps.DeleteFunc(ends, func(place string, _ time.Time) bool {
		return strings.Contains(place, "/bootstrap.kubeconfig CN=system:")
	})
	return ends
}

// certificateEnds has the end of each certificate that okdup can renew, by its place and subject.
func (r *rehearsal) certificateEnds(t *testing.T) map[string]time.Time {
	t.Helper()
	list, err := r.open(t).Certificates(t.Context(), 0)
	if err != nil || list.Findings.Err() != nil || len(list.Certificates) == 0 {
		t.Fatalf("the certificates cannot be listed: %+v, %v", list, err)
	}
	ends := map[string]time.Time{}
	for _, c := range list.Certificates {
		for _, place := range c.Places {
			if c.Renewable {
				ends[place.Host+" "+place.Path+" "+c.Subject] = c.End
			}
		}
	}
	return ends
}

func healthProof(t *testing.T, r *rehearsal) func() {
	return func() { r.mustBeHealthy(t) }
}

func (r *rehearsal) mustBeHealthy(t *testing.T) {
	t.Helper()
	if status, err := r.open(t).Status(t.Context()); err != nil || !status.Healthy {
		t.Errorf("the cluster is not healthy: %+v, %v", status, err)
	}
}

// restartProof finds any process of the control plane, and any kubelet, that still has the old state in its memory.
func restartProof(t *testing.T, r *rehearsal) func() {
	old := r.processes(t)
	return func() {
		r.mustBeHealthy(t)
		for process := range r.processes(t) {
			if old[process] {
				t.Errorf("this was not restarted: %s", process)
			}
		}
	}
}

func (r *rehearsal) processes(t *testing.T) map[string]bool {
	const list = `for unit in origin-node origin-master-api origin-master-controllers etcd; do
			if systemctl is-active --quiet $unit; then echo $unit $(systemctl show -p MainPID $unit); fi
		done
		for name in api controllers etcd; do
			for id in $(docker ps -q --filter label=io.kubernetes.container.name=$name); do echo $name $id; done
		done`
	running := map[string]bool{}
	for host := range r.options.Lab.Hosts {
		for line := range strings.Lines(r.must(t, host, list)) {
			running[host+" "+strings.TrimSpace(line)] = true
		}
	}
	if len(running) == 0 {
		t.Fatal("nothing runs")
	}
	return running
}
