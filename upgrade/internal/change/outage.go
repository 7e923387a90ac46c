package change

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Role is the part that a change plays in a service's downtime. The engine holds interrupts back during that time.
type Role int

const (
	// Bystander neither stops nor starts a service.
	Bystander Role = iota
	// Stops begins the downtime.
	Stops
	// Admits approves the certificates that a newly started kubelet needs before it can work.
	Admits
	// Resumes starts the last service that a host has.
	Resumes
	// Proves waits for what has been started.
	Proves
)

// RoleOf says what a change on a host does to its services.
func RoleOf(c Change, h *facts.Host) Role {
	switch c := c.(type) {
	case AwaitEtcdPod, AwaitMasterPods, ProveNode, ProveUnchanged, AwaitOldNode, AwaitService, AwaitKubelet:
		return Proves
	case AdmitNode:
		if c.Restarted {
			return Proves
		}
		return Admits
	}
	does := func(action string) bool {
		return slices.ContainsFunc(Parts(c), func(d Description) bool { return d.Action == action })
	}
	switch {
	case does("stop"):
		return Stops
	// A host that is no node has only etcd.
	case does("start") && !h.Node:
		return Resumes
	}
	return Bystander
}
