package nodeconfig

import (
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
	yaml11 "sigs.k8s.io/yaml"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/testkit/seeded"
	"github.com/okdup/okdup/nodegroup/internal/yedit"
	"github.com/okdup/okdup/templates"
)

func withValue(t testing.TB, key string, value pyvalue.Value) pyvalue.Value {
	t.Helper()
	document, err := Parse(templates.NodeConfig())
	if err != nil {
		t.Fatal(err)
	}
	document = yedit.Dotted("imageConfig.format").Set(document, pyvalue.NewString("example/${component}"))
	return yedit.Dotted(key).Set(document, value)
}

func TestEachReleaseWithNodeGroupsHasASchema(t *testing.T) {
	for _, r := range release.WithNodeGroups() {
		if _, found := schemas[r]; !found {
			t.Errorf("%s has none", r)
		}
	}
}

func TestCheck(t *testing.T) {
	// A result is "" for a healthy value, or the check and the corrected form, with ? for a doubt.
	for _, c := range []struct{ key, value, want string }{
		{"k.max-pods", `['250']`, ""},
		{"k.max-pods", `None`, ""},
		{"k.maximum-dead-containers", `['-1']`, ""},
		{"k.image-gc-high-threshold", `['80']`, ""},
		{"k.kube-reserved", `['cpu=200m, memory=1G', 'ephemeral-storage=1Gi']`, ""},
		{"k.eviction-hard", `['memory.available<100Mi,nodefs.available<7.5%']`, ""},
		{"k.eviction-soft", `['memory.available<0%']`, ""},
		{"k.register-with-taints", `['a/b=c:NoSchedule']`, ""},
		{"k.streaming-connection-idle-timeout", `['0']`, ""},
		{"networkConfig.networkPluginName", `'nuage/vsp-openshift'`, ""},
		{"networkConfig.mtu", `8951.0`, ""},
		{"masterClientConnectionOverrides.qps", `0.5`, ""},
		{"volumeConfig.localQuota.perFSGroup", `'512Mi'`, ""},
		{"networkConfig.mtu", `'1400'`, ""},

		{"k.max-pods", `40`, `type ['40']`},
		{"k.max-pods", `[40]`, `type ['40']`},
		{"k.max-pods", `[['40']]`, `type ['40']`},
		{"k.fail-swap-on", `False`, `type ['false']`},
		{"k.max-pods", `{'a': 1}`, `type`},
		{"k.max-pods", `['-1']`, `value`},
		{"k.max-pods", `['30', '40']`, `value? ['40']`},
		{"k.max-pod", `['40']`, `flag k.max-pods ['40']`},
		{"k.max_pods", `['40']`, `flag k.max-pods ['40']`},
		{"k.authorization-mode", `['AlwaysAllow']`, `value ['Webhook']`},
		{"servingInfo.bindAddress", `':10250'`, `value '0.0.0.0:10250'`},
		{"k.frobnicate", `['40']`, `flag`},
		{"k.fail-swap-on", `['no']`, `value ['false']`},
		{"k.image-gc-high-threshold", `['90%']`, `value ['90']`},
		{"k.image-gc-high-threshold", `['101']`, `value`},
		{"k.image-gc-high-threshold", `['70']`, `value k.image-gc-low-threshold ['65']`},
		{"k.image-gc-low-threshold", `['90']`, `value ['80']`},
		{"k.sync-frequency", `['30']`, `value ['30s']`},
		{"k.system-reserved", `['cpu=1,memory=512MB']`, `value ['cpu=1,memory=512M']`},
		{"k.system-reserved", `['memroy=1gi']`, `value ['memory=1Gi']`},
		{"k.system-reserved", `['memory=1e999999999']`, `value`},
		{"k.eviction-hard", `['memory.available=100Mi']`, `value ['memory.available<100Mi']`},
		{"k.eviction-hard", `['memory.available<0']`, `value ['memory.available<0%']`},
		{"k.eviction-hard", `['nodefs.available<120%']`, `value?`},
		{"k.eviction-soft", `['memory.available<1Gi']`, `value k.eviction-soft-grace-period ['memory.available=1m30s']`},
		{"k.feature-gates", `['HugePage=true']`, `value ['HugePages=true']`},
		{"k.feature-gates", `['Own=maybe']`, `value`},
		{"k.register-with-taints", `['a=b:noschedule']`, `value ['a=b:NoSchedule']`},
		{"proxyArguments.proxy-mode", `['iptable']`, `value ['iptables']`},
		{"networkConfig.mtu", `['1400']`, `type 1400`},
		{"networkConfig.MTU", `1400`, `key networkConfig.mtu 1400`},
		{"kubletArguments.max-pods", `40`, `key k.max-pods ['40']`},
		{"max-pods", `40`, `key k.max-pods ['40']`},
		{"networkConfig.networkPluginName", `'redhat/openshift-ovs-multitennant'`, `value 'redhat/openshift-ovs-multitenant'`},
		{"iptablesSyncPeriod", `30`, `type '30s'`},
		{"enableUnidling", `'no'`, `type False`},
		{"dnsNameservers", `['10.0.0.2']`, `value ['10.0.0.2:53']`},
		{"servingInfo.minTLSVersion", `'VersionTLS1.2'`, `value 'VersionTLS12'`},
		{"servingInfo.bindAddress", `None`, `value`},
		{"authConfig", `[]`, `type`},
	} {
		key := strings.Replace(c.key, "k.", "kubeletArguments.", 1)
		value, err := pyvalue.ParseLiteral(c.value)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, p := range Check(release.V310, withValue(t, key, value)) {
			summary := strings.TrimPrefix(p.Check, "node-config-")
			if p.Doubtful {
				summary += "?"
			}
			if p.MeantKey != "" && p.MeantKey != key {
				summary += " " + strings.Replace(p.MeantKey, "kubeletArguments.", "k.", 1)
			}
			if p.MeantKey != "" {
				summary += " " + p.MeantValue.Repr()
				if left := Check(release.V310, withValue(t, p.MeantKey, p.MeantValue)); len(left) > 0 && left[0].Key == p.MeantKey && p.MeantKey == key {
					t.Errorf("%s = %s: the corrected form is refused too: %s", key, c.value, left[0].Reason)
				}
			}
			got = append(got, summary)
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s = %s: got %q, want %q", key, c.value, got, c.want)
		}
	}
}

func readsTheSameEverywhere(text string) error {
	formatted := Format(pyvalue.NewDict().With("k", pyvalue.NewStrings([]string{text})))
	var v11, v12 map[string][]any
	if err := yaml11.Unmarshal([]byte(formatted), &v11); err != nil {
		return err
	}
	if err := yaml.Unmarshal([]byte(formatted), &v12); err != nil {
		return err
	}
	python, err := Parse(formatted)
	if own, _ := python.Get("k"); err != nil || v11["k"][0] != text || v12["k"][0] != text || !own.Equal(pyvalue.NewStrings([]string{text})) {
		return fmt.Errorf("%q is written as %q and read as %#v, %#v and %s", text, formatted, v11, v12, python)
	}
	return nil
}

func TestStringsStayStrings(t *testing.T) {
	for _, text := range append(strings.Fields(`y N yes Off null ~ 010 0o7 1e3 1_000 1:30 3.10 .inf 2018-08-01 = << a: - *a !a a#b`), "", "a: b", "a #b", " a", "a\nb\n") {
		if err := readsTheSameEverywhere(text); err != nil {
			t.Error(err)
		}
	}
	seeded.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[ynoNe0-9:.,_{}<=/ +-]{0,5}`)).Draw(t, "text")
		if err := readsTheSameEverywhere(text); err != nil {
			t.Fatal(err)
		}
	})
}

func TestFloatsStayFloats(t *testing.T) {
	for f, want := range map[float64]string{1450: "1450.0", 3.1: "3.1", 1e21: "1.0e+21", -1e-7: "-1.0e-07"} {
		if got := Format(pyvalue.NewFloat(f)); got != want+"\n" || pyvalue.ResolvePlain(want).Float() != f {
			t.Errorf("Format(%v) = %q, want %q", f, got, want)
		}
	}
}

// FuzzConfig checks that any document can be judged, and that formatting it twice changes nothing.
func FuzzConfig(f *testing.F) {
	f.Add(templates.NodeConfig())
	f.Add("kubeletArguments: {eviction-soft: ['a<1,memory.available:1'], kube-reserved: [cpu=1e9], v: [[1.5], null], 1: {}}")
	f.Fuzz(func(t *testing.T, text string) {
		document, err := Parse(text)
		if err != nil {
			return
		}
		for _, p := range Check(release.V310, document) {
			if p.Reason == "" {
				t.Errorf("no reason in %+v", p)
			}
		}
		once := Format(document)
		if again, err := Parse(once); err != nil || Format(again) != once {
			t.Errorf("%q is read back as %s, %v", once, again, err)
		}
	})
}
