package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/upgrade"
)

// mostRows keeps a long history, or a pile of requests, from pushing the rest off the screen.
const mostRows = 10

// Status shows a cluster as 'oc get clusterversion' and 'oc get mcp' would, and then what is wrong with it.
func (s Style) Status(status *upgrade.Status) string {
	version := []string{status.Version}
	for _, condition := range status.Conditions {
		version = append(version, condition.Status)
	}
	message := status.Conditions[1].Message
	if available := status.Conditions[0]; available.Status != "True" && !status.Unfinished {
		message = available.Message
	}
	var groups, history [][]string
	for _, g := range status.Groups {
		groups = append(groups, []string{g.Name, g.Config, g.Updated, g.Updating, g.Degraded, count(&g.NodeCount), count(g.ReadyCount), count(g.UpdatedCount), count(&g.DegradedCount)})
	}
	for _, o := range status.History {
		history = append(history, []string{o.Kind, o.Version, o.State, moment(o.Started), moment(o.Ended)})
	}
	text := paragraphs([]string{
		s.clusterName(status.Cluster) + " at " + moment(status.Time) + "\n",
		s.Table("VERSION AVAILABLE PROGRESSING FAILING STATUS", [][]string{append(version, message)}),
		s.Table("GROUP CONFIG UPDATED UPDATING DEGRADED NODES READY UP-TO-DATE FAULTY", groups),
		s.shortTable("HISTORY VERSION STATE STARTED ENDED", history),
		s.shortTable("PENDING PURPOSE SUBJECT REQUESTER FILED", requestRows(status.PendingRequests)),
		statusNotes(status),
		s.Findings(status.Findings),
	})
	return s.Repeating(text, s.recap(status.Findings))
}

func (s Style) clusterName(cluster upgrade.Identity) string {
	return s.Bold("Cluster " + address(cluster))
}

func address(cluster upgrade.Identity) string {
	name := cmp.Or(cluster.URL, "(unknown)")
	if cluster.Lab != "" {
		name += " (lab)"
	}
	return oneLine(name)
}

func (s Style) shortTable(heading string, rows [][]string) string {
	if len(rows) <= mostRows {
		return s.Table(heading, rows)
	}
	return s.Table(heading, rows[:mostRows]) + s.Faint(fmt.Sprintf("and %d more; -o json has them all", len(rows)-mostRows)) + "\n"
}

func statusNotes(status *upgrade.Status) string {
	var b strings.Builder
	if status.Run != "" {
		b.WriteString("Locked by " + oneLine(status.Run) + "\n")
	}
	if len(status.Builds) > 1 {
		var builds []string
		for _, build := range slices.Sorted(maps.Keys(status.Builds)) {
			builds = append(builds, build+" on "+Plural(status.Builds[build], "node"))
		}
		b.WriteString("Builds: " + Names(builds) + "\n")
	}
	if status.Conditions[0].Status == "True" {
		fmt.Fprintf(&b, "Nodes that no group manages: %s\nPending certificate requests: %d\n", cmp.Or(Names(status.UnmanagedNodes), "none"), len(status.PendingRequests))
	}
	if next := status.NextExpiry; next != nil {
		when := "past"
		if left := next.Time.Sub(status.Time); left >= 0 {
			when = "in " + Plural(int(left.Round(24*time.Hour).Hours()/24), "day")
		}
		fmt.Fprintf(&b, "Next certificate expiry: %s (%s), %s on %s\n", moment(next.Time), when, oneLine(next.File), oneLine(next.Host))
	}
	return b.String()
}

func count(n *int) string {
	if n == nil {
		return ""
	}
	return fmt.Sprint(*n)
}

func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

func requestRows(requests []upgrade.CertificateRequest) (rows [][]string) {
	for _, r := range requests {
		rows = append(rows, []string{r.Name, r.Purpose, r.Subject, r.Requester, moment(r.Created)})
	}
	return rows
}

// Renewals shows every request that is about to be approved, and what is left.
func (s Style) Renewals(a *upgrade.Approval) string {
	return paragraphs([]string{s.clusterName(a.Cluster) + "\n", s.Table("APPROVE PURPOSE SUBJECT REQUESTER FILED", requestRows(a.Approved)), s.Findings(a.Findings)})
}
