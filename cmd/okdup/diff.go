package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade"
)

func diffCommand() *cli.Command {
	return &cli.Command{
		Name:      "diff",
		Usage:     "show how the node configuration would change, by group and by node",
		UsageText: "okdup diff -i hosts\nokdup diff -i hosts --against OTHER",
		Flags: clusterFlags(outputFlag("text", "json"), detailedExitCodeFlag(),
			&cli.StringFlag{Name: "against", Usage: "compare with the inventory `OTHER`, offline; it is the old side", TakesFile: true},
		),
		Action: func(c *cli.Context) error {
			if c.IsSet("against") {
				return diffInventories(c)
			}
			return diffCluster(c)
		},
	}
}

func diffCluster(c *cli.Context) error {
	client, err := openCluster(c, requestOf(c, upgrade.Request{}), nil)
	if err != nil {
		return err
	}
	defer client.Close()
	diffs, findings, err := client.Diff(c.Context)
	if err != nil {
		return err
	}
	return showDiffs(c, diffs, findings)
}

// showDiffs prints the result of any comparison, and returns what the command ends with.
func showDiffs(c *cli.Context, diffs []diag.ConfigDiff, findings diag.Findings) error {
	var err error
	if wantsJSON(c) {
		err = report.DiffsJSON(c.App.Writer, diffs, findings)
	} else if err = report.Findings(c.App.ErrWriter, findings); err == nil {
		err = report.Diffs(c.App.Writer, diffs)
	}
	if err != nil || len(diag.FoldDiffs(diffs)) == 0 {
		return err
	}
	return pendingChanges(c)
}

func diffInventories(c *cli.Context) error {
	inv, err := loadInventory(c)
	if err != nil {
		return err
	}
	set, findings, err := loadGroups(c, inv)
	if err != nil {
		return err
	}
	against := inventoryOptions(c)
	against.Paths = []string{c.String("against")}
	other, err := inventory.Load(against)
	if err != nil {
		return err
	}
	// The old side may well hold the very mistakes that the new one mends.
	otherSet, faults := nodegroup.Load(other, nodegroup.ReleaseOf(other))
	if faults = append(faults, other.Findings()...).Sorted(); otherSet == nil {
		return other.Conceal(faults)
	}
	if n := faults.Count(diag.Error); n > 0 {
		findings = append(findings, diag.Finding{Check: "diff-against", Severity: diag.Warning, File: other.Path(),
			Message: fmt.Sprintf("the old side has %s, and is compared as far as it can be read", report.Plural(n, "error")),
			Fix:     "list them with okdup render -i " + other.Path()})
	}
	diffs := compare(renderSide(other, otherSet), renderSide(inv, set))
	var secrets remote.Redactor
	secrets.Add(append(inv.Secrets(), other.Secrets()...)...)
	for i := range diffs {
		diffs[i].Diff = secrets.Redact(diffs[i].Diff)
	}
	return showDiffs(c, diffs, findings)
}

// side is one inventory's node configuration.
type side struct {
	path  string
	set   *nodegroup.Set
	nodes []string
	data  map[string]map[string]string
	// registered is keyed by group.
	registered map[string]nodegroup.Marks
}

func (s side) marks(host string) nodegroup.Marks {
	return s.set.HostMarks(host, s.registered[s.set.GroupOf(host)])
}

func renderSide(inv *inventory.Inventory, set *nodegroup.Set) side {
	s := side{path: inv.Path(), set: set, data: map[string]map[string]string{}, registered: map[string]nodegroup.Marks{}}
	// Offline the only findings are assumptions, and they are the same on both sides.
	configMaps, _ := set.Render(nodegroup.Live{})
	for _, configMap := range configMaps {
		s.data[configMap.Name] = configMap.Data
		s.registered[configMap.Name] = nodegroup.RegisteredMarks(configMap.Data[nodegroup.NodeConfigKey])
	}
	for _, host := range inv.Hosts("nodes") {
		s.nodes = append(s.nodes, host.Name)
	}
	return s
}

func compare(before, after side) []diag.ConfigDiff {
	known := map[[2]string]string{}
	diff := func(oldGroup, newGroup string) string {
		key := [2]string{oldGroup, newGroup}
		if _, ok := known[key]; !ok {
			known[key] = nodegroup.DiffFiles(before.path+":"+oldGroup, after.path+":"+newGroup, before.data[oldGroup], after.data[newGroup])
		}
		return known[key]
	}
	var diffs []diag.ConfigDiff
	for _, name := range report.Union(after.set.Names(), before.set.Names()) {
		diffs = append(diffs, diag.ConfigDiff{Kind: diag.GroupDiff, Names: []string{name}, Diff: diff(name, name)})
	}
	for _, name := range report.Union(after.nodes, before.nodes) {
		diffs = append(diffs, diag.ConfigDiff{Kind: diag.NodeDiff, Names: []string{name}, Diff: diff(before.set.GroupOf(name), after.set.GroupOf(name))})
		marks := nodegroup.DiffMarks(before.path, after.path, before.marks(name), after.marks(name))
		diffs = append(diffs, diag.ConfigDiff{Kind: diag.NodeDiff, Names: []string{name}, Diff: marks})
	}
	return diffs
}
