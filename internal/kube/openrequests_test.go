package kube

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"
)

func TestOpenRequestsFollowOneList(t *testing.T) {
	request := func(name, status string) string {
		return fmt.Sprintf(`{"metadata":{"name":%q},"status":{%s}}`, name, status)
	}
	const approved = `"conditions":[{"type":"Approved"}]`
	const signed = approved + `,"certificate":"eA=="`
	var lists atomic.Int32
	events := make(chan string)
	defer close(events)
	client := NewClient(io.Discard, serveAs(t, serverName, func(w http.ResponseWriter, r *http.Request) {
		if query := r.URL.Query(); !query.Has("watch") {
			lists.Add(1)
			// A long list is trusted for longer than this test can take.
			fmt.Fprintf(w, `{"metadata":{"resourceVersion":"7"},"items":[%s`, request("a", ""))
			for i := range 3000 {
				fmt.Fprint(w, ",", request(fmt.Sprint("old", i), signed))
			}
			fmt.Fprint(w, "]}")
		} else if query.Get("resourceVersion") == "7" {
			for event := range events {
				fmt.Fprintln(w, event)
				w.(http.Flusher).Flush()
			}
		}
	}))
	await := func(wantLists int32, want ...string) {
		t.Helper()
		var got []string
		for end := time.Now().Add(20 * time.Second); time.Now().Before(end); time.Sleep(time.Millisecond) {
			open, err := client.OpenRequests(t.Context())
			must(t, err)
			got = nil
			for _, r := range open {
				got = append(got, r.Metadata.Name)
			}
			if slices.Equal(got, want) && lists.Load() == wantLists {
				return
			}
		}
		t.Fatalf("got %q after %d lists, want %q after %d", got, lists.Load(), want, wantLists)
	}
	send := func(kind, object string) { events <- fmt.Sprintf(`{"type":%q,"object":%s}`, kind, object) }

	await(1, "a")
	send("MODIFIED", request("a", approved))
	send("ADDED", request("b", ""))
	await(1, "a", "b")
	send("MODIFIED", request("a", signed))
	await(1, "b")
	send("DELETED", request("b", ""))
	await(1)
	send("ERROR", `{"kind":"Status","status":"Failure","code":410}`)
	await(2, "a")
}
