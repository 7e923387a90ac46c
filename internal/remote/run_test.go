//go:build linux

package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
)

const (
	sudoPassword = `it's a $ecret`
	noisyProfile = `printf 'Welcome\nno newline'; echo warning >&2; trap 'echo goodbye' EXIT; export LC_ALL=POSIX`
	awkward      = "a 'b' \\ \\\\ !x\n$HOME `id` \"%s é*"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestEveryWayInBehavesAlike(t *testing.T) {
	password, tty := "FAKE_PASSWORD="+sudoPassword, "FAKE_REQUIRETTY=1"
	for name, s := range map[string]*server{
		"root":                    {},
		"noisy root":              {profile: noisyProfile},
		"csh":                     {shell: "/bin/tcsh"},
		"sudo needs no password":  {uid: "1000"},
		"sudo password":           {uid: "1000", sudo: []string{password}, profile: noisyProfile},
		"requiretty":              {uid: "1000", sudo: []string{tty}},
		"requiretty and password": {uid: "1000", sudo: []string{tty, password}, profile: noisyProfile, shell: "/bin/fish"},
		"one session":             {maxSessions: 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			target := w.target(w.serve(s))
			target.Become, target.BecomePassword = true, sudoPassword
			checkHost(w, w.pool().Host(target))
		})
	}
	t.Run("pinned", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t)
		checkHost(w, w.pool().Host(w.pinned(w.serve(&server{}))))
	})
}

func TestLocal(t *testing.T) {
	t.Setenv("FAKE_PASSWORD", sudoPassword)
	for _, uid := range []string{"0", "1000"} {
		t.Setenv("FAKE_UID", uid)
		w := newWorld(t)
		checkHost(w, w.pool().Host(Target{Name: "node1", Local: true, Become: true, BecomePassword: sudoPassword}))
	}
}

func checkHost(w *world, h *Host) {
	t, data := w.t, noise(200_000)
	w.write(".bashrc", "echo from bashrc")
	for _, readOnly := range []bool{true, false} {
		command := Script("mirror", `cat; printf '%s\0 %s %s %s\n\n' "$1" "$FAKE_UID" "$LC_ALL" "$PATH" >&2; [ -t 1 ] || exit 7`, awkward)
		command.Stdin, command.ReadOnly, command.SecretOutput = data, readOnly, true
		result, err := h.Run(t.Context(), command)
		if e, ok := errors.AsType[*ExitError](err); !ok || e.Code != 7 || e.Host != "node1" {
			t.Fatalf("got %v, want exit code 7", err)
		}
		if !bytes.Equal(result.Stdout, data) {
			t.Errorf("%d bytes came back changed, as %d", len(data), len(result.Stdout))
		}
		if want := awkward + " 0 C " + standardPath; string(result.Stderr) != want {
			t.Errorf("stderr is %q, want %q", result.Stderr, want)
		}
		for code, args := range map[int][]string{127: {"no-such-program"}, 137: {"sh", "-c", "kill -KILL $$"}} {
			_, err := h.Run(t.Context(), Command{Args: args, Stdin: data, ReadOnly: readOnly})
			if e, ok := errors.AsType[*ExitError](err); !ok || e.Code != code {
				t.Errorf("%q: got %v, want exit code %d", args, err, code)
			}
		}
	}

	checkBatch(w, h, data)

	old := w.write("old file", strings.Repeat("x", 300_000))
	must(t, os.Chmod(old, 0o644))
	must(t, h.Upload(t.Context(), old, data))
	if info, err := os.Stat(old); err != nil || info.Mode() != 0o600 {
		t.Errorf("the upload has mode %v (%v)", info.Mode(), err)
	}
	var back bytes.Buffer
	must(t, h.Download(t.Context(), old, &back))
	if !bytes.Equal(back.Bytes(), data) {
		t.Errorf("a file of %d bytes came back changed, as %d", len(data), back.Len())
	}
	if err := h.Download(t.Context(), w.path("absent"), io.Discard); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	checkTunnel(t, h)
	if strings.Contains(w.log.String(), "$ecret") {
		t.Error("the log holds the password")
	}
}

func TestSudoFailures(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		sudo    []string
		target  Target
		mention string
	}{
		"no become":   {nil, Target{}, "ansible_become=true"},
		"other user":  {nil, Target{Become: true, BecomeUser: "deploy"}, "deploy"},
		"no password": {[]string{"FAKE_PASSWORD=x"}, Target{Become: true}, "-K"},
		"not allowed": {[]string{"FAKE_DENY=1"}, Target{Become: true, BecomePassword: sudoPassword}, "not allowed to execute"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			target := w.target(w.serve(&server{uid: "1000", sudo: c.sudo}))
			target.Become, target.BecomeUser, target.BecomePassword = c.target.Become, c.target.BecomeUser, c.target.BecomePassword
			wantProblem(t, ping(t, w.pool().Host(target)), NotRoot, c.mention)
		})
	}
}

func TestWrongSudoPasswordIsTriedOnce(t *testing.T) {
	t.Parallel()
	for _, tty := range []string{"", "1"} {
		w := newWorld(t)
		target := w.target(w.serve(&server{uid: "1000", sudo: []string{"FAKE_PASSWORD=right", "FAKE_REQUIRETTY=" + tty, "FAKE_TRIES=" + w.path("tries")}}))
		target.Become, target.BecomePassword = true, "mistaken"
		h := w.pool().Host(target)
		together(5, func(int) { wantProblem(t, ping(t, h), NotRoot, "refused the password") })
		if tries := w.read("tries"); tries != "try\n" {
			t.Errorf("sudo saw %q", tries)
		}
	}
}

func TestProfileThatNeverStartsTheCommand(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.serve(&server{profile: `echo 'Please login as the user centos'; exit 0`})
	wantProblem(t, ping(t, w.pool().Host(w.target(s))), BadLogin, "login as the user centos")

	p := w.pool()
	p.timing.start = 50 * time.Millisecond
	wantProblem(t, ping(t, p.Host(w.pinned(w.serve(&server{profile: "read answer; exit"})))), Unreachable, "waits for input")
}

func TestRefusedWorkNeverReachesTheHost(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.serve(&server{})
	p := w.poolWith(Options{})
	h := p.Host(w.pinned(s))
	_, err := h.Run(t.Context(), Script("write", "true"))
	if !errors.Is(err, ErrReadOnly) || !errors.Is(h.Upload(t.Context(), w.path("f"), nil), ErrReadOnly) {
		t.Errorf("a write was not refused: %v", err)
	}
	for _, args := range [][]string{nil, {""}, {"A=b", "true"}, {"-i"}, {"echo", "a\x00b"}, {"echo", strings.Repeat("x", longestArgument+1)}} {
		if _, err := h.Run(t.Context(), Command{Args: args, ReadOnly: true}); err == nil {
			t.Errorf("%q was accepted", args)
		}
	}
	if s.logins.Load() != 0 {
		t.Error("the host was contacted")
	}
	must(t, ping(t, h))
	p.Close()
	if err := ping(t, h); !errors.Is(err, ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func TestLog(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.serve(&server{})
	p := w.pool()
	p.options.Redactor.Add("hunter'2")
	h := p.Host(w.pinned(s))
	_, err := h.Run(t.Context(), Script("greet", `printf 'one\n\033two\n'; echo "bad $1" >&2; exit 3`, "hunter'2"))
	if want := "node1: greet '[redacted]' exited with code 3: one\n\ufffdtwo\nbad [redacted]"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
	_, err = h.Run(t.Context(), Command{Args: []string{"cat"}, Stdin: []byte("private"), SecretOutput: true})
	must(t, err)
	must(t, h.Download(t.Context(), w.write("file", "private"), io.Discard))

	got := regexp.MustCompile(`(?m)^\d{4}-\S+Z (.*) \([0-9.a-z]+s\)$`).ReplaceAllString(w.log.String(), "$1")
	want := `node1 connect -> root@` + s.address + `
node1 run greet '[redacted]' -> exit 3
    out| one
    out| �two
    err| bad [redacted]
node1 run cat -> exit 0
node1 download ` + w.path("file") + ` -> 7 bytes
`
	if got != want {
		t.Errorf("the log is\n%s\nwant\n%s", got, want)
	}
}

func TestSessionsAreRationed(t *testing.T) {
	t.Parallel()
	for _, limit := range []int32{10, 2} {
		w := newWorld(t)
		s := w.serve(&server{maxSessions: limit})
		p := w.pool()
		together(16, func(int) {
			if err := ping(t, p.Host(w.target(s))); err != nil {
				t.Error(err)
			}
		})
		// At most one session for each command, and one to learn who is logged in.
		if s.logins.Load() != 1 || s.sessions.Load() > 17 || s.mostSessions.Load() > sessionsAtOnce {
			t.Errorf("%d logins, %d sessions, %d at once", s.logins.Load(), s.sessions.Load(), s.mostSessions.Load())
		}
	}
}

func TestDropDuringAChange(t *testing.T) {
	t.Parallel()
	for _, tty := range []string{"", "1"} {
		w := newWorld(t)
		s := w.serve(&server{uid: "1000", sudo: []string{"FAKE_REQUIRETTY=" + tty}})
		target := w.target(s)
		target.Become = true
		h := w.pool().Host(target)
		go func() {
			w.await("progress", "started\n")
			s.dropAll()
		}()
		_, err := h.Run(t.Context(), Script("install", holdScript+`; seq 100000 && seq 100000 >&2 && echo finished >>progress`, w.dir))
		wantProblem(t, err, Lost, "install")
		if e := asConnectionError(err); e == nil || !e.MayHaveRun {
			t.Error("the error does not say that the command may have run")
		}
		w.write("go", "")
		w.await("progress", "started\nfinished\n") // once, and to its end
		must(t, ping(t, h))
	}
}

func TestDropDuringARead(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.serve(&server{})
	h := w.pool().Host(w.pinned(s))
	go func() {
		w.await("progress", "started\n")
		s.dropAll()
		w.write("go", "")
	}()
	command := Script("read", holdScript+"; echo answer", w.dir)
	command.ReadOnly = true
	result, err := h.Run(t.Context(), command)
	if err != nil || string(result.Stdout) != "answer\n" || w.read("progress") != "started\nstarted\n" {
		t.Errorf("got %q, %v after %q", result.Stdout, err, w.read("progress"))
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func TestBrokenDownloadIsAnError(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.serve(&server{})
	h := w.pool().Host(w.pinned(s))
	big := w.write("big", string(make([]byte, 16<<20)))
	full := errors.New("disk full")
	if err := h.Download(t.Context(), big, writerFunc(func([]byte) (int, error) { return 0, full })); !errors.Is(err, full) {
		t.Errorf("got %v, want the writer's error", err)
	}
	wantProblem(t, h.Download(t.Context(), big, writerFunc(func(data []byte) (int, error) {
		s.dropAll()
		return len(data), nil
	})), Lost)
	if s.logins.Load() != 1 {
		t.Error("a download that had delivered bytes was started again")
	}
}

func TestSubsystemServesRootWithoutTheProgram(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p := w.pool()
	p.sftpServers = nil
	must(t, p.Host(w.target(w.serve(&server{}))).Download(t.Context(), w.path("key"), io.Discard))
	target := w.target(w.serve(&server{uid: "1000"}))
	target.Become = true
	wantProblem(t, p.Host(target).Download(t.Context(), w.path("key"), io.Discard), BadSettings, "sftp-server")
}

func TestNothingWaitsForEver(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*Pool, context.CancelFunc) error{
		"cancelled": func(_ *Pool, cancel context.CancelFunc) error { cancel(); return context.Canceled },
		"closed":    func(p *Pool, _ context.CancelFunc) error { p.Close(); return ErrClosed },
	} {
		w := newWorld(t)
		s, p := w.serve(&server{}), w.pool()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		want := make(chan error, 1)
		go func() {
			w.await("progress", "started\n")
			s.frozen.Store(true)
			want <- stop(p, cancel)
		}()
		if _, err := p.Host(w.pinned(s)).Run(ctx, Script("hold", holdScript, w.dir)); !errors.Is(err, <-want) {
			t.Errorf("%s: got %v", name, err)
		}
	}

	w := newWorld(t)
	s, p := w.serve(&server{}), w.pool()
	p.timing.write = 50 * time.Millisecond
	if _, err := p.Host(w.pinned(s)).Run(t.Context(), Script("hold", holdScript, w.dir)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("without a deadline of the caller's: %v", err)
	}

	w = newWorld(t)
	s, p = w.serve(&server{}), w.pool()
	p.timing.keepAlive, p.timing.connect = 100*time.Millisecond, time.Second
	go func() {
		w.await("progress", "started\n")
		s.frozen.Store(true)
	}()
	_, err := p.Host(w.pinned(s)).Run(t.Context(), Script("hold", holdScript, w.dir))
	wantProblem(t, err, Lost, "no answer")
	wantProblem(t, ping(t, p.Host(w.pinned(s))), Unreachable, "no SSH login")
}
