package operation

import (
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/rebuild"
	"github.com/okdup/okdup/upgrade/internal/renewal"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// The journals of released okdups have these ids for the turns that were begun, so none may change.
func TestStagesKeepTheirStoredIDs(t *testing.T) {
	asked := testCluster(t, upgraded, anUpgrade...)
	asked.Settings.Builds.Asked = newer310
	for name, test := range map[string]struct {
		cluster *facts.Cluster
		command Command
		want    string
	}{
		"upgrade": {testCluster(t, old), Apply, `csr-signing hold-nodes daemonsets drain try-for-workers etcd-pod migrate-before vsphere-role master-pods
			sccs migrate-after renew-network web-console routers registry image-streams save-templates templates service-catalog ansible-broker
			template-broker renew-network drain`},
		"its rollback": {testCluster(t, upgraded, anUpgrade...), Rollback, `stop-control-plane stop-pods restore-etcd stop-stale-master start-etcd
			start-master clear-upgrade cordon-left-out restart-node await-storage withdraw-node`},
		"update": {asked, Apply, `daemonset-images drain-for-update migrate-before master-images sccs migrate-after web-console routers registry
			save-templates templates catalog-images drain-for-update release-daemonsets`},
		"the update's rollback": {testCluster(t, updated, anUpdate...), Rollback, `master-images daemonset-images drain-for-update catalog-images
			registry routers web-console drain-for-update return-excluders release-daemonsets`},
		"rollout": {testCluster(t, upgraded), Apply, `daemonsets save-templates templates renew-network taints-and-labels drain-for-config write-groups
			switch-back delete-rendered`},
		"the rollout's rollback": {testCluster(t, upgraded, aRollout...), Rollback, `node-groups publish-config taints-and-labels drain-for-config write-groups
			switch-back delete-rendered`},
	} {
		op, refused := Select(test.cluster, Request{Command: test.command})
		if refused != nil {
			t.Fatalf("%s: %v", name, refused)
		}
		// The groups of the inventory stand in for those that the API lacks here.
		op.View.Regrouping = nil
		mustHaveIDs(t, name, op.Stages(op.View, op.Chosen), test.want)
	}
}

func TestRecoveryKeepsItsStoredIDs(t *testing.T) {
	c := testCluster(t, upgraded)
	rebuilding := func(h *facts.Host) []steps.Stage {
		return steps.Rebuilding{Host: h, Master: &rebuild.Master{}, Member: &rebuild.Member{}}.Stages()
	}
	bare := func(node bool) *facts.Host {
		return &facts.Host{Host: &settings.Host{Name: "m2", Etcd: true, Node: node}}
	}
	mustHaveIDs(t, "renewal", steps.RenewalStages(target.Present(c).On(c), &renewal.Plan{}), `place-certificates update-trust wake-kubelet revive-etcd await-etcd restart-etcd
		revive-catalog revive-master await-master restart-master await-controllers restart-kubelet renew-objects replace-pods`)
	mustHaveIDs(t, "restore", steps.RestorationStages(nil), `stage-snapshot stop-control-plane restore-etcd start-etcd await-etcd start-master mend-nodes
		restart-kubelet clear-snapshot`)
	mustHaveIDs(t, "the rebuilding of a master", rebuilding(bare(true)), `join rebuild-master join-etcd open-host`)
	mustHaveIDs(t, "the rebuilding of a member", rebuilding(bare(false)), `prepare-member rebuild-master join-etcd open-host`)
}

func mustHaveIDs(t *testing.T, name string, stages []steps.Stage, want string) {
	t.Helper()
	var ids []string
	for _, stage := range stages {
		if stage.Journaled() {
			ids = append(ids, stage.ID)
		}
	}
	if got := slices.Compact(ids); !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("%s has the stages\n%v, want\n%v", name, got, strings.Fields(want))
	}
}
