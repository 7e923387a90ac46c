package settings

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/inventory"
)

func masterWith(t *testing.T, variables string) *inventory.Inventory {
	t.Helper()
	file := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(file, []byte("[masters]\nm\n[masters:vars]\n"+variables+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	inv, err := inventory.Load(inventory.Options{Paths: []string{file}})
	if err != nil {
		t.Fatal(err)
	}
	return inv
}

func TestAnImageVariableNamesAValidReference(t *testing.T) {
	for image, want := range map[string]string{
		"mirror.test:5000/okd/origin-${component}:${version}":     "",
		"Mirror.Test/okd/node:v3.10.0":                            "",
		"mirror.test/okd/node@sha256:" + strings.Repeat("0a", 32): "",
		"mirror.test/okd/node@sha256:0a":                          "image-name",
		"mirror.test/OKD/node:v3.10":                              "image-name",
		"https://mirror.test/okd/node:v3.10":                      "image-name",
		"mirror.test:5000/okd/node":                               "image-name",
		"mirror.test/okd/node:v3.9":                               "version-pin",
	} {
		r := &reader{release: release.V310, pinned: release.V310}
		r.image(masterWith(t, "oreg_url="+image).Hosts("masters")[0], "oreg_url", releaseTag)
		got := ""
		for _, finding := range r.findings {
			got += finding.Check
		}
		if got != want {
			t.Errorf("%s is refused by %q, want %q", image, got, want)
		}
	}
}

func TestOnlyAUsedImageOfTheProductPinsARelease(t *testing.T) {
	const broker = "ansible_service_broker_image=ansibleplaybookbundle/origin-ansible-service-broker:"
	for variables, pins := range map[string]bool{
		broker + "ansible-service-broker-1.2.5-1": false,
		broker + "release-1.3":                    false,
		broker + "v3.9":                           true,
		broker + "latest":                         true,
		broker + "v3.9\nopenshift_enable_service_catalog=false":                                              false,
		broker + "latest\nansible_service_broker_install=false":                                              false,
		broker + "v3.9\ntemplate_service_broker_install=false":                                               true,
		"osn_pod_image=k8s.gcr.io/pause:3.1":                                                                 false,
		"osn_image=mirror.test/node:1.4.2":                                                                   true,
		"openshift_hosted_router_registryurl=mirror.test/router:v1.3.9":                                      false,
		"openshift_hosted_router_registryurl=mirror.test/router:site-3.9.2":                                  true,
		"openshift_hosted_router_registryurl=openshift/origin-${component}:v1.5.1":                           true,
		"openshift_web_console_image=openshift/origin-web-console:v3.9":                                      true,
		"openshift_web_console_image=openshift/origin-web-console:v3.9\nopenshift_web_console_install=false": false,
	} {
		for _, r := range release.WithNodeGroups() {
			_, findings := Read(masterWith(t, variables), inventory.Connection{}, r)
			if got := slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.Check == "version-pin" }); got != pins {
				t.Errorf("at %s, %q: got %v", r, variables, findings)
			}
		}
	}
}
