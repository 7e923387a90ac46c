package checks

import (
	"strings"
	"testing"

	"github.com/okdup/okdup/internal/yamledit"
)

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

func TestSettingsThat310DoesNotStartOn(t *testing.T) {
	for config, want := range map[string][]string{
		`kubernetesMasterConfig: {apiServerArguments: {feature-gates: ["PodPriority=true, PVCProtection=false"]}}`:          {"PVCProtection"},
		`kubernetesMasterConfig: {controllerArguments: {feature-gates: [PodPriority=true, KubeletConfigFile=true]}}`:        {"KubeletConfigFile"},
		`kubernetesMasterConfig: {schedulerArguments: {feature-gates: [AllowExtTrafficLocalEndpoints=true]}}`:               {"schedulerArguments"},
		`kubernetesMasterConfig: {apiServerArguments: {experimental-keystone-url: [x], public-address-override: []}}`:       {"keystone-url", "public-address"},
		`kubernetesMasterConfig: {controllerArguments: {service-sync-period: [5m]}}`:                                        {"service-sync-period"},
		`kubernetesMasterConfig: {controllerArguments: {controllers: ["*,-node"]}}`:                                         {"nodelifecycle"},
		`admissionConfig: {pluginOrderOverride: [LimitRanger, PVCProtection]}`:                                              {"StorageObjectInUseProtection"},
		`admissionConfig: {pluginConfig: {PVCProtection: {configuration: {kind: DefaultAdmissionConfig}}}}`:                 nil,
		`kubernetesMasterConfig: {apiServerArguments: {feature-gates: [PodPriority=true], audit-webhook-mode: [blocking]}}`: nil,
	} {
		wantSettings(t, config, fatalSettings(parsed(t, config)), want...)
	}
}
