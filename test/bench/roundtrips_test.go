package bench

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/okdup/okdup/internal/feature/lab"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/upgrade"
)

// A budget covers some pods on each of these workers.
const small = `[OSEv3:children]
masters
etcd
nodes
[OSEv3:vars]
openshift_deployment_type=origin
openshift_hosted_manage_router=false
openshift_hosted_manage_registry=false
openshift_web_console_install=false
[masters]
master.lab.example
[etcd]
master.lab.example
[nodes]
master.lab.example openshift_node_group_name=node-config-master
worker[1:2].lab.example openshift_node_group_name=node-config-compute
`

// growing is small with some bare hosts.
func growing(hosts int) string {
	return fmt.Sprintf("%s[OSEv3:children]\nnew_nodes\n[new_nodes]\nnew[1:%d].lab.example openshift_node_group_name=node-config-compute\n", small, hosts)
}

var workers = []string{"worker1.lab.example", "worker2.lab.example"}

func TestRoundTrips(t *testing.T) {
	if testing.Short() {
		t.Skip("needs three labs")
	}
	if count := tripsToObserve(t); count < 1 || count > 5 {
		t.Errorf("%d round trips in sequence to observe a node, want at most 5", count)
	}
	if trips := tripsWhileCordoned(t); len(trips) < 10 || len(trips) > 25 {
		t.Errorf("%d round trips between cordon and uncordon, want at most 25:\n%s", len(trips), strings.Join(trips, "\n"))
	}
	if trips := tripsToJoin(t); len(trips) < 10 || len(trips) > 30 {
		t.Errorf("%d round trips to add a node, want at most 30:\n%s", len(trips), strings.Join(trips, "\n"))
	}
}

func BenchmarkRoundTrips(b *testing.B) {
	for b.Loop() {
		b.ReportMetric(float64(tripsToObserve(b)), "to-observe")
		b.ReportMetric(float64(len(tripsWhileCordoned(b))), "while-cordoned")
		b.ReportMetric(float64(len(tripsToJoin(b))), "to-join")
	}
	b.ReportMetric(0, "ns/op")
}

// logOf returns okdup's log of some work on a small lab.
func logOf(t testing.TB, release, text string, latency time.Duration, work func(*upgrade.Client) error) string {
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	hosts, dir := filepath.Join(t.TempDir(), "hosts"), t.TempDir()
	must(os.WriteFile(hosts, []byte(text), 0o600))
	inv, err := inventory.Load(inventory.Options{Paths: []string{hosts}})
	must(err)
	running, err := lab.StartWith(t.Context(), inv, dir, lab.Options{Release: release, PodsPerNode: 10, Latency: latency})
	must(err)
	defer running.Close()
	access, err := lab.Open(dir)
	must(err)
	pinned := &upgrade.Lab{ID: access.ID, PrivateKey: access.PrivateKey, Hosts: map[string]upgrade.LabHost{}}
	for name, endpoint := range access.Hosts {
		pinned.Hosts[name] = upgrade.LabHost(endpoint)
	}
	var log bytes.Buffer
	client, err := upgrade.OpenGathering(t.Context(), upgrade.Options{Request: upgrade.Request{Inventory: hosts, BackupDir: t.TempDir()}, Lab: pinned, Log: &log})
	must(err)
	defer client.Close()
	must(work(client))
	return log.String()
}

var (
	commandEntry = regexp.MustCompile(`^(\S+) (\S+) (?:run|upload|download) (.*) -> .* \((\S+)\)$`)
	requestEntry = regexp.MustCompile(`^\S+ \S+ api (\w+ \S+): `)
	changeEntry  = regexp.MustCompile(`^\S+ (\S+) \S+ (?:change: (\w+)|step-done)`)
	podsFromEtcd = regexp.MustCompile(` GET /api/v1/pods\?\S*limit=`)
	podName      = regexp.MustCompile(`namespaces/[^/]+/pods/[^/]+`)
)

// command takes a line for a command or a transfer apart. One within a batch does not count.
func command(line string) []string {
	if strings.Contains(line, " in that batch (") {
		return nil
	}
	return commandEntry.FindStringSubmatch(line)
}

// tripsToObserve is the longest chain of commands that a plan runs on a worker, each after the one before.
// The latency makes those overlap that start together. A busy machine can only part them, so the least counts.
func tripsToObserve(t testing.TB) int {
	log := logOf(t, "3.9", small, 40*time.Millisecond, func(client *upgrade.Client) error {
		plan, err := client.Plan(t.Context())
		if err != nil {
			return err
		}
		return plan.Findings.Err()
	})
	chains, free := make([]int, len(workers)), make([]time.Time, len(workers))
	// Entries are in the order of their ends, and their times are rounded.
	for line := range strings.SplitSeq(log, "\n") {
		if entry := command(line); entry != nil && slices.Contains(workers, entry[2]) {
			began, badTime := time.Parse(time.RFC3339, entry[1])
			took, badDuration := time.ParseDuration(entry[4])
			if badTime != nil || badDuration != nil {
				t.Fatal(line)
			}
			if i := slices.Index(workers, entry[2]); !began.Before(free[i]) {
				chains[i], free[i] = chains[i]+1, began.Add(took-2*time.Millisecond)
			}
		}
	}
	return slices.Min(chains)
}

// tripsWhileCordoned lists the commands, requests and journal entries of the worker that has most. Of a drain,
// which repeats until its pods have gone and evicts them side by side, each kind of request counts once.
// Of the wait for the new kubelet, none does.
func tripsWhileCordoned(t testing.TB) (most []string) {
	log := logOf(t, "3.9", small, 0, func(client *upgrade.Client) error {
		_, err := client.Apply(t.Context(), nil, upgrade.ApplyOptions{})
		return err
	})
	var trips []string
	action, cordoned := "", false
	for line := range strings.SplitSeq(log, "\n") {
		if entry := changeEntry.FindStringSubmatch(line); entry != nil && slices.Contains(workers, entry[1]) {
			switch action = entry[2]; action {
			case "drain":
				trips, cordoned = nil, true
			case "uncordon":
				if cordoned = false; len(trips) > len(most) {
					most = trips
				}
			}
		} else if entry := command(line); entry != nil && cordoned {
			trips = append(trips, entry[3])
		} else if cordoned && podsFromEtcd.MatchString(line) {
			t.Errorf("a worker's turn has the API read every pod from etcd: %s", line)
		} else if entry := requestEntry.FindStringSubmatch(line); entry != nil && cordoned && action != "approve" {
			if kind := podName.ReplaceAllString(entry[1], "POD"); action != "drain" || !slices.Contains(trips, kind) {
				trips = append(trips, kind)
			}
		}
	}
	return most
}

// tripsToJoin lists the same for the turn of a bare host. Of the waits for its kubelet, each kind of request counts once.
func tripsToJoin(t testing.TB) (trips []string) {
	log := logOf(t, "3.11", growing(1), 0, func(client *upgrade.Client) error {
		_, err := client.Nodes(t.Context(), upgrade.NodesOptions{NodeWork: upgrade.NodeWork{Command: upgrade.AddNodes}})
		return err
	})
	_, turn, _ := strings.Cut(log, "claim-host step-started")
	turn, _, _ = strings.Cut(turn, "verifying the cluster")
	for line := range strings.SplitSeq(turn, "\n") {
		if entry := command(line); entry != nil {
			trips = append(trips, entry[3])
		} else if entry := requestEntry.FindStringSubmatch(line); entry != nil && !strings.Contains(line, "watch=true") && !slices.Contains(trips, entry[1]) {
			trips = append(trips, entry[1])
		}
	}
	return trips
}

func TestFactsCostOneTripAndOnlyWhenUsed(t *testing.T) {
	if testing.Short() {
		t.Skip("needs two labs")
	}
	for variable, want := range map[string]int{"unread": 0, "openshift_node_debug_level": 3} {
		text := small + "[OSEv3:vars]\n" + variable + "={{ ansible_processor_vcpus }}\n"
		log := logOf(t, "3.9", text, 0, func(c *upgrade.Client) error { return c.PlanOffline().Findings.Err() })
		trips := slices.DeleteFunc(strings.Split(log, "\n"), func(line string) bool { return command(line) == nil })
		if len(trips) != want {
			t.Errorf("with a fact in %s, opening three hosts takes %d round trips, want %d:\n%s", variable, len(trips), want, log)
		}
	}
}
