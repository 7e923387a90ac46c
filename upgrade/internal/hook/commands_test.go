package hook

import (
	"fmt"
	"strings"
	"testing"

	"github.com/okdup/okdup/internal/release"
)

func TestRemovedCommandsAreFoundByLine(t *testing.T) {
	const script = "#!/bin/bash\n"
	for content, want := range map[string]string{
		script + "oc env dc/a A=1\n/usr/bin/oc -n default deploy router --latest":                        "2 oc env; 3 oc deploy",
		script + "x=$(oc --config=/a \\\n  volumes dc/a)\n\"$OC\" volume dc/a":                           "2 oc volume; 4 oc volume",
		script + "openshift --loglevel=2 start node --write-flags":                                       "2 openshift start node",
		script + "# oc env\noc set env dc/a A=1 # not oc env\noc set volume dc/a":                        "",
		script + "oc get deploy\noc -n env get pods\noc rsh a env\noc -n deploy get x":                   "",
		script + "proc env\nad-hoc deploy\noc deployer\nopenshift start network":                         "",
		"- name: like oc deploy\n  command: >\n    {{ openshift_client_binary }} --config={{ a }}/b env": "3 oc env",
		"- shell: 'oc -n {{ project }} volume dc/a'":                                                     "1 oc volume",
	} {
		f := parse("hook", []byte(content))
		var got []string
		for _, removed := range f.RemovedBy(release.V311) {
			got = append(got, fmt.Sprint(removed.Line, " ", removed.Command))
		}
		if strings.Join(got, "; ") != want || f.Fault != nil || len(f.RemovedBy(release.V310)) > 0 {
			t.Errorf("%q: got %q and %v, want %q", content, got, f.Fault, want)
		}
	}
}

func FuzzRemovedBy(f *testing.F) {
	f.Add("#!/bin/sh\noc -n a \\\n env \\")
	f.Fuzz(func(t *testing.T, content string) {
		for _, removed := range parse("hook", []byte(content)).RemovedBy(release.V311) {
			if removed.Line < 1 || removed.Line > strings.Count(content, "\n")+1 {
				t.Errorf("there is no line %d", removed.Line)
			}
		}
	})
}
