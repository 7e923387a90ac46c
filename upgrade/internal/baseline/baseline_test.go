package baseline

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

// stored is what the first release wrote. It has to keep opening.
const stored = `{"apiVersion": "okdup/v1", "kind": "Baseline", "taken": "2026-01-02T03:04:05Z",
 "routes": [{"name": "shop/front", "url": "https://shop.example.com/", "status": 302}],
 "workloads": [{"name": "Deployment shop/front", "ready": 2, "wanted": 3}]}`

func TestParse(t *testing.T) {
	if b, err := Parse([]byte(stored)); err != nil || !b.Routes[0].Answers() || b.Workloads[0] != (Workload{"Deployment shop/front", 2, 3}) {
		t.Errorf("got %+v, %v", b, err)
	}
	if _, err := Parse([]byte(`{"apiVersion": "okdup/v2", "routes": 7}`)); !errors.Is(err, ErrNewer) {
		t.Errorf("a newer format gave %v", err)
	}
	for _, content := range []string{"", "null", "{}", "[]", `{"apiVersion": "okdup/v1", "kind": "Plan"}`} {
		if _, err := Parse([]byte(content)); err == nil || errors.Is(err, ErrNewer) {
			t.Errorf("%q gave %v", content, err)
		}
	}
}

func TestABaselineComesBackWholeOrNotAtAll(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		b := New()
		for _, name := range rapid.SliceOfN(rapid.String(), 0, 5).Draw(t, "names") {
			b.Routes = append(b.Routes, Route{Name: name, URL: name, Status: len(name)})
			b.Workloads = append(b.Workloads, Workload{Name: name, Ready: len(name)})
		}
		content, _ := json.Marshal(b)
		if read, err := Parse(content); err != nil || !cmp.Equal(read, b) {
			t.Fatalf("got %+v, %v", read, err)
		}
		if _, err := Parse(content[:rapid.IntRange(0, len(content)-1).Draw(t, "cut")]); err == nil {
			t.Fatal("a baseline that was cut short was read")
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(stored))
	f.Fuzz(func(t *testing.T, content []byte) {
		if b, err := Parse(content); (b == nil) == (err == nil) {
			t.Errorf("got %v, %v", b, err)
		}
	})
}
