package settings

import (
	"path"
	"strings"
	"testing"
)

func TestBuildsAreOrderedAsRPMDoes(t *testing.T) {
	ascending := []string{"3.10.0-1.el7", "3.10.0-1.1.el7", "3.10.0-2.el7.git.0.0c4577e", "3.10.0-10.el7", "3.10.2", "3.10.14", "3.10.183-1", "3.11.0"}
	for i, older := range ascending {
		for _, newer := range ascending[i+1:] {
			if CompareBuilds(older, newer) >= 0 || CompareBuilds(newer, older) <= 0 {
				t.Errorf("%s is not older than %s", older, newer)
			}
		}
	}
	if CompareBuilds("3.10.1", "3.10.1-2.el7") != 0 || CompareTags("v3.10.1", "v3.10.1-2") >= 0 {
		t.Error("a version stands for each of its packages' releases, and comes before a tag with a suffix")
	}
}

func TestPackagePatternPicksOneBuild(t *testing.T) {
	for build, other := range map[string]string{"3.10.1": "3.10.183", "3.10.0-2": "3.10.0-20.el7", "3.10.0-2.el7": "3.10.0-3.el7"} {
		own := build
		if strings.Contains(build, "-") {
			own += ".git.0"
		}
		takesOwn, _ := path.Match(PackagePattern(build), "-"+own)
		if takesOther, err := path.Match(PackagePattern(build), "-"+other); !takesOwn || takesOther || err != nil {
			t.Errorf("%s takes %s: %t, and %s: %t", PackagePattern(build), own, takesOwn, other, takesOther)
		}
	}
}

func FuzzBuilds(f *testing.F) {
	f.Add("3.10.1", "v3.10.0-2.el7")
	f.Add("", "3.10.99999999999999999999-rc.0")
	f.Fuzz(func(t *testing.T, a, b string) {
		if CompareBuilds(a, b) != -CompareBuilds(b, a) || CompareTags(a, b) != -CompareTags(b, a) || CompareTags(a, a) != 0 {
			t.Errorf("%q and %q have no order", a, b)
		}
		var s Settings
		if s.AskFor(a) == nil && s.Builds.Asked != "" && TagVersion("v"+VersionOf(s.Builds.Asked)) == "" {
			t.Errorf("--to takes %q, which has no tag", a)
		}
	})
}
