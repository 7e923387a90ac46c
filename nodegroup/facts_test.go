package nodegroup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/inventory"
)

const sizedByFacts = `[masters]
m1
[nodes]
m1 openshift_node_group_name=masters
w[1:2] openshift_node_group_name=workers
[new_nodes]
w3 openshift_node_group_name=workers
[all:vars]
openshift_deployment_type=origin
openshift_node_groups=[{'name': 'masters', 'labels': ['` + masterLabel + `']}, {'name': 'workers', 'labels': ['` + infraLabel + `', 'cpus={{ ansible_processor_vcpus }}']}]
`

func TestAGroupIsMadeOfItsMembersFacts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(path, []byte(sizedByFacts), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		cpus          map[string]int64
		want, refusal string
	}{
		"all agree":          {cpus: map[string]int64{"m1": 2, "w1": 8, "w2": 8, "w3": 8}, want: "8"},
		"a worker is unread": {cpus: map[string]int64{"m1": 2, "w2": 8}, want: "8"},
		"two differ":         {cpus: map[string]int64{"m1": 2, "w1": 8, "w2": 4}, want: "8", refusal: "the facts of w1 and w2"},
		"a new host differs": {cpus: map[string]int64{"m1": 2, "w1": 8, "w2": 8, "w3": 4}, want: "8", refusal: "the facts of w1 and w3"},
		"no worker is read":  {cpus: map[string]int64{"m1": 2}, want: "2", refusal: "group workers: the groups are made of gathered facts"},
		"the master is lost": {cpus: map[string]int64{"w1": 8, "w2": 8}, want: "8", refusal: "group masters: the groups are made of gathered facts"},
	} {
		inv, err := inventory.Load(inventory.Options{Paths: []string{path}})
		if err != nil {
			t.Fatal(err)
		}
		facts := map[string]inventory.Facts{}
		for host, cpus := range c.cpus {
			facts[host] = inventory.Facts{"processor_vcpus": pyvalue.NewInt(cpus)}
		}
		inv.SetFacts(facts)
		s, findings := Load(inv, release.Default)
		if s == nil {
			t.Fatalf("%s: %v", name, findings)
		}
		if got := s.Labels("workers")["cpus"]; got != c.want {
			t.Errorf("%s: the workers have %s processors, want %s", name, got, c.want)
		}
		if got := findings.Error(); !strings.Contains(got, c.refusal) || c.refusal == "" && got != "" {
			t.Errorf("%s: the refusal is %q, want %q", name, got, c.refusal)
		}
	}
}
