package upgrade

import (
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/testkit/depth"
)

func TestAReplacementOutlastsAnother(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("it adds no concurrency to the scripts'")
	}
	t.Parallel()
	r := rehearseAt(t, "3.10", "bare.ini", "host-lost@n1.test", "host-lost@n2.test")
	replace := func(host string) nodeCase { return nodeCase{options: workOn(ReplaceNodes, host)} }
	r.die(t, cut{write: 37}, replace("n2.test").run)
	r.must(t, "m1.test", "oc get node n2.test | grep SchedulingDisabled")
	r.die(t, cut{}, replace("n1.test").run)
	r.die(t, cut{}, replace("n2.test").run)
	if nodes := r.must(t, "m1.test", "oc get nodes"); strings.Contains(nodes, "SchedulingDisabled") {
		t.Error(nodes)
	}
}

func TestStatusRepeatsTheFlagsOfARenewal(t *testing.T) {
	if testing.Short() {
		t.Skip("it adds no concurrency to the scripts'")
	}
	t.Parallel()
	r := rehearseAt(t, "3.10", "bare.ini")
	r.die(t, cut{write: 5}, renewEverything)
	status, err := r.open(t).Status(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if !slices.ContainsFunc(status.Findings, func(f diag.Finding) bool { return f.Fix == "go on with: okdup certs renew --all --ca" }) {
		t.Errorf("%+v", []diag.Finding(status.Findings))
	}
}
