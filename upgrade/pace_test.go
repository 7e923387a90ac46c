package upgrade

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/okdup/okdup/internal/poll"
)

// failsWith takes a run in which a wait may have to run out, and wants signs of that in its error or the lab's violations.
// The run's limit is also that of the waits before. If one of those gives up on a slow machine, it is repeated with more patience.
func failsWith(t *testing.T, run func(limit time.Duration) (*rehearsal, error), signs ...string) *rehearsal {
	t.Helper()
	for limit := 4 * time.Second; ; limit = min(5*limit, patientWait) {
		r, err := run(limit)
		told := fmt.Sprint(err, r.Violations())
		lacking := slices.DeleteFunc(slices.Clone(signs), func(sign string) bool { return sign != "" && strings.Contains(told, sign) })
		if len(lacking) == 0 {
			return r
		}
		if !ranOut(err) || limit == patientWait {
			t.Fatalf("want %q in: %s", lacking, told)
		}
		t.Logf("with waits of %s: %s", limit, told)
	}
}

func ranOut(err error) bool {
	return errors.Is(err, poll.ErrGaveUp) || strings.Contains(fmt.Sprint(err), "the verification failed")
}
