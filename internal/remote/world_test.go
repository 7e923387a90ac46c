//go:build linux

package remote

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
)

// tools is a folder with the fake id and sudo, and with this test binary under
// the names sftp-server and proxy.
var tools string

// quickExit spares those programs the race detector's pause at exit.
const quickExit = "GORACE=atexit_sleep_ms=0"

func TestMain(m *testing.M) {
	switch filepath.Base(os.Args[0]) {
	case "sftp-server":
		serveSFTP(struct {
			io.Reader
			io.WriteCloser
		}{os.Stdin, os.Stdout})
	case "proxy":
		conn, err := net.Dial("tcp", os.Args[1])
		if err != nil {
			log.Fatal(err)
		}
		go func() { _, _ = io.Copy(conn, os.Stdin) }()
		_, _ = io.Copy(os.Stdout, conn)
	default:
		if err := installTools(); err != nil {
			log.Fatal(err)
		}
		defer os.RemoveAll(tools)
		m.Run()
	}
}

func installTools() (err error) {
	if tools, err = os.MkdirTemp("", "okdup-remote"); err != nil {
		return err
	}
	self, noSelf := os.Executable()
	sudo, noSudo := os.ReadFile("testdata/sudo")
	return errors.Join(noSelf, noSudo,
		os.WriteFile(tools+"/sudo", sudo, 0o755),
		os.WriteFile(tools+"/id", []byte("#!/bin/sh\necho \"$FAKE_UID\"\n"), 0o755),
		os.Symlink(self, tools+"/sftp-server"), os.Symlink(self, tools+"/proxy"),
		os.Setenv("HOME", tools), os.Unsetenv("SSH_AUTH_SOCK"), os.Setenv("PATH", tools+":"+os.Getenv("PATH")))
}

// world is an operator's machine: a key, an ssh_config and known_hosts.
type world struct {
	t       *testing.T
	dir     string
	private ed25519.PrivateKey
	key     ssh.Signer
	log     lockedBuffer
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, dir: t.TempDir()}
	_, w.private, _ = ed25519.GenerateKey(nil)
	w.key, _ = ssh.NewSignerFromKey(w.private)
	block, err := ssh.MarshalPrivateKey(w.private, "")
	must(t, err)
	w.write("key", string(pem.EncodeToMemory(block)))
	w.configure("")
	return w
}

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

func (w *world) write(name, text string) string {
	must(w.t, os.WriteFile(w.path(name), []byte(text), 0o600))
	return w.path(name)
}

func (w *world) read(name string) string {
	text, _ := os.ReadFile(w.path(name))
	return string(text)
}

// configure writes an ssh_config that keeps clear of the real user's files.
func (w *world) configure(text string) {
	w.write("config", fmt.Sprintf("%s\nHost *\n IdentityFile %s\n UserKnownHostsFile %s\n GlobalKnownHostsFile /dev/null\n",
		text, w.path("key"), w.path("known_hosts")))
}

func (w *world) target(s *server, args ...string) Target {
	return Target{Name: "node1", Address: "127.0.0.1", Port: s.port, User: "ops", SSHArgs: append([]string{"-F", w.path("config")}, args...)}
}

func (w *world) pinned(s *server) Target {
	return Target{Name: "node1", Pinned: &Pinned{Address: s.address, PrivateKey: []byte(w.read("key")), HostKey: keyText(s.hostKeys[0].PublicKey())}}
}

func (w *world) poolWith(options Options) *Pool {
	options.Log = &w.log
	p := NewPool(options)
	p.timing.firstRetry = 2 * time.Millisecond
	p.sftpServers = []string{"/no/such/sftp-server", tools + "/sftp-server"}
	w.t.Cleanup(p.Close)
	return p
}

func (w *world) pool() *Pool {
	p := w.poolWith(Options{AcceptNewHostKeys: true})
	p.AllowWrites()
	return p
}

// await waits for a command to create a file.
func (w *world) await(name, content string) {
	for start := time.Now(); w.read(name) != content; time.Sleep(2 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			w.t.Errorf("%s holds %q, want %q", name, w.read(name), content)
			return
		}
	}
}

// holdScript notes that it has started, and ends when the file go appears.
const holdScript = `cd "$1"; echo started >>progress; until [ -e go ] || [ ! -e progress ]; do sleep 0.01; done`

type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// operator gives prepared answers, and breaks off when they run out.
type operator struct {
	answers, asked []string
}

func (o *operator) Secret(_ context.Context, prompt string) (answer string, err error) {
	if o.asked = append(o.asked, prompt); len(o.answers) == 0 {
		return "", context.Canceled
	}
	answer, o.answers = o.answers[0], o.answers[1:]
	return answer, nil
}

func (o *operator) Confirm(ctx context.Context, question string) (bool, error) {
	answer, err := o.Secret(ctx, question)
	return answer == "yes", err
}

func newSigner(t *testing.T) ssh.Signer {
	_, private, _ := ed25519.GenerateKey(nil)
	signer, err := ssh.NewSignerFromKey(private)
	must(t, err)
	return signer
}

func keyText(key ssh.PublicKey) string { return string(ssh.MarshalAuthorizedKey(key)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ping runs a command and checks that its output came back.
func ping(t *testing.T, h *Host) error {
	result, err := h.Run(t.Context(), Command{Args: []string{"echo", "pong"}, ReadOnly: true})
	if err == nil && string(result.Stdout) != "pong\n" {
		return fmt.Errorf("the output is %q", result.Stdout)
	}
	return err
}

func together(count int, work func(i int)) {
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() { work(i) })
	}
	group.Wait()
}

func wantProblem(t *testing.T, err error, problem Problem, mentions ...string) {
	t.Helper()
	e := asConnectionError(err)
	if e == nil || e.Problem != problem || e.Host == "" || e.Fix == "" {
		t.Errorf("got %v, want %q with a host and a fix", err, problem)
		return
	}
	for _, mention := range mentions {
		if !strings.Contains(e.Error(), mention) {
			t.Errorf("%q does not mention %q", e, mention)
		}
	}
}
