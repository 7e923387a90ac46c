package facts

import (
	"testing"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

func TestAHostThatCannotBeReadKeepsThePublishedConfigurations(t *testing.T) {
	published := kube.ConfigMap{Metadata: kube.Meta{Labels: map[string]string{RenderedLabel: "true"}}}
	c := &Cluster{Settings: &settings.Settings{}, API: &API{ConfigMaps: map[string]kube.ConfigMap{"rendered-workers-1": published}}}
	if unused := c.UnusedRendered(); len(unused) != 1 {
		t.Errorf("with every host read, these are unused: %v", unused)
	}
	c.Settings.Hosts = []*settings.Host{{Name: "n1.test"}}
	if unused := c.UnusedRendered(); len(unused) > 0 {
		t.Errorf("with a host unread, these are unused: %v", unused)
	}
}
