package upgrade

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/testkit/depth"
	"github.com/okdup/okdup/upgrade/internal/lock"
)

var errDeclined = errors.New("declined")

// prepare runs the first phase, and does something else while the question is open.
func prepare(t *testing.T, client *Client, meanwhile func() error) error {
	options := ApplyOptions{Phase: "prepare", RunOptions: RunOptions{WaitTimeout: patientWait, Confirm: func(*Plan) error { return meanwhile() }}}
	_, err := client.Apply(t.Context(), nil, options)
	return err
}

// locked returns the refusal of a run that would only have asked.
func (r *rehearsal) locked(t *testing.T) string {
	t.Helper()
	err := prepare(t, r.open(t), func() error { return errDeclined })
	if refusal, _ := errors.AsType[diag.Findings](err); len(refusal) == 1 && refusal[0].Check == "lock" {
		return refusal[0].Message
	} else if !errors.Is(err, errDeclined) {
		t.Fatal(err)
	}
	return ""
}

func TestOfTwoRunsThatStartTogetherOneGetsTheLock(t *testing.T) {
	t.Parallel()
	r := rehearse(t, "three-masters.ini")
	results, refused := make(chan error), make(chan struct{})
	for range 2 {
		client := r.open(t)
		go func() { results <- prepare(t, client, func() error { <-refused; return nil }) }()
	}
	machine, _ := os.Hostname()
	if err := <-results; !strings.Contains(fmt.Sprint(err), fmt.Sprintf("on %s (process %d), since 20", machine, os.Getpid())) {
		t.Errorf("the first to end should name the holder: %v", err)
	}
	close(refused)
	if err := <-results; err != nil {
		t.Error(err)
	}
}

func TestTheLockOutlastsAMastersReboot(t *testing.T) {
	depth.Slow(t)
	t.Parallel()
	for _, cluster := range []string{"small.ini", "three-masters.ini"} {
		r := rehearse(t, cluster)
		err := prepare(t, r.open(t), func() error {
			if err := r.Reboot("m1.test"); err != nil {
				return err
			}
			r.await(t, "m1.test", "test -s "+host.LockFile+" && oc get nodes")
			if r.locked(t) == "" {
				t.Errorf("%s: a second run got the lock", cluster)
			}
			return nil
		})
		if err != nil {
			t.Errorf("%s: %v", cluster, err)
		}
	}
}

func TestADeadHoldersLockFreesItself(t *testing.T) {
	t.Parallel()
	r := rehearse(t, "small.ini")
	r.die(t, cut{write: 3}, applyAll)
	if holder := r.locked(t); holder != "" {
		t.Errorf("a closed connection left the lock held: %s", holder)
	}

	// This holder keeps its connection open, and says nothing.
	silent, err := r.open(t).newSession(false).masters()[0].Hold(t.Context(), host.Lock("{}", 6*time.Second))
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	if answer, err := silent.Hear(); !strings.HasPrefix(answer, "held") || r.locked(t) == "" {
		t.Fatalf("the lock is not held: %q, %v", answer, err)
	}
	if _, err := silent.Hear(); err == nil || r.locked(t) != "" {
		t.Errorf("silence did not free the lock: %v", err)
	}
}

func TestHeartbeatsKeepTheLock(t *testing.T) {
	t.Parallel()
	r := rehearse(t, "small.ini")
	client := r.open(t)
	client.lockSilence = 3 * time.Second
	err := prepare(t, client, func() error {
		for range 2 {
			if r.locked(t) == "" {
				t.Error("a second run got the lock")
			}
		}
		return errDeclined
	})
	if !errors.Is(err, errDeclined) {
		t.Error(err)
	}
}

func TestARunThatLosesItsLockStops(t *testing.T) {
	t.Parallel()
	r := rehearse(t, "three-masters.ini")
	before := r.lasting()
	err := prepare(t, r.open(t), func() error {
		holders, err := r.open(t).Unlock(t.Context())
		if len(holders) != 1 || !strings.HasPrefix(holders[0], "'okdup apply' of ") {
			t.Errorf("unlock names %q", holders)
		}
		if holder := r.locked(t); holder != "" {
			t.Errorf("unlock left the lock held: %s", holder)
		}
		return err
	})
	if !errors.Is(err, lock.ErrLost) {
		t.Errorf("got %v", err)
	}
	r.mustBeAsBefore(t, before)
	r.must(t, "m1.test", "test ! -e "+host.StateDir)
}
