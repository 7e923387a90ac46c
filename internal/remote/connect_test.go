//go:build linux

package remote

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// withAndWithoutSSH runs a test with `ssh -G` and with the built-in reader.
func withAndWithoutSSH(t *testing.T, test func(*testing.T)) {
	t.Run("ssh -G", func(t *testing.T) {
		if _, err := exec.LookPath("ssh"); err != nil {
			t.Skip("ssh is not installed")
		}
		test(t)
	})
	t.Run("built in", func(t *testing.T) {
		t.Setenv("PATH", tools)
		test(t)
	})
}

func TestSettingsPrecedence(t *testing.T) {
	withAndWithoutSSH(t, func(t *testing.T) {
		w := newWorld(t)
		w.write("more", "Host node*\n Port 2200\n ProxyCommand connect %r %h %p %n 100%%\n")
		w.configure("Include " + w.path("more") + "\nHost node1\n HostName %h.example.com\n User config\n ProxyJump late\n IdentityFile \"/keys/%r key\"\n IdentitiesOnly yes\n PasswordAuthentication no")
		s, err := w.pool().resolve(t.Context(), "node1", []string{"-l", "first", "-CF" + w.path("config"), "-o", "User=second", "-oConnectTimeout 7"})
		must(t, err)
		got := fmt.Sprintln(s.user, s.address(), s.timeout, s.identityFiles, s.identitiesOnly, s.methods, s.proxyJump+"|"+s.proxyCommand)
		want := "first node1.example.com:2200 7s [/keys/first key " + w.path("key") + "] true [publickey keyboard-interactive] |connect first node1.example.com 2200 node1 100%\n"
		if got != want {
			t.Errorf("got  %swant %s", got, want)
		}
	})
}

func TestBadSettings(t *testing.T) {
	withAndWithoutSSH(t, func(t *testing.T) {
		w := newWorld(t)
		s := w.serve(&server{})
		for _, args := range [][]string{{"stray"}, {"-o"}, {"-Z"}, {"-F", w.path("absent")}, {"-J", "127.0.0.1:port"}} {
			wantProblem(t, ping(t, w.pool().Host(w.target(s, args...))), BadSettings)
		}
		for _, address := range []string{"-oUser=x", "a b", "a;b", "$(a)"} {
			target := w.target(s, "-o", "ProxyCommand=echo %h")
			target.Address = address
			wantProblem(t, ping(t, w.pool().Host(target)), BadSettings, "not a valid host name")
		}
		w.configure(fmt.Sprintf("Host a\n ProxyJump b\nHost b\n ProxyJump a\nHost *\n HostName 127.0.0.1\n Port %d", s.port))
		wantProblem(t, ping(t, w.pool().Host(w.target(s, "-J", "a"))), BadSettings, "circle")
	})
}

func TestJumpHostsAreShared(t *testing.T) {
	withAndWithoutSSH(t, func(t *testing.T) {
		w := newWorld(t)
		outer, inner, node := w.serve(&server{hangUps: 2}), w.serve(&server{}), w.serve(&server{})
		w.configure(fmt.Sprintf("Host outer\n HostName 127.0.0.1\n Port %d", outer.port))
		p := w.pool()
		host := func(i int) *Host {
			target := w.target(node, "-o", "ProxyJump=outer,ops@"+inner.address)
			target.Name = fmt.Sprint("node", i)
			return p.Host(target)
		}
		together(8, func(i int) {
			if err := ping(t, host(i)); err != nil {
				t.Error(err)
			}
		})
		if outer.logins.Load() != 1 || inner.logins.Load() != 1 || node.logins.Load() != 8 {
			t.Errorf("logins: %d, %d, %d", outer.logins.Load(), inner.logins.Load(), node.logins.Load())
		}
		outer.dropAll()
		if must(t, ping(t, host(0))); outer.logins.Load() != 2 {
			t.Error("the way was not rebuilt from its first hop")
		}
	})
}

func TestJumpHostFailures(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	node := w.serve(&server{})
	closed := w.serve(&server{noForwarding: true})
	wantProblem(t, ping(t, w.pool().Host(w.target(node, "-J", closed.address))), Unreachable, "does not forward")

	asking := w.serve(&server{password: "node's", askMethod: "password"})
	target := w.target(node, "-J", asking.address)
	target.Password = "node's"
	wantProblem(t, ping(t, w.pool().Host(target)), BadLogin, "jump host")
	if asking.passwordTries.Load() != 0 {
		t.Error("the node's password was sent to the jump host")
	}
}

func TestProxyCommand(t *testing.T) {
	withAndWithoutSSH(t, func(t *testing.T) {
		w := newWorld(t)
		s := w.serve(&server{hangUps: 1})
		must(t, ping(t, w.pool().Host(w.target(s, "-o", "ProxyCommand=proxy %h:%p"))))
		wantProblem(t, ping(t, w.pool().Host(w.target(s, "-o", "ProxyCommand=/bin/sh -c 'echo no route >&2'"))), Unreachable, "said: no route")
	})
}

func TestPinnedUsesNothingElse(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.serve(&server{})
	target := w.pinned(s)
	target.Local, target.Become, target.SSHArgs = true, true, []string{"-o", "ProxyCommand=false"}
	if must(t, ping(t, w.pool().Host(target))); s.sessions.Load() != 1 {
		t.Errorf("%d sessions", s.sessions.Load())
	}
	target = w.pinned(s)
	target.Pinned.HostKey = keyText(newSigner(t).PublicKey())
	wantProblem(t, ping(t, w.pool().Host(target)), BadHostKey)
	// Both would reach the test's server, but neither is a loopback address.
	for _, host := range []string{"localhost", "0.0.0.0"} {
		target = w.pinned(s)
		target.Pinned.Address = fmt.Sprintf("%s:%d", host, s.port)
		wantProblem(t, ping(t, w.pool().Host(target)), BadSettings, "loopback")
	}
}

func TestPasswordLogin(t *testing.T) {
	t.Parallel()
	for _, method := range []string{"password", "keyboard-interactive"} {
		w := newWorld(t)
		s := w.serve(&server{password: "right", askMethod: method})
		target := w.target(s)
		wantProblem(t, ping(t, w.pool().Host(target)), BadLogin, "-k")

		target.Password = "wrong"
		h := w.pool().Host(target)
		wantProblem(t, ping(t, h), BadLogin)
		wantProblem(t, ping(t, h), BadLogin)
		if tries := s.passwordTries.Load(); tries != 1 {
			t.Errorf("%s: a wrong password was tried %d times", method, tries)
		}
		h.Retry()
		wantProblem(t, ping(t, h), BadLogin)
		wantProblem(t, ping(t, h), BadLogin)
		if tries := s.passwordTries.Load(); tries != 2 {
			t.Errorf("%s: %d tries with one retry", method, tries)
		}
		target.Password = "right"
		must(t, ping(t, w.pool().Host(target)))

		typist := &operator{answers: []string{"typo", "right"}}
		p := w.poolWith(Options{Prompt: typist})
		h = p.Host(w.target(s))
		must(t, ping(t, h))
		s.dropAll()
		must(t, ping(t, h))
		if len(typist.asked) != 2 || p.options.Redactor.Redact("right") != "[redacted]" {
			t.Errorf("%s: asked %q, or the answer is not redacted", method, typist.asked)
		}
	}
}

func TestEncryptedKey(t *testing.T) {
	t.Parallel()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	public, err := ssh.NewPublicKey(private.Public())
	must(t, err)
	der, err := x509.MarshalECPrivateKey(private)
	must(t, err)
	//nolint:staticcheck // EL7's ssh-keygen writes this format.
	legacy, err := x509.EncryptPEMBlock(rand.Reader, "EC PRIVATE KEY", der, []byte("open sesame"), x509.PEMCipherAES128)
	must(t, err)
	modern, err := ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte("open sesame"))
	must(t, err)

	for block, answers := range map[*pem.Block][]string{legacy: {"typo", "open sesame"}, modern: {"open sesame"}} {
		w := newWorld(t)
		file := w.write("locked", string(pem.EncodeToMemory(block)))
		host := func(p *Pool, s *server) *Host {
			target := w.target(w.serve(s))
			target.PrivateKeyFile = file
			return p.Host(target)
		}
		wantProblem(t, ping(t, host(w.pool(), &server{authorized: public})), BadLogin, "is encrypted", "ssh-add")

		typist := &operator{answers: answers}
		p := w.poolWith(Options{Prompt: typist, AcceptNewHostKeys: true})
		if must(t, ping(t, host(p, &server{}))); len(typist.asked) != 0 {
			t.Error("asked for a passphrase although another key would do")
		}
		together(3, func(int) {
			if err := ping(t, host(p, &server{authorized: public})); err != nil {
				t.Error(err)
			}
		})
		if len(typist.asked) != len(answers) {
			t.Errorf("asked %q", typist.asked)
		}
	}
}

func TestAgent(t *testing.T) {
	w := newWorld(t)
	must(t, os.Remove(w.path("key")))
	keyring := agent.NewKeyring()
	must(t, keyring.Add(agent.AddedKey{PrivateKey: w.private}))
	listener, err := net.Listen("unix", w.path("agent"))
	must(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() { _ = agent.ServeAgent(keyring, conn) }()
		}
	}()
	t.Setenv("SSH_AUTH_SOCK", w.path("agent"))
	s := w.serve(&server{})
	must(t, ping(t, w.pool().Host(w.target(s))))

	only := w.target(s, "-o", "IdentitiesOnly=yes")
	only.PrivateKeyFile = w.path("typo")
	wantProblem(t, ping(t, w.pool().Host(only)), BadLogin, "typo: no such file")
	w.write("key.pub", keyText(w.key.PublicKey()))
	must(t, ping(t, w.pool().Host(only)))
}

func certify(t *testing.T, key ssh.PublicKey, authority ssh.Signer, kind uint32, name string) *ssh.Certificate {
	certificate := &ssh.Certificate{Key: key, CertType: kind, ValidPrincipals: []string{name}, ValidBefore: ssh.CertTimeInfinity}
	must(t, certificate.SignCert(rand.Reader, authority))
	return certificate
}

func TestUserCertificate(t *testing.T) {
	t.Parallel()
	w, authority := newWorld(t), newSigner(t)
	target := w.target(w.serve(&server{userCA: authority.PublicKey()}))
	wantProblem(t, ping(t, w.pool().Host(target)), BadLogin)
	w.write("key-cert.pub", keyText(certify(t, w.key.PublicKey(), authority, ssh.UserCert, "ops")))
	must(t, ping(t, w.pool().Host(target)))
}

func TestUnknownHostKey(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.serve(&server{})
	fingerprint := ssh.FingerprintSHA256(s.hostKeys[0].PublicKey())
	w.write("known_hosts", "# no line end")
	for _, prompt := range []Prompter{nil, &operator{answers: []string{"no"}}, &operator{}} {
		wantProblem(t, ping(t, w.poolWith(Options{Prompt: prompt}).Host(w.target(s))), BadHostKey, fingerprint, "--accept-new-host-keys")
	}
	trusting := &operator{answers: []string{"yes"}}
	wantProblem(t, ping(t, w.poolWith(Options{Prompt: trusting}).Host(w.target(s, "-o", "StrictHostKeyChecking=yes"))), BadHostKey)
	if s.logins.Load() != 0 {
		t.Error("logged in to an unchecked host")
	}

	must(t, ping(t, w.poolWith(Options{Prompt: trusting}).Host(w.target(s, "-o", "HashKnownHosts=yes"))))
	if !strings.Contains(trusting.asked[0], fingerprint) || !strings.HasPrefix(w.read("known_hosts"), "# no line end\n|1|") {
		t.Errorf("asked %q and recorded %q", trusting.asked, w.read("known_hosts"))
	}
	must(t, ping(t, w.poolWith(Options{}).Host(w.target(s))))
	must(t, ping(t, w.poolWith(Options{}).Host(w.target(w.serve(&server{}), "-o", "StrictHostKeyChecking=no"))))
}

func TestKnownHostKeys(t *testing.T) {
	t.Parallel()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	second, err := ssh.NewSignerFromKey(private)
	must(t, err)
	first, other, authority := newSigner(t), newSigner(t), newSigner(t)
	certified, err := ssh.NewCertSigner(certify(t, first.PublicKey(), authority, ssh.HostCert, "node1.example.com"), first)
	must(t, err)
	line := func(start string, key ssh.Signer) string { return start + " " + keyText(key.PublicKey()) }

	for name, c := range map[string]struct{ alias, known, refusal string }{
		"only its second key type": {"node1", line("node1", second), ""},
		"among damaged lines":      {"node1", "node1 1024 35 1234\njunk\n" + strings.TrimSpace(line("a,NODE?", first)) + " a long comment\r\n", ""},
		"changed":                  {"node1", "\n" + line("node1", other), "known_hosts:2"},
		"revoked":                  {"node1", line("node1", first) + line("@revoked *", first), "@revoked"},
		"certified":                {"node1.example.com", line("@cert-authority *.example.com", authority) + line("node1.example.com", other), ""},
		"certified for another":    {"node2.example.com", line("@cert-authority *.example.com", authority), "certificate"},
		"authority revoked":        {"node1.example.com", line("@cert-authority *", authority) + line("@revoked *", authority), "@revoked"},
		"another authority":        {"node1", line("@cert-authority *", other) + line("node1", first), ""},
		"negated":                  {"node1", line("node*,!node1", first) + line("node1", other), "ssh-keygen"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write("known_hosts", c.known)
			s := w.serve(&server{hostKeys: []ssh.Signer{first, second, certified}})
			err := ping(t, w.pool().Host(w.target(s, "-o", "HostKeyAlias="+c.alias, "-o", "StrictHostKeyChecking=no")))
			if c.refusal == "" {
				must(t, err)
			} else {
				wantProblem(t, err, BadHostKey, c.refusal)
			}
			if w.read("known_hosts") != c.known {
				t.Errorf("known_hosts became %q", w.read("known_hosts"))
			}
		})
	}
}
