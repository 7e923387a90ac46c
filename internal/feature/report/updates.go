package report

import (
	"fmt"

	"github.com/okdup/okdup/upgrade"
)

// Updates lists what okdup can move a cluster to, and then what it cannot.
func (s Style) Updates(u *upgrade.Updates) string {
	var possible, others [][]string
	for _, update := range u.Updates {
		offered := ""
		if update.Offered > 0 {
			offered = fmt.Sprintf("%d of %d", update.Offered, u.Asked)
		}
		if update.Command == "" {
			others = append(others, []string{update.Version, offered, update.Note})
		} else {
			possible = append(possible, []string{update.Version, offered, s.Aim(update.Command), update.Note})
		}
	}
	if u.Version == "" {
		return s.Findings(u.Findings)
	}
	blocks := []string{s.clusterName(u.Cluster) + " is at " + oneLine(u.Version) + "\n", s.Table("UPDATE NODES COMMAND NOTE", possible)}
	if len(possible) == 0 && u.Findings.Err() == nil {
		blocks[1] = "The nodes' repositories have no update that okdup can make.\n"
	}
	if len(others) > 0 {
		blocks = append(blocks, "Not with okdup:\n"+s.Table("VERSION NODES WHY", others))
	}
	return paragraphs(append(blocks, s.Findings(u.Findings)))
}
