package settings

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/upgrade/internal/hook"
)

// HookPoint is the variable that names the hook for one place in a host's turn.
type HookPoint string

// The places, in order.
const (
	MasterPreHook    HookPoint = "openshift_master_upgrade_pre_hook"
	MasterHook       HookPoint = "openshift_master_upgrade_hook"
	MasterPostHook   HookPoint = "openshift_master_upgrade_post_hook"
	NodePreDrainHook HookPoint = "openshift_node_upgrade_pre_drain_hook"
	NodePreHook      HookPoint = "openshift_node_upgrade_pre_hook"
	NodeHook         HookPoint = "openshift_node_upgrade_hook"
	NodePostHook     HookPoint = "openshift_node_upgrade_post_hook"
)

var (
	masterHooks = []HookPoint{MasterPreHook, MasterHook, MasterPostHook}
	nodeHooks   = []HookPoint{NodePreDrainHook, NodePreHook, NodeHook, NodePostHook}
)

// Hook is a file that a host runs at one place.
type Hook struct {
	*hook.File
	Point HookPoint
	At    inventory.Position
}

// HookAt returns the host's hook for a place, if it has one.
func (h *Host) HookAt(point HookPoint) (Hook, bool) {
	if i := slices.IndexFunc(h.Hooks, func(k Hook) bool { return k.Point == point }); i >= 0 {
		return h.Hooks[i], true
	}
	return Hook{}, false
}

// NeedsAnsible reports whether any of the host's hooks is a task file.
func (h *Host) NeedsAnsible() bool {
	return slices.ContainsFunc(h.Hooks, func(k Hook) bool { return k.IsTasks() })
}

// readHooks reads each file once, so that every host gets what the plan's digest stands for.
func (r *reader) readHooks(hosts []*Host) {
	files := map[string]*hook.File{}
	used := map[HookPoint]bool{}
	for _, host := range hosts {
		h := r.inv.Host(host.Name)
		for _, variable := range []string{"node_config_hook", "master_config_hook"} {
			if h.String(variable, "") != "" {
				r.refuse("unsupported-hooks", h.Where(variable), "okdup does not support openshift-ansible's internal "+variable,
					"move its tasks to one of the seven upgrade hooks")
			}
		}
		var points []HookPoint
		if host.Master {
			points = masterHooks
		} else if host.Node {
			points = nodeHooks
		}
		for _, point := range points {
			path := hookPath(h, point)
			if path == "" {
				continue
			}
			used[point] = true
			if files[path] == nil {
				files[path] = hook.Read(path)
			}
			host.Hooks = append(host.Hooks, Hook{files[path], point, h.Where(string(point))})
		}
	}
	for _, point := range slices.Concat(masterHooks, nodeHooks) {
		idle := slices.IndexFunc(hosts, func(host *Host) bool { return !used[point] && hookPath(r.inv.Host(host.Name), point) != "" })
		if idle >= 0 {
			r.add(diag.Warning, "hook", r.inv.Host(hosts[idle].Name).Where(string(point)),
				string(point)+" runs nowhere: master hooks run only on masters, and node hooks only on the other nodes",
				"set it for those hosts, or use a hook of the other kind")
		}
	}
}

// hookPath looks for a relative path beside the inventory, and then in the working directory.
func hookPath(h *inventory.Host, point HookPoint) string {
	path := h.String(string(point), "")
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[1:])
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	beside := filepath.Join(h.String("inventory_dir", ""), path)
	if here, err := filepath.Abs(path); err == nil && !exists(beside) && exists(here) {
		return here
	}
	return beside
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
