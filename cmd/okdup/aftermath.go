package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/report"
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

// waysBack spells out the rollbacks that help after a run has stopped.
func waysBack(c *cli.Context, outcome *upgrade.Outcome) string {
	var b strings.Builder
	for _, way := range outcome.Aftermath.WaysBack {
		command := append(withFlags(c, []string{"okdup", "rollback"}, waysIn...), way.Flags...)
		b.WriteString(report.Harmless(way.Purpose) + ": " + commandWith(c, command, c.IsSet("extra-vars")) + "\n")
	}
	return b.String()
}

// withLimit is a command with another --limit.
func withLimit(command []string, pattern string) []string {
	command = slices.Clone(command)
	if i := slices.Index(command, "--limit"); i >= 0 {
		command = slices.Delete(command, i, i+2)
	}
	return append(command, "--limit", pattern)
}
