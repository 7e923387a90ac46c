package upgrade

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/okdup/okdup/diag"
)

func (r *rehearsal) status(t *testing.T) *Status {
	t.Helper()
	status, err := r.open(t).Status(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return status
}

func hasFinding(findings diag.Findings, check, host string) bool {
	return slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.Check == check && f.Host == host })
}

// The run waits for each look, and so is seen with a worker in the middle of its turn.
func TestStatusFollowsAnUpgrade(t *testing.T) {
	if testing.Short() {
		t.Skip("a whole upgrade and an update")
	}
	t.Parallel()
	r := rehearse(t, "one-master.ini", "newer-build")
	if s := r.status(t); !s.Healthy || s.Unfinished || !strings.HasPrefix(s.Version, "3.9.0") || s.Groups[1].Config != "" || len(s.Findings) > 0 {
		t.Fatalf("at 3.9: %+v", s)
	}
	updates, err := r.open(t).Updates(t.Context())
	if err != nil || len(updates.Updates) != 2 || updates.Updates[0].Command != "okdup plan" {
		t.Fatalf("updates at 3.9: %+v, %v", updates, err)
	}

	// apply looks once the node's service is stopped, and is then cut short if asked.
	apply := func(host string, cut bool) (during *Status, err error) {
		client, watcher := r.open(t), r.open(t)
		var mu sync.Mutex
		client.aroundWrite = func(write func() error) error {
			mu.Lock()
			if during == nil && strings.Contains(journalOf(r), `"host":"`+host) {
				if _, code := r.Exec(host, "systemctl -q is-active origin-node"); code != 0 {
					during, _ = watcher.Status(t.Context()) // nil fails the test
				}
			}
			dead := cut && during != nil
			if mu.Unlock(); dead {
				return errors.New("cut short")
			}
			return write()
		}
		_, err = client.Apply(t.Context(), nil, ApplyOptions{RunOptions: RunOptions{WaitTimeout: patientWait}})
		return during, err
	}
	s, err := apply("n2.test", true)
	if err == nil || s == nil || !s.Healthy || s.Conditions[1].Message != "Working towards 3.10: 2 of 3 nodes done (66% complete)" ||
		s.Groups[1].Updating != isTrue || s.Groups[0].Updated != isTrue || !strings.Contains(s.Run, "okdup apply") {
		t.Fatalf("during the run: %+v, %v", s, err)
	}
	if s = r.status(t); s.Healthy || s.Run != "" || s.Conditions[1].Reason != "Stopped" || !hasFinding(s.Findings, "part-way", "n2.test") || s.History[0].State != "Partial" {
		t.Fatalf("after the run stopped: %+v", s)
	}
	if _, err := apply("none", false); err != nil {
		t.Fatal(err)
	}
	if s = r.status(t); !s.Healthy || s.Unfinished || len(s.Findings) > 0 || len(s.History) != 1 || s.History[0].State != "Completed" || s.History[0].Version != "3.10.0" {
		t.Fatalf("after the upgrade: %+v", s)
	}

	if updates, err = r.open(t).Updates(t.Context()); err != nil {
		t.Fatal(err)
	}
	r.options.To, r.options.Limit = strings.TrimPrefix(updates.Updates[0].Command, "okdup plan --to "), "m1.test"
	if _, err := apply("none", false); err != nil {
		t.Fatal(err)
	}
	if s = r.status(t); !s.Healthy || len(s.Builds) != 2 || s.History[0].Kind != "update" || *s.Groups[1].UpdatedCount != 0 ||
		s.Conditions[1].Message != "Stopped on the way to "+r.options.To+": 1 of 3 nodes done (33% complete)" {
		t.Fatalf("with the master updated: %+v", s)
	}
}

func journalOf(r *rehearsal) string {
	text, _ := r.Exec("m1.test", "grep turn-begun /var/lib/okdup/journal.jsonl") // there is none at first
	return text
}

func TestStatusIsLightAndOutlastsHosts(t *testing.T) {
	if testing.Short() {
		t.Skip("the other tests of Status have its concurrency")
	}
	t.Parallel()
	r := rehearse(t, "etcd-apart.ini", "connection", "master-health", "certificate-expiry")
	var log bytes.Buffer
	r.options.Log = &log
	s := r.status(t)
	if s.Healthy || s.Conditions[0].Status != isTrue || len(s.UnmanagedNodes) > 0 {
		t.Errorf("got %+v", s)
	}
	for _, f := range r.Faults() {
		if !hasFinding(s.Findings, f.Name, f.Host) {
			t.Errorf("%s is not among %v", f, s.Findings)
		}
	}
	if heavy := regexp.MustCompile(`GET /api/v1/pods|flock| yum `).FindString(log.String()); heavy != "" || !strings.Contains(log.String(), "GET /api/v1/nodes") {
		t.Errorf("found %q in the log:\n%s", heavy, &log)
	}
}

func TestUpdatesSayWhatOkdupCannotDo(t *testing.T) {
	for _, c := range []struct {
		oldest, newest string
		offered        []string
		want           string
	}{
		{"3.9.0-1", "3.9.0-1", []string{"3.7.2-1", "3.9.0-1", "3.9.0-2"}, "3.9.0-2= 3.10=okdup plan 3.11=okdup plan --to 3.11"},
		{"3.9.0-1", "3.9.0-1", []string{"3.11.0-1", "3.10.0-1"}, "3.10.0-1=okdup plan -e openshift_pkg_version=-3.10.0-1 3.11.0-1=okdup plan --to 3.11.0-1"},
		{"3.10.9-1", "3.10.45-1", []string{"3.10.183-1", "3.10.45-1", "3.10.14-1"}, "3.10.14-1= 3.10.45-1=okdup plan --to 3.10.45-1 3.10.183-1=okdup plan --to 3.10.183-1 3.11=okdup plan --to 3.11"},
		{"3.10.0-1", "3.11.0-1", []string{"3.10.1-1", "3.11.0-1"}, "3.10.1-1= 3.11.0-1=okdup plan --to 3.11.0-1"},
		{"3.11.0-2", "3.11.0-2", []string{"3.11.0-1", "3.11.0-10", "3.11.0-3"}, "3.11.0-3=okdup plan --to 3.11.0-3 3.11.0-10=okdup plan --to 3.11.0-10 4="},
		{"3.7.2-1", "3.7.2-1", []string{"3.9.0-1"}, "3.9.0-1="},
	} {
		u, offered := &Updates{Version: c.oldest, Asked: 1}, map[string]int{}
		for _, build := range c.offered {
			offered[build] = 1
		}
		u.list(offered, c.newest)
		var got []string
		for _, update := range u.Updates {
			if got = append(got, update.Version+"="+update.Command); update.Command == "" && update.Note == "" {
				t.Errorf("%s has no reason", update.Version)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("from %s: got %q, want %q", c.oldest, got, c.want)
		}
	}
}

func TestStatusWarnsOfWhatIsOutOfStep(t *testing.T) {
	t.Parallel()
	r := rehearseAt(t, "3.10", "one-master.ini", "newer-build", "cordoned@n2.test")
	r.must(t, "n1.test", "yum -q -y --disableexcludes=main update 'origin*'")
	s := r.status(t)
	if !s.Healthy || s.Unfinished || !strings.HasPrefix(s.Version, "3.10.0-") || !hasFinding(s.Findings, "mixed-builds", "") || !hasFinding(s.Findings, "cordoned", "n2.test") {
		t.Errorf("got %+v", s)
	}
}
