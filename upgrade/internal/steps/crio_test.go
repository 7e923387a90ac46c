package steps

import "testing"

func TestWithPauseImage(t *testing.T) {
	const set = "pause_image = \"pod:v3.10\"\n"
	for config, want := range map[string]string{
		"[crio.image]\n# pause_image is ...\n  pause_image=\"old\"\nx = 1\n": "[crio.image]\n# pause_image is ...\n" + set + "x = 1\n",
		"[crio.image]\nx = 1\n[crio.network]\n":                              "[crio.image]\n" + set + "x = 1\n[crio.network]\n",
		"[crio]":                                                             "[crio]\n[crio.image]\n" + set,
	} {
		if got := withPauseImage(config, "pod:v3.10"); got != want {
			t.Errorf("%q became %q", config, got)
		}
	}
}
