//go:build linux

// Package bench measures okdup on large labs. docs/development.md has the figures.
package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// site is a lab in a process of its own, and a folder to run okdup in.
type site struct {
	b           *testing.B
	binary, dir string
	labProcess  string
}

func build(b *testing.B) string {
	binary := filepath.Join(b.TempDir(), "okdup")
	if output, err := exec.Command("go", "build", "-o", binary, "../../cmd/okdup").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	return binary
}

// onLab grows the example to so many nodes. The work must leave no violation.
func onLab(b *testing.B, binary string, nodes int, flags []string, work func(*site)) {
	s := &site{b: b, binary: binary, dir: b.TempDir()}
	dir := filepath.Join(s.dir, "lab")
	s.mustRun(exec.Command(binary, append([]string{"lab", "up", "--dir", dir, "--nodes", strconv.Itoa(nodes)}, flags...)...))
	defer s.mustRun(exec.Command(binary, "lab", "down", "--dir", dir))
	lines, _ := filepath.Glob("/proc/*/cmdline") // the pattern is well formed
	for _, file := range lines {
		if line, err := os.ReadFile(file); err == nil && bytes.Contains(line, []byte("serve\x00--dir="+dir+"\x00")) {
			s.labProcess = filepath.Dir(file)
		}
	}
	work(s)
}

func (s *site) mustRun(command *exec.Cmd) []byte {
	var stderr bytes.Buffer
	command.Dir, command.Stderr = s.dir, &stderr
	output, err := command.Output()
	if err != nil {
		s.b.Fatalf("%s: %v\n%s\n%s", command, err, output[max(0, len(output)-2000):], stderr.Bytes()[max(0, stderr.Len()-2000):])
	}
	return output
}

// cost is what one command took.
type cost struct {
	output []byte
	wall   time.Duration
	// The CPU time of okdup, of the lab, and of all else on the machine.
	okdup, lab, others time.Duration
	peakBytes          int64
}

// okdup runs a command on the lab, with a hard limit of 1,024 open files. $MEASURED names another revision's binary.
func (s *site) okdup(args ...string) cost {
	command := exec.Command("sh", append(append([]string{"-c", `ulimit -n 1024 && exec "$@"`, "sh", cmp.Or(os.Getenv("MEASURED"), s.binary)}, args...), "-i", "lab/hosts", "--lab", "lab")...)
	lab, all, began := s.labTime(), s.machineTime(), time.Now()
	c := cost{output: s.mustRun(command), wall: time.Since(began)}
	state := command.ProcessState
	c.okdup, c.lab, c.peakBytes = state.UserTime()+state.SystemTime(), s.labTime()-lab, state.SysUsage().(*syscall.Rusage).Maxrss<<10
	c.others = max(0, s.machineTime()-all-c.okdup-c.lab)
	return c
}

func (s *site) labTime() time.Duration { return s.ticks(s.labProcess+"/stat", 13, 14) }

// machineTime leaves out idling and waiting for disks.
func (s *site) machineTime() time.Duration { return s.ticks("/proc/stat", 1, 2, 3, 6, 7, 8) }

// ticks adds up fields that count hundredths of a second.
func (s *site) ticks(file string, fields ...int) (sum time.Duration) {
	text, err := os.ReadFile(file)
	if err != nil {
		s.b.Fatal(err)
	}
	for _, i := range fields {
		count, err := strconv.Atoi(strings.Fields(string(text))[i])
		if err != nil {
			s.b.Fatal(err)
		}
		sum += time.Duration(count) * 10 * time.Millisecond
	}
	return sum
}

func (c cost) report(b *testing.B, nodes int) {
	for unit, value := range map[string]float64{
		"s": c.wall.Seconds(), "okdup-cpu-s": c.okdup.Seconds(), "lab-cpu-s": c.lab.Seconds(), "others-cpu-s": c.others.Seconds(), "MiB": float64(c.peakBytes) / (1 << 20),
	} {
		b.ReportMetric(value, fmt.Sprintf("%d-nodes-%s", nodes, unit))
	}
	b.ReportMetric(0, "ns/op")
}
