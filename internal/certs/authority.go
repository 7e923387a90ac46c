package certs

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"
	"time"
)

// Lineage is what a certificate shares with its successors: everything but the dates, the serial number and the signature.
type Lineage [sha256.Size]byte

// LineageOf is equal for two certificates if one can stand in for the other.
func LineageOf(c *x509.Certificate) Lineage {
	parts := slices.Concat(c.RawSubject, c.RawIssuer, c.RawSubjectPublicKeyInfo)
	for _, extension := range c.Extensions {
		parts = fmt.Appendf(parts, "%s %t %x", extension.Id, extension.Critical, extension.Value)
	}
	return sha256.Sum256(parts)
}

// SameKey reports whether two certificates are for one key.
func SameKey(a, b *x509.Certificate) bool {
	return bytes.Equal(a.RawSubjectPublicKeyInfo, b.RawSubjectPublicKeyInfo)
}

// ForClients reports whether a certificate can log its holder in.
func ForClients(c *x509.Certificate) bool {
	return len(c.ExtKeyUsage) == 0 || slices.Contains(c.ExtKeyUsage, x509.ExtKeyUsageClientAuth) || slices.Contains(c.ExtKeyUsage, x509.ExtKeyUsageAny)
}

// Names lists the DNS names and the addresses that a certificate is for.
func Names(c *x509.Certificate) []string {
	names := slices.Clone(c.DNSNames)
	for _, ip := range c.IPAddresses {
		names = append(names, ip.String())
	}
	return names
}

// Authority is a CA with its key, which never leaves it.
type Authority struct {
	Certificate *x509.Certificate
	key         crypto.Signer
}

// LoadAuthority fails unless the key is that of the file's first certificate, which may have ended.
func LoadAuthority(certificate, key []byte) (*Authority, error) {
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, err
	}
	signer, signs := pair.PrivateKey.(crypto.Signer)
	if !signs || !pair.Leaf.IsCA {
		return nil, fmt.Errorf("%s is no CA", pair.Leaf.Subject)
	}
	return &Authority{Certificate: pair.Leaf, key: signer}, nil
}

// Signed reports whether the CA signed a certificate, whatever the dates of either.
func (a *Authority) Signed(c *x509.Certificate) bool {
	return bytes.Equal(c.RawIssuer, a.Certificate.RawSubject) && a.Certificate.CheckSignature(c.SignatureAlgorithm, c.RawTBSCertificate, c.Signature) == nil
}

// Backdating lets a host whose clock is behind accept a new certificate at once.
const Backdating = 10 * time.Minute

// Extend signs the successor of a leaf of the CA, or of the CA itself. It has the same key, subject and extensions.
func (a *Authority) Extend(old *x509.Certificate, now, end time.Time) (*x509.Certificate, error) {
	template := &x509.Certificate{RawSubject: old.RawSubject, ExtraExtensions: old.Extensions, NotBefore: now.Add(-Backdating), NotAfter: end}
	// The leaves that openssl signs for etcd name their CA by its serial number too. OpenShift's CAs have no key
	// id, and get a new number, since Firefox and curl refuse two certificates with one issuer and number.
	if old.IsCA && len(old.SubjectKeyId) > 0 {
		template.SerialNumber = old.SerialNumber
	}
	// Go would otherwise add an extension that the old certificate lacks.
	issuer := *a.Certificate
	issuer.SubjectKeyId = nil
	return sign(template, &issuer, old.PublicKey, a.key)
}

// Pair is a certificate with its private key, in PEM.
type Pair struct{ Certificate, Key []byte }

// Issue makes a key, and a leaf for it with the template's subject, names, usages and end.
func (a *Authority) Issue(template x509.Certificate, now time.Time) (Pair, error) {
	const bits = 2048
	key, err := rsa.GenerateKey(rand.Reader, bits)
	if err != nil {
		return Pair{}, err
	}
	template.NotBefore, template.BasicConstraintsValid = now.Add(-Backdating), true
	template.KeyUsage = x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment
	leaf, err := sign(&template, a.Certificate, key.Public(), a.key)
	if err != nil {
		return Pair{}, err
	}
	return Pair{PEM(leaf), pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})}, nil
}

func sign(template, issuer *x509.Certificate, public crypto.PublicKey, key crypto.Signer) (*x509.Certificate, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, issuer, public, key)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}
