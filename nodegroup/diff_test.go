package nodegroup

import (
	"slices"
	"strings"
	"testing"
)

func TestDiff(t *testing.T) {
	for _, c := range []struct{ name, old, updated, want string }{
		{"equal as data", "b: ['x'] # note\na: yes\n", "a: true\nb:\n- x\n", ""},
		{"type", "a: 1\n", "a: '1'\n", "@@ -1 +1 @@\n-a: 1\n+a: \"1\"\n"},
		{"new file", "", "a: 1", "@@ -0,0 +1 @@\n+a: 1\n"},
		{"not YAML", "a: [", "a: []", "@@ -1 +1 @@\n-a: [\n+a: []\n"},
		{"secret in broken YAML", "password: [one", "a: 1", "@@ -1 +1 @@\n-password: <hidden>\n+a: 1\n"},
		{"same secret", "k: {storage-driver-password: [one]}", "k: {storage-driver-password: [one]}", ""},
		{"not a secret", "authentication-token-webhook: [a]", "authentication-token-webhook: [b]", "@@ -1,2 +1,2 @@\n authentication-token-webhook:\n-- a\n+- b\n"},
		{"changed secret", "manifest-url-header: [one]", "manifest-url-header: [two]",
			"@@ -1 +1 @@\n-manifest-url-header: \"(hidden)\"\n+manifest-url-header: \"(hidden, new)\"\n"},
	} {
		if got := strings.TrimPrefix(Diff("old", "new", c.old, c.updated), "--- old\n+++ new\n"); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, c.want)
		}
	}
}

const stockNode = `{kind: NodeConfig, apiVersion: v1, allowDisabledDocker: false, nodeName: n1, podManifestConfig: null,
  dnsBindAddress: '127.0.0.1:53', dnsRecursiveResolvConf: /etc/origin/node/resolv.conf, dnsDomain: cluster.local, dnsIP: 192.0.2.1,
  dockerConfig: {execHandlerName: ''}, iptablesSyncPeriod: 30s, imageConfig: {format: 'openshift/origin-${component}:${version}', latest: False},
  kubeletArguments: {node-labels: [region=infra]}, proxyArguments: {proxy-mode: [iptables]},
  masterClientConnectionOverrides: {burst: 200, qps: 100}, masterKubeConfig: 'system:node:n1.kubeconfig',
  networkPluginName: redhat/openshift-ovs-subnet, networkConfig: {mtu: 1450, networkPluginName: redhat/openshift-ovs-subnet},
  servingInfo: {bindAddress: '0.0.0.0:10250', certFile: server.crt, keyFile: server.key, clientCA: ca.crt},
  volumeDirectory: /var/lib/origin/openshift.local.volumes, volumeConfig: {localQuota: {perFSGroup: null}}}`

func TestLosses(t *testing.T) {
	s, _ := load(t, `{'key': 'kubeletArguments.kube-reserved', 'value': ['memory=1Gi,cpu=1']}`, "openshift_node_local_quota_per_fsgroup=1Gi")
	configMaps, _ := s.Render(Live{})
	node := func(stock, own string) Node {
		return Node{Config: strings.ReplaceAll(stockNode, stock, own), Addresses: []string{"192.0.2.1"}}
	}
	for _, c := range []struct {
		stock, own string
		want       []string
	}{
		{"", "", nil},
		{"node-labels:", "kube-reserved: [cpu=1, memory=1Gi], feature-gates: [RotateKubeletClientCertificate=true], node-labels:", nil},
		{"perFSGroup: null", "perFSGroup: 1Gi", nil},
		{"perFSGroup: null", "perFSGroup: 2Gi", []string{quotaKey}},
		{"node-labels:", "max-pods: ['40'], kube-reserved: [cpu=2], node-labels:", []string{"kubeletArguments.kube-reserved", "kubeletArguments.max-pods"}},
		{"nodeName: n1", "nodeIP: 192.0.2.1, enableUnidling: false", []string{"enableUnidling", "nodeIP"}},
		{"mtu: 1450", "mtu: 8951", []string{mtuKey}},
		{"ovs-subnet", "ovs-multitenant", []string{pluginKey}},
		{"[iptables]", "[userspace]", []string{"proxyArguments.proxy-mode"}},
		{"qps: 100", "qps: 300", []string{"masterClientConnectionOverrides.qps"}},
		{"{kind", "[kind", []string{NodeConfigKey}},
	} {
		if got := configMaps[0].Losses(node(c.stock, c.own)); !slices.Equal(got, c.want) {
			t.Errorf("with %s: got %q, want %q", c.own, got, c.want)
		}
	}
	noQuota := ConfigMap{Data: map[string]string{NodeConfigKey: configMaps[0].Data[NodeConfigKey]}}
	if got := noQuota.Losses(node("perFSGroup: null", "perFSGroup: 1Gi")); !slices.Equal(got, []string{quotaKey}) {
		t.Errorf("without the volume file: got %q", got)
	}
}

func TestLossesOfANode(t *testing.T) {
	s, _ := load(t, `{'key': 'kubeletArguments.max-pods', 'value': ['40', '80']}`)
	configMaps, _ := s.Render(Live{})
	const infraKey = rolePrefix + "/infra"
	for _, c := range []struct {
		name, stock, own string
		labels           map[string]string
		want             []string
	}{
		{name: "a label of the file", labels: map[string]string{"region": "edge"}, want: []string{"the label region=edge"}},
		{name: "a label that was taken off the Node"},
		{name: "labels of the Node alone", labels: map[string]string{"disk": "ssd", "kubernetes.io/hostname": "n1", infraKey: "true"}},
		{name: "an overwritten label", labels: map[string]string{infraKey: "false"}, want: []string{"the label " + infraKey + "=false"}},
		{name: "another resolver", stock: "dnsIP: 192.0.2.1", own: "dnsIP: 192.0.2.53", want: []string{dnsIPKey}},
		{name: "an overridden flag", stock: "node-labels:", own: "max-pods: ['40'], node-labels:", want: []string{"kubeletArguments.max-pods"}},
		{name: "a serving certificate of its own", stock: "server.crt", own: "/etc/pki/n1.crt", want: []string{"servingInfo.certFile"}},
		{name: "a key that nothing reads", stock: "nodeName: n1", own: "maxPods: 40"},
	} {
		node := Node{Config: strings.ReplaceAll(stockNode, c.stock, c.own), Labels: c.labels, Addresses: []string{"192.0.2.1"}}
		if got := configMaps[0].Losses(node); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
