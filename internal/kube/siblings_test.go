package kube

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

func TestListedPodsAreAsSent(t *testing.T) {
	var items string
	client := NewClient(io.Discard, serveAs(t, serverName, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"items":%s}`, items) }))
	seeded.Check(t, func(t *rapid.T) {
		pod := rapid.Custom(func(t *rapid.T) string {
			var words []any
			for range 8 {
				words = append(words, rapid.SampledFrom([]string{"a", "b"}).Draw(t, "word"))
			}
			return fmt.Sprintf(`{"metadata":{"namespace":%q,"labels":{"app":%q},"annotations":{"note":%q},"ownerReferences":[{"name":%q}]},
				"spec":{"nodeName":%q,"containers":[{"image":%q,"resources":{"requests":{"cpu":%q}}}],"volumes":[{"emptyDir":{}}]},"status":{"phase":%q}}`, words...)
		})
		items = "[" + strings.Join(rapid.SliceOfN(pod, 1, 8).Draw(t, "pods"), ",") + "]"
		var plain []plainPod
		must(t, json.Unmarshal([]byte(items), &plain))
		var want []Pod
		for _, pod := range plain {
			want = append(want, Pod(pod))
		}
		got, err := List[Pod](t.Context(), client, Pods.In(""), nil)
		if must(t, err); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}
