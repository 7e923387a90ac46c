package host

import (
	"context"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/remote"
)

// Gather reads some of the facts of Ansible's setup module, in one round trip. Those that the host does not tell are left out.
func Gather(ctx context.Context, conn *remote.Host) (map[string]pyvalue.Value, error) {
	command := script("gather")
	command.ReadOnly = true
	result, err := conn.Run(ctx, command)
	if err != nil {
		return nil, err
	}
	return parseGathered(string(result.Stdout)), nil
}

// gathered holds the values of each key, in order.
type gathered map[string][]string

func parseGathered(output string) map[string]pyvalue.Value {
	lines := gathered{}
	for line := range strings.Lines(output) {
		key, value, _ := strings.Cut(line, ":")
		key = strings.TrimSpace(key)
		lines[key] = append(lines[key], strings.TrimSpace(value))
	}
	facts := map[string]pyvalue.Value{}
	if name := lines.first("uname -n"); name != "" {
		short, _, _ := strings.Cut(name, ".")
		facts["nodename"] = pyvalue.NewString(name)
		facts["hostname"] = pyvalue.NewString(short)
	}
	if machine := lines.first("uname -m"); machine != "" {
		facts["architecture"] = pyvalue.NewString(machine)
	}
	for key, name := range map[string]string{"MemTotal": "memtotal_mb", "SwapTotal": "swaptotal_mb"} {
		if kibibytes, told := lines.number(key); told {
			facts[name] = pyvalue.NewInt(kibibytes / 1024)
		}
	}
	if p := lines.processors(); p.vcpus > 0 {
		facts["processor_count"] = pyvalue.NewInt(p.sockets)
		facts["processor_cores"] = pyvalue.NewInt(p.cores)
		facts["processor_threads_per_core"] = pyvalue.NewInt(p.threads)
		facts["processor_vcpus"] = pyvalue.NewInt(p.vcpus)
	}
	return facts
}

func (g gathered) first(key string) string {
	if len(g[key]) == 0 {
		return ""
	}
	return g[key][0]
}

func (g gathered) number(key string) (int64, bool) {
	digits, _, _ := strings.Cut(g.first(key), " ")
	n, err := strconv.ParseInt(digits, 10, 64)
	return n, err == nil && n >= 0
}

// topology has the cores of one socket, and the threads of one core.
type topology struct{ sockets, cores, threads, vcpus int64 }

// processors counts as Ansible does, which takes every socket to be like the first.
func (g gathered) processors() topology {
	listed := int64(len(g["processor"]))
	// A paravirtual guest of Xen lacks the flag vme, and shows a topology that is not its own.
	if flags := g.first("flags"); g.first("hypervisor") == "xen" && flags != "" && !strings.Contains(flags, "vme") {
		return topology{sockets: listed, cores: listed, threads: 1, vcpus: listed}
	}
	ids := map[string]bool{}
	for _, id := range g["physical id"] {
		ids[id] = true
	}
	if len(ids) == 0 {
		return topology{sockets: listed, cores: 1, threads: 1, vcpus: listed}
	}
	cores, _ := g.number("cpu cores")
	siblings, _ := g.number("siblings")
	t := topology{sockets: int64(len(ids)), cores: max(cores, 1)}
	t.threads = max(siblings, 1) / t.cores
	t.vcpus = t.sockets * t.cores * t.threads
	return t
}
