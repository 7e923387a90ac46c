package from39

import (
	"testing"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

func TestRefusesToEmptyTheStorageOfPodman(t *testing.T) {
	empty, err := journal.Parse()
	if err != nil {
		t.Fatal(err)
	}
	for name, refused := range map[string]bool{"podman": true, "buildah": true, "cri-tools": false} {
		h := &facts.Host{
			Host:    &settings.Host{Name: "n1", Node: true},
			State:   host.State{Packages: host.Packages{name: {Version: "1.0", Release: "1.el7"}}},
			Kubelet: &facts.Kubelet{Sysconfig: envfile.Parse(nil)},
		}
		c := &checks.Checker{Input: checks.Input{Cluster: &facts.Cluster{Hosts: []*facts.Host{h}, Journal: empty}}}
		sharedStorage(c, h)
		if err := c.findings.Err(); (err != nil) != refused {
			t.Errorf("with %s, got %v", name, err)
		}
	}
}
