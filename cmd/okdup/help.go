package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/internal/release"
)

// examples has one for each command that does work.
var examples = map[string]string{
	"okdup plan":            "okdup plan -i hosts --to " + release.V311.Name,
	"okdup apply":           "okdup apply --phase nodes --stop-by 05:30",
	"okdup verify":          "okdup verify -i hosts",
	"okdup rollback":        "okdup rollback -i hosts --limit node7.example.com",
	"okdup updates":         "okdup updates -i hosts",
	"okdup status":          "okdup status -i hosts --watch",
	"okdup nodes add":       "okdup nodes add -i hosts --write node4.example.com",
	"okdup nodes remove":    "okdup nodes remove -i hosts node3.example.com",
	"okdup nodes replace":   "okdup nodes replace -i hosts master2.example.com",
	"okdup nodes maintain":  "okdup nodes maintain -i hosts --update --reboot=if-needed",
	"okdup certs list":      "okdup certs list -i hosts --within 90",
	"okdup certs renew":     "okdup certs renew -i hosts --ca --dry-run",
	"okdup approve":         "okdup approve -i hosts --yes --quiet",
	"okdup backup":          "okdup backup -i hosts --backup-dir /srv/backups --keep 14",
	"okdup restore":         "okdup restore -i hosts .okdup/backups/backup-20260301T020000.000Z",
	"okdup unlock":          "okdup unlock -i hosts",
	"okdup groups suggest":  "okdup groups suggest -i hosts --write",
	"okdup diff":            "okdup diff -i hosts --against hosts.old",
	"okdup render":          "okdup render -i hosts --group node-config-compute",
	"okdup inventory":       "okdup inventory -i hosts --host node1.example.com",
	"okdup lab up":          "okdup lab up -i hosts --dir lab --fault etcd-lost",
	"okdup lab down":        "okdup lab down --dir lab",
	"okdup lab run":         "okdup lab run -i hosts --fault reboot",
	"okdup lab faults":      "okdup lab faults",
	"okdup export pools":    "okdup export pools -i hosts >pools.yaml",
	"okdup check apis":      "okdup check apis --to 4.16 manifests/",
	"okdup check bundles":   "okdup check bundles --to 4.16 operators/etcd",
	"okdup check crds":      "okdup check crds v1/crds v2/crds",
	"okdup explain":         "okdup explain status --recursive",
	"okdup version":         "okdup version -o json",
	"okdup manual":          "okdup manual -o markdown",
	"okdup completion bash": "source <(okdup completion bash)",
	"okdup completion zsh":  "source <(okdup completion zsh)",
}

// showHelp describes the command at the end of a path, or okdup itself.
func showHelp(app *cli.App, path []string) error {
	command := &cli.Command{Usage: app.Usage, Subcommands: app.Commands}
	for _, name := range path {
		command = command.Command(name)
	}
	name := commandLine{path: path}.command()
	var page helpPage
	page.WriteString(report.Paragraph("", capitalised(command.Usage)+"."))
	if len(command.Subcommands) > 0 {
		page.listCommands(name, command)
	} else {
		page.describe(name, command)
	}
	_, err := io.WriteString(app.Writer, page.String())
	return err
}

type helpPage struct{ strings.Builder }

func (p *helpPage) listCommands(name string, parent *cli.Command) {
	fmt.Fprintf(p, "\nUsage: %s COMMAND [flags] [arguments]\n", name)
	var job string
	for _, command := range parent.VisibleCommands() {
		if next := cmp.Or(command.Category, "Commands"); next != job {
			job = next
			fmt.Fprintf(p, "\n%s:\n", job)
		}
		p.WriteString(report.Paragraph(fmt.Sprintf("  %-12s", command.Name), command.Usage))
	}
	fmt.Fprintf(p, "\n'%s COMMAND --help' has the flags and an example.\n", name)
}

func (p *helpPage) describe(name string, command *cli.Command) {
	p.WriteString("\nUsage:\n")
	for _, line := range synopsis(name, command) {
		p.WriteString(report.Paragraph("  ", line))
	}
	fmt.Fprintf(p, "\nExample:\n  %s\n", examples[name])
	var headings []string
	flags := map[string][]manualFlag{}
	for _, flag := range documentedFlags(command) {
		heading := capitalised(strings.TrimSpace(flag.(cli.CategorizableFlag).GetCategory() + " flags"))
		if flags[heading] == nil {
			headings = append(headings, heading)
		}
		flags[heading] = append(flags[heading], describeFlag(flag))
	}
	for _, heading := range headings {
		fmt.Fprintf(p, "\n%s:\n", heading)
		for _, flag := range flags[heading] {
			p.flag(flag)
		}
	}
}

func (p *helpPage) flag(flag manualFlag) {
	const column = 28
	names, text := "  "+strings.Join(flag.Names, ", ")+" "+flag.Value, flag.Meaning
	if flag.Repeats {
		text += "; may be repeated"
	}
	if flag.Default != "" {
		text += " (default: " + flag.Default + ")"
	}
	if len(names) >= column {
		p.WriteString(strings.TrimRight(names, " ") + "\n")
		names = ""
	}
	p.WriteString(report.Paragraph(fmt.Sprintf("%-*s", column, names), text))
}
