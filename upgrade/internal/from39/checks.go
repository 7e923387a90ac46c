package from39

import (
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/examples"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Gate finds what no step can be worked out for.
var Gate = []checks.Check{checks.Blocking(bootstrapping)}

// Checks find what the conversion would break or lose.
var Checks = []checks.Check{
	otherNetwork, docker, dockerBuilds, crio, containerized, groupPlatforms, cloudFiles, serviceOptions,
	etcdVersion, masterConfig, masterFiles, nestedFiles, masterEnvironment, masterUnits, masterSettingLosses,
	bootstrapCredentials, signingDuration, forbiddenStreams, examplesSkipped, leftBeforehand, originalsLost,
	checks.WithAPI(
		groupsInUse, nodeConfigLosses, looseLabels, nodeFileLosses, retiredNodeSettings, nodeSelectors, networkRoom, remadeNodes,
		sccDrift, registryName, registryConsole, loggingAndMetrics, regionAffinity, podPresets,
	),
}

// nodesToConvert lists the chosen hosts whose node is still to be converted.
func nodesToConvert(c *checks.Checker) []*facts.Host {
	return c.Where(func(h *facts.Host) bool { return h.Node && !h.NodeConverted() && c.Chosen(h) })
}

func mastersToConvert(c *checks.Checker) []*facts.Host {
	return c.Where(func(h *facts.Host) bool { return h.Master && !h.MasterConverted() && c.Chosen(h) })
}

func nodeSelectors(c *checks.Checker) {
	if len(nodesToConvert(c)) > 0 {
		checks.NodeSelectors(c)
	}
}

func examplesSkipped(c *checks.Checker) {
	wanted := len(c.Settings.AddOns.TemplateFolders) > 0 && !c.Examples.Asked
	if wanted && len(c.Examples.Templates) == 0 && len(mastersToConvert(c)) > 0 {
		c.Report(examples.Skipped())
	}
}
