package checks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// This file covers the variables that switch a part of the procedure on or off. A default is not reported.

func (c *Checker) ignoredExcluders(h *facts.Host, vars *inventory.Host) {
	for _, excluder := range []struct{ suffix, own string }{{"-docker-excluder", "enable_docker_excluder"}, {"-excluder", "enable_openshift_excluder"}} {
		// The first that is set decides.
		variables := []string{"openshift_" + excluder.own, excluder.own, "openshift_enable_excluders", "enable_excluders"}
		i := slices.IndexFunc(variables, vars.Has)
		if i < 0 {
			continue
		}
		variable, name := variables[i], c.Settings.Prefix+excluder.suffix
		switch wanted, on := slices.Contains(h.Excluders, name), h.Excluding(name); {
		case wanted && !on:
			c.ignoredAt(vars.Where(variable), h, fmt.Sprintf("%s takes effect only in an upgrade or update, so %s stays off", variable, name),
				"install it if the host lacks it, and run there: "+name+" exclude")
		case !wanted && on:
			c.ignoredAt(vars.Where(variable), h, fmt.Sprintf("%s has no effect: okdup never lifts an excluder, so %s stays on", variable, name),
				"if you want it off, run on the host: "+name+" unexclude")
		}
	}
}

// ignoredMigrations leaves the inventory's own variables, which wait for the next update.
func (c *Checker) ignoredMigrations(first *inventory.Host) {
	for _, when := range []string{"pre", "post"} {
		for _, what := range []string{"enabled", "fatal"} {
			variable := "openshift_upgrade_" + when + "_storage_migration_" + what
			if onCommandLine(first, variable) {
				c.ignoredVariable(first, variable, "has no effect, since this run migrates no storage", "leave it out; to migrate now, run 'oc adm migrate storage' yourself")
			}
		}
	}
}

func (c *Checker) ignoredOVS(first *inventory.Host) {
	master := c.FirstMaster()
	_, deployed := c.API.DaemonSets["ovs"]
	const variable = "openshift_use_external_openvswitch"
	switch {
	case !master.ExternalOVS:
	case !master.SDN():
		c.ignoredVariable(first, variable, "has no effect, since the network is not OpenShift SDN", "remove it")
	case deployed:
		c.ignoredVariable(first, variable, "takes effect only before the ovs DaemonSet is made, so the ovs pods go on running", "remove it, so that okdup looks after those pods")
	}
}

func (c *Checker) ignoredCatalog(first *inventory.Host) {
	parts := c.CatalogParts()
	for _, component := range slices.Sorted(maps.Keys(settings.CatalogSwitches)) {
		variable := settings.CatalogSwitches[component]
		deployed := slices.ContainsFunc(parts, func(p target.CatalogPart) bool { return p.Component == component })
		// On the last release the parts are not read.
		if !deployed && first.Has(variable) && c.Settings.AddOns.Catalog.Off[component] == "" {
			c.ignoredVariable(first, variable, "has no effect: the cluster has no "+strings.ReplaceAll(component, "-", " ")+", and okdup installs none",
				"remove it, or install that with openshift-ansible's playbooks/openshift-service-catalog/config.yml")
		}
	}
	for _, tuning := range []struct{ variable, component string }{
		{"openshift_service_catalog_async_bindings_enabled", settings.ServiceCatalog}, {"asb_migration_timeout", settings.AnsibleBroker},
	} {
		// An exact target only replaces images.
		upgraded := c.Installs && !c.ReplacesPods() && slices.ContainsFunc(parts, func(p target.CatalogPart) bool { return p.Component == tuning.component && p.Left == "" })
		if !upgraded && onCommandLine(first, tuning.variable) {
			c.ignoredVariable(first, tuning.variable, "has no effect, since this run takes no "+strings.ReplaceAll(tuning.component, "-", " ")+" from "+release.Oldest.Name, "leave it out")
		}
	}
}

func onCommandLine(vars *inventory.Host, variable string) bool {
	return vars.Has(variable) && vars.Where(variable).File == "-e"
}

// ignoredVariable is for one that concerns the whole cluster.
func (c *Checker) ignoredVariable(vars *inventory.Host, variable, message, fix string) {
	at := vars.Where(variable)
	c.findings = append(c.findings, diag.Finding{Check: NoEffect, Severity: diag.Warning, File: at.File, Line: at.Line, Message: variable + " " + message, Fix: fix})
}
