package nodegroup

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/testkit/seeded"
)

// applied is the cluster after a set's ConfigMap was written, and then edited by hand.
func applied(s *Set, byHand ...string) Live {
	configMaps, _ := s.Render(Live{})
	text := strings.NewReplacer(byHand...).Replace(configMaps[0].Data[NodeConfigKey])
	return Live{ConfigMaps: existing(text), Records: map[string]string{"all": configMaps[0].Record}}
}

func TestAnEarlierInventoryLeavesNoTrace(t *testing.T) {
	edits := []string{
		`{'key': 'kubeletArguments.max-pods', 'value': ['40']}`, `{'key': 'kubeletArguments.max-pods', 'value': ['50']}`, `{'key': 'networkConfig.mtu', 'value': 1400}`,
		`{'key': 'kubeletArguments.kube-reserved', 'value': 'cpu=1', 'action': 'append'}`, `{'key': 'kubeletArguments.kube-reserved', 'value': 'memory=1Gi', 'action': 'append'}`,
		`{'key': 'kubeletArguments.kube-reserved', 'value': ['cpu=2']}`, `{'key': 'kubeletArguments', 'value': {'v': ['4'], 'max-pods': ['60']}, 'action': 'update'}`,
		`{'key': 'kubeletArguments.feature-gates', 'value': ['HugePages=true']}`, `{'key': 'kubeletArguments.feature-gates', 'value': 'PodPriority=true', 'action': 'append'}`,
		`{'key': 'proxyArguments.cluster-cidr', 'value': '10.0.0.0/8', 'action': 'append'}`, `{'key': 'volumeConfig.localQuota.perFSGroup', 'value': '1Gi'}`,
	}
	seeded.Check(t, func(t *rapid.T) {
		draw := func(label string) *Set {
			literal, _ := pyvalue.ParseLiteral("[" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(edits), 0, 4).Draw(t, label), ",") + "]")
			s, _ := setWith(literal)
			return s
		}
		before, after := draw("before"), draw("after")
		want, _ := rendered(after, Live{})
		got, messages := rendered(after, applied(before))
		if keys := ImpactOf(map[string]string{NodeConfigKey: got}, map[string]string{NodeConfigKey: want}).Keys; len(keys) > 0 || messages != "" {
			t.Fatalf("%v differ from a fresh rendering: %s\n%s", keys, messages, got)
		}
	})
}

func TestHandEditsOutliveAChangeOrStopIt(t *testing.T) {
	before, _ := load(t, `{'key': 'kubeletArguments.max-pods', 'value': ['40']}, {'key': 'kubeletArguments.kube-reserved', 'value': 'cpu=1', 'action': 'append'}`)
	live := applied(before, `"40"`, `"45"`, "- cpu=1\n", "- cpu=1\n  - memory=1Gi\n", "infra=true", "infra=true,rack=7")

	removed, _ := load(t, "")
	text, messages := rendered(removed, live)
	wantValues(t, text, map[string]string{
		"kubeletArguments.max-pods": "['45']", "kubeletArguments.kube-reserved": "['memory=1Gi']", labelsKey: "['" + masterLabel + "," + infraLabel + ",rack=7']",
	})
	if strings.Contains(messages, "error") || !strings.Contains(messages, "and stay: kubeletArguments.kube-reserved, kubeletArguments.max-pods, kubeletArguments.node-labels") {
		t.Errorf("got: %s", messages)
	}

	_, messages = rendered(before, live)
	wantText(t, messages, "error: ConfigMap openshift-node/all: the inventory would overwrite what was changed by hand: kubeletArguments.max-pods\n")

	for record, want := range map[string]string{`{"apiVersion": "okdup/v2"}`: `has the format "okdup/v2"`, "{": "is damaged"} {
		live.Records["all"] = record
		_, messages = rendered(before, live)
		wantText(t, messages, want)
	}
}

func FuzzParseRecord(f *testing.F) {
	f.Add(`{"apiVersion":"okdup/v1","config":{"kubeletArguments":{"max-pods":["80"],"node-labels":["a=b"]},"dnsDomain":{}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		record, err := parseRecord(text)
		if live := defaultConfig(); err == nil && !withdraw(live, record, record, live).Equal(live) {
			t.Errorf("an unchanged inventory withdrew something, with the record %s", text)
		}
	})
}

func TestImpactOf(t *testing.T) {
	const now = "kubeletArguments: {max-pods: ['80'], node-labels: ['a=1,b=2']}\nnodeName: n1\n"
	for next, want := range map[string]Impact{
		"kubeletArguments: {max-pods: ['80'], node-labels: ['b=2', 'a=1']}": {},
		"kubeletArguments: {max-pods: ['90'], node-labels: ['a=1,b=2,c=3'], v: ['4']}": {
			Keys: []string{"kubeletArguments.max-pods", labelsKey, "kubeletArguments.v"}, Added: map[string]string{"c": "3"},
		},
		"kubeletArguments: {max-pods: ['70'], node-labels: ['a=1']}": {
			Keys: []string{"kubeletArguments.max-pods", labelsKey}, Disruptive: []string{"kubeletArguments.max-pods", labelsKey}, Dropped: map[string]string{"b": "2"},
		},
		"kubeletArguments: {max-pods: ['80'], node-labels: ['a=1,b=2']}\nnetworkConfig: {mtu: 1400}": {
			Keys: []string{"networkConfig.mtu"}, Disruptive: []string{"networkConfig.mtu"}, Network: true,
		},
	} {
		got := ImpactOf(map[string]string{NodeConfigKey: now}, map[string]string{NodeConfigKey: next})
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s:\n%s", next, diff)
		}
	}
}
