package upgrade

import (
	"errors"
	"time"

	"github.com/okdup/okdup/diag"
)

// DefaultWaitTimeout is how long one wait may take unless RunOptions says otherwise.
const DefaultWaitTimeout = 10 * time.Minute

// RunOptions are those of any run that changes the cluster.
type RunOptions struct {
	WaitTimeout time.Duration
	// Confirm is shown what is left to do, before anything changes. Its error ends the run. It may be nil.
	Confirm func(left *Plan) error
	// Events is called for one event at a time. It may be nil.
	Events func(diag.Event)
}

// Outcome is where a run left the cluster, whether or not it succeeded.
type Outcome struct {
	// Changed is false if the run found nothing to do, or stopped before its first change.
	Changed bool
	// Operation is the id that the journal, the backups and each host's kept originals go by.
	Operation string
	BackupDir string
	Hosts     []Host
	// Cordoned lists the nodes that okdup has cordoned and not yet uncordoned.
	Cordoned []string
	// Aftermath has at most an Outage once the run is Complete.
	Aftermath Aftermath
	// PlanDone is true if the run followed a plan, and left nothing of it to do.
	PlanDone bool
	// Verification is nil unless the run got as far as one.
	Verification *Verification
	// Paused says why the run stopped short of its StopBy, if it did.
	Paused string
	// Refused is the plan that its findings forbid. A rollback's still lists the snapshots.
	Refused *Plan
	// Complete is true once every host is through the operation, and verified.
	Complete bool
	// Wording is that of the operation.
	Wording Wording
	// Rejected is true if a node failed on the configuration that a rollout brought it.
	Rejected bool
	// Notice is what the operator has to know from now on, such as when the nodes need new certificates.
	Notice string
}

// result makes sure that only a run that changed nothing ends with diag.Findings.
func (r *run) result(err error) (*Outcome, error) {
	if _, refused := errors.AsType[diag.Findings](err); err == nil || refused && !r.outcome.Changed {
		return r.outcome, err
	}
	failure := &runError{text: r.secrets.Redact(err.Error()), cause: err}
	if r.outcome.Changed {
		r.emit(diag.Event{Type: diag.RunFailed, Message: failure.text})
	}
	return r.outcome, failure
}

// runError is a failure with its secrets hidden. It never passes for a refusal.
type runError struct {
	text  string
	cause error
}

func (e *runError) Error() string        { return e.text }
func (e *runError) Is(target error) bool { return errors.Is(e.cause, target) }
