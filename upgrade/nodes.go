package upgrade

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/engine"
	"github.com/okdup/okdup/upgrade/internal/hook"
	"github.com/okdup/okdup/upgrade/internal/operation"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// The commands of "okdup nodes".
const (
	AddNodes      = "add"
	ReplaceNodes  = "replace"
	RemoveNodes   = "remove"
	MaintainNodes = "maintain"
)

// The reboots of a maintenance.
const (
	RebootAlways   = steps.RebootAlways
	RebootIfNeeded = steps.RebootIfNeeded
)

// NodeWork is what a plan of "okdup nodes" is for.
type NodeWork struct {
	// Command is add, replace, remove or maintain.
	Command string `json:"command"`
	// Hosts lists the hosts that it works on.
	Hosts []string `json:"hosts"`
}

// NodesOptions shape one run of Nodes.
type NodesOptions struct {
	RunOptions
	// NodeWork has no Hosts for a maintenance, which goes by the request's Limit. An addition without any takes every bare host.
	NodeWork
	// Update, Script and Reboot are a maintenance's tasks. Script is a file, and both it and Reboot may be empty.
	Update         bool
	Script, Reboot string
	// StopBy and HostTime are as in ApplyOptions.
	StopBy   time.Time
	HostTime time.Duration
}

func (o NodesOptions) command() (command, error) {
	kind, known := map[string]operation.Command{
		AddNodes: operation.Add, ReplaceNodes: operation.Replace, RemoveNodes: operation.Remove, MaintainNodes: operation.Maintain,
	}[o.Command]
	if !known {
		return command{}, fmt.Errorf("upgrade: there is no command %q for nodes", o.Command)
	}
	cmd := command{kind: kind, tasks: steps.Tasks{Update: o.Update, Reboot: o.Reboot}}
	for _, name := range o.Hosts {
		if !slices.Contains(cmd.hosts, name) {
			cmd.hosts = append(cmd.hosts, name)
		}
	}
	if o.Script == "" {
		return cmd, nil
	}
	script := hook.Read(o.Script)
	cmd.tasks.Script = script
	fault := diag.Finding{Check: "hook", Severity: diag.Error, File: o.Script}
	switch {
	case script.Fault != nil:
		fault.Line, fault.Message, fault.Fix = script.Fault.Line, "the file of --run "+script.Fault.Problem, script.Fault.Fix
	case script.IsTasks():
		fault.Message, fault.Fix = "--run takes a script, and this file holds Ansible tasks", "name it in "+string(settings.NodeHook)+" instead"
	default:
		return cmd, nil
	}
	return cmd, diag.Findings{fault}
}

// PlanNodes is Plan for what Nodes would do.
func (c *Client) PlanNodes(ctx context.Context, options NodesOptions) (*Plan, error) {
	cmd, err := options.command()
	if err != nil {
		return nil, err
	}
	return c.planOf(ctx, cmd)
}

// Nodes adds, replaces, removes or maintains hosts. The Outcome is never nil. An error that is a diag.Findings means
// that nothing was changed.
func (c *Client) Nodes(ctx context.Context, options NodesOptions) (*Outcome, error) {
	cmd, err := options.command()
	if err != nil {
		return &Outcome{}, err
	}
	r := c.newRun(cmd, options.RunOptions)
	r.deadline = engine.Deadline{At: options.StopBy, HostTime: cmp.Or(options.HostTime, DefaultHostTime)}
	return r.toEnd(ctx, "nodes "+options.Command)
}

// MoveJoined is the edit that moves the hosts which a run found or left joined from [new_nodes] to [nodes]. It writes
// nothing. byHand tells of those that it cannot move.
func (c *Client) MoveJoined(outcome *Outcome) (files []SuggestedFile, byHand diag.Findings, err error) {
	var names []string
	for _, h := range outcome.Hosts {
		if listed := c.inventory.Host(h.Name); h.State == New && listed.InGroup("new_nodes") && !listed.InGroup("nodes") {
			names = append(names, h.Name)
		}
	}
	editor := c.inventory.Edit()
	editor.MoveHosts(names, "new_nodes", "nodes")
	files, err = c.offlineSession().editedFiles(editor)
	return files, editor.ByHand(), err
}
