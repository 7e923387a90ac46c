package checks

import (
	"testing"

	"github.com/okdup/okdup/upgrade/internal/facts/factstest"
)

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
		factstest.WantEach(t, config, fatalSettings(factstest.YAML(t, config)), want...)
	}
}
