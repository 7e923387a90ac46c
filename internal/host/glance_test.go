package host

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const certificateBlock = "-----BEGIN CERTIFICATE-----\nQUJD\n-----END CERTIFICATE-----\n"

func TestGlanceLeavesKeysOnTheHost(t *testing.T) {
	dir := t.TempDir()
	pair, absent := filepath.Join(dir, "certificates", "kubelet-client-current.pem"), filepath.Join(dir, "absent")
	if err := os.Mkdir(filepath.Dir(pair), 0o700); err != nil {
		t.Fatal(err)
	}
	const key = "-----BEGIN EC PRIVATE KEY-----\nS0VZ\n-----END EC PRIVATE KEY-----\n"
	if err := os.WriteFile(pair, []byte(key+certificateBlock+key), 0o600); err != nil {
		t.Fatal(err)
	}
	const standIns = `hostname() { echo n1; }; systemctl() { printf 'LoadState=loaded\nActiveState=active\n'; }
rpm() { printf 'package origin is not installed\npackage\torigin-node\t3.10.0\t1.el7\n'; return 1; }
`
	output, err := exec.Command("bash", "-c", standIns+source("glance")+source("read-files"), "glance", "origin", dir, absent, dir).Output()
	if err != nil {
		t.Fatal(err)
	}
	state, certificates, err := parseGlance(string(output), "origin-node", []string{absent, dir})
	if err != nil || len(certificates) != 1 || string(certificates[pair]) != certificateBlock {
		t.Fatalf("got %q, %v", certificates, err)
	}
	if len(state.Packages) != 1 || !state.Units["origin-node"].Running() || len(state.Files) != 1 || state.Files[dir].Kind != Directory {
		t.Errorf("got %+v", state)
	}
	for length := range len(output) {
		if _, _, err := parseGlance(string(output[:length]), "origin-node", []string{absent, dir}); err == nil {
			t.Fatalf("an answer that is cut short passes: %q", output[:length])
		}
	}
}

func FuzzParseGlance(f *testing.F) {
	f.Add("hostname\tn1\nunit\tLoadState=loaded\tActiveState=active\ncertificate\t/a\tQUJD\nend\nfile\t0\tregular\t600\t\t\tQUJD\nend\n")
	f.Fuzz(func(t *testing.T, output string) {
		if state, _, err := parseGlance(output, "origin-node", []string{"/b"}); err == nil && (state.Hostname == "" || !strings.HasSuffix(output, "end\n")) {
			t.Fatalf("%q passes", output)
		}
	})
}
