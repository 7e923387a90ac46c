package settings

import (
	"testing"

	"github.com/okdup/okdup/internal/release"
)

func FuzzAskFor(f *testing.F) {
	f.Add("v3.10.0-2.el7")
	f.Add("3.10.99999999999999999999-rc.0")
	f.Fuzz(func(t *testing.T, to string) {
		s := Settings{Release: release.V310}
		if s.AskFor(to) == nil && s.Builds.Asked != "" && s.Release.TagVersion("v"+release.VersionOf(s.Builds.Asked)) == "" {
			t.Errorf("--to takes %q, which has no tag", to)
		}
	})
}
