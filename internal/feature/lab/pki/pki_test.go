package pki

import (
	"bytes"
	"crypto/x509"
	"errors"
	"io/fs"
	"testing"
	"testing/fstest"
	"time"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

func verify(ca *CA, certPEM []byte, host string, usage x509.ExtKeyUsage) error {
	_, err := must(ParseCertificate(certPEM)).Verify(x509.VerifyOptions{Roots: must(Pool(ca.Cert)), DNSName: host, KeyUsages: []x509.ExtKeyUsage{usage}})
	return err
}

func TestCertificatesAreGoodOnlyForWhatTheyName(t *testing.T) {
	made := NewCA("signer")
	ca := must(LoadCA(made.Cert, made.Key))
	subject := Subject{CommonName: "n", Hosts: []string{"n.example.com", "10.0.0.1"}, Server: true}
	signed := must(ca.Sign(must(NewRequest(NewKey(), subject)), []string{"server auth"}, time.Hour))
	for _, cert := range [][]byte{ca.Issue(subject).Cert, signed} {
		for _, host := range subject.Hosts {
			if err := verify(ca, cert, host, x509.ExtKeyUsageServerAuth); err != nil {
				t.Error(err)
			}
		}
		if verify(ca, cert, "other", x509.ExtKeyUsageServerAuth) == nil || verify(ca, cert, "", x509.ExtKeyUsageClientAuth) == nil {
			t.Error("good for another name or usage")
		}
	}
	if verify(ca, ca.Issue(Subject{Client: true, Lifetime: -time.Hour}).Cert, "", x509.ExtKeyUsageClientAuth) == nil {
		t.Error("an expired certificate is good")
	}
	if _, err := LoadCA(ca.Cert, NewKey()); err == nil {
		t.Error("loaded an authority with another's key")
	}
}

func TestIssueTakesAnyName(t *testing.T) {
	name := "bücher\xff"
	if cert := must(ParseCertificate(NewCA(name).Issue(Subject{CommonName: name, Groups: []string{name}, Hosts: []string{name, "a"}}).Cert)); len(cert.DNSNames) != 1 {
		t.Errorf("names: %q", cert.DNSNames)
	}
}

func TestFlatten(t *testing.T) {
	files := fstest.MapFS{"etc/client.pem": {Data: []byte("pem")}}
	config := NewKubeconfig("https://m.example.com", nil, "u", User{ClientKey: "client.pem"})
	if err := config.Flatten("etc", files.ReadFile); err != nil {
		t.Fatal(err)
	}
	if _, user, _, err := config.Current(); err != nil || user.ClientKey != "" || string(user.ClientKeyData) != "pem" {
		t.Errorf("got %+v, %v", user, err)
	}
	if err := NewKubeconfig("", nil, "u", User{ClientKey: "gone"}).Flatten("etc", files.ReadFile); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a missing file", err)
	}
}

func TestKubeconfigsRoundTrip(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		word := rapid.StringMatching(`[ -~]{0,12}`)
		config := NewKubeconfig("https://"+word.Draw(t, "server"), rapid.SliceOf(rapid.Byte()).Draw(t, "ca"), word.Draw(t, "user"), User{Token: word.Draw(t, "token")})
		for _, text := range [][]byte{config.YAML(), config.JSON()} {
			if read, err := ParseKubeconfig(text); err != nil || !bytes.Equal(read.JSON(), config.JSON()) {
				t.Fatalf("%s came back as %+v, %v", text, read, err)
			}
		}
	})
}

func FuzzParseKubeconfig(f *testing.F) {
	f.Add(NewKubeconfig("https://m:8443", []byte("ca"), "u", User{Token: "t"}).YAML())
	f.Fuzz(func(t *testing.T, data []byte) {
		if config, err := ParseKubeconfig(data); err == nil {
			if _, err := ParseKubeconfig(config.YAML()); err != nil {
				t.Errorf("cannot read what it wrote: %v", err)
			}
		}
	})
}
