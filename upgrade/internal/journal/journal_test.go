package journal

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/testkit/seeded"
)

const opened = `{"apiVersion":"okdup/v1","sequence":1,"time":"2026-03-01T22:04:11Z","operation":"upgrade-3.10-1","event":"opened"}` + "\n"

func TestDamageIsRefusedByLine(t *testing.T) {
	for line, want := range map[string]string{
		strings.Replace(opened, "okdup/v1", "okdup/v2", 1):           `has the format "okdup/v2"`,
		`{"apiVersion":"okdup/v2","sequence":"two"}`:                 `has the format "okdup/v2"`,
		strings.Replace(opened, `"opened"`, `"teleported"`, 1):       "does not know",
		strings.Replace(opened, `"opened"`, `"backed-up"`, 1):        "damaged",
		strings.Replace(opened, "upgrade-3.10-1", "../../etc", 1):    "damaged",
		strings.Replace(opened, ":1,", ":1;", 1):                     "damaged",
		strings.Replace(opened, "upgrade-3.10-1", "patch-3.10-1", 1): "whose kind this okdup does not know",
		"{}":      "damaged",
		"garbage": "damaged",
	} {
		_, err := Parse(Copy{"m1", []byte(opened)}, Copy{"m2", []byte(opened + line)})
		got, _ := errors.AsType[diag.Findings](err)
		if len(got) != 1 || got[0].Host != "m2" || got[0].Line != 2 || !strings.Contains(got[0].Message, want) {
			t.Errorf("%s: got %v, want %q at m2's line 2", line, err, want)
		}
	}
}

// Each entry reaches most masters whole, and may be cut short or missing on another.
func TestMostCopiesTellTheWholeStory(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		var files [3]bytes.Buffer
		write := func(_ context.Context, line []byte) error {
			unlucky := rapid.IntRange(0, 2).Draw(t, "master")
			for i := range files {
				if i == unlucky {
					files[i].Write(line[:rapid.IntRange(0, len(line)).Draw(t, "written")])
				} else {
					files[i].Write(line)
				}
			}
			return nil
		}
		written, err := Begin(t.Context(), State{}, "upgrade-1", Entry{}, write)
		if err != nil {
			t.Fatal(err)
		}
		kinds := []Event{TurnBegun, TurnEnded, StepDone, Cordoned, Uncordoned, ReturnBegun, Returned}
		for range rapid.IntRange(0, 20).Draw(t, "entries") {
			entry := Entry{Event: rapid.SampledFrom(kinds).Draw(t, "event"), Host: rapid.SampledFrom([]string{"a", "é"}).Draw(t, "host")}
			if err := written.Record(t.Context(), entry); err != nil {
				t.Fatal(err)
			}
		}
		read, err := Parse(Copy{"m1", files[0].Bytes()}, Copy{"m2", files[1].Bytes()}, Copy{"m3", files[2].Bytes()})
		if err != nil {
			t.Fatal(err)
		}
		for _, kind := range kinds {
			if got, want := read.Hosts(kind), written.Hosts(kind); !slices.Equal(got, want) {
				t.Errorf("%s: got %v, want %v", kind, got, want)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(opened + opened[:40]))
	f.Fuzz(func(t *testing.T, content []byte) {
		if j, err := Parse(Copy{"m1", content}); err == nil && strings.Contains(j.Operation(), "/") {
			t.Errorf("the operation %q would lead out of its folder", j.Operation())
		}
	})
}
