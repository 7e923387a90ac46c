package inventory

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory/internal/hostrange"
)

const rangeAdvice = "Write a name such as node1.example.com, or a range such as node[01:12].example.com or node-[a:f]."

// fileReader adds the hosts and variables of one inventory file, whatever its syntax.
type fileReader struct {
	*loader
	at Position
	// source is the file's absolute path.
	source string
	// current is the group that hosts are added to.
	current *group
}

type membership struct {
	*Host
	*group
}

func (l *loader) newFileReader(path string) *fileReader {
	source, err := filepath.Abs(path)
	if err != nil {
		source = path
	}
	return &fileReader{loader: l, at: Position{File: path}, source: source, current: l.groupByName[groupUngrouped]}
}

func (r *fileReader) addHosts(hosts hostrange.Hosts, variables scope) error {
	r.entries++
	for _, name := range hosts.Names {
		if err := r.addHost(name, hosts.Port, variables); err != nil {
			return err
		}
	}
	return nil
}

func (r *fileReader) syntaxError(message, fix string) error {
	return refusal(checkSyntax, r.at, message, fix)
}

func (r *fileReader) tooManyHosts() error {
	return refusal(checkLimit, r.at, fmt.Sprintf("the inventory has more than %d hosts", maxHosts), "Check the bounds of its host ranges.")
}

func (r *fileReader) addHost(name string, port int, variables scope) error {
	h := r.hostsByName[name]
	if h == nil {
		if len(r.hosts) == maxHosts {
			return r.tooManyHosts()
		}
		h = &Host{Name: name, Position: r.at, inventory: r.Inventory, source: r.source}
		r.hostsByName[name], r.hosts = h, append(r.hosts, h)
		if port > 0 {
			h.inline = scope{"ansible_port": {name: "ansible_port", value: pyvalue.NewInt(int64(port)), at: r.at}}
		}
	} else if port > 0 && !h.listsPort(port) {
		r.note(checkIgnoredPort, r.at, fmt.Sprintf("Ansible ignores the port of %s here, since the host first appears at %s", shownName(name), h.Position.seenFrom(r.at)),
			fmt.Sprintf("Put :%d after the name at %s.", port, h.Position.seenFrom(r.at)), r.askedOf(h, "ansible_port"))
	}
	if key := (membership{h, r.current}); !r.listed[key] {
		r.listed[key] = true
		h.listedIn, r.current.hosts = append(h.listedIn, r.current), append(r.current.hosts, h)
	}
	if err := r.assignToHost(h, variables); err != nil {
		return err
	}
	// A membership is the dearest thing that a range makes.
	return r.spend(4, r.at)
}

func (h *Host) listsPort(port int) bool {
	v := h.inlineScope()["ansible_port"]
	return v != nil && v.value.String() == strconv.Itoa(port)
}

func (r *fileReader) assignToHost(h *Host, variables scope) error {
	if len(variables) == 0 {
		return nil
	}
	if g := r.groupByName[h.Name]; g != nil {
		return r.assignToNamesake(g, variables)
	}
	// The hosts of a range share their line's variables until another line adds to them.
	if h.inline == nil && h.deferred == nil {
		h.inline, h.sharedEntry = variables, r.entries
		return nil
	}
	work := len(variables)
	if h.sharedEntry > 0 {
		h.inline, h.deferred, h.sharedEntry = maps.Clone(h.inlineScope()), nil, 0
		work += len(h.inline)
	}
	for _, v := range variables {
		if old := h.inline[v.name]; old != nil && old.at == v.at {
			h.inline[v.name] = v // ansible_port after host:port, on one line.
			continue
		}
		r.assign(h.inline, v)
	}
	return r.spend(work, r.at)
}

// assignToNamesake gives a host's variables to the group of the same name, as Ansible does.
func (r *fileReader) assignToNamesake(g *group, variables scope) error {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		v := variables[name]
		r.note(checkHostName, r.at, fmt.Sprintf("%s is both a host and a group, so Ansible gives %s to every host of the group", g.name, shownName(name)),
			"Rename the host, and give its address as ansible_host.",
			func() bool { return v.usedAs(useAny) && (len(g.members) != 1 || g.members[0].Name != g.name) })
		if err := r.assignToGroup(g, v); err != nil {
			return err
		}
	}
	return nil
}

func (r *fileReader) assignToGroup(g *group, v *variable) error {
	if v.name != groupPriority {
		r.assign(g.inline, v)
		return nil
	}
	priority, err := strconv.Atoi(v.value.String())
	if v.value.IsNumber() {
		priority = int(v.value.Float())
	} else if err != nil {
		return r.syntaxError("ansible_group_priority must be an integer", "Write, for example, ansible_group_priority=10")
	}
	g.priority = priority
	return nil
}
