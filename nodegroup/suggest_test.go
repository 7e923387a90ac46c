package nodegroup

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/testkit/seeded"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
)

type fataler interface{ Fatalf(string, ...any) }

// suggested runs Suggest on an inventory's text, and returns the new text.
func suggested(t fataler, dir, text string, live Live, nodes map[string]Node) (string, *inventory.Inventory, Suggestion, diag.Findings) {
	path := filepath.Join(dir, "hosts")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatalf("%v", err)
	}
	inv, err := inventory.Load(inventory.Options{Paths: []string{path}})
	if err != nil {
		t.Fatalf("%v", err)
	}
	suggestion, findings := Suggest(inv, live, nodes)
	if findings.Err() != nil {
		t.Fatalf("%v", findings)
	}
	editor := inv.Edit()
	suggestion.WriteTo(editor)
	after, _ := editor.Text()
	return after, editor.Result(), suggestion, findings
}

const bareCluster = "[all:vars]\nopenshift_deployment_type=origin\n[masters]\nn0\n[nodes]\nn[0:%d]\n"

// Each row is a stock text, and what people put in its place.
var tunings = [][]string{
	{"node-labels:", "max-pods: ['40'], node-labels:", "max-pods: ['80'], node-labels:"},
	{"node-labels:", "feature-gates: [HugePages=true], node-labels:", "cloud-provider: [aws], cloud-config: [/etc/aws.conf], node-labels:"},
	{"node-labels:", "eviction-hard: [memory.available<1Gi, nodefs.available<5%], node-labels:"},
	{"mtu: 1450", "mtu: 8951"},
	{"dnsIP: 192.0.2.1", "dnsIP: 192.0.2.53"},
	{"[iptables]", "[userspace]"},
}

func TestSuggestedGroupsKeepEverything(t *testing.T) {
	dir := t.TempDir()
	seeded.Check(t, func(t *rapid.T) {
		kinds := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Node {
			node := Node{Config: stockNode, Addresses: []string{"192.0.2.1"}}
			for _, row := range tunings {
				node.Config = strings.Replace(node.Config, row[0], rapid.SampledFrom(row).Draw(t, row[0]), 1)
			}
			node.Labels = rapid.MapOfN(rapid.SampledFrom([]string{"region", "zone", "example.com/gpu"}), rapid.SampledFrom([]string{"infra", "true", "1", "A_b", ""}), 0, 3).Draw(t, "labels")
			return node
		}), 1, 3).Draw(t, "kinds")
		nodes, distinct := map[string]Node{}, map[string]bool{}
		for i, node := range rapid.SliceOfN(rapid.SampledFrom(kinds), 2, 5).Draw(t, "nodes") {
			nodes[fmt.Sprint("n", i)], distinct[fmt.Sprint(i == 0, node)] = node, true
		}
		live := Live{Observed: true, MTU: 1450, NetworkPlugin: "redhat/openshift-ovs-subnet"}
		text, inv, suggestion, findings := suggested(t, dir, fmt.Sprintf(bareCluster, len(nodes)-1), live, nodes)

		if used := slices.DeleteFunc(suggestion.Groups, func(g Suggested) bool { return len(g.Hosts) == 0 }); len(used) != len(distinct) || len(findings) > 0 {
			t.Fatalf("%d groups for %d kinds of node; %+v\n%s", len(used), len(distinct), findings, text)
		}
		s, findings := Load(inv, ReleaseOf(inv))
		byOkdup, _ := s.Render(live)
		byAnsible, err := RenderAsAnsible(inv)
		if findings = append(findings, inv.Findings()...); len(findings) > 0 || err != nil {
			t.Fatalf("%v %+v\n%s", err, findings, text)
		}
		for name, node := range nodes {
			for _, group := range slices.Concat(byOkdup, byAnsible) {
				if group.Name != s.GroupOf(name) {
					continue
				}
				config, _ := nodeconfig.Parse(group.Data[NodeConfigKey])
				wanted := maps.Clone(labelsOf(config))
				maps.Copy(wanted, node.Labels)
				gained := get(config, cloudProviderKey).Truth() && !strings.Contains(node.Config, "aws")
				if lost := group.Losses(node); len(lost) > 0 || gained || !maps.Equal(wanted, labelsOf(config)) || !strings.Contains(group.Data[NodeConfigKey], rotation) {
					t.Fatalf("%s loses %v in\n%s", name, lost, group.Data[NodeConfigKey])
				}
			}
		}
		if rapid.Bool().Draw(t, "again offline") {
			live, nodes = Live{}, nil
		}
		if again, _, _, _ := suggested(t, dir, text, live, nodes); again != text {
			t.Fatalf("a second run changes\n%s\nto\n%s", text, again)
		}
	})
}

func TestSuggestTellsWhatNoGroupCanCarry(t *testing.T) {
	node := func(stock, own string) Node { return Node{Config: strings.Replace(stockNode, stock, own, 1)} }
	nodes := map[string]Node{"n0": node("perFSGroup: null", "perFSGroup: 1Gi"), "n1": node("podManifestConfig: null", "podManifestConfig: {path: /etc/pods}")}
	_, _, _, findings := suggested(t, t.TempDir(), fmt.Sprintf(bareCluster, 1)+"[nodes:vars]\nopenshift_node_kubelet_args={'max-pods': ['9']}\n", Live{}, nodes)
	wantText(t, fmt.Sprint([]diag.Finding(findings)), "n0: no group can carry the node's "+quotaKey, "n1: no group can carry the node's podManifestConfig.path", "sets max-pods otherwise")

	nodes["n1"] = nodes["n0"]
	text, _, _, _ := suggested(t, t.TempDir(), fmt.Sprintf(bareCluster, 1), Live{}, nodes)
	wantText(t, text, quotaVariable+"=1Gi\n")
}

func TestSuggestReadsNoAddressThatIsNotUsed(t *testing.T) {
	const address = "openshift_ip={{ ansible_default_ipv4.address }}\n"
	text, _, _, _ := suggested(t, t.TempDir(), fmt.Sprintf(bareCluster, 1)+"[nodes:vars]\n"+address, Live{}, nil)
	wantText(t, text, address, "openshift_node_group_name=")
}

func TestSuggestKeepsEachNodesRuntime(t *testing.T) {
	const crio = "container-runtime: [remote], container-runtime-endpoint: [/var/run/crio/crio.sock], " +
		"image-service-endpoint: ['unix:///var/run/crio/crio.sock'], runtime-request-timeout: [10m], node-labels:"
	compute := map[string]string{rolePrefix + "/compute": "true"}
	nodes := map[string]Node{
		"n0": {Config: stockNode, Labels: map[string]string{}},
		"n1": {Config: stockNode, Labels: compute},
		"n2": {Config: strings.Replace(stockNode, "node-labels:", crio, 1), Labels: compute},
	}
	for name, node := range nodes {
		node.Addresses = []string{"192.0.2.1"}
		nodes[name] = node
	}
	text, _, _, _ := suggested(t, t.TempDir(), fmt.Sprintf(bareCluster, 0)+"n1 openshift_node_group_name=node-config-compute-crio\nn2\n", Live{}, nodes)
	wantText(t, text, "n1 openshift_node_group_name=node-config-compute\nn2 openshift_node_group_name=node-config-compute-crio\n")
}

func TestSuggestedEditsAreInThePinnedReleasesWords(t *testing.T) {
	config := strings.Replace(stockNode, "node-labels:", "experimental-qos-reserved: [memory=50%], feature-gates: [HugePages=true], node-labels:", 1)
	nodes := map[string]Node{}
	for _, name := range []string{"n0", "n1"} {
		nodes[name] = Node{Config: config, Addresses: []string{"192.0.2.1"}}
	}
	dir, live := t.TempDir(), Live{Observed: true, MTU: 1450, NetworkPlugin: "redhat/openshift-ovs-subnet"}
	text, inv, _, findings := suggested(t, dir, "[all:vars]\n"+pin311+"\n"+fmt.Sprintf(bareCluster, 1), live, nodes)
	_, faults := Load(inv, ReleaseOf(inv))
	if len(findings)+len(faults) > 0 || strings.Contains(text, "experimental") || !strings.Contains(text, "QOSReserved=true,HugePages=true") {
		t.Errorf("got %+v and %+v for:\n%s", findings, faults, text)
	}
	if again, _, _, _ := suggested(t, dir, text, live, nodes); again != text {
		t.Errorf("a second run gives:\n%s", again)
	}
}
