package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/textfile"
	"github.com/okdup/okdup/upgrade"
)

func groupsCommand() *cli.Command {
	newInventory := "hosts." + strings.ReplaceAll(release.Default.Name, ".", "")
	return &cli.Command{
		Name:  "groups",
		Usage: "work out node groups",
		Subcommands: []*cli.Command{{
			Name:      "suggest",
			Usage:     "print the inventory with node groups that keep each node's labels and settings",
			UsageText: "okdup groups suggest -i hosts [--offline] >" + newInventory + "\nokdup groups suggest -i hosts --write",
			Flags: connectionFlags(outputFlag("inventory", "diff", "json"), skipCheckFlag(), detailedExitCodeFlag(),
				&cli.BoolFlag{Name: "offline", Usage: "take the nodes to be as their " + release.Oldest.Name + " variables say, and connect to nothing", DisableDefaultText: true},
				&cli.BoolFlag{Name: "write", Usage: "change the inventory's files, and keep copies of the old ones in .okdup", DisableDefaultText: true},
			),
			Action: suggestGroups,
		}},
	}
}

func suggestGroups(c *cli.Context) error {
	client, err := openCluster(c, requestOf(c, upgrade.Request{}), nil)
	if err != nil {
		return err
	}
	defer client.Close()
	suggestion, err := client.SuggestGroups(c.Context, c.Bool("offline"))
	if err != nil {
		return err
	}
	copies := ""
	if c.Bool("write") && len(suggestion.Files) > 0 {
		if copies, err = writeInventory(suggestion.Files); err != nil {
			return err
		}
	}
	if wantsJSON(c) {
		err = report.JSON(c.App.Writer, suggestion)
	} else {
		err = showSuggestion(c, suggestion, copies)
	}
	if err != nil || !suggestion.ByHand && (len(suggestion.Files) == 0 || c.Bool("write")) {
		return err
	}
	return pendingChanges(c)
}

// showSuggestion takes the folder with the old files, if the new ones have been written.
func showSuggestion(c *cli.Context, s *upgrade.Suggestion, copies string) error {
	if err := report.SuggestedGroups(c.App.ErrWriter, s); err != nil {
		return err
	}
	printsInventory := c.String("output") == "inventory" && s.Inventory != "" && !c.Bool("write")
	diffs, diffsTo := s.Files, c.App.Writer
	if printsInventory {
		if _, err := io.WriteString(c.App.Writer, s.Inventory); err != nil {
			return err
		}
		diffs, diffsTo = slices.DeleteFunc(slices.Clone(diffs), func(f upgrade.SuggestedFile) bool { return f.Text == s.Inventory }), c.App.ErrWriter
	}
	var outcome string
	switch {
	case len(s.Files) == 0 && s.ByHand:
		outcome = "Nothing was changed. The edits above are left to you."
	case len(s.Files) == 0:
		outcome = "The inventory has no line to change."
	case copies != "":
		outcome = fmt.Sprintf("Changed %s. What was there before is in %s.", report.Plural(len(s.Files), "file"), copies)
	case printsInventory && len(diffs) > 0:
		outcome = "The printed inventory needs these changes in other files too. Nothing was changed; --write changes them all."
	case printsInventory:
		outcome = "Nothing was changed. Save the printed inventory beside the old one, and plan with it."
	default:
		outcome = "Nothing was changed; --write makes these changes."
	}
	if len(diffs) > 0 {
		fmt.Fprintln(c.App.ErrWriter)
	}
	if err := report.SuggestedDiffs(diffsTo, diffs); err != nil {
		return err
	}
	outcome += "\n"
	if c.IsSet("lab") && !c.Bool("offline") {
		outcome += "The lab made up the nodes' labels and settings. For your cluster, suggest again without --lab.\n"
	}
	if copies != "" {
		plan := withFlags(c, []string{"okdup", "plan"}, waysToHosts...)
		outcome += "Next: " + commandWith(c, plan, c.IsSet("extra-vars")) + "\n"
	}
	return report.Say(c.App.ErrWriter, "\n"+outcome)
}

// writeInventory first copies every file and opens it, so that what can fail does so before any changes.
// Writing in place keeps owners, modes and links. Each file also keeps its encoding.
func writeInventory(files []upgrade.SuggestedFile) (copies string, err error) {
	if err := os.MkdirAll(filepath.Dir(defaultPlanFile), 0o700); err != nil {
		return "", err
	}
	if copies, err = os.MkdirTemp(filepath.Dir(defaultPlanFile), "inventory-"); err != nil {
		return "", err
	}
	originals := map[string][]byte{}
	for _, file := range files {
		if originals[file.Path], err = keepCopy(file.Path, copies); err != nil {
			return "", fmt.Errorf("%w; nothing was changed", err)
		}
	}
	for _, file := range files {
		if err := os.WriteFile(file.Path, textfile.EncodeLike(originals[file.Path], file.Text), 0o600); err != nil {
			return "", fmt.Errorf("%w; the old files are in %s", err, copies)
		}
	}
	return copies, nil
}

// keepCopy returns what the file holds.
func keepCopy(path, dir string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	if !filepath.IsLocal(path) {
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
	}
	path = filepath.Join(dir, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return content, os.WriteFile(path, content, 0o600)
}
