package nodegroup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/testkit/seeded"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
)

const rotation = "RotateKubeletClientCertificate=true,RotateKubeletServerCertificate=true"

// oneHost is a cluster whose only group, "all", has these edits.
func oneHost(t *testing.T, edits string, variables ...string) *inventory.Inventory {
	t.Helper()
	text := fmt.Sprintf(`[masters]
m1
[nodes]
m1 openshift_node_group_name=all
[all:vars]
openshift_deployment_type=origin
openshift_node_groups=[{'name': 'all', 'labels': ['%s,%s'], 'edits': [%s]}]
%s
`, masterLabel, infraLabel, edits, strings.Join(variables, "\n"))
	path := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	inv, err := inventory.Load(inventory.Options{Paths: []string{path}})
	if err != nil {
		t.Fatal(err)
	}
	return inv
}

func load(t *testing.T, edits string, variables ...string) (*Set, diag.Findings) {
	t.Helper()
	inv := oneHost(t, edits, variables...)
	s, findings := Load(inv, ReleaseOf(inv))
	if s == nil {
		t.Fatal(findings)
	}
	return s, findings
}

// rendered returns the only ConfigMap's node-config.yaml, and the messages of warnings and errors.
func rendered(s *Set, live Live) (text, messages string) {
	configMaps, findings := s.Render(live)
	for _, f := range findings {
		if f.Severity != diag.Info {
			messages += fmt.Sprintf("%s: %s\n", f.Severity, f.Message)
		}
	}
	return configMaps[0].Data[NodeConfigKey], messages
}

func existing(text string) map[string]map[string]string {
	return map[string]map[string]string{"all": {NodeConfigKey: text}}
}

func wantValues(t *testing.T, text string, want map[string]string) {
	t.Helper()
	document, err := nodeconfig.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	for key, value := range want {
		if got := get(document, key).Repr(); got != value {
			t.Errorf("%s is %s, want %s", key, got, value)
		}
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestSetDescribesGroups(t *testing.T) {
	s, findings := load(t, "")
	if len(findings) > 0 {
		t.Errorf("comma-joined role labels are refused: %v", findings)
	}
	labels := map[string]string{rolePrefix + "/master": "true", rolePrefix + "/infra": "true"}
	if diff := cmp.Diff([]any{[]string{"all"}, "all", "", labels}, []any{s.Names(), s.GroupOf("m1"), s.GroupOf("m2"), s.Labels("all")}); diff != "" {
		t.Error(diff)
	}
}

func TestEditsWinOverLiveAndLiveOverVariables(t *testing.T) {
	s, _ := load(t, `{'key': 'dnsDomain', 'value': 'edited.local'}`, "openshift_node_sdn_mtu=1400", "openshift_data_dir=/data")
	live := Live{MTU: 8951, DNSDomain: "live.local", NetworkPlugin: "redhat/openshift-ovs-multitenant"}
	text, messages := rendered(s, live)
	wantValues(t, text, map[string]string{
		dnsDomainKey: "'edited.local'", mtuKey: "8951", pluginKey: "'redhat/openshift-ovs-multitenant'",
		volumeDirKey: "'/data/openshift.local.volumes'", clusterCIDRKey: "['10.128.0.0/14']",
	})
	if want := "warning: openshift_node_sdn_mtu makes networkConfig.mtu 1400, but the cluster has 8951, which the node groups keep\n"; messages != want {
		t.Errorf("got %q, want %q", messages, want)
	}
	_, findings := s.Render(live)
	wantText(t, findings[len(findings)-1].Message, "cluster-cidr: 10.128.0.0/14 (the default)", "(from openshift_data_dir)")
}

func TestTheClusterDecidesTheCloudAndThePlugin(t *testing.T) {
	plain, _ := load(t, "")
	inCloud := Live{Observed: true, NetworkPlugin: "cni", CloudProvider: "aws", CloudConfig: "/etc/aws/aws.conf"}
	want := map[string]string{cloudProviderKey: "['aws']", cloudConfigKey: "['/etc/aws/aws.conf']", pluginKey: "'cni'"}
	text, _ := rendered(plain, inCloud)
	wantValues(t, text, want)

	byAnsible, _ := rendered(plain, Live{})
	inCloud.ConfigMaps = existing(byAnsible)
	text, messages := rendered(plain, inCloud)
	wantValues(t, text, want)
	wantText(t, messages, "cloud-provider is none, but the cluster has aws, which replaces it")

	claimed, _ := load(t, "", "openshift_cloudprovider_kind=gce")
	text, messages = rendered(claimed, Live{Observed: true})
	wantText(t, messages, "openshift_cloudprovider_kind makes kubeletArguments.cloud-provider gce, but the cluster has none")
	if wantValues(t, text, map[string]string{pluginKey: "''"}); strings.Contains(text, "cloud-") {
		t.Errorf("nodes outside a cloud gain one:\n%s", text)
	}
}

func TestGatesAreMergedAndBootstrapKeysForced(t *testing.T) {
	s, findings := load(t, `{'key': 'kubeletArguments.feature-gates', 'value': ['HugePages=true,RotateKubeletServerCertificate=false']},`+
		`{'key': 'kubeletArguments.feature-gates', 'value': ['VolumeScheduling=false']}, {'key': 'servingInfo.certFile', 'value': 'own.crt'}`,
		"openshift_persistentlocalstorage_enabled=true")
	if findings.Count(diag.Warning) != 2 || findings.Err() != nil {
		t.Errorf("want a warning for each forced value, got %+v", findings)
	}
	text, _ := rendered(s, Live{})
	wantValues(t, text, map[string]string{
		gatesKey:               "['" + rotation + ",PersistentLocalVolumes=true,VolumeScheduling=false,HugePages=true']",
		"servingInfo.certFile": "''",
	})
	text, _ = rendered(s, Live{ConfigMaps: existing(strings.Replace(text, "HugePages=true", "HugePages=false,PodPriority=true", 1))})
	wantValues(t, text, map[string]string{
		gatesKey: "['" + rotation + ",PersistentLocalVolumes=true,VolumeScheduling=false,HugePages=true,PodPriority=true']",
	})
}

func TestExistingConfigMapKeepsHandEdits(t *testing.T) {
	plain, _ := load(t, "")
	text, _ := rendered(plain, Live{})
	text = strings.Replace(text, "kubeletArguments:\n", "kubeletArguments:\n  max-pods: ['30']\n  v: ['4']\n  kube-reserved: [cpu=1]\n", 1)

	commented := "# by hand\n" + text
	if got, messages := rendered(plain, Live{ConfigMaps: existing(commented)}); got != commented ||
		!strings.HasSuffix(messages, "and stay: kubeletArguments.kube-reserved, kubeletArguments.max-pods, kubeletArguments.v\n") {
		t.Errorf("an up-to-date ConfigMap was rewritten: %s\n%s", messages, got)
	}

	s, _ := load(t, `{'key': 'kubeletArguments.max-pods', 'value': ['40']}, {'key': 'kubeletArguments.kube-reserved', 'value': 'memory=1Gi', 'action': 'append'}`,
		"openshift_node_local_quota_per_fsgroup=1Gi", "oreg_url=example.com/${component}")
	live := Live{NetworkPlugin: "redhat/openshift-ovs-multitenant", MTU: 8951, ConfigMaps: existing(strings.Replace(text, "1450", "1300", 1))}
	live.ConfigMaps["all"]["notes"] = "mine"
	got, messages := rendered(s, live)
	wantValues(t, got, map[string]string{
		"kubeletArguments.max-pods": "['40']", "kubeletArguments.v": "['4']", "kubeletArguments.kube-reserved": "['cpu=1', 'memory=1Gi']",
		pluginKey: "'redhat/openshift-ovs-multitenant'", mtuKey: "1300",
	})
	wantText(t, messages, "networkConfig.mtu is 1300 and stays so", "multitenant, which replaces it", "oreg_url shapes only new ConfigMaps")
	configMaps, _ := s.Render(live)
	wantValues(t, configMaps[0].Data[VolumeConfigKey], map[string]string{"localQuota.perFSGroup": "'1Gi'"})
	if configMaps[0].Data["notes"] != "mine" || len(live.ConfigMaps["all"]) != 2 {
		t.Errorf("other keys are lost, or the input was changed: %v", configMaps[0].Data)
	}
}

func TestExistingConfigMapIsChecked(t *testing.T) {
	s, _ := load(t, "")
	text, _ := rendered(s, Live{})
	_, messages := rendered(s, Live{ConfigMaps: existing(strings.Replace(text, "kubeletArguments:\n", "mine: 1\nkubeletArguments:\n  max-pods: 30\n", 1))})
	wantText(t, messages, "error: ConfigMap openshift-node/all: kubeletArguments.max-pods: it must be a list of strings", "warning: ConfigMap openshift-node/all: mine:")
	_, messages = rendered(s, Live{ConfigMaps: existing("a: [")})
	wantText(t, messages, "error: ConfigMap openshift-node/all: node-config.yaml is empty or not a YAML map")
}

func randomEdits(t *rapid.T, label string) pyvalue.Value {
	keys := []string{"kubeletArguments", "kubeletArguments.a", "kubeletArguments.a[0]", "kubeletArguments.a[-1]", "kubeletArguments.a.b",
		gatesKey, gatesKey + "[0]", labelsKey, "servingInfo", "servingInfo.certFile", "networkConfig", mtuKey, clusterCIDRKey, "x", "x.a", "x..a"}
	values := []string{"'a'", "'A=true'", "['A=false']", "['A=true', 'B=true']", "['a', 'b']", "[]", "{'a': ['c']}", "{'a': {'b': 1}}", "{}", "None", "1450", "1.5", "False"}
	extras := []string{"", "", ", 'action': 'append'", ", 'action': 'update'", ", 'action': 'update', 'index': -1", ", 'action': 'update', 'curr_value': 'a'"}
	entries := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf("{'key': '%s', 'value': %s%s}", rapid.SampledFrom(keys).Draw(t, "key"), rapid.SampledFrom(values).Draw(t, "value"), rapid.SampledFrom(extras).Draw(t, "extra"))
	}), 0, 6).Draw(t, label)
	edits, err := pyvalue.ParseLiteral("[" + strings.Join(entries, ",") + "]")
	if err != nil {
		t.Fatal(err)
	}
	return edits
}

func setWith(edits pyvalue.Value) (*Set, diag.Findings) {
	s := &Set{byName: map[string]*group{}, settings: settings{base: defaultConfig()}}
	findings := s.define(1, pyvalue.NewDict().With("name", pyvalue.NewString("all")).With("labels", list("a=b")).With("edits", edits))
	return s, findings
}

// rendersOnce fails if rendering over the result changes it.
func rendersOnce(s *Set, live Live) error {
	first, _ := rendered(s, live)
	live.ConfigMaps = existing(first)
	if second, _ := rendered(s, live); second != first {
		return fmt.Errorf("the second rendering differs:\n%s", cmp.Diff(first, second))
	}
	return nil
}

func TestRenderingIsIdempotent(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		live := Live{MTU: rapid.SampledFrom([]int{0, 1450, 8951}).Draw(t, "mtu"), ClusterCIDR: rapid.SampledFrom([]string{"", "10.0.0.0/8"}).Draw(t, "cidr")}
		if rapid.Bool().Draw(t, "exists") {
			before, _ := setWith(randomEdits(t, "old edits"))
			old, _ := rendered(before, Live{})
			live.ConfigMaps = existing(old)
		}
		s, _ := setWith(randomEdits(t, "edits"))
		if err := rendersOnce(s, live); err != nil {
			t.Fatal(err)
		}
	})
}

func FuzzEdits(f *testing.F) {
	f.Add(`[{'key': 'kubeletArguments.feature-gates', 'value': 'A=true', 'action': 'append'}, {'key': 'a.b', 'value': '[1, {c: d}]'}]`)
	f.Add(`[{'key': 'servingInfo', 'value': {'x': 1}, 'action': 'update'}, {'key': 'proxyArguments.cluster-cidr[-1]', 'value': None}]`)
	f.Add(`[{'key': '%', 'value': {'': 1, 2: 3}, 'action': 'update'}]`)
	f.Fuzz(func(t *testing.T, text string) {
		edits, err := pyvalue.ParseLiteral(text)
		if err != nil {
			return
		}
		s, findings := setWith(edits)
		if slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.Fix == "" }) {
			t.Errorf("a finding has no fix: %+v", findings)
		}
		if err := rendersOnce(s, Live{MTU: 8951}); err != nil && findings.Err() == nil {
			t.Error(err)
		}
	})
}

func TestDeploymentTypeIsCheckedBesideAnImageFormat(t *testing.T) {
	_, findings := load(t, "", "oreg_url=mirror.test/ose-${component}:${version}", "[masters:vars]", "openshift_deployment_type=enterprise")
	wantText(t, findings.Error(), `openshift_deployment_type is "enterprise", which is neither`)
}
