// Package offline measures the commands that reach no host, each as a whole process. See docs/development.md.
package offline

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const hosts, variables = 2000, 100

func BenchmarkInventoryList(b *testing.B) {
	const ansible = "/usr/bin/ansible-inventory"
	if _, err := os.Stat(ansible); err != nil {
		b.Skip("Debian's ansible-core is not installed")
	}
	okdup := build(b)
	for _, shape := range []struct {
		name string
		own  int
	}{{"group-variables", 4}, {"host-variables", variables}} {
		b.Run(shape.name, func(b *testing.B) {
			dir := withInventory(b, largeInventory(shape.own))
			var ours, theirs runs
			for b.Loop() {
				// okdup runs on both sides of Ansible's run, so that both meet the same load.
				ours.add(b, 5, dir, "okdup.json", okdup, "inventory", "-i", "hosts", "--list")
				theirs.add(b, 1, dir, "ansible.json", ansible, "-i", "hosts", "--list")
				ours.add(b, 5, dir, "okdup.json", okdup, "inventory", "-i", "hosts", "--list")
			}
			got := hostVariables(b, dir, "okdup.json")
			if diff := cmp.Diff(hostVariables(b, dir, "ansible.json"), got); diff != "" || len(got) != hosts {
				b.Fatalf("%d hosts, and these differences:\n%.2000s", len(got), diff)
			}
			ours.report(b, "okdup")
			theirs.report(b, "ansible")
			b.ReportMetric(median(theirs.wall)/median(ours.wall), "times-faster")
			b.ReportMetric(slices.Max(ours.memory)/slices.Max(theirs.memory), "memory-share")
		})
	}
}

func BenchmarkRender(b *testing.B) {
	okdup := build(b)
	dir := withInventory(b, `
[OSEv3:children]
masters
nodes
[OSEv3:vars]
openshift_deployment_type=origin
[masters]
master1.example.com
[nodes]
master1.example.com openshift_node_group_name=node-config-master-infra
node[1:3].example.com openshift_node_group_name=node-config-compute
`)
	var render, start runs
	for b.Loop() {
		render.add(b, 20, dir, "groups.yaml", okdup, "render", "-i", "hosts")
		start.add(b, 20, dir, "version", okdup, "version")
	}
	if groups := bytes.Count(read(b, dir, "groups.yaml"), []byte("kind: ConfigMap")); groups != 10 {
		b.Fatalf("%d groups were rendered", groups)
	}
	render.report(b, "render")
	b.ReportMetric(median(start.wall), "start-up-ms")
}

// largeInventory puts so many of each host's variables on its line, with values of its own, and the rest in its group.
func largeInventory(own int) string {
	forms := []string{"name_%d=text-%d", "number_%d=%d", `labels_%d="{'zone': 'z%d', 'disks': ['a', 'b']}"`, `template_%d="{{ name_0 }}.%d.example.com"`}
	var text strings.Builder
	text.WriteString("[nodes]\n")
	for h := range hosts {
		fmt.Fprintf(&text, "node%04d.example.com", h)
		for v := range own {
			fmt.Fprintf(&text, " "+forms[v%len(forms)], v, h*variables+v)
		}
		text.WriteString("\n")
	}
	text.WriteString("[nodes:vars]\n")
	for v := own; v < variables; v++ {
		fmt.Fprintf(&text, strings.ReplaceAll(forms[v%len(forms)], `"`, "")+"\n", v, v)
	}
	return text.String()
}

func hostVariables(b *testing.B, dir, file string) map[string]string {
	var list struct {
		Meta struct{ HostVars map[string]json.RawMessage } `json:"_meta"`
	}
	must(b, json.Unmarshal(read(b, dir, file), &list))
	texts := map[string]string{}
	for host, text := range list.Meta.HostVars {
		texts[host] = string(text)
	}
	return texts
}

// runs holds the milliseconds and the peak MiB of each run of one command.
type runs struct {
	wall, cpu, memory []float64
	// exitCode is the one that the command must end with.
	exitCode int
}

// add runs a command in dir. GNU time starts it, since a child of this process would inherit its peak memory.
func (r *runs) add(b *testing.B, times int, dir, outputFile string, args ...string) {
	for range times {
		output, err := os.Create(filepath.Join(dir, outputFile))
		must(b, err)
		var stderr bytes.Buffer
		command := exec.CommandContext(b.Context(), "/usr/bin/time", append([]string{"--quiet", "--format=%M", "--output=peak"}, args...)...)
		command.Dir, command.Stdout, command.Stderr = dir, output, &stderr
		command.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + dir, "LC_ALL=C.UTF-8"}
		began := time.Now()
		if err := command.Run(); command.ProcessState.ExitCode() != r.exitCode {
			b.Fatalf("%s: %v\n%s", command, err, &stderr)
		}
		r.wall = append(r.wall, time.Since(began).Seconds()*1000)
		r.cpu = append(r.cpu, (command.ProcessState.UserTime()+command.ProcessState.SystemTime()).Seconds()*1000)
		kibibytes, err := strconv.ParseFloat(string(bytes.TrimSpace(read(b, dir, "peak"))), 64)
		must(b, err)
		r.memory = append(r.memory, kibibytes/1024)
		must(b, output.Close())
	}
}

func (r *runs) report(b *testing.B, name string) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(r.wall), name+"-ms")
	b.ReportMetric(median(r.cpu), name+"-cpu-ms")
	b.ReportMetric(slices.Max(r.memory), name+"-MiB")
	var load float64
	_, err := fmt.Sscan(string(read(b, "/proc", "loadavg")), &load)
	must(b, err)
	b.ReportMetric(load, "load")
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func build(b *testing.B) string {
	if _, err := os.Stat("/usr/bin/time"); err != nil {
		b.Skip("GNU time is not installed")
	}
	if other := os.Getenv("MEASURED"); other != "" {
		return other
	}
	okdup := filepath.Join(b.TempDir(), "okdup")
	command := exec.CommandContext(b.Context(), "go", "build", "-trimpath", "-o", okdup, "github.com/okdup/okdup/cmd/okdup")
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return okdup
}

func withInventory(b *testing.B, text string) (dir string) {
	dir = b.TempDir()
	must(b, os.WriteFile(filepath.Join(dir, "hosts"), []byte(text), 0o600))
	return dir
}

func read(b *testing.B, dir, file string) []byte {
	b.Helper()
	content, err := os.ReadFile(filepath.Join(dir, file))
	must(b, err)
	return content
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
