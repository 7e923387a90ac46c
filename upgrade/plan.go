package upgrade

import (
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/operation"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// Plan is what an operator approves: which cluster, and every change that may be made to it. It holds
// no secrets, and once saved no file's content.
type Plan struct {
	// APIVersion is the format, which later releases only add to.
	APIVersion string `json:"apiVersion"`
	// Kind says which document this is.
	Kind string `json:"kind"`
	// Created is when the plan was made, in UTC.
	Created time.Time `json:"created"`
	// Offline is set in a plan that comes from the inventory alone, and cannot be applied.
	Offline bool `json:"offline,omitempty"`
	// Partial is set in a plan that was made while no master answered. It holds only the work that brings one back.
	Partial bool `json:"partial,omitempty"`
	// Rollout is set in a plan for a cluster whose upgrade is over. It changes the node groups.
	Rollout bool `json:"rollout,omitempty"`
	// Update is set in a plan that takes a cluster from one build of its release to another.
	Update *Update `json:"update,omitempty"`
	// Release is set in a plan that upgrades a cluster past 3.10, and is the one that it leads to.
	Release string `json:"release,omitempty"`
	// Nodes is set in the plan of an "okdup nodes" command, which is never saved.
	Nodes *NodeWork `json:"nodes,omitempty"`
	// Cluster is the only one that the plan can be applied to.
	Cluster Identity `json:"cluster"`
	Request Request  `json:"request"`
	// Findings lists what the checks found. A plan with an error is refused.
	Findings diag.Findings `json:"findings"`
	// EmptyDirs lists the workloads whose data in emptyDir volumes may be deleted, as in "Deployment shop/cache". No other's is.
	EmptyDirs []string `json:"emptyDirs,omitempty"`
	// Hosts lists the masters, etcd members and nodes.
	Hosts []Host `json:"hosts"`
	// Versions lists what each component runs now, and what it will run.
	Versions []Version `json:"versions"`
	// Diffs show what each node's configuration gains and loses, beyond what every conversion changes. They are not saved.
	Diffs []diag.ConfigDiff `json:"diffs,omitempty"`
	// Steps lists the work in order. It is empty if there is nothing to change.
	Steps []Step `json:"steps"`
	// Then is set in a plan whose run goes on to the next release.
	Then *Following `json:"then,omitempty"`
	// WayBack is set in the plan of a rollback or a restore, which is never saved.
	WayBack *WayBack `json:"wayBack,omitempty"`
	// Wording is how the operation is spoken of. It is not saved.
	Wording Wording `json:"-"`
}

// Wording is an operation's title and last words, and what it calls the states of a host.
type Wording = operation.Wording

// Update names two builds of one release.
type Update struct {
	// From is the build that the cluster leaves. In a rollback it is the newer.
	From string `json:"from"`
	// To is the build that the cluster gets.
	To string `json:"to"`
}

// Identity tells one cluster from another.
type Identity struct {
	// URL is the cluster's public address.
	URL string `json:"url,omitempty"`
	// CA is the SHA-256 of the masters' CA certificate.
	CA string `json:"ca,omitempty"`
	// Lab is the id of the simulated cluster, if it is one.
	Lab string `json:"lab,omitempty"`
}

// State is how far a host has come.
type State string

// The states of a host. etcd on a host of its own has nothing to convert, and so is New.
const (
	Old     State = "old"
	PartWay State = "part-way"
	New     State = "new"
)

// Host is one master, etcd member or node.
type Host struct {
	// Name is the host's name in the inventory.
	Name string `json:"name"`
	// Roles holds one or more of etcd, master and node.
	Roles []string `json:"roles"`
	// Group is its node group.
	Group string `json:"group,omitempty"`
	// State is how far the host has come. It is absent if the host was not read.
	State State `json:"state,omitempty"`
	// Build is set during an update, and is the one that the state stands for.
	Build string `json:"build,omitempty"`
}

// Version is what a component runs now, and what it will run.
type Version struct {
	// Component is a part of the cluster, such as etcd.
	Component string `json:"component"`
	// Hosts lists the hosts that run it.
	Hosts []string `json:"hosts,omitempty"`
	// Current is its version now.
	Current string `json:"current"`
	// Target is its version after the plan.
	Target string `json:"target"`
}

// Step is one step of the procedure that has work to do.
type Step struct {
	// Phase is the part of the procedure that the step belongs to, as --phase takes it.
	Phase string `json:"phase"`
	// Stage is shared by the steps that each host goes through in one turn.
	Stage string `json:"stage"`
	// Name identifies the step in events and in the journal.
	Name string `json:"name"`
	// Title says what the step does, for people.
	Title string `json:"title"`
	// AtOnce is how many hosts take their turn at a time. It is 0 for a step on the cluster.
	AtOnce int `json:"atOnce"`
	// Work lists the changes, with the hosts that get the same ones together.
	Work []Work `json:"work"`
	// Order is the order in which a stage's hosts are expected to start. Only the first step of a stage
	// that takes several out of service at once has it.
	Order []string `json:"order,omitempty"`
	// Apart names the budgets, routers, zones and the like that keep some of those hosts from going together.
	Apart []string `json:"apart,omitempty"`
}

// Work is the changes that a step makes alike on some hosts, or on the cluster.
type Work struct {
	// Hosts lists the hosts that get the changes. It is absent for work on the cluster as a whole.
	Hosts []string `json:"hosts,omitempty"`
	// Changes lists the writes and waits, in order.
	Changes []Change `json:"changes"`
}

// Change is one write or wait.
type Change struct {
	// Action is a verb, such as run or snapshot.
	Action string `json:"action"`
	// Target is the file, command, object or condition that is acted on.
	Target string `json:"target"`
	// Edits lists the details, such as the keys that change. They hold no secrets.
	Edits []string `json:"edits,omitempty"`
	// Diff shows a file's change in unified format. It is printed, and not saved.
	Diff string `json:"diff,omitempty"`
}

// Empty reports whether there is nothing to change.
func (p *Plan) Empty() bool { return len(p.Steps) == 0 }

// Hosts lists the hosts that the step changes, in order.
func (s Step) Hosts() []string {
	var hosts []string
	for _, work := range s.Work {
		hosts = append(hosts, work.Hosts...)
	}
	return hosts
}

// Phases lists the phases of the upgrade, in order.
func Phases() []string {
	return []string{string(steps.Prepare), string(steps.ControlPlane), string(steps.Nodes)}
}
