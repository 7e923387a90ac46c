package remote

import (
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Host is root's access to one machine. It is safe for concurrent use.
type Host struct {
	pool      *Pool
	target    Target
	transport transport
	relays    relays
	// aside carries the commands that are held open.
	aside func() transport

	probing semaphore
	access  *access // nil until probed
	// barred is the failure to become root that every later command would meet too.
	barred atomic.Pointer[ConnectionError]
}

func newHost(p *Pool, target Target) *Host {
	h := &Host{pool: p, target: target, probing: make(semaphore, 1)}
	switch {
	case target.Pinned != nil:
		h.access = &access{}
		h.transport = newSSHTransport(p, target.Name, func(ctx context.Context) (*connection, error) {
			return p.connectPinned(ctx, target)
		})
	case target.Local:
		h.transport = localTransport{}
	default:
		h.transport = newSSHTransport(p, target.Name, p.connector(target))
	}
	h.aside = sync.OnceValue(h.secondTransport)
	return h
}

// Name is the host's name in the inventory.
func (h *Host) Name() string { return h.target.Name }

// persist calls try again after a lost connection, unless the work may have
// begun and repeatable says that it must not be done twice.
func (h *Host) persist(ctx context.Context, repeatable func() bool, try func() error) error {
	const tries = 3
	for n := 1; ; n++ {
		err := try()
		e := asConnectionError(err)
		if e == nil || e.Problem != Lost || n == tries || e.MayHaveRun && !repeatable() {
			return err
		}
		if err := pause(ctx, h.pool.timing.firstRetry*time.Duration(n)); err != nil {
			return err
		}
	}
}

// rootAccess finds out, once, how to become root. Commands wait for it, so a
// wrong password is tried once and not by each of them.
func (h *Host) rootAccess(ctx context.Context) (access, error) {
	if err := h.probing.acquire(ctx); err != nil {
		return access{}, err
	}
	defer h.probing.release()
	if e := h.barred.Load(); e != nil {
		return access{}, e
	}
	if h.access == nil {
		a, err := h.probe(ctx)
		if err != nil {
			return access{}, nothingSent(err)
		}
		h.access = &a
	}
	return *h.access, nil
}

var posixShells = []string{"sh", "bash", "dash", "ash", "ksh", "mksh"}

func (h *Host) probe(ctx context.Context) (access, error) {
	if user := h.target.BecomeUser; h.target.Become && user != "" && user != "root" {
		return access{}, failure(NotRoot, "remove ansible_become_user or set it to root", "the become user is %s, but the work needs root", user)
	}
	a := access{oddShell: true}
	login, err := h.ask(ctx, a, a.quote([]string{"sh", "-c", loginWrapper, string(h.pool.marker)}))
	if err != nil {
		return a, h.diagnose(a, err)
	}
	if login.code != 0 {
		return a, failure(BadLogin, "check that `id -u` works for this user", "id failed: %s", lastLines(string(login.Stderr), 3))
	}
	uid, loginShell, _ := strings.Cut(strings.TrimSpace(string(login.Stdout)), "\n")
	a.oddShell = !h.target.Local && !slices.Contains(posixShells, path.Base(loginShell))
	if uid == "0" {
		return a, nil
	}
	if !h.target.Become {
		return a, failure(NotRoot, "pass -b or set ansible_become=true to use sudo, or log in as root", "the login has user id %s", uid)
	}

	a.sudo, a.password = true, h.target.BecomePassword
	if strings.ContainsAny(a.password, "\r\n") {
		return a, failure(NotRoot, "correct ansible_become_pass", "the sudo password holds a line break")
	}
	_, err = h.ask(ctx, a, a.commandLine(h.pool.marker, []string{"true"}))
	if needsTerminal(err) && !h.target.Local {
		a.terminal = true
		_, err = h.ask(ctx, a, a.commandLine(h.pool.marker, []string{"true"}))
	}
	return a, h.diagnose(a, err)
}

// ask runs a wrapped line of the probe in a session of its own.
func (h *Host) ask(ctx context.Context, a access, line string) (reply, error) {
	r, err := h.pool.begin(ctx, h.transport, launch{line: line, terminal: a.terminal, harmless: true}, a.password)
	if err != nil {
		return reply{}, err
	}
	defer r.abandon()
	defer context.AfterFunc(ctx, r.abandon)()
	stdout, _ := io.ReadAll(r.output) // wait reports a broken connection
	result := Result{Stdout: stdout, Stderr: r.errorOutput()}
	code, err := r.wait()
	if err != nil && ctx.Err() != nil {
		return reply{}, context.Cause(ctx)
	}
	return reply{result, code}, err
}

func needsTerminal(err error) bool {
	e, ok := errors.AsType[*notStartedError](err)
	return ok && strings.Contains(e.said, "must have a tty")
}

// diagnose turns a command that never started into advice.
func (h *Host) diagnose(a access, err error) error {
	stopped, ok := errors.AsType[*notStartedError](err)
	if !ok {
		return err
	}
	switch {
	case errors.Is(err, errSlowStart):
		return failure(Unreachable, "check the host's load, and that neither the shell's profile nor sudo waits for input", "%v", err)
	case !a.sudo:
		return failure(BadLogin, "check that `ssh HOST true` works for this user: it needs a shell and a password that has not expired", "%v", err)
	case errors.Is(err, errWrongPassword) || strings.Contains(stopped.said, "incorrect password"):
		e := failure(NotRoot, "give the right one with -K or ansible_become_pass", "sudo refused the password")
		h.barred.Store(e)
		return e
	case strings.Contains(stopped.said, "password is required"):
		return failure(NotRoot, "pass -K or set ansible_become_pass", "sudo needs a password")
	case needsTerminal(err):
		return failure(NotRoot, "run okdup from a terminal, or turn off requiretty for this user in sudoers", "%v", err)
	}
	return failure(NotRoot, "check that sudo is installed and lets this user run any command as root", "%v", err)
}
