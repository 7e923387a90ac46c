package upgrade

import (
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// Plan is what an operator approves: which cluster, and every change that may be made to it. It holds
// no secrets, and once saved no file's content.
type Plan struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Created    time.Time `json:"created"`
	// Offline plans come from the inventory alone, and cannot be applied.
	Offline bool `json:"offline,omitempty"`
	// Partial plans were made while no master answered. They hold only the work that brings one back.
	Partial bool `json:"partial,omitempty"`
	// Rollout plans are for a cluster whose upgrade is over. They change its node groups.
	Rollout bool `json:"rollout,omitempty"`
	// Update is set in a plan that takes a cluster from one build of 3.10 to another.
	Update   *Update       `json:"update,omitempty"`
	Cluster  Identity      `json:"cluster"`
	Request  Request       `json:"request"`
	Findings diag.Findings `json:"findings"`
	Hosts    []Host        `json:"hosts"`
	Versions []Version     `json:"versions"`
	// Diffs show what each node's configuration gains and loses, beyond what every conversion changes. They are not saved.
	Diffs []diag.ConfigDiff `json:"diffs,omitempty"`
	Steps []Step            `json:"steps"`
	// WayBack is set in the plan of a rollback, which is never saved.
	WayBack *WayBack `json:"wayBack,omitempty"`
}

// Update names two builds of 3.10. In a rollback, From is the newer.
type Update struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Identity tells one cluster from another.
type Identity struct {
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
	Name  string   `json:"name"`
	Roles []string `json:"roles"`
	Group string   `json:"group,omitempty"`
	// State is empty if the host was not read.
	State State `json:"state,omitempty"`
	// Build is set during an update, and is the one that the State stands for.
	Build string `json:"build,omitempty"`
}

// Version is what a component runs now, and what it will run.
type Version struct {
	Component string   `json:"component"`
	Hosts     []string `json:"hosts,omitempty"`
	Current   string   `json:"current"`
	Target    string   `json:"target"`
}

// Step is one step of the procedure that has work to do.
type Step struct {
	Phase string `json:"phase"`
	// Stage is shared by the steps that each host goes through in one turn.
	Stage string `json:"stage"`
	Name  string `json:"name"`
	Title string `json:"title"`
	// AtOnce is how many hosts take their turn at a time. It is 0 for a step on the cluster.
	AtOnce int    `json:"atOnce"`
	Work   []Work `json:"work"`
	// Order is the order in which a stage's hosts are expected to start. Only the first step of a stage
	// that takes several out of service at once has it.
	Order []string `json:"order,omitempty"`
	// Apart names the budgets, routers, zones and the like that keep some of those hosts from going together.
	Apart []string `json:"apart,omitempty"`
}

// Work is the changes that a step makes alike on some hosts, or on the cluster if Hosts is empty.
type Work struct {
	Hosts   []string `json:"hosts,omitempty"`
	Changes []Change `json:"changes"`
}

// Change is one write or wait.
type Change struct {
	Action string   `json:"action"`
	Target string   `json:"target"`
	Edits  []string `json:"edits,omitempty"`
	// Diff is not saved.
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
