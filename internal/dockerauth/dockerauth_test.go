package dockerauth

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

const sample = `{"HttpHeaders": {"User-Agent": "ops"}, "auths": {"https://mirror.test/v1/": {"auth": "b2xk"}, "other.test": {"auth": "a2VwdA==", "email": "x"}}}`

func with(t interface{ Fatal(...any) }, f *File, registry, encoded string) (*File, string) {
	content, err := f.With(registry, encoded)
	if err == nil {
		f, err = Parse(content)
	}
	if err != nil {
		t.Fatal(err)
	}
	return f, string(content)
}

func TestALoginReplacesItsOtherSpellingsAndNothingElse(t *testing.T) {
	f, err := Parse([]byte(sample))
	if err != nil || f.Get("mirror.test") != "b2xk" || f.Get("mirror.test:5000") != "" {
		t.Fatalf("%+v, %v", f, err)
	}
	f, _ = with(t, f, "mirror.test", "bmV3")
	_, content := with(t, f, RegistryOf("openshift/origin-node:v3.10"), "aHVi")
	want := `{"HttpHeaders":{"User-Agent":"ops"},"auths":{"https://index.docker.io/v1/":{"auth":"aHVi"},"mirror.test":{"auth":"bmV3"},"other.test":{"auth":"a2VwdA==","email":"x"}}}`
	if got := strings.Join(strings.Fields(content), ""); got != want {
		t.Errorf("got %s", got)
	}
}

func TestRegistryOf(t *testing.T) {
	for image, want := range map[string]string{
		"centos":                         "docker.io",
		"openshift/origin-node:v3.10":    "docker.io",
		"index.docker.io/openshift/node": "docker.io",
		"localhost/node":                 "localhost",
		"mirror:5000/okd/node:v3.10":     "mirror:5000",
		"our_mirror.test/okd/node":       "our_mirror.test",
		"mirror.test/a b":                "",
		"mirror.test/node@sha256:" + strings.Repeat("0a", 32): "mirror.test",
	} {
		if got := RegistryOf(image); got != want {
			t.Errorf("%s comes from %q, want %q", image, got, want)
		}
	}
}

func TestAnyLoginReadsBack(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		registry := rapid.StringMatching(`[a-z]{1,5}\.test(:[0-9]{2,4})?`).Draw(t, "registry")
		encoded := Encode(rapid.String().Draw(t, "user"), rapid.String().Draw(t, "password"))
		f, _ := Parse([]byte(sample))
		if f, _ = with(t, f, registry, encoded); f.Get(registry) != encoded {
			t.Fatalf("got %q", f.Get(registry))
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{sample, "", "null", `{"auths": null}`, `{"auths": []}`, `{"auths": {"mirror.test": 1}}`, "{"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if file, err := Parse(content); err == nil {
			if file, _ = with(t, file, "mirror.test", "bmV3"); file.Get("mirror.test") != "bmV3" {
				t.Error("the login is not there")
			}
		}
	})
}
