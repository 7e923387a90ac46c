package machine_test

import (
	"crypto/ed25519"
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/okdup/okdup/internal/feature/lab/machine"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newKey() ssh.Signer {
	_, private, _ := ed25519.GenerateKey(nil)
	return must(ssh.NewSignerFromKey(private))
}

func login(t *testing.T, m *machine.Machine, user string, authorized, offered ssh.Signer) (*ssh.Client, error) {
	t.Helper()
	server := must(m.ServeSSH(authorized.PublicKey(), 0))
	return ssh.Dial("tcp", server.Address(), &ssh.ClientConfig{
		User: user, Auth: []ssh.AuthMethod{ssh.PublicKeys(offered)}, HostKeyCallback: ssh.FixedHostKey(server.HostKey())})
}

func connect(t *testing.T) (*machine.Machine, *ssh.Client) {
	t.Helper()
	m, key := newMachine(t, nil), newKey()
	return m, must(login(t, m, "root", key, key))
}

func TestSSHLetsInOnlyRootWithTheKey(t *testing.T) {
	m, key := newMachine(t, nil), newKey()
	if _, err := login(t, m, "root", key, newKey()); err == nil {
		t.Error("another key got in")
	}
	if _, err := login(t, m, "nobody", key, key); err == nil {
		t.Error("another user got in")
	}
}

func TestSSHSessions(t *testing.T) {
	_, client := connect(t)
	session, stderr := must(client.NewSession()), &strings.Builder{}
	session.Stdin, session.Stderr = strings.NewReader("input\n"), stderr
	output, err := session.Output("cat; pwd; echo bad >&2; exit 3")
	if exit, ok := errors.AsType[*ssh.ExitError](err); !ok || exit.ExitStatus() != 3 || string(output) != "input\n/root\n" || stderr.String() != "bad\n" {
		t.Errorf("got %q, %q, %v", output, stderr, err)
	}

	session, screen := must(client.NewSession()), &strings.Builder{}
	session.Stdin, session.Stdout = strings.NewReader("fi\rhostname -s\rexit 0\r"), screen
	if err := errors.Join(session.RequestPty("dumb", 24, 80, nil), session.Shell(), session.Wait()); err != nil || !strings.Contains(screen.String(), "\nhost\r\n") {
		t.Errorf("the terminal shows %q: %v", screen, err)
	}
}

func TestSSHTunnelsStayInTheSimulatedNetwork(t *testing.T) {
	m, client := connect(t)
	listener := must(m.Net.Listen("tcp", ":7"))
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			_, _ = io.CopyN(conn, conn, 4)
		}
	}()
	conn := must(client.Dial("tcp", "host.example.com:7"))
	must(io.WriteString(conn, "ping"))
	if got := string(must(io.ReadAll(conn))); got != "ping" {
		t.Errorf("got %q", got)
	}
	// This address is open on the real loopback: it is the SSH server's own.
	if _, err := client.Dial("tcp", client.RemoteAddr().String()); err == nil || !strings.Contains(err.Error(), "Connection refused") {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestSFTP(t *testing.T) {
	m, client := connect(t)
	files := must(sftp.NewClient(client))
	defer files.Close()
	content := strings.Repeat("0123456789", 20000)
	file := must(files.Create("new"))
	must(file.ReadFrom(strings.NewReader(content)))
	if err := errors.Join(file.Chmod(0o600), file.Sync(), file.Close()); err != nil {
		t.Fatal(err)
	}
	if files.Rename("new", "/etc/hosts") == nil {
		t.Error("a plain rename replaced a file")
	}
	if err := files.PosixRename("new", "/etc/hosts"); err != nil {
		t.Fatal(err)
	}
	if got := must(io.ReadAll(must(files.Open("/etc/hosts")))); string(got) != content {
		t.Errorf("read %d bytes back, want %d", len(got), len(content))
	}
	if _, err := files.Open("new"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want a missing file", err)
	}
	check(t, m, "stat -c '%a %s' /etc/hosts", "600 200000\nstatus 0\n")
}

func TestDroppedConnectionEndsInputButNotTheCommand(t *testing.T) {
	m, client := connect(t)
	session := must(client.NewSession())
	must(session.StdinPipe())
	if err := session.Start(`flock /run/lock/l sh -c 'touch held; cat; touch went-on'`); err != nil {
		t.Fatal(err)
	}
	check(t, m, `until [ -e held ]; do sleep 1; done; flock -n /run/lock/l true`, "status 1\n")
	m.Disconnect()
	if _, lost := errors.AsType[*ssh.ExitMissingError](session.Wait()); !lost {
		t.Error("the session outlived its connection")
	}
	check(t, m, `flock /run/lock/l ls went-on`, "went-on\nstatus 0\n")
}
