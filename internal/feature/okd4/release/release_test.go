package release

import (
	"fmt"
	"testing"
)

func TestParseTarget(t *testing.T) {
	for text, want := range map[string]string{
		"4.1": "4.1 runs 1.13", "4.2": "4.2 runs 1.14", "4.3": "4.3 runs 1.16", "v4.10": "4.10 runs 1.23", "4.17.0-okd-scos.1": "4.17 runs 1.30", "5.0": "4.23 runs 1.36",
		"": "", "4": "", "4.0": "", "3.11": "", "4.24": "", "5.1": "", "1.25": "", "4.N": "", "4.-1": "",
	} {
		got := ""
		if r, err := ParseTarget(text); err == nil {
			got = fmt.Sprintf("%s runs 1.%d", r, r.Kubernetes())
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
