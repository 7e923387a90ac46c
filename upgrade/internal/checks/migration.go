package checks

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// This file predicts a failed storage migration. The migration writes each pod back, admission then changes one that is
// older than a plug-in's settings, and the API refuses the change.

// migrationSeverity is how bad a failed migration would be. The second result is false if none is to come.
func (c *Checker) migrationSeverity() (diag.Severity, bool) {
	migration := c.Settings.MigrateBefore
	if !migration.Enabled {
		migration = c.Settings.MigrateAfter
	}
	migrates := migration.Enabled && len(c.Starting) > 0
	if migration.Fatal {
		return c.LossSeverity(), migrates
	}
	return diag.Warning, migrates
}

func pullPolicies(c *Checker) {
	severity, migrates := c.migrationSeverity()
	if !migrates || !c.FirstMaster().Enables("AlwaysPullImages") {
		return
	}
	var names []string
	for i := range c.API.Pods {
		pod := &c.API.Pods[i]
		if slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(c kube.Container) bool { return c.ImagePullPolicy != "Always" }) {
			names = append(names, pod.Metadata.ID())
		}
	}
	if len(names) > 0 {
		c.Add(severity, "pull-policy", nil, "the storage migration would fail on these pods, which are older than the plug-in AlwaysPullImages: "+Few(names),
			"delete the pods, so that they come back with its policy")
	}
}

func limitRanges(c *Checker) {
	severity, migrates := c.migrationSeverity()
	if !migrates || c.FirstMaster().ControlPlane.Disables("LimitRanger") {
		return
	}
	ranges := c.Preflight.Admission.LimitRanges
	stale := podsWithoutDefaults(ranges, c.API.Pods)
	for i, limitRange := range ranges {
		if len(stale[i]) > 0 {
			c.Add(severity, "limit-range", nil,
				fmt.Sprintf("the storage migration would fail on these pods, which lack the defaults of the LimitRange %s: %s", limitRange.Metadata.ID(), Few(stale[i])),
				"delete the pods, so that they come back with the defaults; or remove the LimitRange until the masters are done")
		}
	}
}

// podsWithoutDefaults names, for each LimitRange, the pods that it would change.
func podsWithoutDefaults(ranges []facts.LimitRange, pods []kube.Pod) [][]string {
	inNamespace := map[string][]int{}
	for i, limitRange := range ranges {
		inNamespace[limitRange.Metadata.Namespace] = append(inNamespace[limitRange.Metadata.Namespace], i)
	}
	names := make([][]string, len(ranges))
	for p := range pods {
		pod := &pods[p]
		for _, i := range inNamespace[pod.Metadata.Namespace] {
			changed := func(c kube.Container) bool { return lacksDefaults(c, ranges[i]) }
			if slices.ContainsFunc(pod.Spec.Containers, changed) || slices.ContainsFunc(pod.Spec.InitContainers, changed) {
				names[i] = append(names[i], pod.Metadata.Name)
			}
		}
	}
	return names
}

func lacksDefaults(container kube.Container, limitRange facts.LimitRange) bool {
	for _, limit := range limitRange.Spec.Limits {
		if limit.Type == "Container" && (lacksAny(container.Resources.Limits, limit.Default) || lacksAny(container.Resources.Requests, limit.DefaultRequest)) {
			return true
		}
	}
	return false
}

func lacksAny(own, defaults map[string]string) bool {
	for resource := range defaults {
		if _, set := own[resource]; !set {
			return true
		}
	}
	return false
}
