package nodegroup

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
)

// stopsTheNode holds the edits that pass origin's validation, and with which its kubelet or its proxy then exits.
var stopsTheNode = []string{
	`{'key': 'kubeletArguments.cpu-manager-policy', 'value': ['static']}`,
	`{'key': 'kubeletArguments.host-network-sources', 'value': ['foo']}`,
	`{'key': 'kubeletArguments.iptables-drop-bit', 'value': ['0']}`,
	`{'key': 'kubeletArguments.sync-frequency', 'value': ['0s']}`,
	`{'key': 'proxyArguments.proxy-mode', 'value': ['ipvs']}`,
}

// The file has the verdicts of origin v3.10.0's validation.
func TestEditsAreJudgedAsOriginDoes(t *testing.T) {
	content, err := os.ReadFile("testdata/node-edits-3.10.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Edits    json.RawMessage
		Accepted bool
		Reason   string
	}
	if err := json.Unmarshal(content, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		value, err := pyvalue.ParseYAML(string(c.Edits))
		if err != nil {
			t.Fatal(err)
		}
		edits := strings.TrimSuffix(strings.TrimPrefix(value.Repr(), "["), "]")
		_, findings := load(t, edits)
		if works := c.Accepted && !slices.Contains(stopsTheNode, edits); works {
			if err := findings.Err(); err != nil {
				t.Errorf("%s is refused: %v", edits, err)
			}
		} else if waiveAll(findings).Err() == nil {
			t.Errorf("%s can reach a node (%s): %v", edits, c.Reason, findings)
		}
	}
}

func waiveAll(findings diag.Findings) diag.Findings {
	var checks []string
	for _, f := range findings {
		checks = append(checks, f.Check)
	}
	return findings.Waive(checks)
}

func TestWhatANodeIgnoresCanBeWaived(t *testing.T) {
	_, findings := load(t, `{'key': 'dnsDomian', 'value': 'a'}`)
	if findings.Err() == nil || waiveAll(findings).Err() != nil {
		t.Errorf("the findings are %+v", findings)
	}
}

func TestAFatalValueInALiveConfigMapCannotBeWaived(t *testing.T) {
	s, _ := load(t, "")
	text, _ := rendered(s, Live{})
	_, findings := s.Render(Live{ConfigMaps: existing(strings.Replace(text, rotation, rotation+",PVCProtection=true", 1))})
	if err := waiveAll(findings).Err(); err == nil || !strings.Contains(err.Error(), "the gate PVCProtection ended with 3.9") {
		t.Errorf("the findings are %+v", findings)
	}
}

func TestSeveralPodRangesGiveTheProxyNone(t *testing.T) {
	s, _ := load(t, "", "osm_cluster_network_cidr=10.128.0.0/14")
	live := Live{ClusterCIDR: "10.128.0.0/14", SeveralRanges: true}
	text, messages := rendered(s, live)
	if strings.Contains(text, "cluster-cidr") || messages != "" {
		t.Errorf("%s\n%s", messages, text)
	}

	old, _ := rendered(s, Live{ClusterCIDR: "10.128.0.0/14"})
	live.ConfigMaps = existing(old)
	if text, messages = rendered(s, live); text != old || !strings.Contains(messages, "pods have several ranges") {
		t.Errorf("%s\n%s", messages, text)
	}
	s, _ = load(t, `{'key': 'proxyArguments.cluster-cidr', 'value': ['']}`)
	text, messages = rendered(s, live)
	if wantValues(t, text, map[string]string{clusterCIDRKey: "['']"}); messages != "" {
		t.Error(messages)
	}
}
