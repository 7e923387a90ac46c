package report

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// table aligns rows under a heading whose columns are parted by spaces. Without rows it is empty.
func (s Style) table(heading string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	var b strings.Builder
	aligned := tabwriter.NewWriter(&b, 0, 0, 3, ' ', 0)
	fmt.Fprintln(aligned, strings.ReplaceAll(heading, " ", "\t"))
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = oneLine(cell); cells[i] == "" {
				cells[i] = "-"
			}
		}
		fmt.Fprintln(aligned, strings.Join(cells, "\t"))
	}
	aligned.Flush()
	top, rest, _ := strings.Cut(b.String(), "\n")
	return s.Bold(top) + "\n" + rest
}

func oneLine(text string) string { return Harmless(strings.Join(strings.Fields(text), " ")) }
