//go:build linux

package remote

import (
	"cmp"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"unsafe"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

// server is an sshd on loopback that runs commands as the test's own user. A
// fake id and sudo play the part of the host's accounts.
type server struct {
	uid, shell, profile string
	sudo                []string // settings of the fake sudo
	noForwarding        bool
	maxSessions         int32
	hangUps             int32 // connections to close at once, as MaxStartups does
	password, askMethod string
	hostKeys            []ssh.Signer
	authorized, userCA  ssh.PublicKey

	world   *world
	address string
	port    int

	logins, passwordTries, sessions, mostSessions, refusals atomic.Int32
	frozen                                                  atomic.Bool

	mu    sync.Mutex
	wires []net.Conn
}

func (w *world) serve(s *server) *server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(w.t, err)
	s.world, s.address, s.port = w, listener.Addr().String(), listener.Addr().(*net.TCPAddr).Port
	if s.hostKeys == nil {
		s.hostKeys = []ssh.Signer{newSigner(w.t)}
	}
	if s.authorized == nil {
		s.authorized = w.key.PublicKey()
	}
	w.t.Cleanup(func() {
		_ = listener.Close()
		s.dropAll()
	})
	go func() {
		for n := int32(0); ; n++ {
			wire, err := listener.Accept()
			if err != nil {
				return
			}
			if n < s.hangUps {
				_ = wire.Close()
				continue
			}
			s.mu.Lock()
			s.wires = append(s.wires, wire)
			s.mu.Unlock()
			go s.handle(freezable{wire, &s.frozen})
		}
	}()
	return s
}

// freezable loses what is written to it, like a network that has gone dark.
type freezable struct {
	net.Conn
	frozen *atomic.Bool
}

func (c freezable) Write(b []byte) (int, error) {
	if c.frozen.Load() {
		return len(b), nil
	}
	return c.Conn.Write(b)
}

func (s *server) dropAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, wire := range s.wires {
		_ = wire.Close()
	}
}

func (s *server) config() *ssh.ServerConfig {
	verdict := func(ok bool) (*ssh.Permissions, error) {
		if !ok {
			return nil, errors.New("denied")
		}
		return nil, nil
	}
	checker := ssh.CertChecker{
		IsUserAuthority: func(key ssh.PublicKey) bool { return s.userCA != nil && sameKey(key, s.userCA) },
		UserKeyFallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			return verdict(s.password == "" && s.userCA == nil && sameKey(key, s.authorized))
		},
	}
	config := &ssh.ServerConfig{
		PublicKeyCallback: checker.Authenticate,
		BannerCallback:    func(ssh.ConnMetadata) string { return "Authorised use only\n" },
	}
	switch s.askMethod {
	case "password":
		config.PasswordCallback = func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
			s.passwordTries.Add(1)
			return verdict(string(password) == s.password)
		}
	case "keyboard-interactive":
		config.KeyboardInteractiveCallback = func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			s.passwordTries.Add(1)
			answers, err := ask("", "", []string{"Password: "}, []bool{false})
			return verdict(err == nil && answers[0] == s.password)
		}
	}
	for _, key := range s.hostKeys {
		config.AddHostKey(key)
	}
	return config
}

func (s *server) handle(wire net.Conn) {
	_, channels, requests, err := ssh.NewServerConn(wire, s.config())
	if err != nil {
		return
	}
	s.logins.Add(1)
	go ssh.DiscardRequests(requests)
	var open atomic.Int32
	for channel := range channels {
		switch {
		case channel.ChannelType() != "session":
			go s.forward(channel)
		case open.Load() >= cmp.Or(s.maxSessions, 10):
			s.refusals.Add(1)
			_ = channel.Reject(ssh.ConnectionFailed, "open failed")
		default:
			s.sessions.Add(1)
			s.mostSessions.Store(max(s.mostSessions.Load(), open.Add(1)))
			go s.session(channel, func() { open.Add(-1) })
		}
	}
}

func (s *server) forward(request ssh.NewChannel) {
	var to struct {
		Host string
		Port uint32
		Rest []byte `ssh:"rest"`
	}
	if err := ssh.Unmarshal(request.ExtraData(), &to); err != nil || s.noForwarding || to.Host != "127.0.0.1" {
		_ = request.Reject(ssh.Prohibited, "open failed")
		return
	}
	conn, err := net.Dial("tcp", net.JoinHostPort(to.Host, strconv.Itoa(int(to.Port))))
	if err != nil {
		_ = request.Reject(ssh.ConnectionFailed, "Connection refused")
		return
	}
	defer conn.Close()
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	defer channel.Close()
	go ssh.DiscardRequests(requests)
	go func() {
		_, _ = io.Copy(conn, channel)
		_ = conn.Close()
	}()
	_, _ = io.Copy(channel, conn)
}

func (s *server) session(request ssh.NewChannel, ended func()) {
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	terminal := false
	for r := range requests {
		var what struct{ Line string }
		_ = ssh.Unmarshal(r.Payload, &what)
		_ = r.Reply(true, nil)
		if r.Type == "pty-req" {
			terminal = true
			continue
		}
		go ssh.DiscardRequests(requests)
		code := 0
		if r.Type == "subsystem" {
			serveSFTP(channel)
		} else {
			code = s.exec(channel, what.Line, terminal)
		}
		ended()
		if code < 0 {
			_, _ = channel.SendRequest("exit-signal", false, ssh.Marshal(struct {
				Name          string
				Core          bool
				Message, Lang string
			}{Name: "KILL"}))
		} else {
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Code uint32 }{uint32(code)}))
		}
		_ = channel.Close()
		return
	}
}

func serveSFTP(stream io.ReadWriteCloser) {
	if files, err := sftp.NewServer(stream); err == nil {
		_ = files.Serve()
	}
}

func (s *server) exec(channel ssh.Channel, line string, terminal bool) int {
	if s.shell != "" && (strings.ContainsAny(line, "\n!") || strings.Contains(line, `\\`) || strings.Contains(line, `\'`)) {
		_, _ = io.WriteString(channel.Stderr(), "csh or fish would misread this line")
		return 1
	}
	cmd := exec.Command("/bin/sh", "-c", s.profile+"\n"+line)
	cmd.Env = append([]string{
		"PATH=" + tools + ":/usr/bin:/bin", "HOME=" + s.world.dir, "SHELL=" + cmp.Or(s.shell, "/bin/bash"),
		"SSH_CLIENT=127.0.0.1 1 22", "FAKE_UID=" + cmp.Or(s.uid, "0"), quickExit,
	}, s.sudo...)
	if terminal {
		master, slave, err := openTerminal()
		if err != nil {
			return 255
		}
		defer master.Close()
		cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
		err = cmd.Start()
		if _ = slave.Close(); err != nil {
			return 255
		}
		go func() {
			_, _ = io.Copy(master, channel)
			_ = master.Close()
		}()
		_, _ = io.Copy(channel, master)
	} else {
		streams, err := startPiped(cmd)
		if err != nil {
			return 255
		}
		var outputs sync.WaitGroup
		pump := func(to io.Writer, from io.Reader, pipe io.Closer) {
			_, _ = io.Copy(to, from)
			_ = pipe.Close()
		}
		go pump(streams.stdin, channel, streams.stdin)
		outputs.Go(func() { pump(channel, streams.stdout, streams.stdout) })
		outputs.Go(func() { pump(channel.Stderr(), streams.stderr, streams.stderr) })
		outputs.Wait() // like sshd, which ends the output only when both have ended
		_ = channel.CloseWrite()
	}
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode()
}

func openTerminal() (master, slave *os.File, err error) {
	if master, err = os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0); err != nil {
		return nil, nil, err
	}
	raw, err := master.SyscallConn()
	if err != nil {
		return nil, nil, err
	}
	var unlock, number uint32
	_ = raw.Control(func(fd uintptr) { // a failure shows when the slave is opened
		_, _, _ = syscall.Syscall(syscall.SYS_IOCTL, fd, syscall.TIOCSPTLCK, uintptr(unsafe.Pointer(&unlock)))
		_, _, _ = syscall.Syscall(syscall.SYS_IOCTL, fd, syscall.TIOCGPTN, uintptr(unsafe.Pointer(&number)))
	})
	slave, err = os.OpenFile("/dev/pts/"+strconv.Itoa(int(number)), os.O_RDWR|syscall.O_NOCTTY, 0)
	return master, slave, err
}

// echoServer sends back the first size bytes of each connection, then closes it.
func echoServer(t *testing.T, size int64) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				_, _ = io.CopyN(conn, conn, size)
				_ = conn.Close()
			}()
		}
	}()
	return listener
}
