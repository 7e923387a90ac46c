package settings

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/inventory"
)

func TestOneMachineUnderTwoNames(t *testing.T) {
	for nodes, want := range map[string]diag.Severity{
		"a ansible_host=192.0.2.7\nb ansible_host=192.0.2.7 ansible_port=22": diag.Error,
		"a ansible_host=2001:db8::7\nb ansible_host=2001:db8:0::7":           diag.Error,
		"a.test\nb ansible_host=A.test.":                                     diag.Error,
		"a ansible_connection=local\nb ansible_connection=local":             diag.Error,
		"a.test\na": diag.Warning,
		"a.test openshift_ip=192.0.2.7\n192.0.2.7":                                     diag.Warning,
		"a ansible_host=192.0.2.7\nb ansible_host=192.0.2.7 ansible_port=2222":         "",
		"a ansible_host=192.0.2.7\nb ansible_host=192.0.2.7 ansible_ssh_args='-J far'": "",
		"a.east.test\na.west.test":                                                     "",
	} {
		file := filepath.Join(t.TempDir(), "hosts")
		if err := os.WriteFile(file, []byte("[masters]\nm\n[nodes]\nm\n"+nodes+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		inv, err := inventory.Load(inventory.Options{Paths: []string{file}})
		if err != nil {
			t.Fatal(err)
		}
		var got diag.Severity
		_, findings := Read(inv, inventory.Connection{}, release.Default)
		for _, f := range findings {
			if f.Check == checkSameMachine {
				got += f.Severity
			}
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", nodes, got, want)
		}
	}
}
