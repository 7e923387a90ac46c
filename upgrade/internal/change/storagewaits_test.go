package change

import (
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/observe"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

func TestAWaitBeforeTheDrainEndsByDrainBy(t *testing.T) {
	stores := AwaitDatabases{Members: []facts.DatabaseMember{{}}, Timeout: time.Hour}
	for name, c := range map[string]struct {
		wait       Change
		kubelet    string
		left, took time.Duration
		late       bool
	}{
		"stores":                 {stores, "active", time.Minute, time.Minute, true},
		"heal":                   {AwaitHeal{Timeout: time.Hour, Leaving: true}, "active", time.Minute, time.Minute, true},
		"a waived heal":          {AwaitHeal{Timeout: time.Hour, Leaving: true, Optional: true}, "active", time.Minute, time.Minute, true},
		"its own limit is first": {stores, "active", 2 * time.Hour, time.Hour, false},
		"the node is out":        {AwaitHeal{Timeout: time.Hour, Leaving: true}, "inactive", time.Minute, time.Hour, false},
		"after the turn":         {AwaitHeal{Timeout: time.Hour}, "active", time.Minute, time.Hour, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			h := &facts.Host{Host: &settings.Host{}, Kubelet: &facts.Kubelet{}}
			h.Units = map[string]host.Unit{h.NodeUnit(): {Active: c.kubelet}}
			// With no master to ask, no wait can succeed.
			run, began := &Run{Observer: &observe.Observer{API: kube.NewClient(io.Discard)}, Journal: &journal.Writer{}}, time.Now()
			err := c.wait.Apply(t.Context(), &Env{Run: run, Host: h, DrainBy: began.Add(c.left), Emit: func(diag.EventType, string) {}})
			if took, late := time.Since(began), errors.Is(err, ErrLate) && errors.Is(err, ErrBackInService); err == nil || took != c.took || late != c.late {
				t.Errorf("%s: it took %s, and ended with %v", name, took, err)
			}
		})
	}
}
