package release

import (
	"strings"
	"testing"
)

var digest = "sha256:" + strings.Repeat("0a", 32)

func TestSplitImage(t *testing.T) {
	for image, want := range map[string][2]string{
		"openshift/origin-node:v3.10":      {"openshift/origin-node", "v3.10"},
		"mirror.test:5000/node":            {"mirror.test:5000/node", ""},
		"mirror.test/node@" + digest:       {"mirror.test/node", digest},
		"mirror.test/node:v3.10@" + digest: {"mirror.test/node", digest},
		"mirror.test/Node:v3.10":           {},
		"mirror.test/${component}:v3.10":   {},
	} {
		repository, tag := SplitImage(image)
		if got := [2]string{repository, tag}; got != want {
			t.Errorf("%s gives %q, want %q", image, got, want)
		}
	}
}

func TestSplitFormatKeepsTheVariables(t *testing.T) {
	repository, tag := SplitFormat("mirror.test:5000/origin-${component}:${version}")
	if repository != "mirror.test:5000/origin-${component}" || tag != "${version}" {
		t.Errorf("got %q and %q", repository, tag)
	}
}

func FuzzAnImageSplitsAlikeAsAFormat(f *testing.F) {
	for _, seed := range []string{"node", "mirror.test:5000/node", "[::1]:5000/node:v3.10", "node:v3.10@" + digest} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, image string) {
		repository, tag := SplitImage(image)
		formatRepository, formatTag := SplitFormat(image)
		if repository != "" && (repository != formatRepository || tag != formatTag) {
			t.Errorf("%q gives %q and %q, but as a format %q and %q", image, repository, tag, formatRepository, formatTag)
		}
	})
}
