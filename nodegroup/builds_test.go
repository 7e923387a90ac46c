package nodegroup

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyWhatLaterBuildsTakeCanBeWaived(t *testing.T) {
	for _, c := range []struct {
		release, flag, value string
		waivable             bool
	}{
		{"3.11", "eviction-hard", "memory.available<100Mi,pid.available<10%", true},
		{"3.11", "eviction-minimum-reclaim", "pid.available=100", true},
		{"3.11", "eviction-hard", "pid.available<10%,memory.free<100Mi", false},
		{"3.11", "eviction-hard", "pid.available<few", false},
		{"3.11", "eviction-soft", "pid.available<10%", false},
		{"3.10", "eviction-hard", "pid.available<10%", false},
	} {
		edit := fmt.Sprintf(`{'key': 'kubeletArguments.%s', 'value': ['%s']}`, c.flag, c.value)
		_, findings := load(t, edit, "openshift_release="+c.release)
		if findings.Err() == nil || (waiveAll(findings).Err() == nil) != c.waivable {
			t.Errorf("%s at %s: the findings are %+v", edit, c.release, findings)
		}
	}
}

func TestALiveConfigMapMayKeepWhatLaterBuildsTake(t *testing.T) {
	s, _ := load(t, "", "openshift_release=3.11")
	text, _ := rendered(s, Live{})
	edited := strings.Replace(text, "kubeletArguments:\n", "kubeletArguments:\n  eviction-hard: [pid.available<10%]\n", 1)
	_, findings := s.Render(Live{ConfigMaps: existing(edited)})
	if findings.Err() == nil || waiveAll(findings).Err() != nil {
		t.Errorf("the findings are %+v", findings)
	}
}
