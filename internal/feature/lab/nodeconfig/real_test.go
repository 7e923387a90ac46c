package nodeconfig

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func read(t *testing.T, file string) []byte {
	t.Helper()
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// stockWith is the configuration that the real programs were given, with values under dotted keys.
func stockWith(t *testing.T, values map[string]any) (*Config, error) {
	t.Helper()
	var document map[string]any
	if err := yaml.Unmarshal(read(t, "../../../../templates/nodeconfig.yaml"), &document); err != nil {
		t.Fatal(err)
	}
	document["imageConfig"] = map[string]any{"format": "a/b-${component}:${version}"}
	for key, value := range values {
		parent, names := document, strings.Split(key, ".")
		for _, name := range names[:len(names)-1] {
			parent = parent[name].(map[string]any)
		}
		parent[names[len(names)-1]] = value
	}
	content, err := yaml.Marshal(document)
	if err != nil {
		t.Fatal(err)
	}
	return Parse("/etc/origin/node/node-config.yaml", content)
}

func TestFlagsAreThoseOfTheRealLauncher(t *testing.T) {
	config, err := stockWith(t, nil)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{"v3.10.0": "testdata/flags-3.10.txt", "v3.11.0": "testdata/flags-3.11.txt"}
	for version, file := range files {
		want := strings.TrimSpace(string(read(t, file)))
		if got := config.Flags(version, "").Line(); got != want {
			t.Errorf("at %s the flags are\n%s\nand not\n%s", version, got, want)
		}
		flags, err := ParseFlags(strings.Fields(want))
		if err != nil || flags.Get("node-ip", "192.0.2.1") != "192.0.2.1" {
			t.Errorf("the kubelet makes %v of the real flags: %v", flags["node-ip"], err)
		}
	}
}

// judgedAtStart names the flags whose recorded values only a starting kubelet refuses. The verdicts come from its validation.
var judgedAtStart = []string{"cpu-manager-policy", "iptables-drop-bit", "sync-frequency"}

func TestRefusesWhatTheRealProgramsDo(t *testing.T) {
	var verdicts []struct {
		Set       map[string]any
		RefusedBy map[string][]string
	}
	if err := json.Unmarshal(read(t, "../../../../nodegroup/internal/nodeconfig/testdata/verdicts.json"), &verdicts); err != nil {
		t.Fatal(err)
	}
	for _, v := range verdicts {
		config, unreadable := stockWith(t, v.Set)
		for release, want := range v.RefusedBy {
			got := []string{"launcher", "network"}
			if unreadable == nil {
				got = refusers(config, release)
			}
			// The verdicts' kubelet had none of the global flags.
			unsure := slices.ContainsFunc(slices.Collect(maps.Keys(v.Set)), func(key string) bool {
				name := strings.TrimPrefix(key, "kubeletArguments.")
				return types()[entry{"global", release, name}] != "" || slices.Contains(judgedAtStart, name)
			})
			if unsure {
				isKubelet := func(program string) bool { return program == "kubelet" }
				got, want = slices.DeleteFunc(got, isKubelet), slices.DeleteFunc(want, isKubelet)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%v at %s is refused by %v, and really by %v", v.Set, release, got, want)
			}
		}
	}
}

func refusers(config *Config, release string) []string {
	var programs []string
	version := "v" + release + ".0"
	if printed, err := config.KubeletFlags(version, ""); err != nil {
		programs = append(programs, "launcher")
	} else if flags, err := ParseFlags(printed.Words()); err != nil || flags.CheckRelease(release) != nil {
		programs = append(programs, "kubelet")
	}
	if config.CheckNetwork(version, func(file string) bool { return file == "/run" }) != nil {
		programs = append(programs, "network")
	}
	return programs
}
