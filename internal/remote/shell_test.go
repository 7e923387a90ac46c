package remote

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

func checkBatch(w *world, h *Host, data []byte) {
	t := w.t
	results, err := h.RunAll(t.Context(),
		Command{Args: []string{"cat"}, Stdin: data, SecretOutput: true},
		Command{Args: []string{"true"}, Stdin: data},
		Script("echo", `cat; printf %s "$1"; echo aside >&2`, awkward),
		Script("fail", "echo why >&2; exit 7"),
		Command{Args: []string{"touch", w.path("after the failure")}})
	if e, ok := errors.AsType[*ExitError](err); !ok || e.Code != 7 || e.Stderr != "why" || len(results) != 3 {
		t.Fatalf("%d results and %v, want 3 and exit code 7", len(results), err)
	}
	if !bytes.Equal(results[0].Stdout, data) || string(results[2].Stdout) != awkward || string(results[2].Stderr) != "aside" {
		t.Errorf("%d of %d bytes came back, then %q", len(results[0].Stdout), len(data), results[2])
	}
	if _, err := os.Stat(w.path("after the failure")); err == nil {
		t.Error("the batch went on after a failure")
	}
}

func TestBatchMayBeLongerThanACommandLine(t *testing.T) {
	w := newWorld(t)
	word := strings.Repeat("x", 20_000)
	results, err := w.pool().Host(w.target(w.serve(&server{}))).RunAll(t.Context(), slices.Repeat([]Command{{Args: []string{"printf", word}}}, 9)...)
	if err != nil || len(results) != 9 || string(results[8].Stdout) != word {
		t.Errorf("%d results and %v", len(results), err)
	}
}

func TestBatchThatIsCutShortRunsNothing(t *testing.T) {
	whole := encodeBatch("MARK", []Command{{Args: []string{"echo", "ran"}}, {Args: []string{"cat"}, Stdin: []byte("input")}})
	for length := range len(whole) + 1 {
		sh := exec.Command("bash", "-c", shellScript)
		sh.Stdin = bytes.NewReader(whole[:length])
		if output, _ := sh.Output(); len(output) > 0 != (length >= len(whole)-len("\n")) {
			t.Errorf("of %q it printed %q", whole[:length], output)
		}
	}
}

// FuzzBatch has a real bash read back a word and an input.
func FuzzBatch(f *testing.F) {
	for _, seed := range []string{"", "-n", awkward, "\\c\\0101\\", "\x01\x7f\xff\r\n\n", "'\\''", "a\x00\x001"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		word := strings.ReplaceAll(text, "\x00", "")
		sh := exec.Command("env", "LC_ALL=C", "bash", "-c", shellScript)
		sh.Stdin = bytes.NewReader(encodeBatch("MARK", []Command{{Args: []string{"cat"}, Stdin: []byte(text)}, {Args: []string{"printf", "<%s>", word}}}))
		const success = "MARK\n0 MARK\n"
		if got, err := sh.Output(); err != nil || string(got) != text+success+"<"+word+">"+success {
			t.Errorf("%q came back as %q (%v)", text, got, err)
		}
	})
}

func TestCommandsInARowShareAShell(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s, p := w.serve(&server{maxSessions: 1}), w.pool()
	p.timing.linger = time.Hour
	h := p.Host(w.pinned(s))
	for _, script := range []string{"cd /tmp; umask 777; export LEFT=over; exit 3", "cat", `[[ -z $LEFT && $PWD != /tmp && $(umask) != 0777 ]] && exit 4`} {
		_, err := h.Run(t.Context(), Script("step", script))
		if exit, failed := errors.AsType[*ExitError](err); failed != (script != "cat") || failed && exit.Code < 3 {
			t.Errorf("%s: %v", script, err)
		}
	}
	if s.sessions.Load() != 1 {
		t.Errorf("three commands took %d sessions", s.sessions.Load())
	}
	// The only session that sshd grants is the shell's.
	must(t, h.Download(t.Context(), w.path("key"), io.Discard))
}

func TestDropBetweenCommandsIsMended(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s, p := w.serve(&server{}), w.pool()
	p.timing.linger = time.Hour
	h := p.Host(w.pinned(s))
	for i := range 10 {
		must(t, ping(t, h))
		s.dropAll()
		_, err := h.Run(t.Context(), Script("change", `echo done >>"$1"`, w.path("progress")))
		if err != nil || w.read("progress") != strings.Repeat("done\n", i+1) {
			t.Fatalf("got %v after %q", err, w.read("progress"))
		}
	}
}

func TestKilledShellIsNoAnswer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	h := w.pool().Host(w.pinned(w.serve(&server{})))
	results, err := h.RunAll(t.Context(), Script("first", "true"), Script("second", `echo half way; kill -KILL "$PPID"`), Script("third", "true"))
	wantProblem(t, err, Lost, "may or may not have finished")
	if len(results) != 1 || !strings.Contains(w.log.String(), "out| half way") {
		t.Errorf("%d commands count as done, and the log is\n%s", len(results), w.log.String())
	}
	must(t, ping(t, h))
}
