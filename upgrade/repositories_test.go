package upgrade

import (
	"strings"
	"testing"
)

func TestAnAdditionalRepositoryKeepsWhatItsEntryLeavesOut(t *testing.T) {
	t.Parallel()
	r := rehearse(t, "small.ini")
	r.options.ExtraVars = []string{`{"openshift_additional_repos": [{"name": "site", "baseurl": "http://repo.test/", "sslverify": 1}]}`}
	r.must(t, "n1.test", `printf '%s\n' '[site]' name=site baseurl=http://repo.test/ gpgcheck=0 sslverify=0 skip_if_unavailable=1 >/etc/yum.repos.d/site.repo`)
	changes := spellOut(r.plan(t))
	for _, want := range []string{
		"n1.test: write /etc/yum.repos.d/site.repo: set sslverify=1\n",
		"m1.test: write /etc/yum.repos.d/site.repo: set name=site; set baseurl=http://repo.test/; set enabled=0; set gpgcheck=1; set sslverify=1\n",
	} {
		if !strings.Contains(changes, want) {
			t.Errorf("the plan lacks %q:\n%s", want, changes)
		}
	}
}
