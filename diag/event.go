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

// Event is one thing that happened during an apply. It never holds a secret.
type Event struct {
	APIVersion string    `json:"apiVersion"`
	Time       time.Time `json:"time"`
	Type       EventType `json:"type"`
	Phase      string    `json:"phase,omitempty"`
	Step       string    `json:"step,omitempty"`
	Host       string    `json:"host,omitempty"`
	Message    string    `json:"message,omitempty"`
	// Total is how many steps the run expects, counting each host's. Only RunStarted has it.
	Total int `json:"total,omitempty"`
	// SecondsLeft is how long the stage's other nodes are expected to take. Only Estimate has it.
	SecondsLeft int `json:"secondsLeft,omitempty"`
}
