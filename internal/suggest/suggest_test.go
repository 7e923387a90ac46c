package suggest

import "testing"

func TestClosest(t *testing.T) {
	known := []string{"plan", "apply", "max-pods", "kubeletArguments", "i"}
	for word, want := range map[string]string{
		"paln":             "plan",
		"aply":             "apply",
		"max_pods":         "max-pods",
		"maxPods":          "max-pods",
		"KUBELETARGUMENTS": "kubeletArguments",
		"kubletArgument":   "kubeletArguments",
		"upgrade":          "",
		"x":                "",
		"":                 "",
	} {
		if got := Closest(word, known); got != want {
			t.Errorf("Closest(%q) = %q, want %q", word, got, want)
		}
	}
}
