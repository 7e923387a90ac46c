package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/testkit/depth"
)

func TestWindowKeepsNodesApart(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("the lab is a process of its own")
	}
	t.Parallel()
	dir := t.TempDir()
	okdup := func(code int, line string) string {
		t.Helper()
		var stderr strings.Builder
		command := exec.Command("okdup", strings.Fields(line)...)
		command.Dir, command.Stderr = dir, &stderr
		stdout, err := command.Output()
		if command.ProcessState.ExitCode() != code {
			t.Fatalf("okdup %s: %v\n%s%s", line, err, stdout, &stderr)
		}
		return string(stdout)
	}
	hosts, err := os.ReadFile("testdata/clusters/zones.ini")
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "zones.ini"), hosts, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	okdup(exitDone, "lab up -i zones.ini --dir lab --nodes 8 --pace 0.002")
	defer okdup(exitDone, "lab down --dir lab")

	plan := okdup(exitDone, "plan -i lab/hosts --lab lab --max-unavailable 6 -v")
	for _, line := range []string{
		"On 7 hosts, the first alone, then 6 at a time: app, infra1, edge1, compute0001.lab.example, infra2 and 2 more",
		"Some wait for each other, to spare: budget shop/storefront, router default/router, zone edge/a",
		"Expected order: app, infra1, edge1, compute0001.lab.example, infra2, edge2, compute0002.lab.example",
	} {
		if !strings.Contains(plan, line+"\n") {
			_, nodes, _ := strings.Cut(plan, "Phase nodes")
			t.Errorf("the plan lacks %q:%.600s", line, nodes)
		}
	}

	// speakers has the host of each event of the workers' phase.
	var speakers []string
	for line := range strings.Lines(okdup(exitDone, "apply --lab lab --yes -o json")) {
		var event diag.Event
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatal(err)
		}
		if event.Phase == "nodes" {
			speakers = append(speakers, event.Host)
		}
	}
	beganDuring := func(a, b string) bool {
		began := slices.Index(speakers, a)
		return slices.Contains(speakers[:began], b) && slices.Contains(speakers[began:], b)
	}
	for pair, together := range map[[2]string]bool{
		{"app", "infra1"}: false, {"infra1", "infra2"}: false, {"edge1", "edge2"}: false, {"compute0001.lab.example", "compute0002.lab.example"}: false,
		{"infra1", "edge1"}: true, {"edge1", "compute0001.lab.example"}: true,
	} {
		if got := beganDuring(pair[0], pair[1]) || beganDuring(pair[1], pair[0]); got != together {
			t.Errorf("%s were out of service together: %t", pair, got)
		}
	}
}
