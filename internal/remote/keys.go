package remote

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"slices"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// keyMethod offers keys in two rounds. The second is for encrypted files whose
// public half is unknown, which cannot be offered without asking first.
func (l *login) keyMethod() ssh.AuthMethod {
	var opaque []string
	first := true
	return ssh.RetryableAuthMethod(ssh.PublicKeysCallback(func() (signers []ssh.Signer, err error) {
		if first {
			first = false
			signers, opaque = l.signers()
			return l.withCertificates(signers), nil
		}
		for _, file := range opaque {
			if signer, err := l.unlock(file); err == nil {
				signers = append(signers, signer)
			}
		}
		return l.withCertificates(signers), nil
	}), 2)
}

// signers puts named keys before the agent's others, since a server allows few
// tries, and keys that need a passphrase last.
func (l *login) signers() (signers []ssh.Signer, opaque []string) {
	held := l.agentSigners()
	var locked []ssh.Signer
	for _, file := range l.settings.identityFiles {
		signer, public, err := readKey(file)
		_, encrypted := errors.AsType[*ssh.PassphraseMissingError](err)
		inAgent := slices.IndexFunc(held, func(s ssh.Signer) bool { return public != nil && sameKey(s.PublicKey(), public) })
		switch {
		case inAgent >= 0:
			signers = append(signers, held[inAgent])
		case err == nil:
			signers = append(signers, signer)
		case errors.Is(err, fs.ErrNotExist):
		case !encrypted:
			l.note("%s: %v", file, err)
		case !l.canAsk():
			l.note("%s is encrypted and there is no terminal to ask for its passphrase: load it with ssh-add", file)
		case public == nil:
			opaque = append(opaque, file)
		default:
			locked = append(locked, lockedKey{public, func() (ssh.Signer, error) { return l.unlock(file) }})
		}
	}
	if l.settings.identitiesOnly {
		held = nil
	}
	var distinct []ssh.Signer
	for _, signer := range slices.Concat(signers, held, locked) {
		if !slices.ContainsFunc(distinct, func(s ssh.Signer) bool { return sameKey(s.PublicKey(), signer.PublicKey()) }) {
			distinct = append(distinct, signer)
		}
	}
	return distinct, opaque
}

// readKey may return the public half even with an error.
func readKey(file string) (ssh.Signer, ssh.PublicKey, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, readPublicKey(file + ".pub"), err
	}
	signer, err := ssh.ParsePrivateKey(text)
	if err == nil {
		return signer, signer.PublicKey(), nil
	}
	if missing, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok && missing.PublicKey != nil {
		return nil, missing.PublicKey, err
	}
	if public := readPublicKey(file); public != nil { // it names a key in the agent
		return nil, public, errors.New("a public key whose private half is not in the agent")
	}
	return nil, readPublicKey(file + ".pub"), err
}

func readPublicKey(file string) ssh.PublicKey {
	text, _ := os.ReadFile(file)
	key, _, _, _, _ := ssh.ParseAuthorizedKey(text)
	return key
}

func (l *login) agentSigners() []ssh.Signer {
	if l.settings.agentSocket == "" {
		return nil
	}
	conn, err := net.DialTimeout("unix", l.settings.agentSocket, l.settings.timeout)
	if err != nil {
		l.note("ssh-agent: %v", err)
		return nil
	}
	context.AfterFunc(l.handshake.attempt, func() { _ = conn.Close() }) // also frees a wait on a stuck agent
	signers, err := agent.NewClient(conn).Signers()
	if err != nil {
		l.note("ssh-agent: %v", err)
	}
	return signers
}

// withCertificates puts each user certificate before the key that it is for.
func (l *login) withCertificates(signers []ssh.Signer) (all []ssh.Signer) {
	files := slices.Clone(l.settings.certificateFiles)
	for _, file := range l.settings.identityFiles {
		files = append(files, file+"-cert.pub")
	}
	for _, signer := range signers {
		for _, file := range files {
			if certificate, ok := readPublicKey(file).(*ssh.Certificate); ok {
				if certified, err := ssh.NewCertSigner(certificate, signer); err == nil {
					all = append(all, certified)
				}
			}
		}
		all = append(all, signer)
	}
	return all
}

// unlockedKey is the outcome of asking for a passphrase.
type unlockedKey struct {
	signer ssh.Signer
	err    error
}

// unlock asks for a key's passphrase, once for all hosts.
func (l *login) unlock(file string) (ssh.Signer, error) {
	var key unlockedKey
	l.handshake.untimed(func() {
		if key.err = l.pool.asking.acquire(l.ctx); key.err != nil {
			return
		}
		defer l.pool.asking.release()
		var known bool
		if key, known = l.pool.unlocked[file]; known {
			return
		}
		if key.signer, key.err = l.decrypt(file); l.ctx.Err() == nil {
			l.pool.unlocked[file] = key
		}
	})
	if key.err != nil {
		l.note("%s: %v", file, key.err)
		return nil, errNothingToOffer
	}
	return key.signer, nil
}

func (l *login) decrypt(file string) (ssh.Signer, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	for range typingTries {
		passphrase, err := l.pool.secret(l.ctx, fmt.Sprintf("Passphrase for %s: ", file))
		if err != nil {
			return nil, err
		}
		if passphrase == "" {
			return nil, errors.New("no passphrase was given")
		}
		signer, err := ssh.ParsePrivateKeyWithPassphrase(text, []byte(passphrase))
		if !errors.Is(err, x509.IncorrectPasswordError) {
			l.pool.options.Redactor.Add(passphrase)
			return signer, err
		}
	}
	return nil, errors.New("wrong passphrase")
}

// lockedKey asks for its passphrase only once a server has said it will do.
type lockedKey struct {
	public ssh.PublicKey
	unlock func() (ssh.Signer, error)
}

func (k lockedKey) PublicKey() ssh.PublicKey { return k.public }

func (k lockedKey) Sign(random io.Reader, data []byte) (*ssh.Signature, error) {
	return k.SignWithAlgorithm(random, data, "")
}

func (k lockedKey) SignWithAlgorithm(random io.Reader, data []byte, algorithm string) (*ssh.Signature, error) {
	signer, err := k.unlock()
	if err != nil {
		return nil, err
	}
	if choosing, ok := signer.(ssh.AlgorithmSigner); ok {
		return choosing.SignWithAlgorithm(random, data, algorithm)
	}
	return signer.Sign(random, data)
}
