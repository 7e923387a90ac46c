// Package change holds the things that a step can ask for. Each is plain data that can describe
// itself for a plan, and perform itself for an apply.
package change

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/backup"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/observe"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Change is one write, or one wait. Performing it twice does no harm.
type Change interface {
	Describe() Description
	Apply(ctx context.Context, env *Env) error
}

// The actions that are mostly waiting. ActionWait only reads, and needs no approval.
const (
	ActionWait        = "wait"
	ActionDrain       = "drain"
	ActionApprove     = "approve"
	ActionReplacePods = "recreate"
)

// Description is what a plan shows of a change. It must not depend on anything that an earlier step
// alters, since apply compares it with the plan; and it never holds a secret.
type Description struct {
	Action, Target string
	Edits          []string
	// Diff is for reading only. It is neither saved nor compared.
	Diff string
}

// Interruptible reports whether the change is mostly waiting, so that nothing is harmed by stopping it.
func (d Description) Interruptible() bool {
	return slices.Contains([]string{ActionWait, ActionDrain, ActionApprove, ActionReplacePods}, d.Action)
}

// Run is what all the changes of one apply share.
type Run struct {
	Observer    *observe.Observer
	Journal     *journal.Writer
	Backups     *backup.Folder
	WaitTimeout time.Duration

	// evictions keeps two drains from each taking the pod that the other counts on.
	evictions  sync.Mutex
	workspaces sync.Map
	// admitted holds the hosts that have got past AwaitDatabases.
	admitted sync.Map
	// revived holds each revival.
	revived sync.Map
}

// Env is where a change is performed.
type Env struct {
	*Run
	Cluster *target.View
	// Host is the step's host, or the first master for a step on the cluster.
	Host *facts.Host
	// DrainBy is when a drain has to give up, whatever its own limit. It is zero for never.
	DrainBy time.Time
	Emit    func(kind diag.EventType, message string)
	// Stopping is closed when the turn should end. A write is then finished, but not tried again.
	Stopping <-chan struct{}
	// After is the host as the step's last change left it, if that change could tell.
	After *facts.Host

	// noted lists the workloads that the step has written into the host's facts.EvictedFile.
	noted []kube.Ref
	// rebootSpared is set once the step has found that the host needs no reboot.
	rebootSpared bool
}

// workspace makes the operation's folder on a host, the first time that it is needed.
func (e *Env) workspace(ctx context.Context, name string) (host.Workspace, error) {
	workspace := host.NewWorkspace(e.Observer.Conns[name], e.Journal.Operation())
	if _, made := e.workspaces.Load(name); !made {
		if err := workspace.Create(ctx); err != nil {
			return workspace, err
		}
		e.workspaces.Store(name, true)
	}
	return workspace, nil
}

// nodeName is empty for etcd on a host of its own.
func (e *Env) nodeName() string {
	if !e.Host.Node {
		return ""
	}
	return e.Host.Kubelet.NodeName
}
