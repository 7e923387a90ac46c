package main

import (
	"slices"

	"github.com/urfave/cli/v2"
	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup"
)

func renderCommand() *cli.Command {
	return &cli.Command{
		Name:      "render",
		Usage:     "check the node groups and print their ConfigMaps, offline",
		UsageText: "okdup render -i hosts [--group NAME] [--as-ansible]",
		Flags: []cli.Flag{
			inventoryFlag(), extraVarsFlag(), outputFlag("yaml", "json"), skipCheckFlag(),
			&cli.StringSliceFlag{Name: "group", Usage: "print only the group `NAME`; all are still checked"},
			&cli.BoolFlag{Name: "as-ansible", Usage: "no checks and no additions: just what openshift-ansible makes", DisableDefaultText: true},
		},
		Action: render,
	}
}

func render(c *cli.Context) error {
	inv, err := loadInventory(c)
	if err != nil {
		return err
	}
	var (
		configMaps []nodegroup.ConfigMap
		findings   diag.Findings
	)
	if c.Bool("as-ansible") {
		configMaps, err = nodegroup.RenderAsAnsible(inv)
	} else {
		configMaps, findings, err = renderOffline(c, inv)
	}
	if err != nil {
		return err
	}
	if configMaps, err = selectGroups(configMaps, c.StringSlice("group")); err != nil {
		return err
	}
	if err := report.Findings(c.App.ErrWriter, findings); err != nil {
		return err
	}
	return printList(c, listOf(configMaps))
}

// printList prints manifests as YAML, or as -o says.
func printList(c *cli.Context, list any) error {
	if wantsJSON(c) {
		return report.JSON(c.App.Writer, list)
	}
	text, err := yaml.Marshal(list)
	if err == nil {
		_, err = c.App.Writer.Write(text)
	}
	return err
}

// loadGroups validates the node groups. The error holds all findings if one that is not waived refuses them.
func loadGroups(c *cli.Context, inv *inventory.Inventory) (*nodegroup.Set, diag.Findings, error) {
	set, findings := nodegroup.Load(inv, nodegroup.ReleaseOf(inv))
	findings = append(inv.Conceal(findings), inv.Findings()...)
	if set == nil {
		// No waiver makes up for groups that cannot be read.
		return nil, nil, findings
	}
	findings = findings.Waive(waivers(c))
	return set, findings, findings.Err()
}

func renderOffline(c *cli.Context, inv *inventory.Inventory) ([]nodegroup.ConfigMap, diag.Findings, error) {
	set, findings, err := loadGroups(c, inv)
	if err != nil {
		return nil, nil, err
	}
	configMaps, assumptions := set.Render(nodegroup.Live{})
	return configMaps, append(findings, assumptions...), nil
}

func selectGroups(configMaps []nodegroup.ConfigMap, wanted []string) ([]nodegroup.ConfigMap, error) {
	var names []string
	for _, configMap := range configMaps {
		names = append(names, configMap.Name)
	}
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			return nil, unknownName("node group", name, names)
		}
	}
	return slices.DeleteFunc(configMaps, func(m nodegroup.ConfigMap) bool { return len(wanted) > 0 && !slices.Contains(wanted, m.Name) }), nil
}

type configMapList struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Items      []configMapObject `json:"items"`
}

type configMapObject struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"metadata"`
	Data map[string]string `json:"data"`
}

func listOf(configMaps []nodegroup.ConfigMap) configMapList {
	items := make([]configMapObject, len(configMaps))
	for i, configMap := range configMaps {
		items[i] = configMapObject{APIVersion: "v1", Kind: "ConfigMap", Data: configMap.Data}
		items[i].Metadata.Name, items[i].Metadata.Namespace = configMap.Name, nodegroup.Namespace
	}
	return configMapList{APIVersion: "v1", Kind: "List", Items: items}
}
