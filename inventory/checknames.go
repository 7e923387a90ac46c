package inventory

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/inventory/internal/hostrange"
	"github.com/okdup/okdup/inventory/internal/shellwords"
)

const groupOSEv3 = "OSEv3"

// clusterGroups hold the hosts that okdup works on.
var clusterGroups = []string{"masters", "nodes", "etcd"}

var nameInJunk = regexp.MustCompile(`[A-Za-z_]\w*`)

// checkName notes an assignment whose name no playbook can refer to.
func (l *loader) checkName(v *variable, source string) {
	if isName(v.name) {
		return
	}
	plain := strings.TrimSpace(plainText(v.name))
	words := nameInJunk.FindAllString(plain, 3)
	check, fix := checkVariableName, "Write name=value with a name of letters, digits and _, or start the line with # if it is a comment."
	message := fmt.Sprintf("%q is not a valid name, so nothing reads this value", l.quoted(v.at, shownName(v.name)))
	switch match := yamlLine.FindStringSubmatch(source); {
	case plain != v.name && isName(plain):
		check, fix, words = checkInvisible, "Retype the name: "+plain, []string{plain}
	case match != nil:
		fix, words = corrected("Use = in place of the colon", match[1], match[1]+"="+match[2]), match[1:2]
	case len(words) == 2 && words[0] == "export":
		fix = "Remove the word export."
	case !strings.ContainsAny(plain, " \t"):
		// A dash or a dot in place of an underscore.
		if meant := strings.NewReplacer("-", "_", ".", "_").Replace(strings.Trim(plain, `'"$-`)); isName(meant) {
			fix, words = corrected("Write", "", meant), []string{meant}
		}
	}
	l.note(check, v.at, message, fix, l.needsAny(words...))
}

// checkHostPattern notes a first word of a host line that does not name the hosts that were meant.
func (r *fileReader) checkHostPattern(word shellwords.Word, hosts hostrange.Hosts) {
	g, at := r.current, r.at
	inCluster := func() bool { return r.feedsCluster(g) }
	if len(hosts.Names) == 0 {
		r.note(checkEmptyRange, at, fmt.Sprintf("the range %s counts down, so it gives no hosts", shownName(word.Text)), corrected("Write", "", hosts.Forwards), inCluster)
		return
	}
	name := hosts.Names[0]
	if lost := assignedNames(word.Cut); len(lost) > 0 {
		r.note(checkCutValue, at, fmt.Sprintf("the # after %s ends the host line, so Ansible drops %s", shownName(name), shownName(strings.Join(lost, ","))),
			"Remove the #, or put a space before it if it starts a comment.", r.needsAny(lost...))
	}
	if hosts.Port > 65535 {
		r.note(checkHostName, at, fmt.Sprintf("the port of %s is above 65535", shownName(name)), "Correct the port.", inCluster)
	}
	if hostrange.IsAddress(strings.TrimSuffix(name, ".")) {
		return
	}
	variable, _, assigns := strings.Cut(name, "=")
	switch found := hostPlaceholder.FindString(name); {
	case strings.ContainsFunc(name, isInvisible):
		r.note(checkInvisible, at, fmt.Sprintf("an invisible character makes %s one host name", shownName(name)), corrected("Retype it with plain spaces", "", plainText(word.Source)), inCluster)
	case assigns:
		lost := r.needsAny(variable)
		r.note(checkHostName, at, fmt.Sprintf("%s is set in a section of hosts, so Ansible takes the assignment for a host", shownName(variable)),
			"Move it to the end of its host's line, or under [OSEv3:vars].", func() bool { return inCluster() || lost() })
	case found != "":
		r.notePlaceholder(word.Text, found)
	default:
		// With an address of its own, a host may be called anything.
		r.note(checkHostName, at, fmt.Sprintf("%s is not a host name or an address", r.quoted(at, shownName(name))), "Correct the name, or start the line with # if it is a comment.", func() bool {
			h := r.hostsByName[name]
			return inCluster() && h != nil && h.find("ansible_host") == nil && h.find("ansible_ssh_host") == nil
		})
	}
}

// notePlaceholder reports each placeholder once, since an unfilled template has it in every host's name.
func (r *fileReader) notePlaceholder(pattern, found string) {
	if r.placeholders[found] = append(r.placeholders[found], r.current); len(r.placeholders[found]) == 1 {
		r.note(checkPlaceholder, r.at, fmt.Sprintf("the host name %s holds the placeholder %s, which Ansible does not fill in", shownName(pattern), found),
			fmt.Sprintf("Replace %s with the real value, here and on every later line.", found),
			func() bool { return slices.ContainsFunc(r.placeholders[found], r.feedsCluster) })
	}
}

var hostPlaceholder = regexp.MustCompile(`\$\{?\w+\}?|<[^<>=]*>|\{\{[^=]*?\}\}|%+\w+%+`)

// feedsCluster reports whether the group is, or is inside, a group that okdup works on.
func (inv *Inventory) feedsCluster(g *group) bool {
	ancestors, _ := reachable([]*group{g}, func(g *group) []*group { return g.parents })
	return slices.ContainsFunc(ancestors, func(g *group) bool { return slices.Contains(clusterGroups, g.name) })
}

func (l *loader) checkGroups() {
	for _, g := range l.groups {
		if meant := closest(g.name, append([]string{groupOSEv3}, clusterGroups...)); meant != "" && meant != g.name {
			l.checkGroupName(g, meant)
		}
	}
	l.checkOSEv3()
}

func (l *loader) checkGroupName(g *group, meant string) {
	rightful := l.Hosts(meant)
	// node1 beside nodes is a group in its own right, and so is one whose hosts are where they belong.
	numbered := meant != groupOSEv3 && strings.ContainsAny(g.name, "0123456789")
	if numbered || !slices.ContainsFunc(g.members, func(h *Host) bool { return !h.InGroup(meant) }) {
		return
	}
	// Variables reach the hosts under any name, so OSEv3 itself is not needed.
	matters := len(rightful) == 0 && meant != groupOSEv3
	l.note(checkGroupName, g.at, fmt.Sprintf("the hosts of [%s] are not in the group %s, which is the name that counts", shownName(g.name), meant),
		fmt.Sprintf("Rename the group to %s.", meant), func() bool { return matters })
}

// checkOSEv3 notes the cluster's hosts that miss the variables meant for the whole cluster.
func (l *loader) checkOSEv3() {
	parent := l.groupByName[groupOSEv3]
	if parent == nil {
		return
	}
	names := slices.Collect(maps.Keys(parent.inline))
	for _, s := range parent.files {
		names = slices.AppendSeq(names, maps.Keys(s))
	}
	for _, name := range clusterGroups {
		members := l.Hosts(name)
		outside := slices.IndexFunc(members, func(h *Host) bool { return !h.InGroup(groupOSEv3) })
		if outside < 0 || len(names) == 0 {
			continue
		}
		h, fix := members[outside], fmt.Sprintf("Add the line %s under [OSEv3:children].", name)
		if !l.ini[parent.at.File] {
			fix = fmt.Sprintf("Add %s to the children of OSEv3.", name)
		}
		l.note(checkOutsideOSEv3, l.groupByName[name].at, fmt.Sprintf("[%s] is not a child of OSEv3, so %s gets none of OSEv3's variables", name, shownName(h.Name)),
			fix, func() bool {
				return slices.ContainsFunc(names, func(name string) bool { return l.askedOf(h, name)() && h.find(name) == nil })
			})
	}
}
