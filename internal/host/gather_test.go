package host

import (
	"fmt"
	"strings"
	"testing"
)

// cpuInfo has the lines of an x86 kernel, in its order.
func cpuInfo(sockets, cores, threads int, flags string) string {
	var text strings.Builder
	for i := range sockets * cores * threads {
		fmt.Fprintf(&text, "processor\t: %d\nphysical id\t: %d\nsiblings\t: %d\ncore id\t\t: %d\ncpu cores\t: %d\nflags\t\t: %s\n\n",
			i, i%sockets, cores*threads, i/sockets%cores, cores, flags)
	}
	return text.String()
}

func TestProcessorsAreCountedAsAnsibleDoes(t *testing.T) {
	const xen = "hypervisor: xen\n"
	for name, c := range map[string]struct{ output, want string }{
		"two sockets with threads": {cpuInfo(2, 6, 2, "fpu vme"), "2 6 2 24"},
		"a socket for each":        {cpuInfo(4, 1, 1, "fpu vme"), "4 1 1 4"},
		"no topology":              {"processor : 0\ncpu : POWER8\n\nprocessor : 1\ncpu : POWER8\n", "2 1 1 2"},
		"Xen with its hardware":    {xen + cpuInfo(1, 2, 2, "fpu vme"), "1 2 2 4"},
		"paravirtual Xen":          {xen + cpuInfo(1, 2, 2, "fpu"), "4 4 1 4"},
		"nothing told":             {"", "None None None None"},
	} {
		f := parseGathered(c.output)
		got := fmt.Sprint(f["processor_count"], " ", f["processor_cores"], " ", f["processor_threads_per_core"], " ", f["processor_vcpus"])
		if got != c.want {
			t.Errorf("%s: sockets, cores, threads and processors are %s, want %s", name, got, c.want)
		}
	}
}

func TestGather(t *testing.T) {
	out, err := run(t, script("gather"), programs{
		"uname": `case $1 in -n) echo n1.example.com ;; -m) echo x86_64 ;; esac`,
		"cat":   `[ "$1" = /proc/meminfo ] && printf 'MemTotal:       16265856 kB\nSwapTotal:       2097148 kB\n'`,
	})
	must(t, err)
	got := map[string]string{}
	for name, value := range parseGathered(out) {
		got[name] = value.String()
	}
	same(t, map[string]string{"hostname": "n1", "nodename": "n1.example.com", "architecture": "x86_64", "memtotal_mb": "15884", "swaptotal_mb": "2047"}, got)
}
