package certs

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	mathrand "math/rand/v2"
	"net"
	"slices"
	"strings"
	"testing"
	"time"
)

const year = 365 * 24 * time.Hour

var now = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newKey() *ecdsa.PrivateKey { return must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

func keyFile(key *ecdsa.PrivateKey) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: must(x509.MarshalECPrivateKey(key))})
}

// endedCA is a CA that ended a year ago.
func endedCA() *Authority {
	key := newKey()
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "signer"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
		NotBefore: now.Add(-6 * year), NotAfter: now.Add(-year),
	}
	return must(LoadAuthority(PEM(must(sign(template, template, key.Public(), key))), keyFile(key)))
}

// handMadeLeaf has names and an extension that no installer gives it.
func handMadeLeaf(ca *Authority, end time.Time) *x509.Certificate {
	return must(sign(&x509.Certificate{
		Subject:  pkix.Name{CommonName: "m1.test", Organization: []string{"b", "a"}},
		DNSNames: []string{"m1.test", "added.test"}, IPAddresses: []net.IP{net.ParseIP("192.0.2.7")},
		ExtKeyUsage:     []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		ExtraExtensions: []pkix.Extension{{Id: asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 32473, 1}, Value: []byte{5, 0}}},
		NotBefore:       now.Add(-3 * year), NotAfter: end,
	}, ca.Certificate, newKey().Public(), ca.key))
}

func verifies(leaf, ca *x509.Certificate) bool {
	roots := x509.NewCertPool()
	roots.AddCert(ca)
	_, err := leaf.Verify(x509.VerifyOptions{Roots: roots, CurrentTime: now, DNSName: "added.test"})
	return err == nil
}

func TestAnExtendedCAVouchesForWhatItSignedBefore(t *testing.T) {
	ca := endedCA()
	leaf := handMadeLeaf(ca, now.Add(year))
	extended := must(ca.Extend(ca.Certificate, now, now.Add(5*year)))
	if verifies(leaf, ca.Certificate) || !verifies(leaf, extended) {
		t.Error("the leaf should be valid under the extended CA alone")
	}
	if LineageOf(extended) != LineageOf(ca.Certificate) || extended.SerialNumber.Cmp(ca.Certificate.SerialNumber) != 0 {
		t.Error("a CA with a key id has to keep all but its dates")
	}
}

func TestASuccessorKeepsWhatWasAddedByHand(t *testing.T) {
	ca := endedCA()
	old := handMadeLeaf(ca, now.Add(-year))
	successor := must(ca.Extend(old, now, now.Add(year)))
	if !verifies(successor, must(ca.Extend(ca.Certificate, now, now.Add(year)))) {
		t.Error("the successor is not valid")
	}
	if LineageOf(successor) != LineageOf(old) || !slices.Equal(Names(successor), []string{"m1.test", "added.test", "192.0.2.7"}) || ForClients(successor) {
		t.Errorf("the successor differs: %v, %v", Names(successor), successor.Extensions)
	}
	if successor.SerialNumber.Cmp(old.SerialNumber) == 0 {
		t.Error("two leaves have one serial number")
	}
	if LineageOf(old) == LineageOf(handMadeLeaf(ca, now)) {
		t.Error("a leaf for another key passes for a successor")
	}
}

func TestACAOfTheSameNameIsAnother(t *testing.T) {
	ca, other := endedCA(), endedCA()
	leaf := handMadeLeaf(ca, now)
	if !ca.Signed(leaf) || other.Signed(leaf) {
		t.Error("Signed goes by the name")
	}
	if _, err := LoadAuthority(PEM(ca.Certificate), keyFile(newKey())); err == nil {
		t.Error("a CA was loaded with another key")
	}
}

// wrappings are the ways in which files and objects hold a PEM text.
var wrappings = []func([]byte) []byte{
	func(text []byte) []byte { return text },
	func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")) },
	func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\n"), []byte("\n      ")) },
	func(text []byte) []byte { return must(json.Marshal(string(text))) },
	encoded,
	func(text []byte) []byte { return encoded(slices.Concat([]byte("data: "), encoded(text), []byte("\n"))) },
}

func encoded(text []byte) []byte { return base64.StdEncoding.AppendEncode(nil, text) }

func TestReplaceChangesNothingButTheCertificate(t *testing.T) {
	ca := endedCA()
	old := handMadeLeaf(ca, now)
	successor := must(ca.Extend(old, now, now.Add(year)))
	key := keyFile(newKey())
	fillers := []string{"\ufeff", "# caf\xe9\n", "\n", "user: ", begin + "\nnot one\n" + end + "\n", " " + strings.Repeat("QUJD", 90) + " "}
	random := mathrand.New(mathrand.NewPCG(1, 2))
	for range 200 {
		var before, want []byte
		copies := random.IntN(4)
		for range copies {
			filler, wrap := []byte(fillers[random.IntN(len(fillers))]), wrappings[random.IntN(len(wrappings))]
			before = slices.Concat(before, filler, wrap(slices.Concat(PEM(old, ca.Certificate), key)), []byte("\n"))
			want = slices.Concat(want, filler, wrap(slices.Concat(PEM(successor, ca.Certificate), key)), []byte("\n"))
		}
		got := Replace(before, func(c *x509.Certificate) *x509.Certificate {
			if c.Equal(old) {
				return successor
			}
			return nil
		})
		if !bytes.Equal(got, want) || len(In(before)) != 2*copies {
			t.Fatalf("of:\n%s\ngot:\n%s\nwant:\n%s", before, got, want)
		}
	}
}

func FuzzReplace(f *testing.F) {
	ca := endedCA()
	for _, wrap := range wrappings {
		f.Add(wrap(PEM(ca.Certificate)))
	}
	f.Add([]byte(begin + "\n" + end))
	f.Fuzz(func(t *testing.T, text []byte) {
		if same := Replace(text, func(c *x509.Certificate) *x509.Certificate { return c }); !bytes.Equal(same, text) {
			t.Errorf("the text changed, to %q", same)
		}
		replaced := Replace(text, func(*x509.Certificate) *x509.Certificate { return ca.Certificate })
		if slices.ContainsFunc(In(replaced), func(c *x509.Certificate) bool { return !c.Equal(ca.Certificate) }) {
			t.Errorf("a certificate was passed over in %q", replaced)
		}
	})
}
