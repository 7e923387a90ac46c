package checks

import (
	"fmt"
	"slices"
	"testing"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

func TestHostsThatARollbacksInventoryLacks(t *testing.T) {
	var lines []byte
	for i, entry := range [][2]string{{"opened", ""}, {"turn-begun", "w2"}, {"cordoned", "w2.internal"}, {"uncordoned", "w2.internal"}} {
		lines = fmt.Appendf(lines, `{"apiVersion":"okdup/v1","sequence":%d,"operation":"upgrade-1","event":%q,"host":%q}`+"\n", i+1, entry[0], entry[1])
	}
	log, err := journal.Parse(journal.Copy{Content: lines})
	if err != nil {
		t.Fatal(err)
	}
	withNode := func(name, kubelet, master string) *facts.API {
		node := kube.Node{Metadata: kube.Meta{Name: name, Labels: map[string]string{masterRole: master}}}
		node.Status.NodeInfo.KubeletVersion = kubelet
		return &facts.API{Nodes: []kube.Node{node}}
	}
	for name, test := range map[string]struct {
		api               *facts.API
		cordon            []string
		refused, blocking bool
	}{
		"no API answers":               {nil, []string{"w2", "w2.internal"}, true, false},
		"its Node has another name":    {withNode("w2.internal", "v1.9.1", ""), []string{"w2.internal"}, true, false},
		"only the API knows it":        {withNode("w3", "v1.10.0", ""), []string{"w3"}, true, false},
		"a master":                     {withNode("m2", "v1.10.0", "true"), []string{"m2"}, true, true},
		"gone, beside a node left out": {withNode("w3", "v1.9.1", ""), nil, false, false},
	} {
		c := &facts.Cluster{Settings: &settings.Settings{}, Journal: log, API: test.api}
		unlisted := FindUnlisted(c, func(journal.State, string) bool { return false }, func(node *kube.Node) bool { return node.Runs("1.10") })
		findings := unlisted.findings(c)
		refused := findings.Err() != nil
		blocking := findings.Waive([]string{"rollback-unlisted"}).Err() != nil
		if len(findings) != 1 || refused != test.refused || blocking != test.blocking || !slices.Equal(unlisted.Cordon, test.cordon) {
			t.Errorf("%s: %+v, with %+v", name, unlisted, findings)
		}
	}
}
