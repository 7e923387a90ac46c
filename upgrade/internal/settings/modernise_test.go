package settings

import (
	"strings"
	"testing"

	"github.com/okdup/okdup/internal/release"
)

func TestOnlyPinsOfOlderReleasesAreRewritten(t *testing.T) {
	for line, want := range map[string]string{
		"openshift_release=v3.9":        "3.10",
		"openshift_image_tag=v3.7.2":    "v3.10",
		"openshift_pkg_version=-3.9.0":  "-3.10*",
		"osn_image=okd/node:v3.9.0":     "okd/node:v3.10",
		"openshift_image_tag=v3.10.0":   "v3.10.0",
		"openshift_image_tag=v3.11.154": "v3.11.154",
	} {
		editor := masterWith(t, line).Edit()
		liftPins(editor, release.Default)
		name, _, _ := strings.Cut(line, "=")
		if got := editor.Result().Hosts("masters")[0].String(name, ""); got != want {
			t.Errorf("%s becomes %q, want %q", line, got, want)
		}
	}
}
