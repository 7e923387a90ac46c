package loss

import (
	"encoding/json"
	"slices"
)

// Constraints is the kind of an SCC.
const Constraints = "SecurityContextConstraints"

const anyUIDPriority = json.Number("10")

// stockGrants has the users and groups that reconciling adds to each stock SCC.
var stockGrants = map[string][]string{
	"anyuid":           {"system:cluster-admins"},
	"hostaccess":       nil,
	"hostmount-anyuid": {"system:serviceaccount:openshift-infra:pv-recycler-controller"},
	"hostnetwork":      nil,
	"nonroot":          nil,
	"privileged": {
		"system:cluster-admins", "system:nodes", "system:masters", "system:admin", "system:serviceaccount:openshift-infra:build-controller",
	},
	"restricted": {"system:authenticated"},
}

// reconciled reports whether a stock SCC has the default in every field that reconciling resets.
func (c *comparison) reconciled(scc *object) bool {
	_, stock := stockGrants[scc.Name]
	return stock && c.Reconciled[digest(scc.value)]
}

// forgetReset reduces a reconciled SCC to what reconciling keeps: its priority, and the users and groups that people added.
func forgetReset(before, after *object) {
	const description = "kubernetes.io/description"
	if !before.annotated(description) {
		delete(after.meta.Annotations, description)
	}
	if before.body["priority"] == nil && after.Name == "anyuid" && same(after.body["priority"], anyUIDPriority) {
		remove(after.body, "priority")
	}
	for _, scc := range []*object{before, after} {
		scc.body = tree{"priority": scc.body["priority"], "users": scc.body["users"], "groups": scc.body["groups"]}
		for _, field := range []string{"users", "groups"} {
			scc.body[field] = slices.DeleteFunc(list(scc.body, field), func(item any) bool {
				name, _ := item.(string)
				return slices.Contains(stockGrants[scc.Name], name)
			})
		}
	}
}

// madeAgain reports whether a new SCC is a stock one that had been deleted, as reconciling makes it.
func (c *comparison) madeAgain(scc *object) bool {
	if !c.reconciled(scc) {
		return false
	}
	blank := &object{ID: scc.ID, body: tree{}}
	forgetReset(blank, scc)
	c.forgetPrivileges(blank)
	c.forgetPrivileges(scc)
	return same(blank.body, scc.body) && sameNotes(blank, scc)
}
