package nodegroup

import (
	"strings"
	"testing"

	"github.com/okdup/okdup/internal/release"
)

func TestTheFirstPinNamesTheRelease(t *testing.T) {
	for variables, want := range map[string]*release.Release{
		"":                          release.V310,
		"openshift_release=3.11":    release.V311,
		"openshift_release=v3.11.0": release.V311,
		"openshift_release=3.9":     release.V310,
		"openshift_release=3.110":   release.V310,
		"openshift_release=3.10\nopenshift_image_tag=v3.11":        release.V310,
		"openshift_image_tag=latest\nopenshift_pkg_version=-3.11*": release.V311,
		"oreg_url=mirror.test/okd-${component}:v3.11.154":          release.V311,
		"oreg_url=mirror.test/3.11/okd-${component}:${version}":    release.V310,
	} {
		if s, _ := load(t, "", variables); s.Release() != want {
			t.Errorf("%q gives %s, want %s", variables, s.Release(), want)
		}
	}
}

func TestAReleaseWithoutNodeGroupsIsRefused(t *testing.T) {
	s, findings := Load(nil, release.V39)
	if s != nil || len(findings) != 1 || findings[0].Fix != "name 3.10 or 3.11" {
		t.Errorf("got %+v", findings)
	}
}

func TestAConfigMapFrom310IsNoDriftAt311(t *testing.T) {
	older, _ := load(t, "")
	text, _ := rendered(older, Live{})
	s, _ := load(t, "", "openshift_release=3.11")
	if got, messages := rendered(s, Live{Upgraded: true, ConfigMaps: existing(text)}); got != text || messages != "" {
		t.Errorf("got:\n%s\n%s", messages, got)
	}
	mirrored := strings.Replace(text, "docker.io", "mirror.test", 1)
	if _, messages := rendered(s, Live{Upgraded: true, ConfigMaps: existing(mirrored)}); !strings.HasSuffix(messages, "stay: "+imageFormatKey+"\n") {
		t.Errorf("an image format set by hand gives: %s", messages)
	}
}

func TestForcedGatesAloneRestartNoUpgradedNode(t *testing.T) {
	const gates = "{'key': 'kubeletArguments.feature-gates', 'value': ['HugePages=true']}"
	s, _ := load(t, gates)
	text, _ := rendered(s, Live{})
	installed := strings.Replace(text, rotation+",", "", 1)
	if got, messages := rendered(s, Live{Upgraded: true, ConfigMaps: existing(installed)}); got != installed || !strings.Contains(messages, "to renew its certificates") {
		t.Errorf("got:\n%s\n%s", messages, got)
	}
	if got, _ := rendered(s, Live{ConfigMaps: existing(installed)}); got != text {
		t.Errorf("an upgrade leaves:\n%s", got)
	}
	changed, _ := load(t, gates+", {'key': 'kubeletArguments.max-pods', 'value': ['40']}")
	if got, _ := rendered(changed, Live{Upgraded: true, ConfigMaps: existing(installed)}); !strings.Contains(got, rotation) {
		t.Errorf("the next change leaves:\n%s", got)
	}
}
