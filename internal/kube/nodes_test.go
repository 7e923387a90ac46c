package kube

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/apiserver/apitest"
)

func TestCordonAndLabelsKeepTheRest(t *testing.T) {
	_, client := simulate(t, "{apiVersion: v1, kind: Node, metadata: {name: n1, labels: {kept: a, old: b}}}")
	ctx := t.Context()
	must(t, client.SetNodeLabel(ctx, "n1", "example.com/new", new("")))
	must(t, client.SetNodeLabel(ctx, "n1", "old", nil))
	for _, cordoned := range []bool{true, false} {
		must(t, client.SetUnschedulable(ctx, "n1", cordoned))
		node, err := Find[Node](ctx, client, Nodes.Ref("", "n1").Path())
		must(t, err)
		apitest.Equal(t, "cordoned", node.Spec.Unschedulable, cordoned)
		apitest.Equal(t, "labels", fmt.Sprint(node.Metadata.Labels), "map[example.com/new: kept:a]")
	}
}

func TestEvict(t *testing.T) {
	const manifest = "---\n{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: %s, labels: {app: %[1]s}}, spec: {nodeName: n1, containers: [{name: c, image: i}]}}\n"
	cluster, client := simulate(t, fmt.Sprintf(manifest, "free")+fmt.Sprintf(manifest, "guarded")+
		"---\n{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {namespace: default, name: quorum}, spec: {minAvailable: 1, selector: {matchLabels: {app: guarded}}}}")
	ctx := t.Context()
	pods, err := List[Pod](ctx, client, Pods.In(""), OnNode("n1"))
	must(t, err)
	free, guarded := &pods[0], &pods[1]
	grace := func(name string) int64 {
		return int64(cluster.Get(api.Pods, "default", name).Int("metadata", "deletionGracePeriodSeconds"))
	}

	must(t, client.Evict(ctx, &Pod{Metadata: Meta{Namespace: "default", Name: "gone", UID: "earlier"}}))
	must(t, client.Evict(ctx, &Pod{Metadata: Meta{Namespace: "default", Name: "free", UID: "earlier"}}))
	apitest.Equal(t, "a successor of the same name is left alone", grace("free"), 0)
	must(t, client.Evict(ctx, free))
	apitest.Equal(t, "grace", grace("free"), 30)
	refused(t, client.Evict(ctx, guarded), "disruption budget quorum")
	apitest.Equal(t, "the guarded pod is left alone", grace("guarded"), 0)

	racing := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			w.WriteHeader(http.StatusConflict)
		}
		fmt.Fprintf(w, `{"metadata":{"uid":%q}}`, guarded.Metadata.UID)
	})
	refused(t, writer(racing).Evict(ctx, guarded), "409")
}

func TestManyDrainsShareTheRequestsAtOnce(t *testing.T) {
	var mu sync.Mutex
	open, most := 0, 0
	count := func(n int) {
		mu.Lock()
		defer mu.Unlock()
		open, most = open+n, max(most, open+n)
	}
	client := writer(serve(t, func(http.ResponseWriter, *http.Request) {
		count(1)
		defer count(-1)
		time.Sleep(300 * time.Millisecond)
	}))
	var evicting sync.WaitGroup
	for range 3 * RequestsAtOnce {
		evicting.Go(func() {
			if err := client.Evict(t.Context(), &Pod{Metadata: Meta{Namespace: "default", Name: "web"}}); err != nil {
				t.Error(err)
			}
		})
	}
	if evicting.Wait(); most < 2 || most > RequestsAtOnce {
		t.Errorf("%d evictions were under way at once", most)
	}
}
