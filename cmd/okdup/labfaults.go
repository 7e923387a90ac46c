package main

import (
	"errors"
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/fault"
	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/inventory"
)

func labFaultsCommand() *cli.Command {
	return &cli.Command{
		Name:   "faults",
		Usage:  "list what --fault can make go wrong",
		Flags:  []cli.Flag{outputFlag("text", "json")},
		Action: labFaults,
	}
}

func faultFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "fault", Usage: "make `NAME[@HOST]` go wrong; 'okdup lab faults' lists the names"}
}

// faultSpecs lists the values of --fault.
func faultSpecs(c *cli.Context) (specs []string) {
	for _, value := range c.StringSlice("fault") {
		specs = append(specs, strings.Split(value, ",")...)
	}
	return specs
}

// designLab refuses, before anything is started, an inventory or a fault that no lab can have.
func designLab(c *cli.Context, inv *inventory.Inventory) (*blueprint.Cluster, []*fault.Placed, error) {
	cluster, err := blueprint.ReadAt(inv, c.String("release"))
	if err != nil {
		return nil, nil, err
	}
	faults, err := fault.Choose(cluster, faultSpecs(c))
	if _, wrong := errors.AsType[*fault.SpecError](err); wrong {
		return nil, nil, usageError(err.Error())
	} else if err != nil {
		return nil, nil, err
	}
	return cluster, faults.All(), nil
}

func labFaults(c *cli.Context) error {
	faults := fault.All()
	if wantsJSON(c) {
		return report.JSON(c.App.Writer, struct {
			APIVersion string        `json:"apiVersion"`
			Kind       string        `json:"kind"`
			Faults     []fault.Fault `json:"faults"`
		}{diag.APIVersion, "Faults", faults})
	}
	var b strings.Builder
	style := report.StyleOf(c.App.Writer)
	for _, section := range []struct {
		kind    fault.Kind
		heading string
	}{
		{fault.Once, "These strike once, during the upgrade"},
		{fault.Standing, "These are there from the start"},
		{fault.Disaster, "These have struck before the start, and call for a recovery"},
	} {
		var rows [][]string
		mends := ""
		for _, f := range faults {
			if f.Kind != section.kind {
				continue
			}
			rows = append(rows, []string{f.Name, string(f.On), f.Effect})
			if f.Mend != "" {
				host := map[bool]string{false: "HOST", true: "MASTER"}[f.MendOnMaster]
				mends += fmt.Sprintf("To mend %s: %s\n", f.Name, mendCommand("DIR/ssh_config", host, f))
			}
		}
		b.WriteString(style.Bold(section.heading) + "\n" + style.Table("NAME ON EFFECT", rows) + "\n")
		if mends != "" {
			b.WriteString(mends + "\n")
		}
	}
	b.WriteString("Give one to 'okdup lab up' or 'okdup lab run' as --fault NAME or --fault NAME@HOST.\n")
	return report.Say(c.App.Writer, b.String())
}

func mendCommand(sshConfig, host string, f fault.Fault) string {
	return report.Harmless(shellescape.QuoteCommand([]string{"ssh", "-F", sshConfig, host, f.Mend}))
}

// describeFaults says where each fault is, and how to mend it through sshConfig, if that is given.
func describeFaults(faults []*fault.Placed, sshConfig string) string {
	var b strings.Builder
	for _, f := range faults {
		fmt.Fprintf(&b, "Fault %s: %s.\n", report.Harmless(f.String()), f.Effect)
		if f.Mend != "" && sshConfig != "" {
			fmt.Fprintf(&b, "  mend: %s\n", mendCommand(sshConfig, f.MendOn, f.Fault))
		}
	}
	return b.String()
}
