package host

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

const deniedInstall = `No package origin-hyperkube-3.10* available.
Dependencies Resolved

================================================================================
 Package        Arch     Version                Repository                 Size
================================================================================
Updating:
 origin         x86_64   3.10.0-1.el7.git.0.0c4577e
                                                centos-openshift-origin310 79 M
 origin-docker-excluder
                noarch   3.10.0-1.el7           centos-openshift-origin310 6 k
Installing for dependencies:
 socat          x86_64   2:1.7.3.2-2.el7        base                       290 k
Removing for dependencies:
 old-tool       x86_64   1.0-1.el7              @base                      1 k

Exiting on user command

status 1
`

func TestParseResolution(t *testing.T) {
	got := parseResolution(deniedInstall)
	same(t, []string{"origin-3.10.0-1.el7.git.0.0c4577e", "origin-docker-excluder-3.10.0-1.el7", "socat-1.7.3.2-2.el7"}, got.Packages.Builds())
	same(t, []string{"origin-hyperkube-3.10*"}, got.Missing)
	for said, want := range map[string]string{
		deniedInstall:     "",
		"Nothing to do\n": "",
		"Dependencies resolved.\nOperation aborted.\n\nstatus 1\n":                                "",
		"Error: Package: a-1 (base)\n           Requires: b\n You could try\n more\n\nstatus 1\n": "Package: a-1 (base) Requires: b You could try",
		"Error: \n Problem: nothing provides b\n\nstatus 1\n":                                     "Problem: nothing provides b",
		"advice\nfailure: repodata/repomd.xml from x\nmore advice\n\nstatus 1\n":                  "failure: repodata/repomd.xml from x",
		"\nstatus 124\n": "yum gave no answer in 10 minutes",
	} {
		same(t, want, parseResolution(said).Failure)
	}
}

func FuzzParseResolution(f *testing.F) {
	f.Add(deniedInstall)
	f.Fuzz(func(t *testing.T, said string) {
		if got := parseResolution(said + "\nstatus 1\n"); got.Failure == "" && len(got.Missing) == 0 && len(said) < len("Operation aborted") {
			t.Errorf("a failure passed for a success: %q", said)
		}
	})
}

const vitalsAnswer = "clock\t1000\nkernel\t3.10.0\nmemory\t4\nfree\t10\t/var\nfree\t1\t/tmp\n" +
	"mount\t10\t/\nmount\t10\t/var\nmount\t5\t/var/lib/docker\nmount\t7\t/various\nlookup\t2\nend\n"

func TestParseVitals(t *testing.T) {
	got, err := parseVitals(vitalsAnswer, time.Unix(900, 0), time.Unix(901, 0))
	must(t, err)
	same(t, Vitals{
		Ahead: 100 * time.Second, Margin: time.Second, Memory: 4 << 10, Kernel: "3.10.0", Free: map[string]int64{"/var": 15 << 10, "/tmp": 1 << 10}, Unresolved: true,
	}, got)
	_, err = parseVitals("end\n", time.Time{}, time.Time{})
	refused(t, err, "its time")
}

// However slow the connection, the true difference of the clocks lies within the margin.
func TestClockMarginHoldsTheTruth(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		span := func(name string, least, most int) time.Duration {
			return time.Duration(rapid.IntRange(least, most).Draw(t, name)) * time.Millisecond
		}
		asked, ahead := time.Unix(1e9, 0).Add(span("fraction", 0, 999)), span("ahead", -1e6, 1e6)
		read := asked.Add(span("there", 0, 9000))
		got, err := parseVitals(fmt.Sprintf("clock\t%d\nend\n", read.Add(ahead).Unix()), asked, read.Add(span("back", 0, 9000)))
		if err != nil || (got.Ahead-ahead).Abs() > got.Margin {
			t.Fatalf("%v is not within %v of %v (%v)", ahead, got.Margin, got.Ahead, err)
		}
	})
}

func FuzzParseVitals(f *testing.F) {
	f.Add(vitalsAnswer)
	f.Fuzz(func(t *testing.T, answer string) {
		if got, _ := parseVitals(answer, time.Unix(1, 0), time.Unix(2, 0)); got.Memory < 0 {
			t.Errorf("negative memory from %q", answer)
		}
	})
}
