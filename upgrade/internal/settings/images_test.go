package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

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
		r := &reader{release: release.V310}
		r.image(masterWith(t, "oreg_url="+image).Hosts("masters")[0], "oreg_url", true)
		got := ""
		for _, finding := range r.findings {
			got += finding.Check
		}
		if got != want {
			t.Errorf("%s is refused by %q, want %q", image, got, want)
		}
	}
}
