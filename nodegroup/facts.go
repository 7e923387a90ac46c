package nodegroup

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory"
)

// CheckFacts is the check of the groups that are made of gathered facts.
const CheckFacts = "gathered-facts"

// entriesForMembers is groupEntries, with each group made of its own members' facts. openshift-ansible takes the
// first master's for all, which sizes a worker's reservations by another machine. Here only a group without members does.
func entriesForMembers(inv *inventory.Inventory, master *inventory.Host) ([]pyvalue.Value, diag.Findings) {
	// Another host stands in for a first master that is lost.
	hosts := slices.Concat(inv.Hosts("masters"), inv.Hosts("nodes"))
	if i := slices.IndexFunc(hosts, (*inventory.Host).HasFacts); i >= 0 {
		master = master.WithFactsOf(hosts[i])
	}
	entries, findings := groupEntries(master)
	if !master.HasFacts() || !master.UsesFacts(groupsVariable) && !master.UsesFacts(crioEditsVariable) {
		return entries, findings
	}
	members := map[string][]*inventory.Host{}
	for _, host := range slices.Concat(inv.Hosts("nodes"), inv.Hosts("new_nodes")) {
		name, _ := host.Peek(groupNameVariable) // assign reports one that cannot be read
		members[name.Written()] = append(members[name.Written()], host)
	}
	for i, entry := range entries {
		if own := members[nameOf(entry)]; len(own) > 0 {
			var faults diag.Findings
			entries[i], faults = sharedEntry(master, entry, own)
			findings = append(findings, faults...)
		}
	}
	return entries, findings
}

func nameOf(entry pyvalue.Value) string {
	name, _ := entry.Get("name")
	return name.Written()
}

// sharedEntry is a group's definition as the facts of its first member make it, and refuses it unless the others agree.
func sharedEntry(master *inventory.Host, entry pyvalue.Value, members []*inventory.Host) (pyvalue.Value, diag.Findings) {
	name := nameOf(entry)
	refusal := func(message, fix string) diag.Findings {
		return diag.Findings{finding(CheckFacts, diag.Error, master.Where(groupsVariable), fmt.Sprintf("group %s: %s", name, message), fix)}
	}
	var first *inventory.Host
	for _, member := range members {
		// A host that could not be read has its own finding.
		if !member.HasFacts() {
			continue
		}
		entries, faults := groupEntries(master.WithFactsOf(member))
		if faults != nil {
			return entry, faults
		}
		i := slices.IndexFunc(entries, func(other pyvalue.Value) bool { return nameOf(other) == name })
		switch {
		case i < 0:
			return entry, refusal("the facts of "+member.Name+" make no group of that name", "keep gathered facts out of the groups' names")
		case first == nil:
			first, entry = member, entries[i]
		case !entries[i].Equal(entry):
			return entry, refusal(fmt.Sprintf("its nodes share one configuration, but the facts of %s and %s make %s", first.Name, member.Name, difference(entry, entries[i])),
				"give each size of machine a group of its own, or round the fact so that they agree")
		}
	}
	if first == nil {
		return entry, refusal("the groups are made of gathered facts, and none of this one's hosts could be read",
			"bring one of them back, or give the facts with -e")
	}
	return entry, nil
}

// difference names the first part of two definitions that differs. It shows no value, which may be a secret.
func difference(a, b pyvalue.Value) string {
	editsA, _ := editEntries(a) // define reports edits that are no list
	editsB, _ := editEntries(b)
	for i := range min(len(editsA), len(editsB)) {
		if key, _ := editsA[i].Get("key"); !editsA[i].Equal(editsB[i]) {
			return "different values of " + key.String()
		}
	}
	return "different labels or edits"
}
