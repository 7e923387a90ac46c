package nodeconfig

import (
	"strings"
	"testing"
)

func FuzzNodeConfig(f *testing.F) {
	f.Add("kind: NodeConfig\napiVersion: v1\nservingInfo: {bindAddress: '0.0.0.0:10250'}\nkubeletArguments: {max-pods: ['9'], node-labels: [a=b]}\n")
	f.Add("kind: NodeConfig\napiVersion: v1\npodManifestConfig: {path: pods}\nnetworkConfig: {mtu: x}\n")
	f.Fuzz(func(t *testing.T, text string) {
		config, err := Parse("/etc/origin/node/node-config.yaml", []byte(text))
		if err != nil {
			return
		}
		_ = config.Validate() // it may go either way, but must not crash
		if line := config.Flags("v3.10.0", "192.0.2.10").Line(); !strings.Contains(line, "--") {
			t.Errorf("no flags in %q", line)
		}
	})
}

func FuzzKubeletFlags(f *testing.F) {
	f.Add("--max-pods=9 --node-labels=a=b --feature-gates=RotateKubeletServerCertificate=true")
	f.Add("--feature-gates")
	f.Add("--eviction-hard=memory.available<1Gi --image-gc-high-threshold=101")
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Fields(line)
		if _, err := ParseFlags(args); err != nil {
			return
		}
		if _, err := ParseFlags(append(args, "--no-such-flag=1")); err == nil {
			t.Errorf("an unknown flag passed after %q", args)
		}
	})
}

func TestAt311OnlyTheFirstGatesAskForAServingCertificate(t *testing.T) {
	const rotate = ServingRotationGate + "=true"
	for _, c := range []struct {
		release string
		gates   []string
		want    bool
	}{
		{"3.10", []string{"HugePages=true", rotate}, true},
		{"3.11", []string{"HugePages=true", rotate}, false},
		{"3.11", []string{"HugePages=true," + rotate}, true},
	} {
		config := Config{KubeletArguments: map[string][]string{"feature-gates": c.gates}}
		if got := config.Flags("v"+c.release+".0", "10.0.0.1").RequestsServingCertificate(c.release); got != c.want {
			t.Errorf("%s with %q: got %v", c.release, c.gates, got)
		}
	}
}
