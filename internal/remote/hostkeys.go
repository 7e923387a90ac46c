package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// knownKey is a line of known_hosts. The files are read here because the
// libraries give up on a whole file for one line that ssh would pass over.
type knownKey struct {
	key   ssh.PublicKey
	file  string
	line  int
	usage string // "", "cert-authority" or "revoked"
}

// knownKeys are the lines that match one host.
type knownKeys []knownKey

// knownAs is the name under which ssh files the host's keys.
func (s *settings) knownAs() string {
	return strings.ToLower(cmp.Or(s.hostKeyAlias, knownhosts.Normalize(s.address())))
}

func (p *Pool) knownKeys(s *settings) (knownKeys, error) {
	p.mu.Lock()
	known := slices.Clone(p.accepted[s.knownAs()])
	p.mu.Unlock()
	for _, name := range slices.Concat(s.userKnownHosts, s.globalKnownHosts) {
		text, err := os.ReadFile(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, failure(BadSettings, "make the file readable", "known hosts: %v", err)
		}
		known = append(known, parseKnownHosts(name, text, s.knownAs())...)
	}
	return known, nil
}

func parseKnownHosts(file string, text []byte, host string) (known knownKeys) {
	for i, line := range bytes.Split(text, []byte("\n")) {
		// Without the comment, of which the parser allows only one word.
		fields := bytes.Fields(line)
		count := 3
		if len(fields) > 0 && fields[0][0] == '@' {
			count++
		}
		if len(fields) < count || !matchesHost(string(fields[count-3]), host) {
			continue
		}
		if usage, _, key, _, _, err := ssh.ParseKnownHosts(bytes.Join(fields[:count], []byte(" "))); err == nil {
			known = append(known, knownKey{key, file, i + 1, usage})
		}
	}
	return known
}

var literalBrackets = strings.NewReplacer("[", `\[`, "]", `\]`, `\`, `\\`)

func matchesHost(patterns, host string) (matched bool) {
	if hashed, ok := strings.CutPrefix(patterns, "|1|"); ok {
		encodedSalt, want, _ := strings.Cut(hashed, "|")
		salt, err := base64.StdEncoding.DecodeString(encodedSalt)
		mac := hmac.New(sha1.New, salt)
		mac.Write([]byte(host))
		return err == nil && base64.StdEncoding.EncodeToString(mac.Sum(nil)) == want
	}
	for pattern := range strings.SplitSeq(strings.ToLower(patterns), ",") {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if ok, _ := path.Match(literalBrackets.Replace(pattern), host); ok && negated {
			return false
		} else if ok {
			matched = true
		}
	}
	return matched
}

func (k knownKeys) with(usage string) knownKeys {
	return slices.DeleteFunc(slices.Clone(k), func(known knownKey) bool { return known.usage != usage })
}

func (k knownKeys) has(key ssh.PublicKey) bool {
	return slices.ContainsFunc(k, func(known knownKey) bool { return sameKey(known.key, key) })
}

var (
	plainAlgorithms = []string{
		ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521,
		ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA,
	}
	certificateAlgorithms = []string{
		ssh.CertAlgoED25519v01, ssh.CertAlgoECDSA256v01, ssh.CertAlgoECDSA384v01, ssh.CertAlgoECDSA521v01,
		ssh.CertAlgoRSASHA512v01, ssh.CertAlgoRSASHA256v01, ssh.CertAlgoRSAv01,
	}
)

// algorithms asks first for the kinds of key that can be checked. Otherwise a
// host with several would show another, and seem to have changed.
func (k knownKeys) algorithms() []string {
	var first, rest []string
	if len(k.with("cert-authority")) > 0 {
		first = slices.Clone(certificateAlgorithms)
	}
	for _, algorithm := range plainAlgorithms {
		if slices.ContainsFunc(k.with(""), func(known knownKey) bool { return slices.Contains(algorithmsFor(known.key.Type()), algorithm) }) {
			first = append(first, algorithm)
		} else {
			rest = append(rest, algorithm)
		}
	}
	return append(first, rest...)
}

// vouch checks what a server shows. With nothing for or against it, it returns
// the plain key for the operator to judge.
func (k knownKeys) vouch(s *settings, key ssh.PublicKey) (unknown ssh.PublicKey, err error) {
	certificate, certified := key.(*ssh.Certificate)
	if certified {
		key = certificate.Key
	}
	if revoked := k.with("revoked"); revoked.has(key) || certified && revoked.has(certificate.SignatureKey) {
		return nil, failure(BadHostKey, "give the host a new key", "the key of %s is marked @revoked in %s", s.knownAs(), revoked[0].file)
	}
	plain := k.with("")
	if plain.has(key) {
		return nil, nil
	}
	if authorities := k.with("cert-authority"); certified && authorities.has(certificate.SignatureKey) {
		checker := ssh.CertChecker{IsHostAuthority: func(ssh.PublicKey, string) bool { return true }}
		name := net.JoinHostPort(strings.ToLower(cmp.Or(s.hostKeyAlias, s.hostname)), s.port)
		if err := checker.CheckHostKey(name, nil, certificate); err != nil {
			return nil, failure(BadHostKey, "renew the host's certificate", "the certificate of %s: %v", s.knownAs(), err)
		}
		return nil, nil
	}
	if len(plain) == 0 {
		return key, nil
	}
	shows := fmt.Sprintf("%s now shows the %s key %s", s.knownAs(), key.Type(), ssh.FingerprintSHA256(key))
	old := plain[len(plain)-1]
	if old.file == "" {
		return nil, failure(BadHostKey, "find out who answers at that address", "%s, not the one it showed earlier in this run", shows)
	}
	return nil, failure(BadHostKey,
		fmt.Sprintf("someone may be intercepting the connection; if the host's key really changed, run ssh-keygen -f '%s' -R '%s'", old.file, s.knownAs()),
		"%s, not the one in %s:%d", shows, old.file, old.line)
}

func (p *Pool) checkHostKey(ctx context.Context, s *settings, shown ssh.PublicKey) error {
	// In turn and from a fresh reading, so that a host is asked about once.
	if err := p.asking.acquire(ctx); err != nil {
		return err
	}
	defer p.asking.release()
	known, err := p.knownKeys(s)
	if err != nil {
		return err
	}
	key, err := known.vouch(s, shown)
	if key == nil {
		return err
	}
	description := fmt.Sprintf("%s is not in known_hosts. Its %s key is %s", s.knownAs(), key.Type(), ssh.FingerprintSHA256(key))
	if !p.options.AcceptNewHostKeys && !s.acceptNewKeys {
		refusal := failure(BadHostKey, "check the key by logging in once with ssh, or pass --accept-new-host-keys", "%s", description)
		if p.options.Prompt == nil || s.batch || s.refuseNewKeys {
			return refusal
		}
		yes, err := p.confirm(ctx, description+".\nTrust it and record it?")
		if err != nil || !yes {
			return refusal
		}
	}
	p.mu.Lock()
	p.accepted[s.knownAs()] = knownKeys{{key: key}}
	p.mu.Unlock()
	// As with ssh, a file that cannot be written costs only the record.
	p.log.write(entry{began: time.Now(), host: s.alias, action: "trust host key " + ssh.FingerprintSHA256(key), outcome: outcomeOf(record(s, key), "recorded")})
	return nil
}

func record(s *settings, key ssh.PublicKey) error {
	if len(s.userKnownHosts) == 0 {
		return errors.New("UserKnownHostsFile is none")
	}
	file, name := s.userKnownHosts[0], s.knownAs()
	if s.hashKnownHosts {
		name = knownhosts.HashHostname(name)
	}
	line := name + " " + string(ssh.MarshalAuthorizedKey(key))
	if old, _ := os.ReadFile(file); len(old) > 0 && old[len(old)-1] != '\n' {
		line = "\n" + line
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(line)
	return errors.Join(err, f.Close())
}
