package checks

import (
	"crypto/md5"
	"fmt"
	"testing"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/target"
)

func TestAnUnreadHostHidesOnlyItsOwnGroupsFollowers(t *testing.T) {
	stranger := kube.Node{Metadata: kube.Meta{Name: "stranger", Annotations: map[string]string{facts.ChecksumAnnotation: fmt.Sprintf("%x", md5.Sum([]byte("old")))}}}
	for unreadIn, want := range map[string]int{"workers": 0, "infra": 1} {
		cluster := &facts.Cluster{
			Settings:        &settings.Settings{Hosts: []*settings.Host{{Name: "down", Group: unreadIn}}},
			InventoryGroups: []nodegroup.ConfigMap{{Name: "workers", Data: map[string]string{nodegroup.NodeConfigKey: "new"}}},
			API:             &facts.API{Nodes: []kube.Node{stranger}, ConfigMaps: map[string]kube.ConfigMap{"workers": {Data: map[string]string{nodegroup.NodeConfigKey: "old"}}}},
		}
		if findings := (Input{View: target.Present(cluster).On(cluster)}).Run(unmanagedFollowers); len(findings) != want {
			t.Errorf("with a host of %s unread: %v", unreadIn, findings)
		}
	}
}
