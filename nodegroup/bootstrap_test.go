package nodegroup

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/okdup/okdup/diag"
)

func nodeWith(arguments string) Node {
	return Node{Config: strings.Replace(stockNode, "node-labels:", arguments+", node-labels:", 1), Addresses: []string{"192.0.2.1"}}
}

func TestRetiredSettingsAreLeftOutAndNamed(t *testing.T) {
	for _, c := range []struct {
		arguments string
		// flags is what stays of each flag, said what the findings must name, and lost the losses.
		flags map[string][]string
		said  string
		lost  []string
	}{
		{`feature-gates: ["PVCProtection=true,HugePages=true", KubeletConfigFile=true]`, map[string][]string{gatesKey: {"HugePages=true"}}, "PVCProtection and KubeletConfigFile", nil},
		{`feature-gates: [AllowExtTrafficLocalEndpoints=true]`, map[string][]string{gatesKey: nil}, "AllowExtTrafficLocalEndpoints", nil},
		{`require-kubeconfig: ["true"]`, map[string][]string{"kubeletArguments.require-kubeconfig": nil}, "require-kubeconfig", nil},
		{`cloud-provider: [auto-detect]`, map[string][]string{cloudProviderKey: nil}, "auto-detect", nil},
		{`cpu-manager-policy: [static]`, map[string][]string{"kubeletArguments.cpu-manager-policy": nil}, "without reserved CPU", nil},
		{`init-config-dir: [/etc/kubelet]`, map[string][]string{"kubeletArguments.init-config-dir": nil}, "init-config-dir", []string{"kubeletArguments.init-config-dir"}},
		{`housekeeping-interval: [30s]`, map[string][]string{}, "housekeeping-interval", []string{"kubeletArguments.housekeeping-interval"}},
	} {
		node := nodeWith(c.arguments)
		if diff := cmp.Diff(c.flags, node.RetiredFlags()); diff != "" {
			t.Errorf("%s: %s", c.arguments, diff)
		}
		if len(KubeletRefusals(node.Config)) == 0 {
			t.Errorf("%s: a 3.10 kubelet is taken to start with it", c.arguments)
		}
		live := Live{Observed: true, MTU: 1450, NetworkPlugin: "redhat/openshift-ovs-subnet", CloudProvider: "auto-detect"}
		text, inv, _, findings := suggested(t, t.TempDir(), fmt.Sprintf(bareCluster, 1), live, map[string]Node{"n0": node, "n1": node})
		if !strings.Contains(fmt.Sprint([]diag.Finding(findings)), c.said) {
			t.Errorf("%s: the findings are %+v", c.arguments, findings)
		}
		s, findings := Load(inv, ReleaseOf(inv))
		if findings.Err() != nil {
			t.Fatalf("%s: %v\n%s", c.arguments, findings, text)
		}
		configMaps, _ := s.Render(live)
		group := configMaps[slices.IndexFunc(configMaps, func(c ConfigMap) bool { return c.Name == inv.Host("n1").String(groupNameVariable, "") })]
		if refusals := KubeletRefusals(group.Data[NodeConfigKey]); len(refusals) > 0 {
			t.Errorf("%s: the group has %v", c.arguments, refusals)
		}
		if diff := cmp.Diff(c.lost, group.Losses(node)); diff != "" {
			t.Errorf("%s: the losses: %s", c.arguments, diff)
		}
	}
}

func TestNeedsOf(t *testing.T) {
	got := NeedsOf(`{dnsBindAddress: "127.0.0.1:53", dnsRecursiveResolvConf: up.conf, volumeDirectory: /data, kubeletArguments: {` +
		`resolv-conf: [/etc/pods.conf], client-ca-file: [client-ca.crt], cloud-config: [/etc/unused.conf], cpu-manager-policy: [static]}}`)
	want := HostNeeds{
		Files:     map[string]string{"dnsRecursiveResolvConf": "/etc/origin/node/up.conf", "kubeletArguments.resolv-conf": "/etc/pods.conf"},
		CPUPolicy: "static", CPUStateFile: "/data/cpu_manager_state", RootDirectory: "/data",
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(HostNeeds{})); diff != "" {
		t.Error(diff)
	}
}
