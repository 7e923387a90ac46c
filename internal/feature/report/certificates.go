package report

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/upgrade"
)

// Certificates has a row for each day and file, so that the certificates of a thousand kubelets take a few.
func (s Style) Certificates(list *upgrade.Certificates) string {
	var rows [][]string
	var hosts []map[string]bool
	index, count := map[string]int{}, map[string]int{}
	for _, c := range list.Certificates {
		count[c.State]++
		place := mainPlace(c)
		row := []string{c.End.Format(time.DateOnly), c.State, certificateName(c, place), "", stoppedBy(c)}
		at, seen := index[fmt.Sprint(row)]
		if !seen {
			at, index[fmt.Sprint(row)] = len(rows), len(rows)
			rows, hosts = append(rows, row), append(hosts, map[string]bool{})
		}
		for _, other := range c.Places {
			if other.Path == place {
				hosts[at][other.Host] = true
			}
		}
	}
	for i, on := range hosts {
		rows[i][3] = Plural(len(on), "host")
		for name := range on {
			if len(on) == 1 {
				rows[i][3] = name
			}
		}
	}
	summary := fmt.Sprintf("%s: %d ended, %d due.\n", Plural(len(list.Certificates), "certificate"), count[upgrade.Ended], count[upgrade.Due])
	text := paragraphs([]string{s.clusterName(list.Cluster) + "\n", s.Table("ENDS STATE CERTIFICATE ON STOPS", rows), s.Findings(list.Findings), summary})
	if len(rows) == 0 {
		return text
	}
	return s.Repeating(text, fmt.Sprintf("The first to end is %s, on %s.\n", oneLine(rows[0][2]), rows[0][0]))
}

// mainPlace has the shortest name, as a CA's own file has among its bundles and kubeconfigs.
func mainPlace(c upgrade.Certificate) string {
	return slices.MinFunc(c.Places, func(a, b upgrade.CertificatePlace) int { return len(path.Base(a.Path)) - len(path.Base(b.Path)) }).Path
}

func certificateName(c upgrade.Certificate, place string) string {
	for _, folder := range []string{"/etc/origin/node/certificates/", "/etc/origin/", "/etc/"} {
		place = strings.TrimPrefix(place, folder)
	}
	switch {
	case !c.Renewable:
		return place + " (not ours)"
	case c.CA:
		return place + " (CA)"
	}
	return place
}

func stoppedBy(c upgrade.Certificate) string {
	if c.CA && c.Renewable {
		return "all that it signed"
	}
	return strings.Join(c.Stops, ", ")
}
