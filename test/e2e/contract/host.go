package contract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/remote"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it always fills
	return data
}

func (s suite) commands() {
	s.exits(7, host.Command("bash", "-c", "exit 7"))
	s.exits(137, host.Command("bash", "-c", "kill -9 $$"))
	s.exits(127, host.Command("no-such-program"))
	s.exits(126, host.Command("/etc/yum.conf"))
	s.prints(`id -u; echo "$LC_ALL"; hostname; hostname -f`, "0\nC\n"+Host+"\n"+Host)

	s.prints(`printf abcde | { dd bs=2 count=1 iflag=fullblock status=none; echo; dd bs=9 count=1 iflag=fullblock status=none; }`, "ab\ncde")

	input := noise(1 << 20)
	result, err := s.conn.Run(s.Context(), remote.Command{Args: []string{"bash", "-c", `cat; printf %s "$1" >&2`, "-", "a 'b' $c\n"}, Stdin: input})
	if err != nil || !bytes.Equal(result.Stdout, input) || string(result.Stderr) != "a 'b' $c" {
		s.Errorf("cat gave %d of %d bytes, and %q on standard error: %v", len(result.Stdout), len(input), result.Stderr, err)
	}

	s.prints(`exec 9>/run/contract.lock; flock -n 9; echo $?; flock -n /run/contract.lock true; echo $?`, "0\n1")
	s.prints(`flock -n /run/contract.lock true; echo $?`, "0")
	s.prints(`exec 9>/run/contract.lock; flock -w 1 9; echo $?; flock -w 1 /run/contract.lock true; echo $?`, "0\n1")
	s.prints(`df -P -k -- /var/lib/ | tail -n 1 | grep -cE '^[^ ]+ +[0-9]+ +[0-9]+ +[0-9]+ +[0-9]+% /'`, "1")
	s.prints(`ip -o addr | grep -c "^[0-9]*: eth0 *inet $(hostname -i)/"`, "1")
	s.prints(`timeout 1 sleep 86400; echo $?`, "124")

	if conn, err := s.conn.Dial(s.Context(), "tcp", "127.0.0.1:9"); err == nil {
		conn.Close()
		s.Error("a tunnel opened to a closed port")
	}
}

// A lock lasts for as long as the session that took it.
func (s suite) hold() {
	held, err := s.conn.Hold(s.Context(), host.Command("bash", "-c", `exec 9>/run/held.lock; flock -n 9; while read -r line; do echo "heard $line"; done`))
	s.must(err)
	defer held.Close()
	s.must(held.Say("this"))
	if answer, err := held.Hear(); answer != "heard this" {
		s.Fatalf("the answer is %q: %v", answer, err)
	}
	try := host.Command("flock", "-n", "/run/held.lock", "true")
	s.exits(1, try)
	held.Close()
	s.eventually(func(ctx context.Context) error {
		_, err := s.conn.Run(ctx, try)
		return err
	})

	silent, err := s.conn.Hold(s.Context(), host.Command("bash", "-c", `read -r -t 0.2 line; echo $?`))
	s.must(err)
	defer silent.Close()
	if status, err := silent.Hear(); status != "142" {
		s.Errorf("a read that times out gives %q: %v", status, err)
	}
}

func (s suite) sftp() {
	ctx, content := s.Context(), noise(3<<20)
	s.must(s.conn.Upload(ctx, "/root/upload", content))
	var copied bytes.Buffer
	if s.must(s.conn.Download(ctx, "/root/upload", &copied)); !bytes.Equal(copied.Bytes(), content) {
		s.Errorf("got back %d bytes that are not the %d sent", copied.Len(), len(content))
	}
	s.prints("stat -c '%a %U' /root/upload; chmod 644 /root/upload", "600 root")
	s.must(s.conn.Upload(ctx, "/root/upload", []byte("short")))
	s.prints("stat -c '%a %s' /root/upload", "600 5")

	if err := s.conn.Download(ctx, "/root/missing", &copied); !errors.Is(err, fs.ErrNotExist) {
		s.Errorf("downloading a missing file: %v", err)
	}
	if err := s.conn.Upload(ctx, "/root/missing/file", nil); !errors.Is(err, fs.ErrNotExist) {
		s.Errorf("uploading into a missing folder: %v", err)
	}
	if s.conn.Download(ctx, "/etc", &copied) == nil || s.conn.Upload(ctx, "/etc", nil) == nil {
		s.Error("a folder passed for a file")
	}
}

func (s suite) files() {
	ctx, w := s.Context(), host.NewWorkspace(s.conn, "contract")
	s.must(w.Create(ctx))
	s.prints("mkdir -p /etc/c/sub && cd /etc/c && echo old >file && chown etcd:etcd file && chmod 640 file && ln -s file link && ln -s gone dangling && touch sub/.hidden", "")
	if link := s.read("/etc/c/link"); link.Kind != host.Regular || link.Link != "file" || link.Resolved != "/etc/c/file" || link.Mode != 0o640 {
		s.Errorf("a link reads as %+v", link)
	}
	for path, want := range map[string]host.Kind{"/etc/c/dangling": host.Other, "/etc/c/sub": host.Directory, "/etc/c/gone": "", "/dev/null": host.Other} {
		if got := s.read(path).Kind; got != want {
			s.Errorf("%s reads as %q, want %q", path, got, want)
		}
	}

	stale := s.read("/etc/c/link")
	s.must(w.Write(ctx, "/etc/c/link", stale, []byte("new\n"), 0o600))
	if w.Write(ctx, "/etc/c/link", stale, []byte("newer\n"), 0o600) == nil {
		s.Error("a file that had changed since it was read was replaced")
	}
	s.must(w.Write(ctx, "/etc/c/made/file", host.File{}, nil, 0o500))
	s.prints("cd /etc/c; cat link; stat -c '%n %a %U' file made made/file; ls -A", "new\nfile 640 etcd\nmade 755 root\nmade/file 500 root\ndangling\nfile\nlink\nmade\nsub")

	archive, checksum, err := w.Archive(ctx, "config.tar.gz", []string{"/etc/c/sub", "/etc/c/link", "/etc/absent"})
	s.must(err)
	s.prints("sha256sum <"+archive+"; stat -c %a "+archive+"; tar -tzf "+archive, checksum+"  -\n600\netc/c/sub/\netc/c/sub/.hidden\netc/c/link\netc/c/file")

	s.must(w.Remove(ctx, "/etc/c", "/etc/absent"))
	s.prints("test -e /etc/c; echo $?; cd "+w.Dir+"/originals/etc/c; cat file; stat -c '%a %U' file; readlink dangling; ls -A sub", "1\nold\n640 etcd\ngone\n.hidden")

	for _, line := range []string{"one\n", "two\n"} {
		s.must(host.Append(ctx, s.conn, w.Dir+"/log/lines", []byte(line)))
	}
	s.prints("cd "+w.Dir+"; cat log/lines; stat -c %a . log log/lines", "one\ntwo\n700\n700\n600")
}

func (s suite) etcd() {
	const ca, certificate, key = "/etc/etcd/ca.crt", "/etc/etcd/peer.crt", "/etc/etcd/peer.key"
	url := envfile.Parse(s.read("/etc/etcd/etcd.conf").Content).Get("ETCD_ADVERTISE_CLIENT_URLS")
	access := etcd.Access{URL: url, Dial: s.conn.Dial, CA: s.read(ca).Content, Certificate: s.read(certificate).Content, Key: s.read(key).Content}
	if status, err := etcd.Probe(s.Context(), access); err != nil || status.Members != 1 || !strings.HasPrefix(status.Version, "3.2.") {
		s.Errorf("the member says %+v: %v", status, err)
	}
	access.Certificate, access.Key = s.read("/etc/origin/master/admin.crt").Content, s.read("/etc/origin/master/admin.key").Content
	if _, err := etcd.Probe(s.Context(), access); err == nil {
		s.Error("etcd took a certificate of another authority")
	}

	s.exits(0, host.Command(append(etcd.Control(url, ca, certificate, key), "snapshot", "save", "/root/snapshot.db")...))
	var snapshot bytes.Buffer
	local := filepath.Join(s.TempDir(), "snapshot.db")
	s.must(s.conn.Download(s.Context(), "/root/snapshot.db", &snapshot))
	s.must(os.WriteFile(local, snapshot.Bytes(), 0o600))
	s.must(etcd.VerifySnapshot(local))

	damaged := snapshot.Bytes()
	damaged[len(damaged)-1]++
	s.must(s.conn.Upload(s.Context(), "/root/damaged.db", damaged))
	s.prints(`cd /root; export ETCDCTL_API=3
		etcdctl snapshot restore damaged.db --data-dir refused >/dev/null || echo refused
		etcdctl snapshot restore snapshot.db --data-dir restored >/dev/null; echo $?; ls restored/member
		etcdctl snapshot restore snapshot.db --data-dir restored >/dev/null; echo $?`, "refused\n0\nsnap\nwal\n3")
}

func (s suite) docker() {
	const image = "docker.io/openshift/origin-node:v3.10"
	inspect := host.Command("docker", "inspect", "--type=image", image)
	s.exits(1, inspect)
	s.exits(0, host.PullImages(image))
	s.exits(0, inspect)
	s.exits(0, host.PullImages("docker.io/openshift/origin-pod:v3.10.0", "docker.io/openshift/origin-deployer:v3.10.0"))
	s.exits(1, host.PullImages("docker.io/openshift/origin-node:v3.99"))
	s.exits(0, host.Docker.Refresh(image, "docker.io/openshift/origin-pod:v3.10"))
	s.exits(1, host.Docker.Refresh("docker.io/openshift/origin-node:v3.99"))
	byTag, err := host.Docker.ImageID(s.Context(), s.conn, image)
	s.must(err)
	s.prints(`docker inspect --type=image --format '{{.Id}}' "$(docker inspect --type=image --format '{{index .RepoDigests 0}}' `+image+`)"`, "sha256:"+byTag)
}

func (s suite) unitIs(name string, want host.Unit) {
	s.Helper()
	s.eventually(func(ctx context.Context) error {
		state, err := host.Observe(ctx, s.conn, []string{"docker", name, "dnsmasq"})
		if err == nil && state.Units[name] != want {
			err = fmt.Errorf("%s is %+v, want %+v", name, state.Units[name], want)
		}
		return err
	})
}

func (s suite) units() {
	systemctl := func(want int, args ...string) {
		s.Helper()
		s.exits(want, host.Command(append([]string{"systemctl"}, args...)...))
	}
	s.unitIs("absent", host.Unit{Load: "not-found", Active: "inactive"})
	systemctl(5, "stop", "absent")
	systemctl(5, "start", "absent")
	systemctl(1, "cat", "absent")

	s.unitIs("tuned", host.Unit{Load: "loaded", Active: "active", FileState: "enabled"})
	systemctl(0, "stop", "tuned")
	systemctl(0, "try-restart", "tuned")
	systemctl(3, "is-active", "tuned")
	systemctl(0, "disable", "tuned")
	s.unitIs("tuned", host.Unit{Load: "loaded", Active: "inactive", FileState: "disabled"})
	systemctl(0, "mask", "tuned")
	s.unitIs("tuned", host.Unit{Load: "masked", Active: "inactive", FileState: "masked"})
	s.prints("readlink /etc/systemd/system/tuned.service", "/dev/null")
	systemctl(1, "start", "tuned")
	systemctl(0, "unmask", "tuned")
	systemctl(0, "enable", "tuned")
	systemctl(0, "start", "--no-block", "tuned")
	s.unitIs("tuned", host.Unit{Load: "loaded", Active: "active", FileState: "enabled"})

	unit := func(command string) {
		s.Helper()
		s.must(s.conn.Upload(s.Context(), "/etc/systemd/system/job.service", []byte("[Service]\nType=oneshot\nEnvironmentFile=/root/job.env\nExecStart="+command+"\n")))
	}
	unit(`/usr/bin/touch /root/${NAME}`)
	systemctl(0, "daemon-reload")
	systemctl(1, "start", "job")
	s.unitIs("job", host.Unit{Load: "loaded", Active: "failed", FileState: "static"})
	s.prints(`echo 'NAME="two words"' >/root/job.env; systemctl start job; ls /root/two*`, "/root/two words")
	// A unit's own file is in the way of its mask.
	systemctl(1, "mask", "job")
	unit("/usr/bin/echo from the job")
	systemctl(0, "daemon-reload")
	systemctl(0, "start", "job")
	s.prints("rm /etc/systemd/system/job.service; systemctl daemon-reload", "")
	s.unitIs("job", host.Unit{Load: "not-found", Active: "inactive"})

	s.prints("systemd-run --unit=transient --remain-after-exit /usr/bin/bash -c 'echo said so; sleep 1; exit 3'; echo $?", "0")
	s.eventually(func(context.Context) error {
		if state, _ := s.run(host.Command("systemctl", "show", "-p", "ExecMainStatus", "transient")); state != "ExecMainStatus=3" {
			return errors.New(state)
		}
		if log, _ := s.run(host.UnitLog("transient")); !strings.Contains(log, "said so") {
			return errors.New("the journal has only: " + log)
		}
		return nil
	})
	s.prints("systemd-run --unit=transient /usr/bin/true; echo $?; systemctl reset-failed transient; systemctl show -p LoadState transient", "1\nLoadState=not-found")

	// A job reports as its command did, and asking again does not repeat it.
	job := host.AsJob("contract-job", host.Command("bash", "-c", `echo "$1" >>/root/runs; cat /root/runs; exit 4`, "-", "$ran %n"))
	for range 2 {
		if output, code := s.run(job); output != "$ran %n" || code != 4 {
			s.Errorf("the job printed %q, with exit status %d", output, code)
		}
	}
	s.unitIs("contract-job", host.Unit{Load: "not-found", Active: "inactive"})
}

func (s suite) master() {
	s.exits(0, host.Command("systemctl", "stop", "origin-master-controllers", "origin-master-api"))
	if _, err := s.api.GetRaw(s.Context(), "/healthz"); !kube.Unreachable(err) {
		s.Errorf("with the master stopped: %v", err)
	}
	s.prints("cd /etc/origin/master; mv scheduler.json away; systemctl start origin-master-api; echo $?; mv away scheduler.json", "1")
	s.exits(0, host.Command("systemctl", "restart", "origin-master-api"))
	// The unit has started only when the API answers.
	_, err := s.api.GetRaw(s.Context(), "/healthz/ready")
	s.must(err)
}
