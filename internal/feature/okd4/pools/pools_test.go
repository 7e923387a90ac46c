package pools

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup"
)

func must(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

// converted takes FLAG=VALUE, once for each use of a flag.
func converted(uses ...string) (m *member, reported string) {
	var profile nodegroup.Profile
	for _, use := range uses {
		flag, value, _ := strings.Cut(use, "=")
		if n := len(profile.Choices) - 1; n >= 0 && profile.Choices[n].Key == flagPrefix+flag {
			profile.Choices[n].Values = append(profile.Choices[n].Values, value)
		} else {
			profile.Choices = append(profile.Choices, nodegroup.Choice{Key: flagPrefix + flag, Values: []string{value}})
		}
	}
	m = newMember(profile)
	for _, f := range m.convert() {
		reported += f.Message + "\n"
	}
	return m, reported
}

func TestFlagsBecomeFieldsOrFindings(t *testing.T) {
	for _, c := range []struct{ uses, spec, reported string }{
		{"max-pods=10 max-pods=40", `{"kubeletConfig":{"maxPods":40}}`, ""},
		{"max_pods=010", `{"kubeletConfig":{"maxPods":8}}`, ""},
		{"max-pods=0", `{}`, "takes a zero or empty value for none"},
		{"max-pods=3000000000", `{}`, "not a whole number of 32 bits"},
		{"event-qps=0 serialize-image-pulls=False", `{"kubeletConfig":{"eventRecordQPS":0,"serializeImagePulls":false}}`, ""},
		{"minimum-image-ttl-duration=0m", `{}`, "takes a zero"},
		{"sync-frequency=90", `{}`, "not a duration"},
		{"system-reserved=cpu=1,memory=1G system-reserved=cpu=2", `{"autoSizingReserved":false,"kubeletConfig":{"systemReserved":{"cpu":"2","memory":"1G"}}}`, ""},
		{"eviction-hard=memory.available=1Gi", `{}`, "not a list of NAME<VALUE"},
		{"eviction-hard=", `{}`, "takes a zero or empty"},
		{"experimental-allowed-unsafe-sysctls=a.*,b experimental-allowed-unsafe-sysctls=c", `{"kubeletConfig":{"allowedUnsafeSysctls":["a.*","b","c"]}}`, ""},
		{"image-gc-high-threshold=80", `{}`, "low threshold, 80, is below the high one, 80"},
		{"enforce-node-allocatable=pods,kube-reserved", `{}`, "needs a cgroup"},
		{"enforce-node-allocatable=system-reserved system-reserved-cgroup=/own.slice", `{}`, "depends on system-reserved-cgroup"},
		{"cgroups-per-qos=false", `{}`, "does not start"},
		{"v=4", `{"logLevel":4}`, ""},
		{"v=11", `{}`, "takes 0 to 10"},
		{"tls-cipher-suites=TLS_RSA_WITH_RC4_128_SHA,TLS_RSA_WITH_AES_128_CBC_SHA tls-min-version=VersionTLS11",
			`{"tlsSecurityProfile":{"type":"Custom","custom":{"ciphers":["AES128-SHA"],"minTLSVersion":"VersionTLS11"}}}`, "of 4 has: TLS_RSA_WITH_RC4_128_SHA"},
		{"cluster-dns=10.0.0.1", `{}`, "refuses a KubeletConfig"},
		{"authorization-mode=AlwaysAllow", `{}`, "sets this itself"},
		{"max-pod=1", `{}`, "no equivalent that okdup knows of"},
	} {
		m, reported := converted(strings.Fields(c.uses)...)
		if m.kubelet.String() != c.spec || !strings.Contains(reported, c.reported) || c.reported == "" && reported != "" {
			t.Errorf("%s gives %s and %q, want %s and %q", c.uses, m.kubelet, reported, c.spec, c.reported)
		}
	}
}

func FuzzNoFlagIsDroppedSilently(f *testing.F) {
	for flag := range fields {
		f.Add(flag, "1")
	}
	f.Add("eviction-soft", "a<1, b<2%")
	f.Add("register-with-taints", ",")
	f.Fuzz(func(t *testing.T, flag, value string) {
		m, reported := converted(flag + "=" + value)
		if m.kubelet.empty() && reported == "" && !strings.HasPrefix(strings.ReplaceAll(flag, "_", "-"), "register-with-taints") {
			t.Error("neither exported nor reported")
		}
	})
}

func FuzzExport(f *testing.F) {
	const head = "[OSEv3:children]\nmasters\nnodes\n[masters]\nm\n[nodes]\nm\n"
	f.Add(head + `n openshift_node_labels="{'region': 'infra'}" openshift_node_kubelet_args="{'max-pods': [], 'v': 3}"`)
	f.Add(head + "n openshift_node_group_name=aa\n[OSEv3:vars]\nopenshift_node_groups=[{'name': 'aa', 'labels': ['a=b'], 'edits': [{'key': 'kubeletArguments', 'value': 1}]}]")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "lookup") || strings.Contains(text, "query") {
			t.Skip()
		}
		path := filepath.Join(t.TempDir(), "hosts")
		must(t, os.WriteFile(path, []byte(text), 0o600))
		if inv, err := inventory.Load(inventory.Options{Paths: []string{path}}); err == nil {
			if list, findings := Export(inv); list == nil && findings.Err() == nil {
				t.Error("no result, and no error")
			}
		}
	})
}

// A node with the labels that it is told to get must land in one pool, and that must have its settings.
func TestEachNodeLandsInOnePoolWithItsSettings(t *testing.T) {
	words := []string{"compute", "infra", "Infra", "gpu", "worker", "infra-2", "a_b", strings.Repeat("x", 63)}
	seeded.Check(t, func(t *rapid.T) {
		var members []*member
		for i, name := range rapid.SliceOfN(rapid.SampledFrom(words), 1, 8).Draw(t, "groups") {
			m, _ := converted(fmt.Sprint("max-pods=", rapid.IntRange(0, 2).Draw(t, "pods")))
			own := newMember(nodegroup.Profile{Group: "node-config-" + name, Hosts: []string{fmt.Sprint(i)},
				Labels: map[string]string{rolePrefix + rapid.SampledFrom(words).Draw(t, "role"): "true"}})
			own.kubelet, members = m.kubelet, append(members, own)
		}
		pools, _ := arrange(members)
		items := manifests(pools).Items
		for _, m := range members {
			node, err := labels.ConvertSelectorToLabelsMap(strings.Join(m.labels(), ","))
			must(t, err)
			landed := []string{worker}
			for _, o := range items {
				if spec, isPool := o.Spec.(poolSpec); isPool && selects(t, spec.NodeSelector, node) {
					landed = append(landed, o.Metadata.Name)
				}
			}
			if len(landed) > 2 || last(landed) != m.pool.name || validation.IsDNS1123Label(m.pool.name) != nil {
				t.Fatalf("%v lands in %v, and belongs in %s", node, landed, m.pool.name)
			}
			// A custom pool has the workers' settings unless it has its own.
			var has kubelet
			for _, o := range items {
				if spec, isKubelet := o.Spec.(kubeletSpec); isKubelet && slices.Contains(landed, o.Metadata.Name) {
					has = spec.kubelet
				}
			}
			if len(has.differences(m.kubelet)) > 0 {
				t.Fatalf("%s gets %s, and had %s", m.Group, has, m.kubelet)
			}
		}
	})
}

func selects(t *rapid.T, s selector, node labels.Set) bool {
	text, err := json.Marshal(s)
	must(t, err)
	var theirs metav1.LabelSelector
	must(t, json.Unmarshal(text, &theirs))
	compiled, err := metav1.LabelSelectorAsSelector(&theirs)
	must(t, err)
	return compiled.Matches(node)
}
