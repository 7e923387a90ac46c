package operation

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/suggest"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/from39"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// This file has what the operations of "okdup nodes" share.

// openOf is the cluster with the journal of the unfinished operation of a kind, or with that of none.
func openOf(c *facts.Cluster, kind journal.Kind) *facts.Cluster {
	if last := c.Journal.History().Of(kind).Last(); last.ID != "" && last.Open() {
		return c.WithJournal(c.Journal.Of(last.ID))
	}
	return c.WithJournal(c.Journal.None())
}

func inTurn(c *facts.Cluster) []*facts.Host {
	return c.Where(func(h *facts.Host) bool { return c.Journal.InAnyTurn(h.Name) })
}

// onNodes is an operation that works on some hosts, and ends with the first run that goes well.
func onNodes(v *target.View, r Request, kind journal.Kind, names []string) *Operation {
	chosen := toSet(names)
	return &Operation{
		View: v, Options: r.Options, Chosen: func(h *facts.Host) bool { return chosen[h.Name] },
		Document: Document{Command: kind.Word(), Hosts: names},
		Checks:   slices.Clone(checks.ControlPlaneHealth),
		Record:   Record{Name: kind.Name(v.RunningRelease().Name), Opening: journal.Entry{Hosts: names}},
		Pending:  func(v *target.View) bool { return v.Journal.Open() },
		End:      ending(journal.Closed),
	}
}

// refuseNodeWork keeps work on nodes from a cluster that is between two states.
func refuseNodeWork(c *facts.Cluster, needsGroups bool) diag.Findings {
	switch open := c.Journal.Span(); {
	case c.RunningRelease() == nil:
		return refusal("release", "the masters run a release that okdup does not know", "reach "+release.Oldest.Name+" with openshift-ansible first")
	case open.ID != "" && len(checks.UnfinishedRollback(c)) > 0:
		return checks.UnfinishedRollback(c)
	case open.ID != "":
		return refusal("order", fmt.Sprintf("the %s %s was begun and is not finished", kindOf(open).noun, open.ID), "finish it first with 'okdup apply', or undo it with 'okdup rollback'")
	case !needsGroups:
		return nil
	case !from39.MastersConverted(c):
		return refusal("release", fmt.Sprintf("this command needs a cluster at %s, and this one's masters are not there yet", release.OneOf(release.WithNodeGroups())),
			"upgrade it first: okdup plan")
	case c.API == nil:
		return refusal("master-health", "the API cannot be read: "+c.APIErr.Error(), "repair the masters first; 'okdup status' says how")
	}
	return nil
}

func listedHost(c *facts.Cluster, name string) *settings.Host {
	if i := slices.IndexFunc(c.Settings.Listed, func(h *settings.Host) bool { return h.Name == name }); i >= 0 {
		return c.Settings.Listed[i]
	}
	return nil
}

func outsider(c *facts.Cluster, name string) *facts.Host {
	if i := slices.IndexFunc(c.Outside, func(h *facts.Host) bool { return h.Name == name }); i >= 0 {
		return c.Outside[i]
	}
	return nil
}

func refuseHost(name, check, message, fix string) diag.Finding {
	return diag.Finding{Check: check, Severity: diag.Error, Host: name, Message: message, Fix: fix, Blocking: true}
}

func unknownHost(c *facts.Cluster, name, fix string) diag.Finding {
	var names []string
	for _, h := range c.Settings.Listed {
		names = append(names, h.Name)
	}
	if meant := suggest.Closest(name, names); meant != "" {
		fix = fmt.Sprintf("did you mean %s?", meant)
	}
	return refuseHost("", "unknown-host", fmt.Sprintf("the inventory has no node named %q", name), fix)
}

func namesOf(hosts []*facts.Host) (names []string) {
	for _, h := range hosts {
		names = append(names, h.Name)
	}
	return names
}

func toSet(names []string) map[string]bool {
	set := map[string]bool{}
	for _, name := range names {
		set[name] = true
	}
	return set
}
