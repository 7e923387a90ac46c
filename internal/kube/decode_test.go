package kube

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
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
	seeded.Check(t, func(t *rapid.T) {
		sent := rapid.Make[plainPod]().Draw(t, "pod")
		sent.Spec.PodSpec = new(rapid.Make[PodSpec]().Draw(t, "spec"))
		text, err := json.Marshal(sent)
		must(t, err)
		var want plainPod
		var got Pod
		must(t, json.Unmarshal(text, &want))
		must(t, quickjson.Unmarshal(text, &got, lenient))
		if diff := cmp.Diff(Pod(want), got); diff != "" {
			t.Fatal(diff)
		}
	})
	seeded.Check(t, decodesAlike[Node])
	seeded.Check(t, decodesAlike[Workload])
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

// plainPod is decoded by its fields alone.
type plainPod Pod

func TestAPodAlwaysHasASpec(t *testing.T) {
	for _, text := range []string{`{"spec":{"hostNetwork":true}}`, `{}`, `{"spec":null}`, `{"spec":{"nodeName":"n1"},"metadata":{"labels":null}}`} {
		var pod Pod
		must(t, json.Unmarshal([]byte(text), &pod))
		if pod.Spec.PodSpec == nil || pod.Spec.HostNetwork != strings.Contains(text, "true") {
			t.Errorf("%s gives %+v", text, pod)
		}
	}
}
