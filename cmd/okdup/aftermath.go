package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/report"
	"github.com/okdup/okdup/upgrade"
)

// outages opens the last words of a run that leaves something down.
func outages(style report.Style, a upgrade.Aftermath) string {
	var b strings.Builder
	say := func(hosts []string, what string) {
		if len(hosts) > 0 {
			b.WriteString(style.Bold(style.Red("DOWN:")) + " " + what + " " + report.Names(hosts) + "\n")
		}
	}
	etcd, api := "etcd, on", "the API, on"
	if a.NoEtcd {
		etcd = "etcd, on every member:"
	}
	if a.NoAPI {
		api = "the API, on every master:"
	}
	say(a.Etcd, etcd)
	say(a.APIs, api)
	say(a.Nodes, "the node, on")
	if b.Len() == 0 {
		return ""
	}
	return "\n" + b.String()
}

// waysBack lists the rollbacks that help after an apply has stopped, the smallest first.
func waysBack(c *cli.Context, outcome *upgrade.Outcome) string {
	a := outcome.Aftermath
	rollback := func(more ...string) string {
		command := withFlags(c, []string{"okdup", "rollback"}, waysIn...)
		if a.BackTo != "" {
			command = append(command, "--to", a.BackTo)
		}
		return commandWith(c, append(command, more...), c.IsSet("extra-vars")) + "\n"
	}
	if outcome.Update != nil {
		return "To go back to " + report.Harmless(outcome.Update.From) + " instead: " + rollback()
	}
	if len(a.Returnable) > 0 {
		return "To take only " + report.Names(a.Returnable) + " back to 3.9, and leave etcd alone: " + rollback("--limit", strings.Join(a.Returnable, ",")) +
			"As a last resort, to take the whole cluster back and restore etcd: " + rollback()
	}
	unconverted := func(h upgrade.Host) bool { return slices.Contains(h.Roles, "master") && h.State != upgrade.New }
	workersLeft := func(h upgrade.Host) bool { return h.State == upgrade.Old }
	// Between two workers the cluster is stable, and nothing calls for a restore.
	if !a.Down() && !slices.ContainsFunc(outcome.Hosts, unconverted) && slices.ContainsFunc(outcome.Hosts, workersLeft) {
		return ""
	}
	return "To go back to 3.9 instead: " + rollback()
}

// withLimit is a command with another --limit.
func withLimit(command []string, pattern string) []string {
	command = slices.Clone(command)
	if i := slices.Index(command, "--limit"); i >= 0 {
		command = slices.Delete(command, i, i+2)
	}
	return append(command, "--limit", pattern)
}
