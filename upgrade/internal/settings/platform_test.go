package settings

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/okdup/okdup/inventory"
)

func TestAPublicNameFromGatheredFactsIsPassedOver(t *testing.T) {
	file := filepath.Join(t.TempDir(), "hosts")
	const hosts = "[nodes]\nn openshift_public_ip=203.0.113.7 openshift_public_hostname='{{ ec2_public_dns_name }}'\n"
	if err := os.WriteFile(file, []byte(hosts), 0o600); err != nil {
		t.Fatal(err)
	}
	inv, err := inventory.Load(inventory.Options{Paths: []string{file}})
	if err != nil {
		t.Fatal(err)
	}
	if names := publicNames(inv.Hosts("nodes")[0]); !slices.Equal(names, []string{"203.0.113.7"}) {
		t.Errorf("the names are %q", names)
	}
	if err := inv.Findings().Err(); err != nil {
		t.Error(err)
	}
}
