package pki

import (
	"bytes"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"regexp"
	"time"
)

// Ager makes certificates look as if they had been signed long ago, and had ended.
type Ager struct {
	// Signers are the cluster's CAs. What they have not signed stays as it is.
	Signers []*CA
	// CAs ends the Signers' own certificates too.
	CAs bool

	// aged keeps the copies of a certificate alike.
	aged map[string][]byte
}

var (
	pemCertificate = regexp.MustCompile(`(?s)-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----\n`)
	// This is how base64 of a PEM file begins.
	encodedFile = regexp.MustCompile(`LS0tLS1CRUdJTi[A-Za-z0-9+/=]+`)
)

// Age edits a PEM file, a kubeconfig, or an object's JSON.
func (a *Ager) Age(text []byte) []byte {
	text = encodedFile.ReplaceAllFunc(text, func(encoded []byte) []byte {
		plain, err := base64.StdEncoding.AppendDecode(nil, encoded)
		if err != nil {
			return encoded
		}
		return base64.StdEncoding.AppendEncode(nil, pemCertificate.ReplaceAllFunc(plain, a.ageOne))
	})
	return pemCertificate.ReplaceAllFunc(text, a.ageOne)
}

func (a *Ager) ageOne(text []byte) []byte {
	old, err := ParseCertificate(text)
	if err != nil || old.IsCA && !a.CAs {
		return text
	}
	if a.aged == nil {
		a.aged = map[string][]byte{}
	}
	for _, ca := range a.Signers {
		if a.aged[string(old.Raw)] != nil || !bytes.Equal(old.RawIssuer, ca.certificate.RawSubject) || old.CheckSignatureFrom(ca.certificate) != nil {
			continue
		}
		end := time.Now().Add(-3 * day)
		template := &x509.Certificate{
			SerialNumber: old.SerialNumber, RawSubject: old.RawSubject, ExtraExtensions: old.Extensions, NotBefore: end.Add(old.NotBefore.Sub(old.NotAfter)), NotAfter: end,
		}
		a.aged[string(old.Raw)] = encode("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, ca.certificate, old.PublicKey, ca.signer)))
	}
	if aged := a.aged[string(old.Raw)]; aged != nil {
		return aged
	}
	return text
}

// SignerFiles are the CAs that an installer leaves on the first master and the first etcd host, each with a .crt and a .key.
var SignerFiles = []string{
	"/etc/origin/master/ca", "/etc/origin/master/front-proxy-ca", "/etc/origin/master/frontproxy-ca", "/etc/origin/master/service-signer", "/etc/etcd/ca/ca",
}

// CertificateFolders are where a host keeps certificates.
var CertificateFolders = []string{"/etc/origin", "/etc/etcd", "/etc/pki/ca-trust/source/anchors", "/root/.kube"}
