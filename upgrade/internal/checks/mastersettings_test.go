package checks

import (
	"testing"

	"github.com/okdup/okdup/internal/release"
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
		factstest.WantEach(t, config, fatalSettings(release.V310, factstest.YAML(t, config)), want...)
	}
}

// OKD v3.11.0 was seen to refuse each of those that have a finding.
func TestSettingsThat311DoesNotStartOn(t *testing.T) {
	for config, want := range map[string][]string{
		`kubernetesMasterConfig: {apiServerArguments: {tls-ca-file: [x], storage-version: [v1], authorization-rbac-super-user: [a]}}`:                        {"super-user", "storage-version", "tls-ca-file"},
		`kubernetesMasterConfig: {controllerArguments: {tls-ca-file: [x], feature-gates: [Accelerators=false]}}`:                                             {"Accelerators", "tls-ca-file"},
		`kubernetesMasterConfig: {schedulerArguments: {feature-gates: [Accelerators=false]}}`:                                                                {"schedulerArguments"},
		`admissionConfig: {pluginOrderOverride: [OriginNamespaceLifecycle, LimitRanger, InitialResources]}`:                                                  {"InitialResources", "OriginNamespaceLifecycle"},
		`kubernetesMasterConfig: {apiServerArguments: {admission-control: ["LimitRanger,InitialResources"], disable-admission-plugins: [InitialResources]}}`: {"admission-control", "disable-"},
		`serviceAccountConfig: {limitSecretReferences: True}`:                                                                                                {"enforce-mountable-secrets"},
		`masterClients: {openshiftLoopbackClientConnectionOverrides: {qps: "300"}}`:                                                                          {"qps is a string"},
		`masterClients: {openshiftLoopbackClientConnectionOverrides: {qps: 300, burst: "600"}}`:                                                              nil,
		`serviceAccountConfig: {limitSecretReferences: false}`:                                                                                               nil,
		`admissionConfig: {pluginConfig: {InitialResources: {configuration: {kind: DefaultAdmissionConfig}}}}`:                                               nil,
		`kubernetesMasterConfig: {apiServerArguments: {storage-versions: [batch/v1], feature-gates: [PodPriority=true]}}`:                                    nil,
	} {
		factstest.WantEach(t, config, fatalSettings(release.V311, factstest.YAML(t, config)), want...)
	}
}
