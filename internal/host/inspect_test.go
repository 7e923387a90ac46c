package host

import (
	"encoding/base64"
	"testing"
)

func encoded(kind, text string) string {
	return kind + "\t" + base64.StdEncoding.EncodeToString([]byte(text)) + "\n"
}

// yum 3 breaks a row whose name is long.
const listing = `Available Packages
origin.x86_64       3.9.0-1.el7.git.0.ba7faec   centos-openshift-origin39
origin-docker-excluder.noarch
                    3.9.0-1.el7                 centos-openshift-origin39
openvswitch.x86_64  1:2.7.3-1.1fc27.el7         @base
`

var inspectionAnswer = "free\t2\ndata-size\t\nstored\torigin-3.9.0-1.el7\n" + encoded("offered", listing) +
	encoded("originals.list", "d/etc/new\x00-/etc/new/a\x00+/etc/b\x00") + encoded("packages/list", "origin 3.9.0 1.el7\n") + "end\n"

func TestParseInspection(t *testing.T) {
	got, err := parseInspection(inspectionAnswer)
	must(t, err)
	same(t, int64(2048), got.Free)
	same(t, []string{"/etc/new/a", "/etc/b"}, got.Touched)
	same(t, []string{"origin-3.9.0-1.el7"}, got.Before.Builds())
	same(t, []bool{true, false, true, true, false}, []bool{
		got.Stores("origin", Package{"3.9.0", "1.el7"}), got.Stores("origin", Package{"3.9.0", "1.el"}),
		got.Offers("origin-docker-excluder", Package{"3.9.0", "1.el7"}), got.Offers("openvswitch", Package{"2.7.3", "1.1fc27.el7"}),
		got.Offers("origin", Package{"3.9.0", "1.el7"}),
	})
	for answer, want := range map[string]string{
		"end\n": "free space", "free\t1\n": "cut short",
		"free\t1\n" + encoded("originals.list", "-etc\x00") + "end\n": "originals.list is damaged",
		"free\t1\n" + encoded("packages/list", "origin\n") + "end\n":  "packages/list is damaged",
	} {
		_, err := parseInspection(answer)
		refused(t, err, want)
	}
}

func FuzzParseInspection(f *testing.F) {
	f.Add(inspectionAnswer)
	f.Fuzz(func(t *testing.T, answer string) {
		got, err := parseInspection(answer)
		for _, path := range got.Touched {
			if err == nil && (path[0] != '/' || path == "/") {
				t.Errorf("%q would be put back", path)
			}
		}
	})
}

func TestAPackageInTwoVersionsIsNoticed(t *testing.T) {
	state, err := parseState("hostname\tn1\npackage\torigin\t3.9.0\t1\npackage\tetcd\t3.2.22\t1\npackage\torigin\t3.10.0\t1\nend\n", nil)
	must(t, err)
	same(t, []string{"origin"}, state.Doubled)
}
