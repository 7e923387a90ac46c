package kube

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func podJSON(name, version string) string {
	return fmt.Sprintf(`{"metadata":{"namespace":"shop","name":%q,"uid":%[1]q,"resourceVersion":%q},"spec":{"nodeName":"n1"}}`, name, version)
}

// laggingMaster has a cache that stands at version 7, and lacks a pod that etcd has.
type laggingMaster struct {
	*Client
	events    chan string
	etcdReads atomic.Int32
}

func serveLagging(t *testing.T) *laggingMaster {
	m := &laggingMaster{events: make(chan string)}
	m.Client = NewClient(io.Discard, serveAs(t, serverName, func(w http.ResponseWriter, r *http.Request) {
		switch query := r.URL.Query(); {
		case r.Method != http.MethodGet:
		case query.Get("fieldSelector") != "spec.nodeName=n1":
			t.Errorf("%s asks for other nodes' pods", r.URL)
		case query.Has("watch"):
			for event := range m.events {
				fmt.Fprintln(w, event)
				w.(http.Flusher).Flush()
			}
		case query.Get("resourceVersion") == "0":
			fmt.Fprintf(w, `{"metadata":{"resourceVersion":"7"},"items":[%s]}`, podJSON("early", "5"))
		default:
			m.etcdReads.Add(1)
			fmt.Fprintf(w, `{"metadata":{"resourceVersion":"12"},"items":[%s,%s]}`, podJSON("early", "5"), podJSON("late", "8"))
		}
	}))
	t.Cleanup(func() { close(m.events) })
	m.AllowWrites()
	return m
}

func namesOf(pods []Pod) string {
	var names []string
	for _, pod := range pods {
		names = append(names, pod.Metadata.Name)
	}
	return strings.Join(names, " ")
}

func TestALaggingCacheHidesNoPod(t *testing.T) {
	m := serveLagging(t)
	expect := func(since, want string, etcdReads int32) {
		t.Helper()
		pods, err := m.PodsOnSince(t.Context(), "n1", since)
		must(t, err)
		if got := namesOf(pods); got != want || m.etcdReads.Load() != etcdReads {
			t.Fatalf("since %s: got %q after %d reads of etcd, want %q after %d", since, got, m.etcdReads.Load(), want, etcdReads)
		}
	}
	_, err := m.PodsOn(t.Context(), "n1")
	must(t, err)
	expect("7", "early", 0)
	expect("10", "early late", 1)

	m.events <- fmt.Sprintf(`{"type":"ADDED","object":%s}`, podJSON("late", "8"))
	m.events <- fmt.Sprintf(`{"type":"DELETED","object":%s}`, podJSON("early", "11"))
	for end := time.Now().Add(podWatchLife); time.Now().Before(end); time.Sleep(time.Millisecond) {
		if pods, _ := m.PodsOn(t.Context(), "n1"); namesOf(pods) == "late" {
			break
		}
	}
	expect("10", "late", 1)
}

func TestAnEndedPodIsLeavingBeforeTheWatchTells(t *testing.T) {
	for name, end := range map[string]func(*Client, *Pod) error{
		"evicted": func(c *Client, pod *Pod) error { return c.Evict(t.Context(), pod) },
		"deleted": func(c *Client, pod *Pod) error { return c.DeletePod(t.Context(), pod, nil) },
	} {
		m := serveLagging(t)
		before, err := m.PodsOn(t.Context(), "n1")
		must(t, err)
		must(t, end(m.Client, &before[0]))
		after, err := m.PodsOn(t.Context(), "n1")
		must(t, err)
		if before[0].Metadata.DeletionTimestamp != "" || after[0].Metadata.DeletionTimestamp == "" {
			t.Errorf("%s: the pod was leaving at %q before, and at %q after", name, before[0].Metadata.DeletionTimestamp, after[0].Metadata.DeletionTimestamp)
		}
	}
}
