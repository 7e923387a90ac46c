// Package sshd is a simulated host's SSH server. It listens on the real machine's loopback, and
// leads only to simulated processes, files and connections.
package sshd

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/internal/feature/lab/machine/vnet"
)

// maxSessions is sshd's default for one connection.
const maxSessions = 10

// Server lets one key in, as root, until Close.
type Server struct {
	kernel   *proc.Kernel
	listener net.Listener
	hostKey  ssh.Signer
	config   *ssh.ServerConfig

	mu       sync.Mutex
	refusing bool
	open     map[net.Conn]bool
}

// Serve starts a server with a new host key on a free port. Each round trip takes latency longer.
func Serve(kernel *proc.Kernel, authorized ssh.PublicKey, latency time.Duration) (*Server, error) {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	s := &Server{kernel: kernel, open: map[net.Conn]bool{}, config: &ssh.ServerConfig{
		// As OpenSSH 7.4 on EL7, which has no post-quantum exchange.
		Config:        ssh.Config{KeyExchanges: []string{ssh.KeyExchangeCurve25519, ssh.KeyExchangeECDHP256}},
		ServerVersion: "SSH-2.0-okdup_lab",
		PublicKeyCallback: func(client ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			if client.User() != "root" || !bytes.Equal(key.Marshal(), authorized.Marshal()) {
				return nil, errors.New("not the lab's key for root")
			}
			return &ssh.Permissions{}, nil
		},
	}}
	if s.hostKey, err = ssh.NewSignerFromKey(private); err != nil {
		return nil, err
	}
	s.config.AddHostKey(s.hostKey)
	if s.listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return nil, err
	}
	go func() {
		for conn, err := s.listener.Accept(); err == nil; conn, err = s.listener.Accept() {
			go s.serve(withLatency(conn, latency))
		}
	}()
	return s, nil
}

// Address is where the server listens.
func (s *Server) Address() string { return s.listener.Addr().String() }

// HostKey is the key that clients see.
func (s *Server) HostKey() ssh.PublicKey { return s.hostKey.PublicKey() }

// Close ends the server and its connections.
func (s *Server) Close() error {
	s.Refuse(true)
	return s.listener.Close()
}

// Refuse drops every connection, and each new one until it is called with false. The port stays the server's.
func (s *Server) Refuse(refuse bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refusing = refuse; refuse {
		for conn := range s.open {
			conn.Close()
		}
	}
}

// track notes that a connection has opened or closed, and reports whether it may be served.
func (s *Server) track(conn net.Conn, open bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open[conn] = true; !open {
		delete(s.open, conn)
	}
	return !s.refusing
}

func (s *Server) serve(conn net.Conn) {
	defer conn.Close()
	defer s.track(conn, false)
	if !s.track(conn, true) {
		return
	}
	_, channels, requests, err := ssh.NewServerConn(conn, s.config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	var sessions atomic.Int32
	// A client that has left needs no refusal.
	for offer := range channels {
		switch kind := offer.ChannelType(); {
		case kind == "direct-tcpip":
			go s.forward(offer)
		case kind != "session":
			_ = offer.Reject(ssh.UnknownChannelType, "unknown channel type")
		case sessions.Load() >= maxSessions:
			_ = offer.Reject(ssh.ConnectionFailed, "open failed")
		default:
			sessions.Add(1)
			go func() {
				defer sessions.Add(-1)
				s.session(offer)
			}()
		}
	}
}

func (s *Server) forward(offer ssh.NewChannel) {
	var target struct {
		Host       string
		Port       uint32
		Origin     string
		OriginPort uint32
	}
	var conn net.Conn
	err := ssh.Unmarshal(offer.ExtraData(), &target)
	if err == nil {
		conn, err = s.kernel.Net.Dial(s.kernel.Context(), "tcp", net.JoinHostPort(target.Host, strconv.Itoa(int(target.Port))))
	}
	if err != nil {
		_ = offer.Reject(ssh.ConnectionFailed, vfs.Reason(err))
		return
	}
	defer conn.Close()
	channel, requests, err := offer.Accept()
	if err != nil {
		return
	}
	go func() {
		vnet.Relay(conn, channel)
		_ = conn.(*vnet.Conn).CloseWrite()
	}()
	go func() {
		vnet.Relay(channel, conn)
		channel.Close()
	}()
	ssh.DiscardRequests(requests)
}
