package from39

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/upgrade/internal/facts/factstest"
)

func TestSettingsThat310DoesNotObey(t *testing.T) {
	const runtimeConfig = `kubernetesMasterConfig: {apiServerArguments: {runtime-config: `
	for config, want := range map[string][]string{
		`disabledFeatures: [Builder]`:    {"builds"},
		`disabledFeatures: [WebConsole]`: nil,
		`policyConfig: {openshiftInfrastructureNamespace: infra, openshiftSharedResourcesNamespace: shared}`:              {"Heapster", "shared"},
		`policyConfig: {openshiftInfrastructureNamespace: openshift-infra, openshiftSharedResourcesNamespace: openshift}`: nil,
		`auditConfig: {enabled: true, webHookKubeConfig: hook, webHookMode: batch}`:                                       {"audit webhook"},
		`auditConfig: {enabled: true, webHookKubeConfig: hook, webHookMode: blocking}`:                                    nil,
		runtimeConfig + `[extensions/v1beta1=false]}}`:                                                                    {"stop serving extensions/v1beta1"},
		runtimeConfig + `[apis/batch/v2alpha1=false, batch/v2alpha1=true, api/all=false]}}`:                               nil,
	} {
		factstest.WantEach(t, config, inertSettings(factstest.YAML(t, config)), want...)
	}
}

func TestPredicatesThat310DoesNotRun(t *testing.T) {
	for text, want := range map[string][]string{
		`[{name: RequireRack, argument: {labelsPresence: {labels: [rack], presence: true}}}]`: {"CheckNodeLabelPresence"},
		`[{name: CheckNodeLabelPresence, argument: {labelsPresence: {labels: [rack]}}}]`:      nil,
		`[{name: Region, argument: {serviceAffinity: {labels: [region, zone]}}}]`:             {"CheckServiceAffinity"},
		`[{name: Region, argument: {serviceAffinity: {labels: [region]}}}]`:                   nil,
		`[{name: PodFitsPorts}]`:                            {"PodFitsHostPorts"},
		`[{name: PodFitsPorts}, {name: GeneralPredicates}]`: nil,
	} {
		var policy []predicate
		if err := yaml.Unmarshal([]byte(text), &policy); err != nil {
			t.Fatal(err)
		}
		factstest.WantEach(t, text, inertPredicates(policy), want...)
	}
}
