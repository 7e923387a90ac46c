package journal

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/okdup/okdup/diag"
)

// parseEvents takes "OPERATION EVENT" for each entry.
func parseEvents(t *testing.T, lines ...string) State {
	t.Helper()
	var content []byte
	for i, line := range lines {
		operation, event, _ := strings.Cut(line, " ")
		entry := Entry{APIVersion: diag.APIVersion, Sequence: i + 1, Time: time.Unix(int64(i+1), 0), Operation: operation, Event: Event(event)}
		if entry.Event == BackedUp || entry.Event == RollbackBegun && kindOf(operation) == Conversion {
			entry.Backup = &Backup{}
			entry.Backup.Path = "etcd.db"
		}
		text, err := json.Marshal(entry)
		if err != nil {
			t.Fatal(err)
		}
		content = append(append(content, text...), '\n')
	}
	state, err := Parse(Copy{"m1", content})
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func TestASnapshotAloneHidesNoOpenOperation(t *testing.T) {
	state := parseEvents(t, "upgrade-1 opened", "upgrade-1 closed", "update-2 opened", "upgrade-1 backed-up")
	if state.Operation() != "update-2" || state.History()[0].Open() {
		t.Errorf("open: %q in %+v", state.Operation(), state.History())
	}
}

func TestARestoreRollsBackWhatCameAfter(t *testing.T) {
	state := parseEvents(t, "upgrade-1 opened", "upgrade-1 closed", "update-2 opened", "upgrade-1 rollback-begun", "upgrade-1 rolled-back")
	if standing := state.History().Standing(); state.Open() || len(standing) > 0 {
		t.Errorf("open: %q, standing: %+v", state.Operation(), standing)
	}
	if last := state.History().LastWorkedOn(); last.ID != "upgrade-1" {
		t.Errorf("last worked on: %s", last.ID)
	}
}

func TestARollbackThatIsGivenUpLeavesTheOperationOpen(t *testing.T) {
	state := parseEvents(t, "update-1 opened", "update-1 closed", "update-1 rollback-begun", "update-1 rollback-given-up")
	if !state.Open() || state.Rollback() != nil || !state.WasClosed() {
		t.Errorf("open: %t, rollback: %v", state.Open(), state.Rollback())
	}
}
