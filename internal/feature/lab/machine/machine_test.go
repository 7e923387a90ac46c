package machine_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/okdup/okdup/internal/feature/lab/machine"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/rpm"
	"github.com/okdup/okdup/internal/feature/lab/machine/vnet"
)

var update = flag.Bool("update", false, "record the real programs' output in testdata")

func newMachine(t testing.TB, mirror *rpm.Mirror) *machine.Machine {
	t.Helper()
	if mirror == nil {
		mirror = rpm.NewMirror()
	}
	mirror.Serve(machine.BaseURL, machine.StockPackages()...)
	m, err := machine.New(machine.Config{Name: "host.example.com", IP: "192.0.2.10", Network: vnet.New(), Mirror: mirror,
		Clock: proc.Clock{Scale: 0.001}, MTU: 1500, CPUs: 2, MemoryMB: 1024})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	return m
}

// check runs a script, and compares its standard output and then its status.
func check(t *testing.T, m *machine.Machine, script, want string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	output, code := m.Run(ctx, "exec 2>/dev/null\n"+script)
	if diff := cmp.Diff(want, fmt.Sprintf("%sstatus %d\n", output, code)); diff != "" {
		t.Errorf("-want +lab:\n%s", diff)
	}
}

// runReal runs a script with this machine's programs, in an empty folder.
func runReal(t *testing.T, script string) string {
	t.Helper()
	version, _ := exec.Command("ls", "--version").Output()
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS != "linux" || !bytes.Contains(version, []byte("GNU")) {
		t.Skip("bash and GNU coreutils are not installed")
	}
	command := exec.CommandContext(t.Context(), "bash", "-c", "umask 022\n"+script)
	command.Dir, command.Env = t.TempDir(), []string{"PATH=/usr/bin:/bin", "LC_ALL=C"}
	output, _ := command.Output()
	return fmt.Sprintf("%sstatus %d\n", output, command.ProcessState.ExitCode())
}

func TestScriptsBehaveAsOnARealHost(t *testing.T) {
	for _, file := range []string{"testdata/shell.txtar", "testdata/commands.txtar"} {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		recorded, updated := map[string]string{}, &txtar.Archive{Comment: archive.Comment}
		for _, f := range archive.Files {
			recorded[f.Name] = string(f.Data)
		}
		for _, f := range archive.Files {
			name, isScript := strings.CutSuffix(f.Name, ".sh")
			if !isScript {
				continue
			}
			want := recorded[name+".out"]
			t.Run(name+"/real", func(t *testing.T) {
				if got := runReal(t, string(f.Data)); *update {
					want = got
				} else if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("-recorded +real:\n%s", diff)
				}
			})
			t.Run(name+"/lab", func(t *testing.T) { check(t, newMachine(t, nil), string(f.Data), want) })
			updated.Files = append(updated.Files, f, txtar.File{Name: name + ".out", Data: []byte(want)})
		}
		if *update {
			if err := os.WriteFile(file, txtar.Format(updated), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestWhatEL7LacksFails(t *testing.T) {
	m := newMachine(t, nil)
	for script, status := range map[string]int{
		`set -u; a=(); echo "${a[@]}"`: 127, `a=1; echo "${a@Q}"`: 1, `declare -n a=b`: 2, `sleep 1 & wait -n`: 2,
		`shopt -s inherit_errexit`: 1, `env -C / true`: 125, `dd status=progress`: 1, `tar --zstd -cf a /etc`: 2,
		`systemctl show --value -p Id tuned`: 1, `dnf install tuned`: 127, `python3 -V`: 127, `f() { f; }; f`: 1,
	} {
		t.Run(script, func(t *testing.T) { check(t, m, script, fmt.Sprintf("status %d\n", status)) })
	}
}

func TestLabelsAndOwners(t *testing.T) {
	check(t, newMachine(t, nil), `
		touch /tmp/f; chown nobody:99 /tmp/f; mv /tmp/f /etc/f; stat -c '%U %G %C' /etc/f
		cp -a /etc/f /etc/kept; cp /etc/f /etc/copy; restorecon /etc/f; stat -c '%U %C' /etc/f /etc/kept /etc/copy
		setsebool -P container_manage_cgroup on; getsebool container_manage_cgroup; setsebool nonsense on`,
		`nobody nobody system_u:object_r:tmp_t:s0
nobody system_u:object_r:etc_t:s0
nobody system_u:object_r:tmp_t:s0
root system_u:object_r:etc_t:s0
container_manage_cgroup --> on
status 255
`)
}

func TestFullDiskFailsWrites(t *testing.T) {
	m := newMachine(t, nil)
	m.FS.SetFreeSpace(2048)
	check(t, m, `df -k --output=avail / | tail -n 1; printf %4096s x >f; echo $?; tar -cf t /etc; echo $?`, "2\n1\n2\nstatus 0\n")
}

func TestUnitsFollowTheirFiles(t *testing.T) {
	check(t, newMachine(t, nil), `
		unit() { printf '[Service]\nType=notify\nEnvironmentFile=/etc/sysconfig/x\nExecStart=%s\n' "$1" >/etc/systemd/system/x.service; }
		systemctl start x; echo "no unit $?"
		unit /usr/sbin/chronyd
		systemctl start x; echo "no environment file $?"
		touch /etc/sysconfig/x
		systemctl start x; echo "no binary $?"; journalctl -u x | grep -c 'step EXEC'
		yum -q -y install chrony; systemctl start x; systemctl is-active x
		unit /none; systemctl restart x; echo "before reload $?"
		systemctl daemon-reload; systemctl restart x; echo "after reload $?"
		systemctl mask x; echo "a unit in /etc cannot be masked $?"
		systemctl mask chronyd; systemctl start chronyd`,
		"no unit 5\nno environment file 1\nno binary 1\n1\nactive\nbefore reload 0\nafter reload 1\na unit in /etc cannot be masked 1\nstatus 1\n")
}

func TestYumKeepsItsTraps(t *testing.T) {
	mirror := rpm.NewMirror()
	mirror.Serve("http://repo.example.com/",
		&rpm.Package{Name: "app", Version: "1.9", Release: "1"},
		&rpm.Package{Name: "app", Version: "1.10", Release: "1", Requires: []string{"socat"}})
	check(t, newMachine(t, mirror), `
		repo() { printf '[r]\nbaseurl=%s\ngpgcheck=%s\n' "$@" >/etc/yum.repos.d/r.repo; }
		repo http://dead.example.com/ 0; yum -q -y install chrony; echo "dead repository $?"
		repo http://repo.example.com/ 1; yum -q -y install app; echo "no key $?"
		repo http://repo.example.com/ 0; yum -q -y install app-1.9 missing; echo "one of two $?"
		echo exclude=app >>/etc/yum.conf; yum -q -y update; rpm -q app
		yum -q -y --disableexcludes=main update; rpm -q --qf '%{NAME} %{VERSION}\n' app socat
		yum -q -y remove socat; rpm -q app`,
		"dead repository 1\nno key 1\none of two 0\napp-1.9-1.x86_64\napp 1.10\nsocat 1.7.3.2\npackage app is not installed\nstatus 1\n")
}

// FuzzScript covers the shell, and through it every command's parsers.
func FuzzScript(f *testing.F) {
	for _, script := range []string{
		`a=(1 2); echo "${a[@]:1}" $((a + 1)) >&2 <<<x`, `for i in a; do [[ $i =~ a ]] && test ! \( a -o b \); done`, `trap 'exit 1' EXIT; true & wait`,
		`sed -nE '1,/b/!s|(a)|\1&|gp' /etc/passwd`, `grep -o '[[:alpha:]]\{2\}' /etc/group`, `tr -s 'a-c\n' x </etc/hosts | cut -c1-2,4-`,
		`chmod -R u+x,o= /tmp; find /etc -maxdepth 1 -name 'p*'`, `tar -czf a /etc; tar -xf a`, `rpm -qa --qf '%-9{NAME}\n'; yum list 'b*'`,
		`printf '[Service]\nExecStart=/bin/echo "$A" ${B}\n' >/etc/systemd/system/x.service; systemctl start x`,
	} {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		m := newMachine(t, nil)
		m.FS.SetFreeSpace(1 << 20)
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		if output, _ := m.Run(ctx, script); strings.Contains(output, "panic: ") && strings.Contains(output, "runtime/debug.Stack") {
			t.Fatal(output)
		}
	})
}

func TestPackagesFromFiles(t *testing.T) {
	mirror := rpm.NewMirror()
	for _, version := range []string{"1", "2"} {
		mirror.Serve(machine.BaseURL, &rpm.Package{Name: "lib", Version: version, Release: "1"},
			&rpm.Package{Name: "app", Version: version, Release: "1", Requires: []string{"lib = " + version}})
	}
	check(t, newMachine(t, mirror), `
		have() { echo "$? $(rpm -qa --qf '%{NAME}%{VERSION} ' app lib)."; }
		yum -q -y install app-1; yum -q -y reinstall --downloadonly --downloaddir=old app; yumdownloader --destdir=old lib-1
		rpm -qp old/*.rpm; yum -q -y update; have
		yum -q -y downgrade app; have
		rpm -U old/*.rpm; have
		rpm -U --oldpackage old/app*; have
		rpm -Uvh --oldpackage old/*.rpm; have
		yum -q -y update; yum -q -y --disablerepo='*' downgrade old/*.rpm; have
		rpm -e lib; have
		printf 'remove app\nupdate lib\nrun\n' | yum -q -y shell; have
		printf 'install app-1\nrun\n' | yum -q -y shell; have
		rpm -e lib; yum -q -y --disablerepo='*' install old/*.rpm; have
		echo >>old/app*; rpm -qp old/app* >/dev/null`,
		"app-1-1.x86_64\nlib-1-1.x86_64\n0 app2 lib2 .\n1 app2 lib2 .\n2 app2 lib2 .\n1 app2 lib2 .\n0 app1 lib1 .\n0 app1 lib1 .\n"+
			"1 app1 lib1 .\n0 lib2 .\n0 lib2 .\n0 app1 lib1 .\nstatus 1\n")
}

func TestTransientUnits(t *testing.T) {
	check(t, newMachine(t, nil), `
		ended() { until systemctl show -p SubState "$1" | grep -qE 'exited|failed|dead'; do sleep 1; done; systemctl show -p LoadState -p SubState -p ExecMainStatus "$1" | tr '\n' ' '; echo; }
		systemd-run --unit=a --remain-after-exit sh -c 'echo "[$1][${1%x}]" >/tmp/out' sh 'two "words"'; ended a; cat /tmp/out
		systemctl daemon-reload; systemd-run --unit=a true; echo "taken $?"; systemctl stop a; ended a
		systemd-run --unit=a sh -c 'exit 3'; ended a; systemctl reset-failed a
		systemd-run --unit=a true; ended a
		systemd-run --wait true`,
		`ExecMainStatus=0 LoadState=loaded SubState=exited 
[two "words"][]
taken 1
ExecMainStatus=0 LoadState=not-found SubState=dead 
ExecMainStatus=3 LoadState=loaded SubState=failed 
ExecMainStatus=0 LoadState=not-found SubState=dead 
status 1
`)
}

func TestRebootKeepsOnlyWhatIsPersistent(t *testing.T) {
	m := newMachine(t, nil)
	check(t, m, `yum -q -y install chrony tuned; systemctl enable chronyd; systemctl start tuned; systemd-run --unit=job sleep 1d
		setsebool virt_use_nfs on; setsebool -P virt_use_samba on; touch /run/a /etc/b; echo 'r /etc/b' >/etc/tmpfiles.d/b.conf
		cp /proc/sys/kernel/random/boot_id .`, "status 0\n")
	if err := m.Reboot(); err != nil {
		t.Fatal(err)
	}
	check(t, m, `until systemctl -q is-active chronyd; do sleep 1; done; systemctl is-active tuned job; getsebool virt_use_nfs virt_use_samba
		ls /run/a /etc/b; cmp -s boot_id /proc/sys/kernel/random/boot_id`, "unknown\nunknown\nvirt_use_nfs --> off\nvirt_use_samba --> on\nstatus 1\n")
}
