package report

import (
	"fmt"
	"strings"

	"github.com/okdup/okdup/internal/feature/okd4/bundles"
)

// BundleCheck shows what would become of each version in each channel, and then the findings.
func (s Style) BundleCheck(r *bundles.Report) string {
	var blocks []string
	for _, p := range r.Packages {
		var rows [][]string
		for _, channel := range p.Channels {
			for _, v := range channel.Versions {
				held := map[bool]string{true: "yes", false: "no"}[v.InCatalog]
				rows = append(rows, []string{channel.Name, v.Name, v.Catalogs, v.MaxOpenShiftVersion, held, fate(channel, v)})
			}
		}
		if len(rows) > 0 {
			blocks = append(blocks, fmt.Sprintf("Package %s in the catalog of OKD %s (%s):\n", oneLine(p.Name), r.To, p.UpdateGraph)+
				s.Table("CHANNEL BUNDLE RANGE MAXIMUM PUBLISHED UPDATE", rows))
		}
	}
	return paragraphs(append(blocks, s.Findings(r.Findings)))
}

func fate(channel bundles.Channel, v bundles.Version) string {
	switch {
	case v.Stranded:
		return "stranded"
	case v.Name == channel.Head:
		return "head"
	}
	return v.UpdatesTo
}

// BundleDot draws each channel for Graphviz, with arrows from the old version to the new.
func BundleDot(r *bundles.Report) string {
	var b strings.Builder
	fmt.Fprintf(&b, "digraph catalog {\n  label=%s;\n  rankdir=LR;\n  node [shape=box];\n", dotString("OKD "+r.To))
	n := 0
	for _, p := range r.Packages {
		for _, channel := range p.Channels {
			n++
			fmt.Fprintf(&b, "  subgraph cluster_%d {\n    label=%s;\n", n, dotString(p.Name+": "+channel.Name))
			drawChannel(&b, n, channel)
			b.WriteString("  }\n")
		}
	}
	return b.String() + "}\n"
}

func drawChannel(b *strings.Builder, n int, channel bundles.Channel) {
	id := func(name string) string { return dotString(fmt.Sprint(n, "/", name)) }
	drawn := map[string]bool{}
	node := func(name, attributes string, notes ...string) {
		if !drawn[name] {
			drawn[name] = true
			fmt.Fprintf(b, "    %s [label=%s%s];\n", id(name), dotString(append([]string{name}, notes...)...), attributes)
		}
	}
	for _, v := range channel.Versions {
		var attributes string
		var notes []string
		if !v.InCatalog {
			attributes, notes = ", style=dashed", []string{"not in the catalog"}
		}
		if v.Stranded {
			attributes, notes = attributes+", color=red", append(notes, "stranded")
		} else if v.Name == channel.Head {
			attributes, notes = ", style=bold", []string{"head"}
		}
		node(v.Name, attributes, notes...)
	}
	for _, edge := range channel.Edges {
		node(edge.From, ", style=dotted", "not in the channel")
		fmt.Fprintf(b, "    %s -> %s [label=%s];\n", id(edge.From), id(edge.To), dotString(edge.Type))
	}
	for _, v := range channel.Versions {
		if mend := v.Mend; mend != nil && mend.From == v.Name {
			fmt.Fprintf(b, "    %s -> %s [label=%s, style=dashed, color=blue];\n", id(mend.From), id(mend.To), dotString("add "+mend.Type))
		}
	}
}

var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func dotString(lines ...string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = dotEscapes.Replace(oneLine(line))
	}
	return `"` + strings.Join(escaped, `\n`) + `"`
}
