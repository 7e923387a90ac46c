package remote

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
)

// sessionsAtOnce is well under sshd's default MaxSessions of 10, because sshd
// frees a session some time after it has ended.
const sessionsAtOnce = 4

// sshTransport runs processes as sessions of one SSH connection.
type sshTransport struct {
	*link
	slots semaphore
	open  atomic.Int32 // sessions that the server has granted
	// impatient gives errCarrierFull in place of waiting for one of them to end.
	impatient bool
	spare     spareShell
}

func newSSHTransport(p *Pool, name string, connect func(context.Context) (*connection, error)) *sshTransport {
	return &sshTransport{link: p.newLink(name, connect), slots: make(semaphore, sessionsAtOnce)}
}

func (t *sshTransport) start(ctx context.Context, l launch) (*process, error) {
	defer t.spare.makeRoom()()
	if err := t.slots.acquire(ctx); err != nil {
		return nil, err
	}
	done := t.pool.idle.use(t.link)
	c, session, err := t.openSession(ctx)
	if err != nil {
		done()
		t.slots.release()
		return nil, err
	}
	t.open.Add(1)
	proc := sessionProcess(c, session, func() {
		t.open.Add(-1)
		t.slots.release()
	})
	proc.endLease = done
	proc.harmless.Store(l.harmless)
	if _, err := interruptible(ctx, func() (io.Closer, error) { return session, request(c, session, l) }); err != nil {
		proc.abandon()
		return nil, err
	}
	return proc, nil
}

// channel is an SSH channel and the requests that arrive on it.
type channel struct {
	ssh.Channel
	requests <-chan *ssh.Request
}

// openSession waits out a server that has no session to spare: for as long as
// sessions of ours are the reason, and for a limited time otherwise.
func (t *sshTransport) openSession(ctx context.Context) (*connection, channel, error) {
	wait, since := 5*time.Millisecond, time.Now()
	for {
		c, err := t.get(ctx)
		if err != nil {
			return nil, channel{}, err
		}
		session, err := interruptible(ctx, func() (channel, error) {
			ch, requests, err := c.OpenChannel("session", nil)
			return channel{ch, requests}, err
		})
		_, refused := errors.AsType[*ssh.OpenChannelError](err)
		switch {
		case err == nil:
			return c, session, nil
		case ctx.Err() != nil:
			return nil, channel{}, context.Cause(ctx)
		case !refused:
			return nil, channel{}, c.lost(false)
		case t.open.Load() > 0 && t.impatient:
			return nil, channel{}, errCarrierFull
		case t.open.Load() > 0:
			since = time.Now()
		case time.Since(since) > t.pool.timing.start:
			c.drop(err) // abandoned commands may hold its sessions; a new connection has its own
			return nil, channel{}, failure(Unreachable, "check MaxSessions in the host's sshd_config", "sshd grants no session: %v", err)
		}
		if err := pause(ctx, wait); err != nil {
			return nil, channel{}, err
		}
		wait = min(2*wait, t.pool.timing.firstRetry)
	}
}

// interruptible returns when ctx ends even if open has not, and then closes
// whatever open still produces.
func interruptible[T io.Closer](ctx context.Context, open func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome)
	go func() {
		value, err := open()
		select {
		case done <- outcome{value, err}:
		case <-ctx.Done():
			if err == nil {
				_ = value.Close()
			}
		}
	}()
	select {
	case o := <-done:
		return o.value, o.err
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}

// request asks a new session to run something.
func request(c *connection, session channel, l launch) error {
	if l.terminal {
		// Echo is off from the first moment, or the sudo password could come back.
		modes := string([]byte{ssh.ECHO, 0, 0, 0, 0, ssh.ICANON, 0, 0, 0, 0, ssh.ISIG, 0, 0, 0, 0, ssh.OPOST, 0, 0, 0, 0, 0})
		granted, err := session.SendRequest("pty-req", true, ssh.Marshal(struct {
			Term                         string
			Columns, Rows, Width, Height uint32
			Modes                        string
		}{Term: "dumb", Columns: 200, Rows: 50, Modes: modes}))
		if err != nil {
			return c.lost(false)
		}
		if !granted {
			return failure(NotRoot, "turn off requiretty in sudoers, or allow PermitTTY in sshd_config", "sudo needs a terminal and sshd grants none")
		}
	}
	kind, what := "exec", l.line
	if l.subsystem != "" {
		kind, what = "subsystem", l.subsystem
	}
	granted, err := session.SendRequest(kind, true, ssh.Marshal(struct{ What string }{what}))
	if err != nil {
		return c.lost(true)
	}
	if !granted {
		return failure(BadLogin, "check that sshd_config lets this user run commands and SFTP", "sshd refused the %s request", kind)
	}
	return nil
}

func sessionProcess(c *connection, session channel, release func()) *process {
	code, ended := -1, make(chan struct{})
	go func() {
		defer close(ended)
		for r := range session.requests {
			if status, ok := exitCode(r); ok {
				code = status
			}
			_ = r.Reply(false, nil)
		}
	}()
	// A channel's reads and writes end only when the server answers the close.
	// The pipes let abandon end them even if it never does.
	input, stdin := io.Pipe()
	go func() {
		err := pump(session, input)
		_ = input.CloseWithError(err)
		_ = session.CloseWrite()
	}()
	stdout, stderr := detach(session, pump), detach(session.Stderr(), trickle)
	abandoned := make(chan struct{})
	proc := new(process)
	*proc = process{
		stdin: stdin, stdout: stdout, stderr: stderr,
		alive: func() bool {
			select {
			case <-ended:
				return false
			default:
				return c.life.Err() == nil
			}
		},
		answers: func(ctx context.Context) bool {
			// Even a refusal shows that the session is there.
			_, err := interruptible(ctx, func() (io.Closer, error) {
				_, err := session.SendRequest("keepalive@openssh.com", true, nil)
				return session, err
			})
			return err == nil
		},
		wait: func() (int, error) {
			select {
			case <-abandoned:
				return 0, io.ErrClosedPipe
			case <-ended:
			}
			if code >= 0 {
				return code, nil
			}
			// Other sessions may be well, so the connection is left to its own fate.
			return 0, lostConnection(cutShort(c), true)
		},
		abandon: sync.OnceFunc(func() {
			close(abandoned)
			_, _, _ = stdin.Close(), stdout.Close(), stderr.Close()
			go func() {
				select {
				case <-ended:
				default:
					if proc.harmless.Load() { // OpenSSH heeds this from 7.9 on
						_, _ = session.SendRequest("signal", false, ssh.Marshal(struct{ Name string }{"TERM"}))
					}
				}
				_ = session.Close()
			}()
			proc.endLease()
			release()
		}),
	}
	return proc
}

// cutShort says why a session ended without an exit code.
func cutShort(c *connection) error {
	if c.life.Err() != nil {
		return context.Cause(c.life)
	}
	return errHungUp
}

var pumpBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// pump is io.Copy without a new buffer for each session.
func pump(to io.Writer, from io.Reader) error {
	buffer := pumpBuffers.Get().(*[32 << 10]byte)
	defer pumpBuffers.Put(buffer)
	_, err := io.CopyBuffer(to, from, buffer[:])
	return err
}

// trickle is for a stream that carries a few lines at most.
func trickle(to io.Writer, from io.Reader) error {
	_, err := io.CopyBuffer(to, from, make([]byte, 256))
	return err
}

func detach(r io.Reader, move func(io.Writer, io.Reader) error) *io.PipeReader {
	reader, writer := io.Pipe()
	go func() {
		err := move(writer, r)
		_ = writer.CloseWithError(err)
	}()
	return reader
}

var signalNumbers = map[string]int{
	"HUP": 1, "INT": 2, "QUIT": 3, "ILL": 4, "ABRT": 6, "FPE": 8, "KILL": 9,
	"USR1": 10, "SEGV": 11, "USR2": 12, "PIPE": 13, "ALRM": 14, "TERM": 15,
}

func exitCode(r *ssh.Request) (int, bool) {
	var status struct{ Code uint32 }
	if r.Type == "exit-status" && ssh.Unmarshal(r.Payload, &status) == nil {
		return int(status.Code), true
	}
	var signal struct {
		Name string
		Rest []byte `ssh:"rest"`
	}
	if r.Type == "exit-signal" && ssh.Unmarshal(r.Payload, &signal) == nil {
		return 128 + signalNumbers[signal.Name], true
	}
	return 0, false
}
