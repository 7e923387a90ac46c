package upgrade

import (
	"strings"
	"testing"
	"time"

	"github.com/okdup/okdup/internal/testkit/depth"
)

// The masters' kubelets get their certificates from 3.9's controllers, which sign for 30 days by default.
func TestNodeCertificatesLastAsLongAsIsSaid(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("two upgrades")
	}
	t.Parallel()
	for name, tt := range map[string]struct {
		prepare string
		days    int
		short   bool
	}{
		"unset": {prepare: "true", days: 365},
		"the site's own": {days: 30, short: true,
			prepare: `sed -i 's/^  controllerArguments:.*/  controllerArguments:\n    experimental-cluster-signing-duration: [720h]/' /etc/origin/master/master-config.yaml`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rehearse(t, "small.ini")
			r.must(t, "m1.test", tt.prepare)
			if warned := reports(r.plan(t).Findings, "signing-duration"); warned != tt.short {
				t.Errorf("the plan warns: %t", warned)
			}
			outcome, err := r.open(t).Apply(t.Context(), nil, ApplyOptions{RunOptions: RunOptions{WaitTimeout: patientWait}})
			if err != nil {
				t.Fatal(err)
			}
			end := r.status(t).NextExpiry.Time
			if days := int(time.Until(end).Round(24*time.Hour).Hours() / 24); days != tt.days {
				t.Errorf("the first certificate ends in %d days, want %d", days, tt.days)
			}
			if !strings.Contains(outcome.Notice, end.Format(time.DateOnly)) {
				t.Errorf("the first certificate ends at %s, and the run says: %s", end, outcome.Notice)
			}
			// Without the setting, the cluster is as an upgrade that did not set it left it.
			r.must(t, "m1.test", "sed -i /experimental-cluster-signing-duration:.*720h/d /etc/origin/master/master-config.yaml")
			if told := hasFinding(r.status(t).Findings, "short-certificates", "m1.test"); told != tt.short {
				t.Errorf("status tells of short certificates: %t", told)
			}
		})
	}
}

// A restart would start 3.10 on 3.9's configuration.
func TestTheSigningDurationRestartsNoConvertedMaster(t *testing.T) {
	if testing.Short() {
		t.Skip("half an upgrade")
	}
	t.Parallel()
	r := rehearse(t, "small.ini")
	r.applyUntil(t, "m1.test", "start-node", "approve")
	r.must(t, "m1.test", "sed -i 's/experimental-cluster-signing-duration/concurrent-gc-syncs/' /etc/origin/master/master-config.yaml")
	if approvalOf(r.plan(t))[turn{"control-plane", "csr-signing", "m1.test"}] != nil {
		t.Error("the plan has csr-signing again")
	}
}
