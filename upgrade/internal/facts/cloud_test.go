package facts

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestCloudSettingsReadsEveryForm(t *testing.T) {
	forms := []struct{ head, line, foot string }{
		{"[Global]\n", "%s = %s\n", "; a = comment\n"},
		{"[Global]\r\n", "\t%s=\"%s\"\r\n", ""},
		{"# a: comment\n", "%s: '%s'\n", ""},
		{"{\n", "  \"%s\": \"%s\",\n", "}\n"},
	}
	keys := []string{"ca-file", "password", "aadClientSecret", "auth_url"}
	values := []string{"/etc/pki/ca.pem", "a=b:c", "two words", "https://keystone.test:5000/v3", "", "p$ss,w}rd"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		form := forms[random.IntN(len(forms))]
		text := form.head
		var want [][2]string
		for range random.IntN(5) {
			key, value := keys[random.IntN(len(keys))], values[random.IntN(len(values))]
			text, want = text+fmt.Sprintf(form.line, key, value), append(want, [2]string{key, value})
		}
		if got := cloudSettings([]byte(text + form.foot)); !slices.Equal(got, want) {
			t.Fatalf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzCloudSettings(f *testing.F) {
	f.Add("[Global]\nca-file = \"/etc/ca.pem\"\n")
	f.Add("{\"aadClientSecret\": \"x\",\n}")
	f.Fuzz(func(t *testing.T, text string) {
		for _, setting := range cloudSettings([]byte(text)) {
			if setting[0] == "" || strings.Contains(setting[1], "\n") || !strings.Contains(text, setting[1]) {
				t.Errorf("got %q", setting)
			}
		}
	})
}
