package report

import (
	"cmp"
	"slices"
	"strings"
)

// Table aligns rows under a heading whose columns are parted by spaces. Without rows it is empty.
// In a terminal that is too narrow, the last column wraps, or those that do not fit go under each row.
func (s Style) Table(heading string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	names := strings.Fields(heading)
	cells := [][]string{names}
	for _, row := range rows {
		cells = append(cells, printable(row))
	}
	layout := s.layOut(cells)
	var b strings.Builder
	b.WriteString(s.Bold(layout.align(names[:layout.beside])) + "\n")
	for _, row := range cells[1:] {
		line := layout.align(row[:layout.beside])
		b.WriteString(s.wrapLine(line, layout.starts[layout.beside-1]) + "\n")
		b.WriteString(s.underRow(names[layout.beside:], row[layout.beside:]))
	}
	return b.String()
}

const emptyCell = "-"

func printable(row []string) (cells []string) {
	for _, cell := range row {
		cells = append(cells, cmp.Or(oneLine(cell), emptyCell))
	}
	return cells
}

// layout says where each column starts and ends, and how many of them stand side by side.
type layout struct {
	starts, ends []int
	beside       int
}

func (s Style) layOut(cells [][]string) layout {
	const roomy, tight = 3, 2
	last := len(cells[0]) - 1
	if wide := withGap(cells, roomy); s.fits(wide.ends[last]) {
		return wide
	}
	narrow := withGap(cells, tight)
	if s.fits(narrow.starts[last] + wrappedWidth(cells, last)) {
		return narrow
	}
	for narrow.beside > 1 && !s.fits(narrow.ends[narrow.beside-1]) {
		narrow.beside--
	}
	return narrow
}

func withGap(cells [][]string, gap int) layout {
	l, start := layout{beside: len(cells[0])}, 0
	for column := range l.beside {
		end := start
		for _, row := range cells {
			end = max(end, start+columns(row[column]))
		}
		l.starts = append(l.starts, start)
		l.ends = append(l.ends, end)
		start = end + gap
	}
	return l
}

// wrappedWidth is the least that a column needs to stay readable when it wraps.
func wrappedWidth(cells [][]string, column int) int {
	width := 24
	for _, row := range cells {
		for _, word := range word.FindAllString(row[column], -1) {
			width = max(width, columns(strings.TrimSpace(word)))
		}
	}
	return width
}

func (l layout) align(cells []string) (line string) {
	for i, cell := range cells {
		line += spaces(l.starts[i]-columns(line)) + cell
	}
	return line
}

// underRow names the cells that have no room in their row.
func (s Style) underRow(names, cells []string) string {
	var named []string
	for i, cell := range cells {
		if cell != emptyCell {
			named = append(named, s.Faint(strings.ToLower(names[i])+":")+" "+cell)
		}
	}
	if len(named) == 0 {
		return ""
	}
	return s.Wrap("  "+strings.Join(named, "  ")) + "\n"
}

// indentedTable stands under a heading.
func (s Style) indentedTable(heading string, rows [][]string) string {
	const indent = "  "
	s.width = max(0, s.width-len(indent))
	lines := slices.Collect(strings.Lines(s.Table(heading, rows)))
	return strings.Join(slices.Insert(lines, 0, ""), indent)
}

func oneLine(text string) string { return Harmless(strings.Join(strings.Fields(text), " ")) }
