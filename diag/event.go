package diag

import "time"

// EventType says what happened.
type EventType string

// A step on one host, or on the cluster, starts, reports its changes and waits, and is done or failed.
const (
	RunStarted  EventType = "run-started"
	StepStarted EventType = "step-started"
	Changing    EventType = "change"
	Waiting     EventType = "waiting"
	Notice      EventType = "notice"
	StepDone    EventType = "step-done"
	StepFailed  EventType = "step-failed"
	// Estimate follows each node of a rolling stage but the last.
	Estimate EventType = "estimate"
	// RunPaused says why a run with a time limit ends early. RunFinished follows it.
	RunPaused   EventType = "run-paused"
	RunFinished EventType = "run-finished"
	RunFailed   EventType = "run-failed"
)

// Event is one thing that happened during an apply or a rollback. It never holds a secret.
type Event struct {
	// APIVersion is the format, which later releases only add to.
	APIVersion string `json:"apiVersion"`
	// Time is when it happened, in UTC.
	Time time.Time `json:"time"`
	// Type says what happened. A step starts, reports its changes and waits, and is done or failed.
	Type EventType `json:"type"`
	// Phase is the part of the procedure that the step belongs to.
	Phase string `json:"phase,omitempty"`
	// Step is the step's name, as in the plan.
	Step string `json:"step,omitempty"`
	// Host is absent for a step on the cluster as a whole.
	Host string `json:"host,omitempty"`
	// Message is for people, and its wording may change.
	Message string `json:"message,omitempty"`
	// Total is how many steps the run expects, counting each host's. Only run-started has it.
	Total int `json:"total,omitempty"`
	// SecondsLeft is how long the stage's other nodes are expected to take. Only an estimate has it.
	SecondsLeft int `json:"secondsLeft,omitempty"`
	// Down is what the run leaves out of service. Only the last event of a command's stream has it, and only if there is any.
	Down *Down `json:"down,omitempty"`
}

// Down names the hosts on which a service is down, or could not be seen to work.
type Down struct {
	// Etcd lists the members that are not part of a quorum.
	Etcd []string `json:"etcd,omitempty"`
	// APIs lists the masters whose API is not ready.
	APIs []string `json:"apis,omitempty"`
	// Nodes lists the hosts whose node is not running, or not Ready.
	Nodes []string `json:"nodes,omitempty"`
}
