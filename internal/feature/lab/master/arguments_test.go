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

// The lists are those of the source of origin v3.11.0.
func TestTheArgumentsThatCameAndWentWith311(t *testing.T) {
	for _, c := range []struct {
		component
		flag, value  string
		at310, at311 bool
	}{
		{apiServer, "storage-version", "v1", true, false},
		{apiServer, "tls-ca-file", "ca.crt", true, false},
		{apiServer, "oidc-required-claim", "a=b", false, true},
		{controllerManager, "tls-ca-file", "ca.crt", true, false},
		{controllerManager, "feature-gates", "Accelerators=false", true, false},
		{apiServer, "feature-gates", "Sysctls=true", false, true},
	} {
		for release, want := range map[string]bool{"3.10": c.at310, "3.11": c.at311} {
			if problems := c.refusedArguments(map[string][]string{c.flag: {c.value}}, release); (len(problems) == 0) != want {
				t.Errorf("%s=%s at %s: %v", c.flag, c.value, release, problems)
			}
		}
	}
}
