package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// This file finds what a 3.9 master accepts and a 3.10 master does not start on.

// droppedFlags has, for each of the master's sets of arguments, the flags that 1.10 no longer has.
var droppedFlags = map[string][]string{
	"apiServerArguments":  {"experimental-keystone-ca-file", "experimental-keystone-url", "public-address-override"},
	"controllerArguments": {"service-sync-period"},
	"schedulerArguments":  nil,
}

// droppedGates gives each gate that 1.10 lacks the reason why it can go.
var droppedGates = map[string]string{
	"AllowExtTrafficLocalEndpoints": "the feature is always on",
	"KubeletConfigFile":             "it does nothing on a master",
	"PVCProtection":                 "claims are protected by default",
}

// setting is one thing in a master's files that has to change.
type setting struct{ problem, fix string }

// fatalMasterSettings refuses what would keep a master from starting again.
func fatalMasterSettings(c *Checker) {
	for _, h := range c.Starting {
		for _, s := range fatalSettings(h.ControlPlane.Config) {
			c.Block("master-setting", h, c.Release.Name+" would not start on "+facts.MasterConfig+": "+s.problem, s.fix)
		}
	}
}

func fatalSettings(config *yamledit.Document) []setting {
	var found []setting
	for set, flags := range droppedFlags {
		for _, flag := range flags {
			if key := (yamledit.Path{"kubernetesMasterConfig", set, flag}); config.Has(key) {
				found = append(found, setting{fmt.Sprintf("%s is a flag that it no longer has", key), "remove the key; it never did anything"})
			}
		}
		key := yamledit.Path{"kubernetesMasterConfig", set, "feature-gates"}
		for _, gate := range gateNames(config.Strings(key)) {
			if reason, dropped := droppedGates[gate]; dropped {
				found = append(found, setting{
					fmt.Sprintf("%s has %s, a gate that it no longer has", key, gate),
					"remove the gate, and the key if no other is left: " + reason,
				})
			}
		}
	}
	controllers := yamledit.At("kubernetesMasterConfig.controllerArguments.controllers")
	if names := strings.Split(strings.Join(config.Strings(controllers), ","), ","); slices.Contains(names, "node") || slices.Contains(names, "-node") {
		found = append(found, setting{
			fmt.Sprintf("%s has node, a controller that it has split in two", controllers),
			"start it through '*' instead; to switch it off, name -nodeipam and -nodelifecycle after the upgrade",
		})
	}
	if key := yamledit.At("admissionConfig.pluginOrderOverride"); slices.Contains(config.Strings(key), "PVCProtection") {
		found = append(found, setting{
			fmt.Sprintf("%s has PVCProtection, a plug-in that it no longer has", key),
			"remove it from the list, and add StorageObjectInUseProtection after the upgrade",
		})
	}
	slices.SortFunc(found, func(a, b setting) int { return strings.Compare(a.problem, b.problem) })
	return found
}

func gateNames(values []string) []string {
	var names []string
	for gate := range strings.SplitSeq(strings.Join(values, ","), ",") {
		name, _, _ := strings.Cut(gate, "=")
		names = append(names, strings.TrimSpace(name))
	}
	return names
}
