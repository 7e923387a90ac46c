//go:build e2e

package e2e

import (
	"encoding/json"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/okdup/okdup/diag"
)

// running is an okdup that a test follows by its events.
type running struct {
	c       *cluster
	command *exec.Cmd
	events  *json.Decoder
	// printed is the standard output that has been read.
	printed *strings.Builder
}

// begin starts okdup with -o json. It ends with the test at the latest.
func (c *cluster) begin(args ...string) *running {
	c.t.Helper()
	command := c.Command(c.t.Context(), slices.Concat([]string{"okdup"}, args, []string{"-o", "json"})...)
	command.Stderr = c.t.Output()
	output, err := command.StdoutPipe()
	must(c.t, err)
	must(c.t, command.Start())
	c.t.Cleanup(func() { _ = command.Wait() }) // the test may have waited already
	printed := &strings.Builder{}
	return &running{c, command, json.NewDecoder(io.TeeReader(output, printed)), printed}
}

func (r *running) next() (event diag.Event, more bool) {
	if r.events.Decode(&event) != nil {
		return event, false
	}
	r.c.t.Log(event.Time.Format(time.TimeOnly), event.Type, event.Step, event.Host, event.Message)
	return event, true
}

func (r *running) signal(signal syscall.Signal) {
	r.c.t.Helper()
	must(r.c.t, r.command.Process.Signal(signal))
}

// pauseWhen lets okdup go on until it reports such an event, and freezes it a moment later. Its
// connections stay open, and what it has started on a host runs on.
func (r *running) pauseWhen(wanted func(diag.Event) bool) {
	r.c.t.Helper()
	r.signal(syscall.SIGCONT)
	for event, more := r.next(); !wanted(event); event, more = r.next() {
		if !more {
			r.c.t.Fatalf("okdup ended before the event, with exit status %d:\n%s", r.wait(), r.lastWords())
		}
	}
	r.signal(syscall.SIGSTOP)
}

// pauseAt is pauseWhen for one step on one host. A step of the whole cluster has the host "".
func (r *running) pauseAt(kind diag.EventType, step, host string) {
	r.c.t.Helper()
	r.pauseWhen(func(e diag.Event) bool { return e.Type == kind && e.Step == step && e.Host == host })
}

// pauseBefore is pauseWhen for one change of a step, such as "stop etcd". okdup may get a little further.
func (r *running) pauseBefore(change, step, host string) {
	r.c.t.Helper()
	r.pauseWhen(func(e diag.Event) bool {
		return e.Type == diag.Changing && e.Step == step && e.Host == host && e.Message == change
	})
}

func (r *running) lastWords() string {
	printed := r.printed.String()
	return printed[max(0, len(printed)-4000):]
}

// succeed is wait for a run that must end well.
func (r *running) succeed() {
	r.c.t.Helper()
	if code := r.wait(); code != 0 {
		r.c.t.Fatalf("exit status %d:\n%s", code, r.lastWords())
	}
}

// kill is kill -9.
func (r *running) kill() {
	r.c.t.Helper()
	r.signal(syscall.SIGKILL)
	r.wait()
}

// wait lets okdup run to its end, and returns its exit status.
func (r *running) wait() int {
	_ = r.command.Process.Signal(syscall.SIGCONT) // it may have ended
	for _, more := r.next(); more; _, more = r.next() {
	}
	_ = r.command.Wait() // the status is returned
	return r.command.ProcessState.ExitCode()
}
