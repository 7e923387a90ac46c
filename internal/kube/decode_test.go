package kube

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"

	quickjson "github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

func TestAPodWithATimedTolerationIsRead(t *testing.T) {
	client := NewClient(io.Discard, serveAs(t, serverName, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"items":[{"spec":{"tolerations":[{"key":"node.kubernetes.io/not-ready","effect":"NoExecute","tolerationSeconds":300}]}}]}`)
	}))
	pods, err := List[Pod](t.Context(), client, Pods.In(""), nil)
	must(t, err)
	if seconds := pods[0].Spec.Tolerations[0].TolerationSeconds; seconds == nil || *seconds != 300 {
		t.Errorf("got %v", seconds)
	}
}

// The quicker decoder lacks some of encoding/json's types, and a new field could have one.
func TestBothDecodersReadEveryField(t *testing.T) {
	seeded.Check(t, decodesAlike[Pod])
	seeded.Check(t, decodesAlike[Node])
	seeded.Check(t, decodesAlike[SigningRequest])
}

func decodesAlike[T any](t *rapid.T) {
	text, err := json.Marshal(rapid.Make[T]().Draw(t, "object"))
	must(t, err)
	var want, got T
	must(t, json.Unmarshal(text, &want))
	must(t, quickjson.Unmarshal(text, &got, lenient))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
}
