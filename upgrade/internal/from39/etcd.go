package from39

import (
	"slices"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// The member keeps its etcd.conf, from which the pod takes its addresses and mounts.
var etcdPod = steps.Step{Name: "etcd-pod", Title: "Move etcd into a static pod",
	Changes: func(in steps.Input) ([]change.Change, error) {
		h := in.Host
		if h.EtcdConverted() && !in.InTurn {
			return nil, nil
		}
		options := templates.EtcdOptions{Image: in.Images().Etcd, Settings: map[string]string{}}
		for _, key := range h.Member.Config.Keys() {
			options.Settings[key] = h.Member.Config.Get(key)
		}
		manifest, err := templates.EtcdPod(options)
		if err != nil {
			return nil, err
		}
		changes := append(steps.InstallFiles(h, templates.EtcdProfile()), change.PullImages{options.Image},
			change.Remember{Paths: []string{facts.EtcdLocalUnit}, Units: []string{h.EtcdUnit()}})
		name := h.EtcdUnit()
		unit := h.Units[name]
		// Once this member is down, its peers have nothing to gain from its waiting for them.
		if unit.Running() {
			changes = append(changes, change.AwaitExec{}, change.AwaitPeers{})
		}
		if unit.Loaded() || unit.Running() {
			changes = append(changes, change.Unit{Verb: "stop", Name: name})
			// Until it reloads, systemd calls a unit loaded whose file is gone, and cannot disable it.
			if name != facts.EtcdContainer || h.Files[facts.EtcdContainerUnit].Exists() {
				changes = append(changes, change.Unit{Verb: "disable", Name: name})
			}
		}
		changes = append(changes, retireEtcdContainer(h)...)
		// The mask is a link in this file's place.
		if h.Files[facts.EtcdLocalUnit].Kind == host.Regular {
			changes = append(changes, change.RemoveFiles{facts.EtcdLocalUnit})
		}
		return slices.Concat(changes,
			[]change.Change{change.Unit{Verb: "mask", Name: "etcd"}},
			steps.InstallFiles(h, manifest),
			[]change.Change{change.AwaitEtcdPod{}},
		), nil
	},
}
