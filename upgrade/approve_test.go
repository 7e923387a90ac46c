package upgrade

import (
	"strings"
	"testing"
	"time"
)

func TestApproveHoldsBack(t *testing.T) {
	t.Parallel()
	r := rehearseAt(t, "3.10", "one-master.ini", "renewal-due@n1.test")
	approve := func(meanwhile string) *Approval {
		t.Helper()
		approval, err := r.open(t).Approve(t.Context(), ApproveOptions{WaitTimeout: time.Millisecond, Confirm: func(*Approval) error {
			r.must(t, "m1.test", meanwhile)
			return nil
		}})
		if err != nil {
			t.Fatal(err)
		}
		return approval
	}
	want := func(a *Approval, approved int, complaint string) {
		t.Helper()
		if len(a.Approved) != approved || !strings.Contains(a.Findings.Error(), complaint) {
			t.Fatalf("want %d approved and %q, got %+v", approved, complaint, a)
		}
	}
	const config = "/etc/origin/node/node-config.yaml"
	r.must(t, "n2.test", "cp "+config+" /root/; echo 'nodeName: n1.test' >>"+config)
	want(approve("true"), 0, "2 hosts of the inventory say that they are that node")
	r.must(t, "n2.test", "cp /root/node-config.yaml "+config)

	// One request is denied while the operator reads, and the controllers are gone.
	r.must(t, "m1.test", "mv /etc/origin/node/pods/controller.yaml /root/")
	r.await(t, "m1.test", `[[ -z $(docker ps -q -f name=k8s_controllers_) ]]`)
	a := approve(`oc adm certificate deny "$(oc get csr -o name | head -1 | cut -d/ -f2)"`)
	want(a, 1, "changed after it was checked")
	want(a, 1, "the controllers have not signed")
	if s := r.status(t); !hasFinding(s.Findings, "master-health", "m1.test") || len(s.PendingRequests) > 0 {
		t.Errorf("status: %+v", s)
	}
}
