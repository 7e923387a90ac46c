package operation

import (
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/upgrade/internal/facts"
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
		var ids []string
		for _, stage := range op.Stages(op.View, op.Chosen) {
			if stage.Journaled() {
				ids = append(ids, stage.ID)
			}
		}
		if got, want := slices.Compact(ids), strings.Fields(test.want); !slices.Equal(got, want) {
			t.Errorf("%s has the stages\n%v, want\n%v", name, got, want)
		}
	}
}
