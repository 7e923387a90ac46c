package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
)

// route is the way to one SSH server: what the operator would type after `ssh`.
type route struct {
	alias string
	args  []string
	// password and keyFile come from the inventory, and are not for jump hosts.
	password, keyFile string
	jumps             int // how many servers lie behind this one
	// last is shared by the route's copies.
	last *atomic.Pointer[visit]
}

// visit is what a login that worked has found out. It saves the next one `ssh -G` and two readings of known_hosts.
type visit struct {
	settings   *settings
	algorithms []string
	hostKey    ssh.PublicKey
}

// connector returns the function that logs in to a target. As with Ansible,
// the target's own fields win over SSHArgs, and those over ssh_config.
func (p *Pool) connector(target Target) func(context.Context) (*connection, error) {
	r := route{last: new(atomic.Pointer[visit]), alias: cmp.Or(target.Address, target.Name), password: target.Password, keyFile: expandHome(target.PrivateKeyFile, homeDir())}
	if target.Port != 0 {
		r.args = append(r.args, "-p", strconv.Itoa(target.Port))
	}
	if target.User != "" {
		r.args = append(r.args, "-l", target.User)
	}
	if target.Timeout > 0 {
		r.args = append(r.args, "-o", fmt.Sprintf("ConnectTimeout=%d", (target.Timeout+time.Second-1)/time.Second))
	}
	r.args = append(r.args, target.SSHArgs...)
	return func(ctx context.Context) (*connection, error) { return p.connect(ctx, r) }
}

// prepare forgets the last visit, so that a failed login is followed by a fresh look at the files.
func (p *Pool) prepare(ctx context.Context, r route) (visit, error) {
	if last := r.last.Swap(nil); last != nil {
		return *last, nil
	}
	s, err := p.resolve(ctx, r.alias, r.args)
	if err != nil {
		return visit{}, err
	}
	if r.keyFile != "" {
		s.identityFiles = slices.Insert(s.identityFiles, 0, r.keyFile)
	}
	known, err := p.knownKeys(s)
	return visit{settings: s, algorithms: known.algorithms()}, err
}

func (p *Pool) connect(ctx context.Context, r route) (*connection, error) {
	v, err := p.prepare(ctx, r)
	if err != nil {
		return nil, err
	}
	s := v.settings
	// Before taking a place among the dials, of which the jump host needs one too.
	jump, err := p.jumpHost(ctx, r, s)
	if err != nil {
		return nil, err
	}
	h := &handshake{hostKey: v.hostKey, address: s.address(), timeout: s.timeout, keepAliveInterval: s.keepAliveInterval, keepAliveCount: s.keepAliveCount}
	auth := &login{pool: p, ctx: ctx, settings: s, handshake: h, password: r.password}
	if _, err := os.Stat(r.keyFile); r.keyFile != "" && err != nil {
		auth.note("%v", err) // like ssh, go on: another key may do
	}
	h.config = ssh.ClientConfig{
		User:              s.user,
		Auth:              auth.methods(),
		HostKeyAlgorithms: v.algorithms,
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) (err error) {
			// The server proves its key again at each rekeying.
			if h.hostKey != nil && sameKey(key, h.hostKey) {
				return nil
			}
			h.untimed(func() { err = p.checkHostKey(ctx, s, key) })
			h.hostKey = key
			return err
		},
	}

	if jump != nil || s.proxyCommand != "" {
		if err := p.dials.acquire(ctx); err != nil {
			return nil, err
		}
		defer p.dials.release()
	}
	var c *connection
	switch {
	case jump != nil:
		c, err = h.overJump(ctx, jump)
	case s.proxyCommand != "":
		c, err = p.overProxy(ctx, h, s.proxyCommand)
	default:
		c, err = h.direct(ctx)
	}
	if err == nil {
		r.last.Store(&visit{s, v.algorithms, h.hostKey})
	}
	return c, auth.amend(err)
}

// jumpHost returns the connection to the last hop of a ProxyJump, if there is
// one. All hosts behind that hop share it.
func (p *Pool) jumpHost(ctx context.Context, behind route, s *settings) (*connection, error) {
	const mostJumps = 8
	if s.proxyJump == "" {
		return nil, nil
	}
	if behind.jumps == mostJumps {
		return nil, failure(BadSettings, "exempt the jump host from ProxyJump in ssh_config, as in `Host * !bastion`", "ProxyJump goes round in a circle at %s", s.alias)
	}
	r, err := lastHop(s.proxyJump)
	if err != nil {
		return nil, failure(BadSettings, checkSettings, "ProxyJump: %v", err)
	}
	r.jumps = behind.jumps + 1
	if s.configFile != "" {
		r.args = append(r.args, "-F", s.configFile)
	}

	key := fmt.Sprintf("%d %q %q", r.jumps, r.alias, r.args)
	p.mu.Lock()
	if p.jumps[key] == nil {
		p.jumps[key] = p.newLink(r.alias, func(ctx context.Context) (*connection, error) { return p.connect(ctx, r) })
	}
	jump := p.jumps[key]
	p.mu.Unlock()

	c, err := jump.get(ctx)
	if e := asConnectionError(err); e != nil {
		// A new error, and not a transient one: the jump host has had its tries.
		return nil, failure(e.Problem, e.Fix, "jump host %s: %s", r.alias, strings.TrimPrefix(e.Cause, "jump host "+r.alias+": "))
	}
	return c, err
}

// lastHop turns the end of a list of [user@]host[:port] into a route that
// jumps through the rest.
func lastHop(list string) (route, error) {
	r := route{last: new(atomic.Pointer[visit])}
	hop := list
	if comma := strings.LastIndexByte(list, ','); comma >= 0 {
		r.args, hop = []string{"-J", list[:comma]}, list[comma+1:]
	}
	place := strings.TrimPrefix(strings.TrimSpace(hop), "ssh://")
	if at := strings.LastIndexByte(place, '@'); at >= 0 {
		r.args, place = append(r.args, "-l", place[:at]), place[at+1:]
	}
	address := url.URL{Host: place}
	if r.alias = address.Hostname(); r.alias == "" || strings.Contains(r.alias, ":") && place[0] != '[' {
		return r, fmt.Errorf("%q is not [user@]host[:port]", hop)
	}
	if port := address.Port(); port != "" {
		r.args = append(r.args, "-p", port)
	}
	return r, nil
}

func (h *handshake) direct(ctx context.Context) (*connection, error) {
	wire, err := (&net.Dialer{Timeout: h.timeout}).DialContext(ctx, "tcp", h.address)
	if err != nil {
		return nil, failure(Unreachable, checkReach, "%v", err)
	}
	return h.perform(ctx, wire)
}

func (h *handshake) overJump(ctx context.Context, jump *connection) (*connection, error) {
	dialling, cancel := context.WithTimeoutCause(ctx, h.timeout, timeoutError(h.timeout))
	defer cancel()
	wire, err := interruptible(dialling, func() (net.Conn, error) { return jump.Dial("tcp", h.address) })
	refusal, refused := errors.AsType[*ssh.OpenChannelError](err)
	switch {
	case refused && refusal.Reason == ssh.Prohibited:
		return nil, failure(Unreachable, "check that the jump host knows the name and allows TCP forwarding, or use a ProxyCommand such as `ssh JUMP nc %h %p`",
			"%s does not forward to %s", jump.description, h.address)
	case refused || dialling.Err() != nil && err != nil:
		return nil, failure(Unreachable, checkReach, "from %s to %s: %v", jump.description, h.address, err)
	case err != nil:
		return nil, jump.lost(false)
	}
	// Bridged, since closing a bare channel waits for a jump host that may be dead.
	return h.perform(ctx, bridge(wire, wire, func() { _ = wire.Close() }, h.address))
}
