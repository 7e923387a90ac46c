package from39

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// This file finds what a 3.10 master starts on, and no longer obeys as 3.9 did.

func masterSettingLosses(c *checks.Checker) {
	const check = "master-setting-loss"
	for _, h := range mastersToConvert(c) {
		for _, s := range slices.Concat(inertSettings(h.ControlPlane.Config), inertPredicates(schedulerPolicy(h))) {
			c.Add(c.LossSeverity(), check, h, s.problem, s.fix+"; or accept that with --skip-check "+check)
		}
	}
}

func inertSettings(config *yamledit.Document) []setting {
	var found []setting
	features := config.Strings(yamledit.At("disabledFeatures"))
	if slices.Contains(features, "Builder") {
		found = append(found, setting{
			"3.10 does not read disabledFeatures, so builds would be switched on",
			"take the system:build-strategy roles from system:authenticated, and remove the key",
		})
	}
	if namespace := config.Text(yamledit.At("policyConfig.openshiftInfrastructureNamespace")); namespace != "" && namespace != "openshift-infra" {
		found = append(found, setting{
			"3.10 does not read policyConfig.openshiftInfrastructureNamespace, so autoscalers would look for Heapster in openshift-infra, and not in " + namespace,
			"move the metrics there, and remove the key",
		})
	}
	if namespace := config.Text(yamledit.At("policyConfig.openshiftSharedResourcesNamespace")); namespace != "" && namespace != "openshift" {
		found = append(found, setting{
			"3.10 does not read policyConfig.openshiftSharedResourcesNamespace, so it would share the project openshift, and not " + namespace,
			"move the shared templates and image streams there, and remove the key",
		})
	}
	audit := func(key string) string { return config.Text(yamledit.Path{"auditConfig", key}) }
	if enabled, _ := strconv.ParseBool(audit("enabled")); enabled && audit("webHookKubeConfig") != "" && audit("webHookMode") == "batch" {
		found = append(found, setting{
			"3.10.0 does not read auditConfig.webHookMode, so each request to the API would wait for the audit webhook",
			"make sure that the webhook is quick and always up, and set the mode to blocking",
		})
	}
	for _, entry := range config.Strings(yamledit.At("kubernetesMasterConfig.apiServerArguments.runtime-config")) {
		if version, off := newlyDisabled(entry); off {
			found = append(found, setting{
				fmt.Sprintf("3.9 ignores %s in runtime-config and 3.10 obeys it, so the API would stop serving %s", entry, version),
				"remove the entry",
			})
		}
	}
	return found
}

// newlyDisabled tells an entry of runtime-config that switches a version off without the prefix that 3.9 asks for.
func newlyDisabled(entry string) (version string, off bool) {
	version, value, _ := strings.Cut(entry, "=")
	on, _ := strconv.ParseBool(value) // the master takes any other word for false
	return version, strings.Count(entry, "=") == 1 && strings.Count(version, "/") == 1 && !strings.HasPrefix(version, "api/") && !on
}

// predicate is one entry of a scheduler's policy.
type predicate struct {
	Name     string
	Argument struct {
		ServiceAffinity, LabelsPresence *struct{ Labels []string }
	}
}

// schedulerPolicy is empty if the master has none, or none that a scheduler could read.
func schedulerPolicy(h *facts.Host) []predicate {
	var policy struct{ Predicates []predicate }
	if yaml.Unmarshal(h.Files[h.ControlPlane.SchedulerPolicy()].Content, &policy) != nil {
		return nil
	}
	return policy.Predicates
}

// orderedPredicates are the only names that 1.10's scheduler runs. It accepts any other, and never calls it.
var orderedPredicates = strings.Fields(`CheckNodeCondition CheckNodeUnschedulable GeneralPredicates HostName PodFitsHostPorts MatchNodeSelector
	PodFitsResources NoDiskConflict PodToleratesNodeTaints PodToleratesNodeNoExecuteTaints CheckNodeLabelPresence CheckServiceAffinity
	MaxEBSVolumeCount MaxGCEPDVolumeCount MaxAzureDiskVolumeCount CheckVolumeBinding NoVolumeZoneConflict CheckNodeMemoryPressure
	CheckNodeDiskPressure MatchInterPodAffinity`)

// stockRegion tells the predicate that openshift-ansible gives every cluster.
func (p predicate) stockRegion() bool {
	affinity := p.Argument.ServiceAffinity
	return p.Name == "Region" && affinity != nil && slices.Equal(affinity.Labels, []string{"region"})
}

func inertPredicates(policy []predicate) []setting {
	checksPorts := slices.ContainsFunc(policy, func(p predicate) bool { return p.Name == "GeneralPredicates" || p.Name == "PodFitsHostPorts" })
	var found []setting
	for _, p := range policy {
		var rename string
		switch {
		case slices.Contains(orderedPredicates, p.Name), p.stockRegion():
		case p.Argument.ServiceAffinity != nil:
			rename = "CheckServiceAffinity"
		case p.Argument.LabelsPresence != nil:
			rename = "CheckNodeLabelPresence"
		case p.Name == "PodFitsPorts" && !checksPorts:
			rename = "PodFitsHostPorts"
		}
		if rename != "" {
			found = append(found, setting{
				fmt.Sprintf("3.10's scheduler runs only predicates whose names it knows, so pods would be placed without regard to %s", p.Name),
				fmt.Sprintf("rename it to %s in the scheduler's policy, which works in both releases for one predicate of its kind", rename),
			})
		}
	}
	return found
}

// regionAffinity only warns, since few have chosen that predicate, and only where it has a choice to make.
func regionAffinity(c *checks.Checker) {
	var regions []string
	for _, node := range c.API.Nodes {
		if region := node.Metadata.Labels["region"]; region != "" && region != "infra" && node.Metadata.Labels["node-role.kubernetes.io/compute"] == "true" {
			regions = append(regions, region)
		}
	}
	slices.Sort(regions)
	regions = slices.Compact(regions)
	for _, h := range mastersToConvert(c) {
		if len(regions) > 1 && slices.ContainsFunc(schedulerPolicy(h), predicate.stockRegion) {
			c.Warn("master-setting-loss", h, "3.10's scheduler does not run the predicate Region, so a service's pods may spread over the regions "+checks.Few(regions),
				"to keep them in one, rename it to CheckServiceAffinity in the scheduler's policy")
		}
	}
}

// podPresets matters because the upgrade takes their plug-in and their API away, as openshift-ansible's does.
func podPresets(c *checks.Checker) {
	presets := c.Preflight.Admission.PodPresets
	if len(presets) == 0 || !slices.ContainsFunc(mastersToConvert(c), func(h *facts.Host) bool { return h.Enables("PodPreset") }) {
		return
	}
	c.Add(c.LossSeverity(), "pod-presets", nil, "the upgrade switches PodPresets off, so new pods, and those that a drain moves, would lack what these give them: "+checks.Few(objectNames(presets)),
		"put their variables and volumes into the pods' templates, and delete them; or give them up with --skip-check pod-presets")
}

func objectNames(objects []kube.Object) []string {
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = object.Metadata.ID()
	}
	return names
}

// setting is one thing in a master's files that has to change.
type setting struct{ problem, fix string }
