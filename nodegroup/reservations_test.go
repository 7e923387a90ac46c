package nodegroup

import (
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
)

func TestAnImplausibleReservationIsRefused(t *testing.T) {
	for amounts, want := range map[string]bool{
		"cpu=500m,memory=512Mi,ephemeral-storage=1Gi": false,
		"cpu=0,memory=0":                       false,
		"cpu=64,memory=1073741824":             false,
		"cpu=500":                              true,
		"cpu=500Mi":                            true,
		"cpu=" + strings.Repeat("4", 50) + "m": true,
		"memory=512m":                          true,
		"memory=1024":                          true,
		"memory=2048Gi":                        true,
		"ephemeral-storage=10":                 true,
	} {
		for _, flag := range []string{"kube-reserved", "system-reserved"} {
			_, findings := load(t, "{'key': 'kubeletArguments."+flag+"', 'value': ['"+amounts+"']}")
			refuses := func(f diag.Finding) bool { return f.Check == CheckReservation && f.Severity == diag.Error }
			if got := slices.ContainsFunc(findings, refuses); got != want {
				t.Errorf("%s: %s is refused: %t, want %t", flag, amounts, got, want)
			}
		}
	}
}
