package master

import (
	"fmt"
	"testing"
)

// The verdicts are those of origin v3.9.0 and v3.10.0.
func TestEachReleaseRefusesTheArgumentsThatItLacks(t *testing.T) {
	arguments := map[string][]string{
		"audit-log-mode": {"batch"}, "feature-gates": {"PVCProtection=true"}, "public-address-override": {"10.0.0.1"}, "storage-backend": {"etcd3"},
	}
	for release, want := range map[string]string{
		"3.9": `[flag: Invalid value: "audit-log-mode": is not a valid flag]`,
		"3.10": `[flag: Invalid value: "public-address-override": is not a valid flag ` +
			`feature-gates: Invalid value: "PVCProtection=true": could not be set: unrecognized key: PVCProtection]`,
	} {
		if got := fmt.Sprint(apiServer.refusedArguments(arguments, release)); got != want {
			t.Errorf("%s: got %s", release, got)
		}
	}
}
