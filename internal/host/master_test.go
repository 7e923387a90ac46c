package host

import (
	"slices"
	"strings"
	"testing"
)

// These are the real 3.10's words.
const (
	invalidHeading = "Invalid MasterConfig /etc/origin/master/master-config.yaml.okdup\n"
	trialMistake   = `  flag: Invalid value: "okdup-trial": is not a valid flag` + "\n"
	gateMistake    = `  feature-gates: Invalid value: "PVCProtection=true": could not be set: unrecognized key: PVCProtection`
	startWarning   = "W0102 11:44:13.201 1 start_master.go:270] Warning: aggregatorConfig.proxyClientInfo: Invalid value, master start will continue.\n"
)

func TestWhatValidationFound(t *testing.T) {
	for output, want := range map[string]struct {
		mistakes  []string
		validated bool
	}{
		startWarning + invalidHeading + trialMistake:            {nil, true},
		invalidHeading + trialMistake + startWarning:            {nil, true},
		invalidHeading + gateMistake + "\n" + trialMistake:      {[]string{gateMistake}, true},
		"F0102 start_api.go:68] could not load config file\n":   {nil, false},
		"docker: Cannot connect to the Docker daemon.\n  See\n": {nil, false},
	} {
		if mistakes, validated := mistakesIn(output); !slices.Equal(mistakes, want.mistakes) || validated != want.validated {
			t.Errorf("got %q and %v of:\n%s", mistakes, validated, output)
		}
	}
}

func FuzzValidationOutput(f *testing.F) {
	f.Add(invalidHeading + trialMistake)
	f.Fuzz(func(t *testing.T, output string) {
		if _, validated := mistakesIn(output); validated && !strings.Contains(output, TrialFlag) {
			t.Error("an output without the deliberate mistake passes")
		}
	})
}
