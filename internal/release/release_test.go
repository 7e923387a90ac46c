package release

import (
	"path"
	"strings"
	"testing"
)

func TestVersionsFindTheirRow(t *testing.T) {
	for version, want := range map[string]*Release{
		"3.9.0": V39, "v3.10": V310, "v3.10.0+0c4577e-1": V310, "3.11.0-1.el7": V311,
		"3.1.0": nil, "3.100.0": nil, "v3.7.2": nil, "latest": nil, "": nil,
	} {
		if got := Of(version); got != want {
			t.Errorf("%q is of %v, want %v", version, got, want)
		}
	}
	if V39.Previous() != nil || V39.Next() != V310 || V311.Next() != nil || !V310.After(V39) || V310.After(V310) || !V39.After(nil) {
		t.Error("the rows are out of order")
	}
}

func TestOneOf(t *testing.T) {
	for want, releases := range map[string][]*Release{"3.9": {V39}, "3.10 or 3.11": {V310, V311}, "3.9, 3.10 or 3.11": {V39, V310, V311}} {
		if got := OneOf(releases); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyAnExactTagStandsForAVersion(t *testing.T) {
	for tag, want := range map[string]string{"v3.10.45-2": "3.10.45", "3.10.0": "3.10.0", "v3.10": "", "v3.10.0-rc.0": "", "v3.9.0": "", "v1.2.3": ""} {
		if got := V310.TagVersion(tag); got != want {
			t.Errorf("%s stands for %q, want %q", tag, got, want)
		}
	}
}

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
	})
}
