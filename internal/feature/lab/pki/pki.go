// Package pki makes the lab's certificates and reads and writes kubeconfigs.
// Keys are ECDSA P-256, because a lab makes dozens and RSA would take seconds.
package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"
	"unicode"
)

const (
	day             = 24 * time.Hour
	caLifetime      = 1825 * day
	defaultLifetime = 730 * day
)

// Pair is a certificate and its private key, both PEM.
type Pair struct{ Cert, Key []byte }

// TLS returns the pair as crypto/tls wants it.
func (p Pair) TLS() (tls.Certificate, error) { return tls.X509KeyPair(p.Cert, p.Key) }

// Subject says whom a certificate names and what it is good for.
type Subject struct {
	CommonName     string
	Groups         []string
	Hosts          []string // DNS names and IP addresses
	Client, Server bool
	Lifetime       time.Duration // zero is 730 days; negative has already expired
	Age            time.Duration // how long ago it was issued; Lifetime counts from now
}

func (s Subject) name() pkix.Name {
	// Names come from inventories, which need not be the UTF-8 that X.509 insists on.
	name := pkix.Name{CommonName: strings.ToValidUTF8(s.CommonName, "?")}
	for _, group := range s.Groups {
		name.Organization = append(name.Organization, strings.ToValidUTF8(group, "?"))
	}
	return name
}

func (s Subject) alternativeNames() (names []string, addresses []net.IP) {
	for _, host := range s.Hosts {
		if address := net.ParseIP(host); address != nil {
			addresses = append(addresses, address)
		} else {
			names = append(names, host)
		}
	}
	return names, addresses
}

// CA is a certificate authority.
type CA struct {
	Pair
	certificate *x509.Certificate
	signer      crypto.Signer
}

// NewCA makes a self-signed authority.
func NewCA(commonName string) *CA {
	key, keyPEM := generateKey()
	template := validFor(caLifetime)
	template.Subject = Subject{CommonName: commonName}.name()
	template.IsCA = true
	template.KeyUsage |= x509.KeyUsageCertSign
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	return &CA{Pair{encode("CERTIFICATE", der), keyPEM}, must(x509.ParseCertificate(der)), key}
}

// LoadCA reads an authority from its files, which must belong together.
func LoadCA(certPEM, keyPEM []byte) (*CA, error) {
	pair := Pair{certPEM, keyPEM}
	loaded, err := pair.TLS()
	if err != nil {
		return nil, err
	}
	signer, ok := loaded.PrivateKey.(crypto.Signer)
	if !ok || !loaded.Leaf.IsCA {
		return nil, fmt.Errorf("%q is not a certificate authority", loaded.Leaf.Subject.CommonName)
	}
	return &CA{pair, loaded.Leaf, signer}, nil
}

// Issue makes a new key and a certificate for it. A DNS name that X.509 cannot
// hold (one that is not ASCII) is left out, so clients fail to verify that name.
func (ca *CA) Issue(subject Subject) Pair {
	key, keyPEM := generateKey()
	template := validFor(subject.Lifetime)
	template.Subject, template.NotBefore = subject.name(), template.NotBefore.Add(-subject.Age)
	names, addresses := subject.alternativeNames()
	template.IPAddresses = addresses
	for _, name := range names {
		if !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	if subject.Client {
		template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageClientAuth)
	}
	if subject.Server {
		template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageServerAuth)
	}
	der := must(x509.CreateCertificate(rand.Reader, template, ca.certificate, key.Public(), ca.signer))
	return Pair{encode("CERTIFICATE", der), keyPEM}
}

// Sign grants a request exactly what it asks for, as the cluster's signer does.
// Usages are spelled as in a CertificateSigningRequest.
func (ca *CA) Sign(requestPEM []byte, usages []string, lifetime time.Duration) ([]byte, error) {
	request, err := ParseRequest(requestPEM)
	if err != nil {
		return nil, err
	}
	template := validFor(lifetime)
	template.RawSubject = request.RawSubject
	template.DNSNames, template.IPAddresses = request.DNSNames, request.IPAddresses
	for _, usage := range usages {
		switch usage {
		case "client auth":
			template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageClientAuth)
		case "server auth":
			template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageServerAuth)
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, ca.certificate, request.PublicKey, ca.signer)
	if err != nil {
		return nil, err
	}
	return encode("CERTIFICATE", der), nil
}

// NewKey makes a private key.
func NewKey() []byte {
	_, keyPEM := generateKey()
	return keyPEM
}

// NewRequest makes a certificate signing request with a key from NewKey.
func NewRequest(keyPEM []byte, subject Subject) ([]byte, error) {
	der, err := decode("EC PRIVATE KEY", keyPEM)
	if err != nil {
		return nil, err
	}
	key, err := x509.ParseECPrivateKey(der)
	if err != nil {
		return nil, err
	}
	template := &x509.CertificateRequest{Subject: subject.name()}
	template.DNSNames, template.IPAddresses = subject.alternativeNames()
	if der, err = x509.CreateCertificateRequest(rand.Reader, template, key); err != nil {
		return nil, err
	}
	return encode("CERTIFICATE REQUEST", der), nil
}

// ParseRequest reads a certificate signing request and checks its signature.
func ParseRequest(requestPEM []byte) (*x509.CertificateRequest, error) {
	der, err := decode("CERTIFICATE REQUEST", requestPEM)
	if err != nil {
		return nil, err
	}
	request, err := x509.ParseCertificateRequest(der)
	if err != nil {
		return nil, err
	}
	return request, request.CheckSignature()
}

// ParseCertificate reads the first certificate in a PEM file.
func ParseCertificate(certPEM []byte) (*x509.Certificate, error) {
	der, err := decode("CERTIFICATE", certPEM)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}

// Pool reads a bundle of authorities.
func Pool(bundlePEM []byte) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(bundlePEM) {
		return nil, errors.New("data does not contain any valid RSA or ECDSA certificates")
	}
	return pool, nil
}

func validFor(lifetime time.Duration) *x509.Certificate {
	if lifetime == 0 {
		lifetime = defaultLifetime
	}
	now := time.Now()
	return &x509.Certificate{
		NotBefore:             now.Add(min(lifetime, 0) - 5*time.Minute),
		NotAfter:              now.Add(lifetime),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment,
		BasicConstraintsValid: true,
	}
}

func generateKey() (*ecdsa.PrivateKey, []byte) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	return key, encode("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(key)))
}

func encode(blockType string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: blockType, Bytes: der})
}

func decode(blockType string, data []byte) ([]byte, error) {
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == blockType {
			return block.Bytes, nil
		}
	}
	return nil, fmt.Errorf("no PEM block of type %s", blockType)
}

// must is for steps that fail only if this package's own templates are wrong.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
