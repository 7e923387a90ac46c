package from39

import (
	"slices"
	"testing"
)

func TestAddedToUnit(t *testing.T) {
	for unit, want := range map[string][]string{
		"[Unit]\nAfter=docker.service ntpd.service\n# Nice=5\n[Service]\nExecStart=/usr/bin/openshift start node  --config=${CONFIG_FILE} \\\n $OPTIONS\n": nil,
		"ExecStart=/usr/bin/docker run --name origin-node\nExecStop=/usr/bin/docker stop origin-node\n":                                                    nil,
		"After=docker.service data.mount\nLimitNOFILE = 131072\nRestart=always\n":                                                                          {"After=docker.service data.mount", "LimitNOFILE=131072"},
		"ExecStart=/usr/bin/openshift start node --config=${CONFIG_FILE} --disable=dns $OPTIONS":                                                           {"ExecStart=/usr/bin/openshift start node --config=${CONFIG_FILE} --disable=dns $OPTIONS"},
	} {
		if got := addedToUnit(unit); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", unit, got, want)
		}
	}
}

func TestAddedToProfile(t *testing.T) {
	got := addedToProfile("[sysctl]\nkernel.pid_max=131072\na = 1\nvm.max_map_count=262144\nb=3\n", "a=1\nb=2\n")
	if want := []string{"vm.max_map_count=262144", "b=3"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
