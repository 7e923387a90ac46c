package inventory

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/okdup/okdup/diag"
)

func TestEachSourceBeatsTheOneBefore(t *testing.T) {
	// Source N sets vN and all that follow it, so that vN shows whether it beats those before.
	sets := func(n int, format string) (text string) {
		for i := n; i <= 7; i++ {
			text += fmt.Sprintf(format, i, n)
		}
		return text
	}
	const line, word, yaml = "v%d=%d\n", " v%d=%d", "v%d: %d\n"
	path := write(t, "hosts", "[all:vars]\n"+sets(1, line)+"[nodes:vars]\n"+sets(2, line)+"[nodes]\nn1"+sets(5, word),
		"group_vars/all", sets(3, yaml), "group_vars/nodes.yml", sets(4, yaml), "host_vars/n1/main.yaml", sets(6, yaml))
	h := loadPath(t, path, sets(7, word)).Host("n1")
	for n := 1; n <= 7; n++ {
		if got := h.Int(fmt.Sprint("v", n), 0); got != n {
			t.Errorf("v%d comes from source %d", n, got)
		}
	}
}

func TestExtraVars(t *testing.T) {
	file := write(t, "vars.yml", "b: [yes]\n")
	for _, c := range []struct {
		extra []string
		want  string
	}{
		{[]string{"a=1 b=True"}, `'1' 'True'`},
		{[]string{`a="x y" b={{ a | upper }}`}, `'x y' 'X Y'`},
		{[]string{`{"a": 1, "b": [true]}`}, `1 [True]`},
		{[]string{"{a: x=y, b: 1}", "@" + file}, `'x=y' [True]`},
		{[]string{"a=1 b=1", "a=x=y b="}, `'x=y' ''`},
	} {
		h := load(t, "n1 a=0 b=0", c.extra...).Host("n1")
		a, errA := h.Value("a")
		b, errB := h.Value("b")
		if got := a.Repr() + " " + b.Repr(); got != c.want {
			t.Errorf("%q: got %s, %v; want %s", c.extra, got, errors.Join(errA, errB), c.want)
		}
	}
}

func TestReleaseIsReadAsWritten(t *testing.T) {
	for name, inv := range map[string]*Inventory{
		"vars":      load(t, "n1\n[all:vars]\nopenshift_release=3.10"),
		"host line": load(t, `n1 openshift_release="3.10"`),
		"reference": load(t, `n1 version=3.10 openshift_release={{version}}`),
		"YAML":      loadPath(t, write(t, "hosts", "n1", "group_vars/all", "openshift_release: 3.10")),
		"JSON":      load(t, "n1", `{"openshift_release": 3.10}`),
	} {
		if got := inv.Host("n1").String("openshift_release", ""); got != "3.10" || inv.Findings().Err() != nil {
			t.Errorf("%s: got %s, %v", name, got, inv.Findings())
		}
	}
}

func TestTemplatesSeeTheReleaseWithoutItsV(t *testing.T) {
	const text = "n1 openshift_release=v3.10 tag=v{{openshift_release}}"
	for want, inv := range map[string]*Inventory{"v3.10": load(t, text), "vv3.9": load(t, text, "openshift_release=v3.9")} {
		if got := inv.Host("n1").String("tag", ""); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTemplatesSeeTheInventory(t *testing.T) {
	inv := load(t, `[masters]
m1.example.com ip=192.0.2.1
[nodes]
n1.example.com
[nodes:vars]
seen={{ inventory_hostname_short }} {{ group_names | join }} {{ hostvars[groups.masters.0].ip }}`)
	if got, want := inv.Host("n1.example.com").String("seen", ""), "n1 nodes 192.0.2.1"; got != want {
		t.Errorf("got %q, want %q: %v", got, want, inv.Findings())
	}
}

func TestConfigNamesTheInventoryAndTheLogin(t *testing.T) {
	config := write(t, "ansible.cfg", `[defaults]
inventory = cluster/hosts ; relative to this file
forks: 20
remote_user = from-config
timeout = 30
hash_behaviour = merge
[privilege_escalation]
become = True
[ssh_connection]
ssh_args = -o ControlMaster=auto
  -o "ProxyJump=a b"
`, "cluster/hosts", "n1\nn2:2222 ansible_user=from-host ansible_host=192.0.2.2 ansible_become=no d=\"{'b': 2}\"\n[all:vars]\nd={'a': 1}")
	t.Setenv("ANSIBLE_CONFIG", config)
	inv := loadPath(t, "")
	if d, _ := inv.Host("n2").Value("d"); inv.Forks() != 20 || d.Repr() != "{'a': 1, 'b': 2}" {
		t.Errorf("forks is %d and d is %s", inv.Forks(), d.Repr())
	}
	want := Connection{Address: "n1", User: "from-config", Become: true, BecomeMethod: "sudo", BecomeUser: "root",
		SSHArgs: []string{"-o", "ControlMaster=auto", "-o", "ProxyJump=a b"}, Timeout: 30 * time.Second}
	check := func(host string, flags Connection) {
		t.Helper()
		if diff := cmp.Diff(want, inv.Host(host).Connection(flags)); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
	check("n1", Connection{})
	want.User = "from-flag"
	check("n1", Connection{User: "from-flag"})
	want.Address, want.Port, want.User, want.Become = "192.0.2.2", 2222, "from-host", false
	check("n2", Connection{User: "from-flag"})

	other := write(t, "hosts", "n3")
	t.Setenv("ANSIBLE_INVENTORY", other)
	if got := loadPath(t, "").Path(); got != other {
		t.Errorf("read %s, not what ANSIBLE_INVENTORY names", got)
	}
}

func TestMatch(t *testing.T) {
	inv := load(t, "[masters]\nm[1:2]\n[nodes]\nm1\nn[1:3]")
	for pattern, want := range map[string]string{
		"all": "m1 m2 n1 n2 n3", "n2,masters": "n2 m1 m2", "nodes:!masters": "n1 n2 n3", "nodes:&masters": "m1", "!nodes": "m2",
		"?1": "m1 n1", `~n[23]`: "n2 n3", "nodes[1:2]": "n1 n2", "nodes[-1]": "n3", "@" + write(t, "retry", "n1\nn3\n"): "n1 n3",
		"node": "node matches no host or group", "nodes[9]": "nodes[9] selects none of the 4 hosts of nodes", "": "the host pattern is empty",
	} {
		hosts, err := inv.Match(pattern, nil)
		got := strings.Join(hostNames(hosts), " ")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func numbered(count int, format string) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, format, n, n+1)
	}
	return text.String()
}

func TestWhatCannotBeReadIsRefusedByName(t *testing.T) {
	script, large := write(t, "ec2.py", "#!/bin/sh\necho {}\n"), write(t, "hosts", "")
	if err := errors.Join(os.Chmod(script, 0o755), os.Truncate(large, maxFileSize+1)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ path, check, cause string }{
		{script, checkUnsupported, "dynamic"},
		{t.TempDir(), checkFile, "no inventory file"},
		{"n1,n2", checkUnsupported, "comma-separated"},
		{write(t, "hosts", `{"_meta": {"hostvars": {}}}`), checkUnsupported, "JSON"},
		{write(t, "aws_ec2.yml", "plugin: aws_ec2"), checkUnsupported, "plugin aws_ec2"},
		{filepath.Join(t.TempDir(), "hosts"), checkFile, "does not exist"},
		{write(t, "hosts", "PK\x03\x04\x00\x00"), checkFile, "binary"},
		{large, checkLimit, "16 MiB"},
		{write(t, "hosts", strings.Repeat("a", maxLine+1)), checkLimit, "1 MiB"},
		{write(t, "hosts", "[all:vars]\n"+numbered(maxMisreads+9, "a=%[2]d\n")), checkLimit, "10000 mistakes"},
		{write(t, "hosts", "a[1:50000]\nb"), checkLimit, "50000 hosts"},
		{write(t, "hosts", "[all:vars]\na="+strings.Repeat("[", 101)), checkLimit, "nested"},
		{write(t, "hosts", numbered(200, "[g%d:children]\ng%d\n")+"[g200]"), checkLimit, "nested"},
	} {
		_, err := Load(Options{Paths: []string{c.path}})
		if refused, _ := errors.AsType[diag.Findings](err); len(refused) != 1 || refused[0].Check != c.check || !strings.Contains(refused[0].Message, c.cause) {
			t.Errorf("got %v, want %s with %q", err, c.check, c.cause)
		}
	}
}

func TestTemplatesThatMultiplyAreRefused(t *testing.T) {
	for _, format := range []string{"v%d={{ v%d }}{{ v%[2]d }}\n", "v%d=['{{ v%d }}', '{{ v%[2]d }}']\n"} {
		_, err := load(t, "n1\n[all:vars]\nv60=x\n"+numbered(60, format)).Host("n1").Value("v0")
		if err == nil || !strings.Contains(err.Error(), "exceeds a limit") {
			t.Errorf("%q: got %v", format, err)
		}
	}
}

// largeInventory has 2,000 hosts, each with 100 variables on its own line.
func largeInventory(b *testing.B) string {
	variables := numbered(25, ` s%d=text-%d i%[1]d=%[2]d l%[1]d="['a', {'b': %[2]d}]" t%[1]d="{{ s%[1]d }}.example.com"`)
	return write(b, "hosts", "[nodes]\n"+numbered(2000, "node%d-%d.example.com"+variables+"\n"))
}

func BenchmarkLoad(b *testing.B) {
	path := largeInventory(b)
	for b.Loop() {
		loadPath(b, path)
	}
}

func BenchmarkListJSON(b *testing.B) {
	inv := loadPath(b, largeInventory(b))
	for b.Loop() {
		if err := inv.ListJSON(io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkTemplatesAndFindings(b *testing.B) {
	inv, names := loadPath(b, largeInventory(b)), strings.Fields(numbered(25, "t%[1]d "))
	for b.Loop() {
		for _, h := range inv.Hosts("nodes") {
			for _, name := range names {
				h.String(name, "")
			}
		}
		if findings := inv.Findings(); len(findings) > 0 {
			b.Fatal(findings[0])
		}
	}
}
