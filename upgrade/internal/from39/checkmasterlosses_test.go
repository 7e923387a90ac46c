package from39

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/internal/yamledit"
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
		wantSettings(t, config, inertSettings(parsed(t, config)), want...)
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
		wantSettings(t, text, inertPredicates(policy), want...)
	}
}

func wantSettings(t *testing.T, input string, found []setting, want ...string) {
	t.Helper()
	if len(found) != len(want) {
		t.Errorf("%s: got %v, want %q", input, found, want)
		return
	}
	for i, s := range found {
		if !strings.Contains(s.problem+s.fix, want[i]) {
			t.Errorf("%s: got %v, want %q", input, s, want[i])
		}
	}
}

func parsed(t *testing.T, text string) *yamledit.Document {
	t.Helper()
	config, err := yamledit.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return config
}
