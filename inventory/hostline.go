package inventory

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory/internal/hostrange"
	"github.com/okdup/okdup/inventory/internal/shellwords"
)

func (r *iniReader) hostLine(line string) error {
	words, err := shellwords.Split(line, true)
	switch {
	case errors.Is(err, shellwords.ErrBackslash):
		return r.syntaxError("the host line ends with a backslash, but cannot be continued", "Put the host and all its variables on one line.")
	case err != nil:
		return r.syntaxError("a quote on the host line is not closed", "Close the quote on the same line.")
	case len(words) == 0 || words[0].Text == "":
		return r.syntaxError("the host's name is empty", "Start the line with a name or an address.")
	}
	variables, err := r.hostVariables(line, words)
	if err != nil {
		return err
	}
	hosts, err := hostrange.Expand(words[0].Text, maxHosts)
	switch name, _, assigns := strings.Cut(words[0].Text, "="); {
	case errors.Is(err, hostrange.ErrTooMany):
		return r.tooManyHosts()
	case err != nil && assigns && isName(name):
		return r.misplacedVariable(name)
	case err != nil:
		return r.syntaxError(err.Error(), "Write a name such as node1.example.com, or a range such as node[01:12].example.com or node-[a:f].")
	}
	r.checkHostPattern(words[0], hosts)
	for _, name := range hosts.Names {
		if err := r.addHost(name, hosts.Port, variables); err != nil {
			return err
		}
	}
	return nil
}

func (r *iniReader) tooManyHosts() error {
	return refusal(checkLimit, r.at, fmt.Sprintf("the inventory has more than %d hosts", maxHosts), "Check the bounds of its host ranges.")
}

func (r *iniReader) misplacedVariable(name string) error {
	return r.syntaxError(fmt.Sprintf("%s is set in a section of hosts", name), "Move the line under [OSEv3:vars] or another :vars header.")
}

func (r *iniReader) hostVariables(line string, words []shellwords.Word) (scope, error) {
	if len(words) == 1 {
		return nil, nil
	}
	variables := make(scope, len(words)-1)
	for i, word := range words[1:] {
		name, raw, found := strings.Cut(word.Text, "=")
		if !found {
			return nil, r.strayWord(line, words, i+1)
		}
		v, parsed, err := r.parseVariable(name, raw)
		if err != nil {
			return nil, err
		}
		r.checkName(v, word.Source)
		if !r.checkHostWord(v, word) {
			r.checkValue(v, parsed, onHostLine)
		}
		r.assign(variables, v)
	}
	return variables, nil
}

// strayWord explains why word i of a host line has no =.
func (r *iniReader) strayWord(line string, words []shellwords.Word, i int) error {
	message := fmt.Sprintf("word %d of the host line is not name=value", i+1)
	name, start, assigns := strings.Cut(words[i-1].Source, "=")
	first, _, firstAssigns := strings.Cut(words[0].Text, "=")
	switch {
	case firstAssigns && isName(first):
		return r.misplacedVariable(first)
	case strings.HasPrefix(words[i].Source, ";"):
		return r.syntaxError(message+": a ; starts a comment only at the start of a line", "Use # in place of the ;")
	case strings.ContainsAny(line, smartQuotes):
		return r.syntaxError(message+": typographic quotes do not hold a value together", corrected("Use plain quotes", "", plainText(line)))
	case i+1 < len(words) && strings.HasPrefix(words[i+1].Source, "="), assigns && start == "":
		return r.syntaxError(message, "Remove the spaces around the =.")
	case !assigns || !isName(name):
		return r.syntaxError(message, "Put one host on a line, then its variables as name=value, and start a comment with #.")
	}
	parts, depth := []string{start}, bracketBalance(start)
	for _, word := range words[i:] {
		if depth <= 0 && strings.Contains(word.Text, "=") {
			break
		}
		parts, depth = append(parts, word.Source), depth+bracketBalance(word.Source)
	}
	return r.syntaxError(fmt.Sprintf("%s: a space ends the value of %s", message, name),
		corrected("Put the value in quotes", name, onHostLine.spell(name, strings.Join(parts, " "))))
}

func (r *iniReader) addHost(name string, port int, variables scope) error {
	h := r.hostsByName[name]
	if h == nil {
		if len(r.hosts) == maxHosts {
			return r.tooManyHosts()
		}
		h = &Host{Name: name, Position: r.at, inventory: r.Inventory}
		r.hostsByName[name], r.hosts = h, append(r.hosts, h)
		if port > 0 {
			h.inline = scope{"ansible_port": {name: "ansible_port", value: pyvalue.NewInt(int64(port)), at: r.at}}
		}
	} else if old := h.inline["ansible_port"]; port > 0 && (old == nil || old.value.String() != strconv.Itoa(port)) {
		r.note(checkIgnoredPort, r.at, fmt.Sprintf("Ansible ignores the port of %s here, since the host first appears at line %d", shownName(name), h.Position.Line),
			fmt.Sprintf("Put :%d after the name at line %d.", port, h.Position.Line), r.askedOf(h, "ansible_port"))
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

func (r *iniReader) assignToHost(h *Host, variables scope) error {
	if len(variables) == 0 {
		return nil
	}
	if g := r.groupByName[h.Name]; g != nil {
		return r.assignToNamesake(g, variables)
	}
	// The hosts of a range share their line's variables until another line adds to them.
	if h.inline == nil {
		h.inline, h.sharedLine = variables, r.at.Line
		return nil
	}
	work := len(variables)
	if h.sharedLine > 0 {
		h.inline, h.sharedLine = maps.Clone(h.inline), 0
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
func (r *iniReader) assignToNamesake(g *group, variables scope) error {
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
