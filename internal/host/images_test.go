package host

import (
	"strings"
	"testing"
)

var someDigest = "sha256:" + strings.Repeat("ab", 32)

func TestAskDigests(t *testing.T) {
	skopeo := programs{"skopeo": `case $2 in
		*good) printf '{\n    "Name": "r/a",\n    "Digest": "` + someDigest + `",\n    "Layers": ["sha256:11"]\n}\n' ;;
		*gone) echo 'time="now" level=fatal msg="manifest unknown"' >&2; exit 1 ;;
		*) exit 124 ;;
	esac`}
	out, err := run(t, registryScript("image-digests", "r/a:gone", "r/a:good", "r/a:slow", "r/b:good"), skopeo)
	must(t, err)
	all, err := records(out)
	must(t, err)
	got, err := parseDigests(all)
	must(t, err)
	same(t, map[string]Published{"r/a:gone": {Refusal: "manifest unknown"}, "r/a:good": {Digest: someDigest}, "r/a:slow": {Refusal: "no answer in 30 s"}}, got)
}

func TestRefreshKeepsWhatNoRegistryCanGive(t *testing.T) {
	machine := programs{
		"docker": `case $* in
			inspect*loaded) echo '[]' ;;
			inspect*absent*) exit 1 ;;
			inspect*) echo '[r/a@sha256:11]' ;;
			pull*gone) exit 1 ;;
			*) echo "$2" ;;
		esac`,
		"crictl": `case $* in
			inspecti*absent*) exit 1 ;;
			inspecti*) echo '{"status": {"repoTags": []}}' ;;
			pull*gone) exit 1 ;;
			*) echo "$2" ;;
		esac`,
	}
	for runtime, want := range map[Runtime]string{Docker: "cached\nabsent\n", CRIO: "loaded\ncached\nabsent\n"} {
		pulled, err := run(t, runtime.Refresh("loaded", "cached-gone", "cached", "absent"), machine)
		must(t, err)
		same(t, want, pulled)
		_, err = run(t, runtime.Refresh("absent-gone"), machine)
		refused(t, err, "exit status 1")
		pulled, err = run(t, runtime.Pull("cached", "absent"), machine)
		must(t, err)
		same(t, "absent\n", pulled)
	}
}

func FuzzParseDigests(f *testing.F) {
	f.Add("digest\tr/a:v1\t" + someDigest + "\nrefused\tr/b:v1\tbm8=\n")
	f.Fuzz(func(t *testing.T, answer string) {
		all, _ := records(answer + "end\n")
		found, _ := parseDigests(all)
		for image, published := range found {
			if digestForm.MatchString(published.Digest) == (published.Refusal != "") {
				t.Errorf("%s has %+v", image, published)
			}
		}
	})
}
