package nodeconfig

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/nodegroup/internal/yedit"
)

// testdata/verdicts.json has values set in the stock configuration, and which of OKD v3.10.0's and v3.11.0's
// programs refuse the result: openshift-node-config (launcher), "openshift start network" up to its kubeconfig
// (network), and the kubelet's flag parser and validation, called as a library (kubelet).
type verdict struct {
	Set       map[string]json.RawMessage
	RefusedBy map[string][]string
}

// failsLater holds the values that pass all that, and with which the node still does not work, by the source.
var failsLater = map[string]string{
	`kubeletArguments.cpu-manager-policy=["static"]`: "the CPU manager has no reserved CPU",
	`kubeletArguments.iptables-drop-bit=["0"]`:       "NewMainKubelet finds the masquerade bit the same",
	`kubeletArguments.sync-frequency=["0s"]`:         "NewMainKubelet refuses it",
	`proxyArguments.proxy-mode=["ipvs"]`:             "RunProxy knows no such mode",
}

func TestCheckAgreesWithTheRealPrograms(t *testing.T) {
	content, err := os.ReadFile("testdata/verdicts.json")
	if err != nil {
		t.Fatal(err)
	}
	var verdicts []verdict
	if err := json.Unmarshal(content, &verdicts); err != nil {
		t.Fatal(err)
	}
	for _, v := range verdicts {
		document := withValue(t, "dnsDomain", pyvalue.NewString("cluster.local"))
		var names []string
		for _, key := range slices.Sorted(maps.Keys(v.Set)) {
			value, err := pyvalue.ParseYAML(string(v.Set[key]))
			if err != nil {
				t.Fatal(err)
			}
			document = yedit.Dotted(key).Set(document, value)
			names = append(names, key+"="+string(v.Set[key]))
		}
		name := strings.Join(names, " ")
		for version, refusers := range v.RefusedBy {
			problems := Check(release.Of(version), document)
			if want := len(refusers) > 0 || failsLater[name] != ""; slices.ContainsFunc(problems, Problem.Fatal) != want {
				t.Errorf("%s at %s: refused by %v, and the problems are %v", name, version, refusers, problems)
			}
		}
	}
}

// These have no recorded verdict, since only a kubelet or a proxy that is starting judges them.
func TestWhatOnlyAStartRefuses(t *testing.T) {
	for text, fatal := range map[string]bool{
		`kubeletArguments: {cpu-manager-policy: [static], system-reserved: [cpu=0]}`:                                                     true,
		`kubeletArguments: {cpu-manager-policy: [static], system-reserved: [cpu=100m]}`:                                                  false,
		`kubeletArguments: {cloud-provider: [amazon]}`:                                                                                   true,
		`kubeletArguments: {exit-on-lock-contention: ["true"]}`:                                                                          true,
		`kubeletArguments: {experimental-allowed-unsafe-sysctls: [vm.swappiness]}`:                                                       true,
		`kubeletArguments: {experimental-qos-reserved: [memory=1Gi]}`:                                                                    true,
		`kubeletArguments: {iptables-drop-bit: ["0"], iptables-masquerade-bit: ["1"]}`:                                                   false,
		`kubeletArguments: {container-runtime: [remote], container-log-max-files: ["1"], feature-gates: [CRIContainerLogRotation=true]}`: true,
		`proxyArguments: {iptables-min-sync-period: [1m]}`:                                                                               true,
		`dnsRecursiveResolvConf: /etc/upstream.conf`:                                                                                     true,
		`dnsRecursiveResolvConf: upstream.conf`:                                                                                          false,
	} {
		change, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		entry := change.Entries()[0]
		if problems := Check(release.V310, withValue(t, entry.Key.String(), entry.Value)); slices.ContainsFunc(problems, Problem.Fatal) != fatal {
			t.Errorf("%s: the problems are %v", text, problems)
		}
	}
}
