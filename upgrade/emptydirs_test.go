package upgrade

import (
	"errors"
	"strings"
	"testing"

	"github.com/okdup/okdup/internal/testkit/depth"
)

func TestRestoreSparesEmptyDirsWithoutAnAPI(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("it adds no concurrency to the sweep's")
	}
	t.Parallel()
	r := rehearse(t, "one-master.ini")
	if err := applyAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	inCache := func(command string) {
		for _, node := range []string{"n1.test", "n2.test"} {
			r.must(t, node, "for v in /var/lib/origin/openshift.local.volumes/pods/*/volumes/kubernetes.io~empty-dir/scratch; do if [[ -d $v ]]; then "+command+"; fi; done")
		}
	}
	fill := func() { inCache("echo warm >$v/pages") }
	asked := errors.New("the rollback came to its question")
	decline := func(*Plan) error { return asked }
	expect := func(want string, confirm func(*Plan) error) {
		t.Helper()
		options := RollbackOptions{RunOptions: RunOptions{WaitTimeout: patientWait, Confirm: confirm}, DiscardWrites: true}
		if _, err := r.open(t).Rollback(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("want %q, got %v", want, err)
		}
	}

	r.must(t, "m1.test", "mv /etc/origin/node/pods/apiserver.yaml /root/")
	r.await(t, "m1.test", "! oc get nodes")
	expect("since the question was put, so nothing has been stopped: Deployment shop/cache", func(*Plan) error {
		fill()
		return nil
	})
	expect("deleted with their pods: Deployment shop/cache", decline)

	r.must(t, "m1.test", "mv /etc/origin/node/pods/etcd.yaml /root/")
	r.await(t, "m1.test", "! docker ps | grep k8s_etcd_")
	r.must(t, "m1.test", "echo damaged >/var/lib/etcd/member/snap/db")
	expect("(volume scratch)", decline)
	r.options.DeleteEmptyDirData = true
	expect(asked.Error(), decline)
	r.options.DeleteEmptyDirData = false
	inCache("rm $v/pages")
	expect(asked.Error(), decline)
}

func TestASavedListIsNoConsent(t *testing.T) {
	approved := &Plan{EmptyDirs: []string{"Deployment shop/cache"}}
	for consent, want := range map[bool]int{false: 0, true: 1} {
		s := &survey{Plan: &Plan{}}
		refusal := s.bindEmptyDirs(approved, consent)
		if len(refusal) > 0 || len(s.job.Options.Expendable) != want {
			t.Errorf("with consent %t, the job may delete %v: %v", consent, s.job.Options.Expendable, refusal)
		}
	}
}
