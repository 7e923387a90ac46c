// Package remote is the one gate for everything that okdup does on a host. It
// runs commands as root, moves files and opens tunnels, over SSH or on the
// local machine. It quotes, redacts and logs in one place, and refuses to
// change anything until it is told that it may.
package remote

import (
	"context"
	"crypto/rand"
	"io"
	"reflect"
	"sync"
	"sync/atomic"
	"time"
)

// Target says how to reach a host. Zero fields are left to ssh_config.
type Target struct {
	Name, Address                  string
	Port                           int
	User, PrivateKeyFile, Password string
	Local, Become                  bool
	BecomeUser, BecomePassword     string
	// SSHArgs are options of the ssh command, already split into words.
	SSHArgs []string
	// Timeout limits connecting, not commands.
	Timeout time.Duration
	// Pinned, if set, replaces every field but Name and Timeout.
	Pinned *Pinned
}

// Pinned is a lab host: root at exactly this loopback address, with this key
// and host key. No ssh_config, agent, known_hosts or child process is used.
type Pinned struct {
	Address    string // 127.0.0.1:port
	PrivateKey []byte // PEM
	HostKey    string // as in authorized_keys
}

// Options are the settings that all hosts of a Pool share.
type Options struct {
	// Log gets an entry for each connection, command, transfer and tunnel.
	Log io.Writer
	// Redactor cleans the log and errors. The pool adds each password that it learns.
	Redactor          *Redactor
	AcceptNewHostKeys bool
	// Prompt is nil when there is nobody to ask.
	Prompt Prompter
}

// Prompter asks the operator. It must be safe for concurrent use.
type Prompter interface {
	// Confirm asks a question that is answered with yes or no.
	Confirm(ctx context.Context, question string) (bool, error)
	// Secret reads a line without showing it.
	Secret(ctx context.Context, prompt string) (string, error)
}

// timing holds every wait of the package, so that tests can shorten them.
type timing struct {
	connect    time.Duration // connecting, unless the target or ssh_config says
	start      time.Duration // for the login shell and sudo to reach the command
	keepAlive  time.Duration // between probes of a connection
	firstRetry time.Duration // doubles with each further try
	linger     time.Duration // of a shell, for the next batch
	// Limits for work whose context has no deadline.
	read, write, transfer time.Duration
}

var defaultTiming = timing{
	connect:    30 * time.Second,
	start:      time.Minute,
	keepAlive:  15 * time.Second,
	firstRetry: 250 * time.Millisecond,
	linger:     time.Second,
	read:       15 * time.Minute,
	write:      6 * time.Hour,
	transfer:   2 * time.Hour,
}

// dialsAtOnce limits logins through proxies and jump hosts. It stays under the
// ten unfinished ones that sshd's default MaxStartups allows.
const dialsAtOnce = 6

// Pool holds the connections of one run. It is safe for concurrent use.
type Pool struct {
	options     Options
	log         *logger
	timing      timing
	marker      marker
	sftpServers []string
	writable    atomic.Bool
	guard       Guard
	unbatched   bool
	dials       semaphore
	idle        idleLinks

	// life ends when the pool is closed, and takes every connection with it.
	life context.Context
	end  context.CancelCauseFunc

	mu        sync.Mutex
	hosts     map[string][]*Host
	jumps     map[string]*link
	accepted  map[string]knownKeys // new host keys, in case they cannot be recorded
	passwords map[string]string    // typed ones, by user@address

	// asking is held for a question to the operator, and guards what follows.
	asking    semaphore
	unlocked  map[string]unlockedKey // by file
	brokenOff error

	linksMu sync.Mutex
	links   []*link
}

// NewPool returns a pool that refuses writes until AllowWrites is called.
func NewPool(options Options) *Pool {
	if options.Redactor == nil {
		options.Redactor = new(Redactor)
	}
	p := &Pool{
		options:     options,
		log:         &logger{out: options.Log, redactor: options.Redactor},
		sftpServers: sftpServers,
		timing:      defaultTiming,
		marker:      marker("okdup-" + rand.Text()[:16]),
		dials:       make(semaphore, dialsAtOnce),
		idle:        idleLinks{most: MostHosts()},
		hosts:       map[string][]*Host{},
		jumps:       map[string]*link{},
		accepted:    map[string]knownKeys{},
		passwords:   map[string]string{},
		asking:      make(semaphore, 1),
		unlocked:    map[string]unlockedKey{},
	}
	p.life, p.end = context.WithCancelCause(context.Background())
	return p
}

// AllowWrites lets through uploads and commands that are not ReadOnly.
func (p *Pool) AllowWrites() { p.writable.Store(true) }

// ForbidWrites ends that, and drops the guard. No write may be under way.
func (p *Pool) ForbidWrites() {
	p.writable.Store(false)
	p.guard = nil
}

// Guard stands around every change. It calls write, or returns why the change must not be made.
type Guard func(ctx context.Context, write func() error) error

// SetGuard must be called before AllowWrites.
func (p *Pool) SetGuard(guard Guard) { p.guard = guard }

// SendChangesSingly has the guard see each change of a batch, so that a test can stop between two of
// them as a crash of the host would. It must be called before AllowWrites.
func (p *Pool) SendChangesSingly() { p.unbatched = true }

// change makes a write, if writes are allowed and the guard agrees.
func (h *Host) change(ctx context.Context, action func() string, write func() error) error {
	switch {
	case !h.pool.writable.Load():
		return h.refuse(action(), ErrReadOnly)
	case h.pool.guard == nil:
		return write()
	}
	return h.pool.guard(ctx, write)
}

// Host returns the host for a target, the same one for equal targets. It
// connects on first use, and again after a drop.
func (p *Pool) Host(target Target) *Host {
	if target.Name == "" {
		target.Name = target.Address
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, h := range p.hosts[target.Name] {
		if reflect.DeepEqual(h.target, target) {
			return h
		}
	}
	p.options.Redactor.Add(target.Password, target.BecomePassword)
	h := newHost(p, target)
	p.hosts[target.Name] = append(p.hosts[target.Name], h)
	return h
}

// Close ends every connection. Work in progress fails with ErrClosed.
func (p *Pool) Close() {
	p.end(ErrClosed)
	p.linksMu.Lock()
	links := p.links
	p.linksMu.Unlock()
	for _, l := range links {
		l.close()
	}
}

// bound derives a context that ends with the pool, and after limit unless the
// caller has chosen a deadline.
func (p *Pool) bound(ctx context.Context, limit time.Duration) (context.Context, func()) {
	stopTimer := func() {}
	if _, ok := ctx.Deadline(); !ok {
		ctx, stopTimer = context.WithTimeoutCause(ctx, limit, timeoutError(limit))
	}
	ctx, cancel := context.WithCancelCause(ctx)
	if p.life.Err() != nil {
		cancel(ErrClosed)
	}
	detach := context.AfterFunc(p.life, func() { cancel(ErrClosed) })
	return ctx, func() {
		detach()
		cancel(nil)
		stopTimer()
	}
}
