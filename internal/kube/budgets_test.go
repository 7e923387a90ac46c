package kube

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// The budget's status still allows an eviction, although one of its three pods is leaving already.
func TestSpareCountsThePodsItself(t *testing.T) {
	pod := func(name, app, more string) string {
		return fmt.Sprintf(`{"metadata":{"namespace":"shop","uid":%q,"labels":{"app":%q}%s},"status":{"conditions":[{"type":"Ready","status":"True"}]}}`, name, app, more)
	}
	pods := []string{pod("a", "ledger", ""), pod("b", "ledger", ""), pod("c", "ledger", `,"deletionTimestamp":"2026-01-01T00:00:00Z"`), pod("d", "web", "")}
	ask := func(about string, all ...string) error {
		client := writer(serve(t, func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/shop/pods") {
				fmt.Fprintf(w, `{"items":[%s]}`, strings.Join(all, ","))
				return
			}
			fmt.Fprint(w, `{"items":[{"metadata":{"namespace":"shop","name":"ledger"},"spec":{"selector":{"matchLabels":{"app":"ledger"}}},
				"status":{"disruptionsAllowed":1,"currentHealthy":3,"desiredHealthy":2}}]}`)
		}))
		return client.Spare(t.Context(), new(decodePod(t, about)))
	}
	refused(t, ask(pods[0], pods...), "needs 2 healthy pods, and would be left with 1")
	must(t, ask(pods[3], pods...))
	must(t, ask(pods[0], append(pods, pod("e", "ledger", ""))...))
}
