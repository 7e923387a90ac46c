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

func TestJudgesTheDockerThatWouldBeInstalled(t *testing.T) {
	empty, err := journal.Parse()
	if err != nil {
		t.Fatal(err)
	}
	h := &facts.Host{
		Host:    &settings.Host{Name: "n1", Node: true, Platform: settings.Platform{Docker: "1.13.1"}},
		State:   host.State{Packages: host.Packages{"docker": {Version: "1.12.6", Release: "71.el7"}}},
		Kubelet: &facts.Kubelet{Sysconfig: envfile.Parse(nil)},
	}
	in := checks.Input{Cluster: &facts.Cluster{Hosts: []*facts.Host{h}, Journal: empty}, Chosen: func(*facts.Host) bool { return true }}
	for release, refused := range map[string]bool{"84.git07f3374.el7": true, "88.git07f3374.el7": false} {
		supply := &facts.Supply{Resolution: host.Resolution{Packages: host.Packages{"docker": {Version: "1.13.1", Release: release}}}}
		if err := DockerBuilds(in, map[string]*facts.Supply{h.Name: supply}).Err(); (err != nil) != refused {
			t.Errorf("for %s, got %v", release, err)
		}
	}
}
