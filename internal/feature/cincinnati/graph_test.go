package cincinnati

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/testkit/seeded"
)

const twoNodes = `{"nodes": [{"version": "4.1.0"}, {"version": "4.2.0"}]`

func TestParseRefuses(t *testing.T) {
	for content, want := range map[string]string{
		"":                                    "g:1: it is not JSON",
		"{\n\"nodes\": [\n<":                  "g:3: it is not JSON",
		"[]":                                  "g:1: a graph cannot hold a JSON array",
		"{\n\"edges\": [[\"4.1.0\"]]}":        "cannot hold a JSON string",
		"null":                                "no list of nodes",
		`{"kind": "bad", "value": "no such"}`: "a server's refusal, not a graph: bad: no such",
		`{"nodes": [{"version": "4.1"}]}`:     `node 0 has "4.1"`,
		`{"nodes": [{"version": "4.1.0"}, {"version": "4.1.0"}]}`:                           "node 1 repeats",
		twoNodes + `, "edges": [[0, 2]]}`:                                                   "edge 0 is not a pair",
		twoNodes + `, "edges": [[0, 1], [-1, 0]]}`:                                          "edge 1 is not a pair",
		twoNodes + `, "edges": [[1]]}`:                                                      "edge 0 is not a pair",
		twoNodes + `, "edges": [[null, 1]]}`:                                                "edge 0 is not a pair",
		twoNodes + `, "conditionalEdges": [{"edges": [{"from": "4.1.0", "to": "4.3.0"}]}]}`: "no node has one of these",
	} {
		if _, err := Parse("g", []byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
}

func TestTheFirstKnownRuleDecides(t *testing.T) {
	const always, query, novel = `{"type": "Always"}`, `{"type": "PromQL", "promql": {"promql": "up"}}`, `{"type": "Novel"}`
	for rules, want := range map[string]Verdict{always: No, query: Unknown, novel + "," + always: No, query + "," + always: Unknown} {
		g, err := Parse("g", []byte(twoNodes+`, "edges": [[0, 1]], "conditionalEdges": [{"edges": [{"from": "4.1.0", "to": "4.2.0"}], "risks": [{"matchingRules": [`+rules+`]}]}]}`))
		if err != nil {
			t.Fatal(err)
		}
		if got := g.direct("4.1.0"); len(got) != 1 || got[0].Recommended != want {
			t.Errorf("%s: got %+v, want %s", rules, got, want)
		}
	}
}

func TestAnUpdateWithAnUndecidableRiskIsDropped(t *testing.T) {
	edge := func(risks string) string {
		return `{"edges": [{"from": "4.1.0", "to": "4.2.0"}], "risks": [` + risks + `]}`
	}
	const always, novel = `{"matchingRules": [{"type": "Always"}]}`, `{"matchingRules": [{"type": "Novel"}]}`
	for edges, want := range map[string]int{
		edge(novel): 0, edge(`{}`): 0, edge(`{"matchingRules": [{"type": "PromQL"}]}`): 0, edge(always + "," + novel): 0,
		edge(novel) + "," + edge(always): 1, edge(always) + "," + edge(novel): 1, edge(always) + "," + edge(always): 0,
	} {
		g, err := Parse("g", []byte(twoNodes+`, "edges": [[0, 1]], "conditionalEdges": [`+edges+`]}`))
		if err != nil {
			t.Fatal(err)
		}
		if got, dropped := g.direct("4.1.0"), g.releases["4.1.0"].dropped; len(got) != want || len(dropped) != 1-want {
			t.Errorf("%s: got %+v and dropped %v, want %d updates", edges, got, dropped, want)
		}
	}
}

// Each path is held against every other way through a small graph, cycles included.
func TestPathIsTheCheapest(t *testing.T) {
	const size = 6
	name := func(i int) string { return fmt.Sprintf("4.%d.0", i) }
	seeded.Check(t, func(t *rapid.T) {
		nodes, plain, conditional := []any{}, [][2]int{}, []any{}
		kinds := map[[2]int]string{}
		for from := range size {
			nodes = append(nodes, map[string]string{"version": name(from)})
			for to := range size {
				kind := rapid.SampledFrom([]string{"", "", "", "plain", "Always", "PromQL"}).Draw(t, "edge")
				if kinds[[2]int{from, to}] = kind; kind == "plain" {
					plain = append(plain, [2]int{from, to})
				} else if kind != "" {
					conditional = append(conditional, json.RawMessage(fmt.Sprintf(`{"edges": [{"from": %q, "to": %q}], "risks": [{"matchingRules": [{"type": %q, "promql": {"promql": "up"}}]}]}`, name(from), name(to), kind)))
				}
			}
		}
		best := -1
		var walk func(way []int, price int)
		walk = func(way []int, price int) {
			at := way[len(way)-1]
			if at == size-1 && (best < 0 || price < best) {
				best = price
			}
			for to := range size {
				if kind := kinds[[2]int{at, to}]; kind != "" && !slices.Contains(way, to) {
					walk(append(slices.Clone(way), to), price+map[string]int{"plain": 1, "PromQL": 11, "Always": 101}[kind])
				}
			}
		}
		walk([]int{0}, 0)

		content, err := json.Marshal(map[string]any{"nodes": nodes, "edges": plain, "conditionalEdges": conditional})
		if err != nil {
			t.Fatal(err)
		}
		g, err := Parse("g", content)
		if err != nil {
			t.Fatal(err)
		}
		answer, err := g.Path(name(0), name(size-1))
		if err != nil {
			t.Fatal(err)
		}
		at, price := name(0), 0
		for _, step := range answer.Updates {
			if step.From != at {
				t.Fatalf("the path has a gap: %+v", answer.Updates)
			}
			at, price = step.Version, price+map[Verdict]int{Yes: 1, Unknown: 11, No: 101}[step.Recommended]
		}
		if recommended := best > 0 && best < 10; price != max(best, 0) || best > 0 && at != answer.To || recommended != (answer.Findings.Err() == nil) {
			t.Fatalf("got %+v at %d, and the cheapest way costs %d", answer, price, best)
		}
	})
}

func TestLoadAsksAService(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch query := r.URL.Query(); {
		case r.Header.Get("Accept") != "application/json":
			w.WriteHeader(http.StatusNotAcceptable)
		case !query.Has("channel"):
			http.Error(w, `{"kind": "missing_params", "value": "channel is missing"}`, http.StatusBadRequest)
		case query.Get("channel") == "stable-4" && query.Get("token") == "hush":
			fmt.Fprint(w, twoNodes+"}")
		case query.Get("channel") == "cut":
			panic(http.ErrAbortHandler)
		default:
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer server.Close()
	address := strings.Replace(server.URL, "//", "//me:hush@", 1) + "/graph?token=hush"
	if g, err := Load(t.Context(), address, url.Values{"channel": {"stable-4"}}); err != nil || len(g.releases) != 2 {
		t.Fatalf("got %v, %v", g, err)
	}
	_, err := Load(t.Context(), address, nil)
	if findings, _ := errors.AsType[diag.Findings](err); len(findings) != 1 || !strings.Contains(findings[0].Fix, "--channel") || !strings.HasSuffix(err.Error(), "/graph: the server answers 400 Bad Request: channel is missing") {
		t.Errorf("without a channel: %v", err)
	}
	for channel, want := range map[string]string{"other": "answers 502", "cut": "does not answer"} {
		_, err := Load(t.Context(), address, url.Values{"channel": {channel}})
		if _, refused := errors.AsType[diag.Findings](err); err == nil || refused || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("got %v, want a failure that %s and hides the credentials", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(twoNodes + `, "edges": [[0, 1], [1, 0]], "conditionalEdges": [{"edges": [{"from": "4.1.0", "to": "4.2.0"}], "risks": [{"matchingRules": [{"type": "Always"}]}]}]}`)
	f.Fuzz(func(t *testing.T, content string) {
		g, err := Parse("g", []byte(content))
		if err != nil {
			return
		}
		for from := range g.releases {
			for _, update := range g.direct(from) {
				if answer, err := g.Path(from, update.Version); err != nil || len(answer.Updates) == 0 {
					t.Fatalf("no path along the edge %+v: %v", update, err)
				}
			}
		}
	})
}
