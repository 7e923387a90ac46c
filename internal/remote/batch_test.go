package remote

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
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

func TestLongBatchIsSplit(t *testing.T) {
	w := newWorld(t)
	word := strings.Repeat("x", 20_000)
	results, err := w.pool().Host(w.target(w.serve(&server{}))).RunAll(t.Context(), slices.Repeat([]Command{{Args: []string{"printf", word}}}, 9)...)
	if err != nil || len(results) != 9 || string(results[8].Stdout) != word {
		t.Errorf("%d results and %v", len(results), err)
	}
}

func TestBatchWithHalfItsInputRunsNothing(t *testing.T) {
	batch := exec.Command("bash", "-c", batchScript, "batch", "MARK", "2", "echo", "ran", "1", "cat")
	batch.Stdin = strings.NewReader(":\n:aGFs")
	if output, err := batch.Output(); err == nil || len(output) > 0 {
		t.Errorf("it printed %q, and ended with %v", output, err)
	}
}

func TestBatchStopsAtInputThatIsOnlyPartlyDecoded(t *testing.T) {
	batch := exec.Command("bash", "-c", batchScript, "batch", "MARK", "1", "cat", "2", "echo", "ran")
	batch.Stdin = strings.NewReader(":aGFs!!!!\n:\nend")
	output, err := batch.Output()
	if err != nil || !bytes.Contains(output, []byte("MARK1 base64: ")) || bytes.Contains(output, []byte("ran")) {
		t.Errorf("it printed %q, and ended with %v", output, err)
	}
}

func FuzzCutResult(f *testing.F) {
	f.Add([]byte("outM7 whyMrest"))
	f.Fuzz(func(t *testing.T, output []byte) {
		if result, _, rest, ended := cutResult(output, "M"); ended && (!bytes.HasPrefix(output, result.Stdout) || len(rest) >= len(output)) {
			t.Errorf("%q gave %q and left %q", output, result, rest)
		}
	})
}
