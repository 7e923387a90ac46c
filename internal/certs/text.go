// Package certs finds certificates in files and objects, signs their successors, and puts those in their place.
package certs

import (
	"bytes"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"regexp"
	"slices"
	"strings"
)

// In lists the certificates in a text, in the order in which Replace meets them.
func In(text []byte) (found []*x509.Certificate) {
	Replace(text, func(c *x509.Certificate) *x509.Certificate {
		found = append(found, c)
		return nil
	})
	return found
}

// Replace puts each certificate's successor in its place, unless that is nil, and keeps every other byte.
// A certificate is PEM, which may be indented or in a JSON string, or base64 of such a text, as in a kubeconfig or a Secret.
func Replace(text []byte, successor func(*x509.Certificate) *x509.Certificate) []byte {
	// A Secret may hold a kubeconfig.
	const layers = 2
	return replace(text, successor, layers)
}

func replace(text []byte, successor func(*x509.Certificate) *x509.Certificate, layers int) []byte {
	text = block.ReplaceAllFunc(text, func(old []byte) []byte { return replaceBlock(old, successor) })
	if layers == 0 {
		return text
	}
	return replaceEncoded(text, func(plain []byte) []byte { return replace(plain, successor, layers-1) })
}

const (
	begin, end = "-----BEGIN CERTIFICATE-----", "-----END CERTIFICATE-----"
	lineBreaks = `(?:\s|\\+[nr])+`
)

var (
	block     = regexp.MustCompile(begin + `(` + lineBreaks + `)([A-Za-z0-9+/=\s\\]+)` + end)
	lineBreak = regexp.MustCompile(lineBreaks)
)

func replaceBlock(old []byte, successor func(*x509.Certificate) *x509.Certificate) []byte {
	parts := block.FindSubmatch(old)
	der, err := base64.StdEncoding.AppendDecode(nil, lineBreak.ReplaceAll(parts[2], nil))
	if err != nil {
		return old
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return old
	}
	next := successor(certificate)
	if next == nil || next.Equal(certificate) {
		return old
	}
	return bytes.ReplaceAll(bytes.TrimSpace(PEM(next)), []byte("\n"), parts[1])
}

// replaceEncoded edits what each long run of base64 stands for.
func replaceEncoded(text []byte, edit func([]byte) []byte) (edited []byte) {
	const shortestCertificate = 300
	for len(text) > 0 {
		length := bytes.IndexFunc(text, outsideBase64)
		if length < 0 {
			length = len(text)
		}
		word := text[:max(length, 1)]
		text = text[len(word):]
		if length >= shortestCertificate {
			word = editEncoded(word, edit)
		}
		edited = append(edited, word...)
	}
	return edited
}

func editEncoded(word []byte, edit func([]byte) []byte) []byte {
	plain, err := base64.StdEncoding.AppendDecode(nil, word)
	if err != nil {
		return word
	}
	if edited := edit(plain); !bytes.Equal(edited, plain) {
		return base64.StdEncoding.AppendEncode(nil, edited)
	}
	return word
}

func outsideBase64(r rune) bool {
	letter := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	return !letter && !strings.ContainsRune("+/=", r)
}

// PEM is the file of some certificates.
func PEM(certificates ...*x509.Certificate) (text []byte) {
	for _, c := range certificates {
		text = slices.Concat(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Raw}))
	}
	return text
}
