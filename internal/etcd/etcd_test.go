package etcd

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/feature/lab/pki"
	"github.com/okdup/okdup/internal/testkit/seeded"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sealed(database []byte) []byte {
	sum := sha256.Sum256(database)
	return append(bytes.Clone(database), sum[:]...)
}

func verify(t rapid.TB, dir string, content []byte) error {
	file := filepath.Join(dir, "snapshot.db")
	must(t, os.WriteFile(file, content, 0o600))
	return VerifySnapshot(file)
}

func TestAnyDamageToASnapshotIsFound(t *testing.T) {
	dir := t.TempDir()
	seeded.Check(t, func(t *rapid.T) {
		snapshot := sealed(bytes.Repeat(rapid.SliceOfN(rapid.Byte(), 1, 4).Draw(t, "pattern"), 4096))
		must(t, verify(t, dir, snapshot))
		at := rapid.IntRange(0, len(snapshot)-1).Draw(t, "at")
		changed := bytes.Clone(snapshot)
		changed[at] ^= 1
		for name, damaged := range map[string][]byte{
			"a changed bit": changed, "cut short": snapshot[:at], "a byte too many": append(snapshot, 0),
			"nothing but a checksum": sealed(nil), "part of a sector": sealed(snapshot[:100]),
		} {
			if verify(t, dir, damaged) == nil {
				t.Fatalf("%s: accepted", name)
			}
		}
	})
	if VerifySnapshot(filepath.Join(dir, "absent")) == nil || VerifySnapshot(dir) == nil {
		t.Error("accepted what is no file")
	}
}

func FuzzVerifySnapshot(f *testing.F) {
	f.Add(sealed(make([]byte, 512)))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content []byte) {
		if verify(t, dir, content) == nil && !bytes.Equal(content, sealed(content[:len(content)-sha256.Size])) {
			t.Fatal("accepted a wrong checksum")
		}
	})
}

type answers = map[string]string

// member serves a healthy member's answers, but for the given ones. It is reached only through Dial.
func member(t *testing.T, changed answers) Access {
	all := answers{"/health": `{"health": "true"}`, "/version": `{"etcdserver":"3.2.22","etcdcluster":"3.2.0"}`, "/v2/members": `{"members":[{"id":"a"},{"id":"b"},{"id":"c"}]}`}
	maps.Copy(all, changed)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch answer := all[r.URL.Path]; {
		case answer == "":
			w.WriteHeader(http.StatusServiceUnavailable)
		case answer[0] == '/':
			http.Redirect(w, r, answer, http.StatusTemporaryRedirect)
		default:
			_, _ = io.WriteString(w, answer)
		}
	}))
	ca := pki.NewCA("etcd-signer")
	certificate, err := ca.Issue(pki.Subject{Hosts: []string{"etcd.invalid"}, Server: true}).TLS()
	must(t, err)
	peers, err := pki.Pool(ca.Cert)
	must(t, err)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, ClientCAs: peers, ClientAuth: tls.RequireAndVerifyClientCert}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	peer := ca.Issue(pki.Subject{CommonName: "peer", Client: true})
	return Access{URL: "https://etcd.invalid:2379/", CA: ca.Cert, Certificate: peer.Cert, Key: peer.Key,
		Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
		}}
}

func TestProbe(t *testing.T) {
	for _, health := range []string{`{"health": "true"}`, `{"health":true}`} {
		if got, err := Probe(t.Context(), member(t, answers{"/health": health})); err != nil || got != (Status{"3.2.22", 3}) {
			t.Errorf("%s: got %v, %v", health, got, err)
		}
	}
	stranger, noCA, noKey := member(t, nil), member(t, nil), member(t, nil)
	stranger.CA, noCA.CA, noKey.Key = noKey.CA, nil, nil
	for want, access := range map[string]Access{
		"/health answers 503":                   member(t, answers{"/health": ""}),
		"/health answers 307":                   member(t, answers{"/health": "/other", "/other": `{"health":"true"}`}),
		"not healthy":                           member(t, answers{"/health": `{"health":"false"}`}),
		"/version does not answer as etcd does": member(t, answers{"/version": "<html>"}),
		"no members":                            member(t, answers{"/v2/members": "{}"}),
		"unknown authority":                     stranger,
		"holds no certificate":                  noCA,
		"peer certificate":                      noKey,
	} {
		if _, err := Probe(t.Context(), access); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
