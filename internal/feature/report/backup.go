package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/okdup/okdup/upgrade"
)

// Backup says what a backup holds, and what it lacks.
func (s Style) Backup(backup *upgrade.Backup) string {
	var b strings.Builder
	b.WriteString(s.Bold("Backup of "+address(backup.Cluster)) + " in " + Path(backup.Dir) + "\n")
	var hosts []string
	for _, file := range backup.Files {
		if file.Kind == "config" {
			hosts = append(hosts, file.Host)
			continue
		}
		fmt.Fprintf(&b, "  %s: revision %d, %s, from %s\n", Harmless(file.Path), file.Revision, Plural(file.Keys, "key"), Harmless(file.Host))
	}
	if len(hosts) > 0 {
		fmt.Fprintf(&b, "  the configuration of %s: %s\n", Plural(len(hosts), "host"), Names(hosts))
	}
	verdict := s.Green("Every file was read through, and matches its checksum.")
	if !backup.Whole {
		verdict = s.Red("The backup is not whole.")
	}
	for _, dir := range backup.Removed {
		verdict += "\nRemoved " + Harmless(Path(dir))
	}
	return paragraphs([]string{b.String(), s.Findings(Brief(backup.Findings)), verdict + "\n"})
}

// Snapshots lists those that a rollback can choose from. It is empty for any other plan.
func (s Style) Snapshots(plan *upgrade.Plan) string {
	back := plan.WayBack
	if back == nil || back.Operation == "" {
		return ""
	}
	var b strings.Builder
	b.WriteString(s.Bold("Rollback of "+Harmless(back.Operation)) + "\n")
	var rows [][]string
	for _, snapshot := range back.Snapshots {
		when := "after a master had changed"
		if snapshot.BeforeMasters {
			when = "before any master changed"
		}
		if snapshot.Path == back.Restores {
			when += ": to be restored"
		}
		rows = append(rows, []string{snapshot.Path, age(plan.Created.Sub(snapshot.Taken)), fmt.Sprint(snapshot.Revision), fmt.Sprint(snapshot.Keys), when})
	}
	b.WriteString(s.indentedTable("SNAPSHOT AGE REVISION KEYS TAKEN", rows))
	if back.Restores == "" && plan.Wording.Headline == "" && plan.Findings.Err() == nil {
		b.WriteString("  etcd is left as it is.\n")
	}
	return b.String()
}

func age(d time.Duration) string {
	switch minutes := int(max(d, 0).Minutes()); {
	case minutes < 60:
		return fmt.Sprintf("%dm", minutes)
	case minutes < 48*60:
		return fmt.Sprintf("%dh%02dm", minutes/60, minutes%60)
	default:
		return fmt.Sprintf("%dd", minutes/60/24)
	}
}
