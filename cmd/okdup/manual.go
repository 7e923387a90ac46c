package main

import (
	"cmp"
	"slices"
	"strings"
	"text/template"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/report"
)

func manualCommand() *cli.Command {
	return &cli.Command{
		Name:      "manual",
		Usage:     "print every command and flag, as a man page or as Markdown",
		UsageText: "okdup manual >okdup.1 && man ./okdup.1",
		Flags:     []cli.Flag{outputFlag("man", "markdown")},
		Action:    printManual,
	}
}

// manual is the command line as the templates in embedded/ show it.
type manual struct {
	Summary, Version string
	Commands         []manualEntry
	// Shared holds the categories of flags, which many commands take and the manual lists once.
	Shared []manualEntry
}

type manualEntry struct {
	Name, Summary string
	Synopsis      []string
	Flags         []manualFlag
	// Takes names entries of manual.Shared.
	Takes []string
}

type manualFlag struct {
	// Names have their dashes.
	Names                   []string
	Value, Meaning, Default string
	Repeats                 bool
}

func printManual(c *cli.Context) error {
	m := manual{Summary: c.App.Usage, Version: version()}
	m.addCommands("okdup", c.App.Commands)
	m.Shared = slices.DeleteFunc(m.Shared, m.giveToOnlyTaker)
	name := "manual." + c.String("output") + ".tmpl"
	page, err := template.New(name).Funcs(template.FuncMap{
		"roff":   roffText,
		"cell":   strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`).Replace,
		"anchor": func(heading string) string { return strings.ReplaceAll(strings.ToLower(heading), " ", "-") },
		"title":  capitalised,
	}).ParseFS(embedded, "embedded/"+name)
	if err != nil {
		return err
	}
	if err := page.Execute(c.App.Writer, m); err != nil {
		return err
	}
	if c.String("output") != "markdown" && report.IsTerminal(c.App.Writer) {
		report.Sayf(c.App.ErrWriter, "\nThat is the man page's source. To read it: okdup manual | man -l -\n")
	}
	return nil
}

func (m *manual) addCommands(parent string, commands []*cli.Command) {
	for _, command := range commands {
		name := parent + " " + command.Name
		if command.Hidden {
			continue
		}
		if command.Action != nil {
			entry := manualEntry{Name: name, Summary: command.Usage}
			for _, flag := range documentedFlags(command) {
				m.addFlag(&entry, flag)
			}
			entry.Synopsis = synopsis(name, command)
			m.Commands = append(m.Commands, entry)
		}
		m.addCommands(name, command.Subcommands)
	}
}

func synopsis(name string, command *cli.Command) []string {
	return strings.Split(cmp.Or(command.UsageText, strings.TrimSpace(name+" [flags] "+command.ArgsUsage)), "\n")
}

func (m *manual) addFlag(entry *manualEntry, flag cli.DocGenerationFlag) {
	described, category := describeFlag(flag), flag.(cli.CategorizableFlag).GetCategory()
	if category == "" {
		entry.Flags = append(entry.Flags, described)
		return
	}
	if !slices.Contains(entry.Takes, category) {
		entry.Takes = append(entry.Takes, category)
	}
	at := slices.IndexFunc(m.Shared, func(e manualEntry) bool { return e.Name == category })
	if at < 0 {
		at, m.Shared = len(m.Shared), append(m.Shared, manualEntry{Name: category})
	}
	if !slices.ContainsFunc(m.Shared[at].Flags, func(f manualFlag) bool { return slices.Equal(f.Names, described.Names) }) {
		m.Shared[at].Flags = append(m.Shared[at].Flags, described)
	}
}

// giveToOnlyTaker lists a category's flags with the command that takes them, if only one does.
func (m *manual) giveToOnlyTaker(category manualEntry) (given bool) {
	takes := func(e manualEntry) bool { return slices.Contains(e.Takes, category.Name) }
	first := slices.IndexFunc(m.Commands, takes)
	if slices.ContainsFunc(m.Commands[first+1:], takes) {
		return false
	}
	taker := &m.Commands[first]
	taker.Flags = append(taker.Flags, category.Flags...)
	taker.Takes = slices.DeleteFunc(taker.Takes, func(name string) bool { return name == category.Name })
	return true
}

// documentedFlags leaves out --help, which the library adds only to the command that runs.
func documentedFlags(command *cli.Command) (flags []cli.DocGenerationFlag) {
	for _, flag := range command.VisibleFlags() {
		if documented, ok := flag.(cli.DocGenerationFlag); ok && flag != cli.HelpFlag {
			flags = append(flags, documented)
		}
	}
	return flags
}

func describeFlag(flag cli.DocGenerationFlag) manualFlag {
	described := manualFlag{Meaning: strings.ReplaceAll(flag.GetUsage(), "`", "")}
	for _, name := range flag.Names() {
		if len(name) == 1 {
			described.Names = slices.Insert(described.Names, 0, "-"+name)
		} else {
			described.Names = append(described.Names, "--"+name)
		}
	}
	if flag.TakesValue() {
		_, quoted, _ := strings.Cut(flag.GetUsage(), "`")
		value, _, _ := strings.Cut(quoted, "`")
		described.Value, described.Default = cmp.Or(value, "VALUE"), strings.Trim(flag.GetDefaultText(), `"`)
	}
	if list, ok := flag.(cli.DocGenerationSliceFlag); ok {
		described.Repeats = list.IsSliceFlag()
	}
	return described
}

func capitalised(text string) string {
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// roffText keeps text from being taken for a request, and its dashes and quotes fit to paste.
func roffText(text string) string {
	if text = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "~", `\(ti`).Replace(text); strings.HasPrefix(text, ".") {
		return `\&` + text
	}
	return text
}
