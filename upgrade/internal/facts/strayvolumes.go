package facts

import (
	"context"
	"path"
	"slices"
	"sync"

	"github.com/okdup/okdup/internal/host"
)

// StrayVolume is an emptyDir with data, whose pod is known only by its UID. With only a Host, it stands for
// whatever a host holds that did not answer.
type StrayVolume struct{ Host, Pod, Name string }

func (v StrayVolume) String() string {
	if v.Pod == "" {
		return "any new pod on " + v.Host + " (the host cannot tell)"
	}
	return "pod " + v.Pod + " on " + v.Host + " (volume " + v.Name + ")"
}

// StrayVolumes finds the emptyDir data of all pods but the known ones, which are by UID. It needs neither the API nor etcd.
func (o *Observer) StrayVolumes(ctx context.Context, c *Cluster, known map[string]bool) []StrayVolume {
	var strays []StrayVolume
	nodes := c.Nodes()
	for _, listed := range c.Settings.Hosts {
		if listed.Node && !slices.ContainsFunc(nodes, func(h *Host) bool { return h.Name == listed.Name }) {
			strays = append(strays, StrayVolume{Host: listed.Name})
		}
	}
	var mu sync.Mutex
	o.each(nodes, func(h *Host) {
		found, err := o.straysOn(ctx, h, known)
		if err != nil {
			found = []StrayVolume{{Host: h.Name}}
		}
		mu.Lock()
		defer mu.Unlock()
		strays = append(strays, found...)
	})
	return strays
}

func (o *Observer) straysOn(ctx context.Context, h *Host, known map[string]bool) ([]StrayVolume, error) {
	folders, err := host.ListEmptyDirs(ctx, o.Conns[h.Name], h.kubeletRoot())
	folders = slices.DeleteFunc(folders, func(folder string) bool { return known[podOf(folder)] })
	if err != nil || len(folders) == 0 {
		return nil, err
	}
	fillings, err := host.ReadFillings(ctx, o.Conns[h.Name], folders)
	var strays []StrayVolume
	for i, filling := range fillings {
		if filling != host.FolderEmpty && filling != host.FolderMissing {
			strays = append(strays, StrayVolume{Host: h.Name, Pod: podOf(folders[i]), Name: path.Base(folders[i])})
		}
	}
	return strays, err
}

// podOf takes the UID out of ROOT/pods/UID/volumes/PLUGIN/NAME.
func podOf(volume string) string { return path.Base(path.Join(volume, "../../..")) }
