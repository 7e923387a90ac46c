package remote

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

const checkReach = "check the address and port, that sshd runs, and that plain ssh reaches the host from here"

// handshake is one attempt to log in over an open wire.
type handshake struct {
	address string
	config  ssh.ClientConfig
	timeout time.Duration

	keepAliveInterval time.Duration
	keepAliveCount    int

	clock *time.Timer
	// attempt ends when the handshake does, in whatever way.
	attempt context.Context
	hostKey ssh.PublicKey // once it has been checked
}

// untimed stops the clock while the operator is asked something.
func (h *handshake) untimed(ask func()) {
	h.clock.Stop()
	defer h.clock.Reset(h.timeout)
	ask()
}

// perform takes over the wire, and closes it on failure.
func (h *handshake) perform(ctx context.Context, wire net.Conn) (*connection, error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	h.attempt = ctx
	h.clock = time.AfterFunc(h.timeout, func() {
		giveUp(failure(Unreachable, checkReach, "no SSH login at %s within %s", h.address, h.timeout))
	})
	defer h.clock.Stop()
	keep := context.AfterFunc(ctx, func() { _ = wire.Close() })

	heard := &heardConn{Conn: wire}
	conn, channels, requests, err := ssh.NewClientConn(heard, h.address, &h.config)
	if !keep() {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, h.classify(err)
	}
	c := &connection{Client: ssh.NewClient(conn, channels, requests), description: h.config.User + "@" + h.address}
	c.life, c.end = context.WithCancelCause(context.Background())
	go func() {
		_ = c.Wait()
		c.drop(errHungUp)
	}()
	go c.keepAlive(heard, h.keepAliveInterval, h.keepAliveCount)
	return c, nil
}

func (h *handshake) classify(err error) error {
	if e := asConnectionError(err); e != nil {
		return e
	}
	text := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "ssh: handshake failed: "), "ssh: ")
	if _, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok {
		return failure(BadSettings, "allow one of OpenSSH's default algorithms in the host's sshd_config", "%s: %s", h.address, text)
	}
	switch {
	case strings.Contains(strings.ToLower(text), "too many authentication failures"):
		return failure(BadLogin, "name the right key with --private-key, or set IdentitiesOnly in ssh_config",
			"%s@%s: the server allows fewer tries than there are keys", h.config.User, h.address)
	case strings.Contains(text, "unable to authenticate"):
		return failure(BadLogin, "check the user (-u, ansible_user) and the key (--private-key, ssh-add), or give the password with -k",
			"%s@%s accepted no key or password", h.config.User, h.address)
	}
	e := failure(Unreachable, checkReach, "%s hung up before the login: %s", h.address, text)
	e.transient = true
	return e
}

// connectPinned logs in to a lab host, and can reach nothing but loopback.
func (p *Pool) connectPinned(ctx context.Context, target Target) (*connection, error) {
	const fix = "start the lab again with `okdup lab up`"
	pinned := target.Pinned
	if address, err := netip.ParseAddrPort(pinned.Address); err != nil || !address.Addr().IsLoopback() {
		return nil, failure(BadSettings, fix, "the lab address %q is not a loopback address and port", pinned.Address)
	}
	signer, err := ssh.ParsePrivateKey(pinned.PrivateKey)
	if err != nil {
		return nil, failure(BadSettings, fix, "the lab's private key: %v", err)
	}
	hostKey, _, _, _, err := ssh.ParseAuthorizedKey([]byte(pinned.HostKey))
	if err != nil {
		return nil, failure(BadSettings, fix, "the lab's host key: %v", err)
	}
	h := &handshake{
		address:           pinned.Address,
		timeout:           cmp.Or(target.Timeout, p.timing.connect),
		keepAliveInterval: p.timing.keepAlive,
		keepAliveCount:    defaultKeepAliveCount,
		config: ssh.ClientConfig{
			User:              "root",
			Auth:              []ssh.AuthMethod{ssh.PublicKeys(signer)},
			HostKeyAlgorithms: algorithmsFor(hostKey.Type()),
			HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
				if !sameKey(key, hostKey) {
					return failure(BadHostKey, fix, "%s is not the lab's host", pinned.Address)
				}
				return nil
			},
		},
	}
	c, err := h.direct(ctx)
	if e := asConnectionError(err); e != nil && e.Problem == Unreachable {
		e.Fix = "if the lab has stopped, " + fix
	}
	return c, err
}

const defaultKeepAliveCount = 4

func sameKey(a, b ssh.PublicKey) bool { return string(a.Marshal()) == string(b.Marshal()) }

// algorithmsFor lists the signature algorithms of a type of key.
func algorithmsFor(keyType string) []string {
	if keyType == ssh.KeyAlgoRSA {
		return []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA}
	}
	return []string{keyType}
}
