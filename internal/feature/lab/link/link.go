// Package link holds the TLS clients and servers that the lab's daemons have in common.
package link

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"path"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

// requestTimeout is real time: it only guards against a peer that accepts and never answers.
const requestTimeout = 30 * time.Second

// Client makes requests from one process to one server.
type Client struct {
	Server string
	// CA and User are set by FromKubeconfig. User is the client certificate's common name.
	CA   []byte
	User string

	ctx  context.Context
	http *http.Client
}

// StatusError is an answer other than success.
type StatusError struct {
	Code int
	Body string
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s: %s", http.StatusText(e.Code), e.Body)
}

// Status is the HTTP status behind err, or 0.
func Status(err error) int {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Code
	}
	return 0
}

// New returns a client whose connections end with the process.
func New(p *proc.Process, server string, config *tls.Config) *Client {
	transport := &http.Transport{DialContext: p.Dial, TLSClientConfig: config}
	return &Client{Server: server, ctx: p.Context(), http: &http.Client{Transport: transport}}
}

// FromKubeconfig returns a client for the file's current context, as the process sees the file.
func FromKubeconfig(p *proc.Process, file string) (*Client, error) {
	content, err := p.FS.ReadFile(file)
	if err != nil {
		return nil, err
	}
	config, err := pki.ParseKubeconfig(content)
	if err == nil {
		err = config.Flatten(path.Dir(p.FS.Abs(file)), p.FS.ReadFile)
	}
	c := &Client{ctx: p.Context()}
	if err == nil {
		c.http, c.Server, err = config.Client(p.Dial)
	}
	if err != nil {
		return nil, fmt.Errorf("invalid kubeconfig %s: %w", file, err)
	}
	cluster, user, _, _ := config.Current()
	c.CA = cluster.CertificateAuthorityData
	if certificate, err := pki.ParseCertificate(user.ClientCertificateData); err == nil && time.Now().Before(certificate.NotAfter) {
		c.User = certificate.Subject.CommonName
	}
	return c, nil
}

// Get returns the body of a successful answer.
func (c *Client) Get(path string) ([]byte, error) { return c.Do(http.MethodGet, path, nil) }

// Do sends JSON and returns the body of a successful answer.
func (c *Client) Do(method, path string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(c.ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, c.Server+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusBadRequest {
		err = &StatusError{response.StatusCode, string(bytes.TrimSpace(answer))}
	}
	return answer, err
}

// Close drops the client's idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Pool reads a file of CA certificates.
func Pool(fs *vfs.FS, file string) (*x509.CertPool, error) {
	content, err := fs.ReadFile(file)
	if err != nil {
		return nil, err
	}
	pool, err := pki.Pool(content)
	if err != nil {
		return nil, fmt.Errorf("error reading %s: %w", file, err)
	}
	return pool, nil
}

// KeyPair reads a certificate and its key.
func KeyPair(fs *vfs.FS, certFile, keyFile string) (tls.Certificate, error) {
	cert, certErr := fs.ReadFile(certFile)
	key, keyErr := fs.ReadFile(keyFile)
	if err := errors.Join(certErr, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(cert, key)
}

// TLS builds a TLS 1.2 configuration from files, for either end. A name may be empty.
func TLS(fs *vfs.FS, caFile, certFile, keyFile string) (*tls.Config, error) {
	// The programs of that time knew no later version.
	// P-256 costs the least CPU.
	config := &tls.Config{MinVersion: tls.VersionTLS12, MaxVersion: tls.VersionTLS12, CurvePreferences: []tls.CurveID{tls.CurveP256}, RootCAs: x509.NewCertPool()}
	if caFile != "" {
		pool, err := Pool(fs, caFile)
		if err != nil {
			return nil, err
		}
		config.RootCAs, config.ClientCAs = pool, pool
	}
	if certFile != "" {
		pair, err := KeyPair(fs, certFile, keyFile)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// Serve answers on the address until the process ends or stop is called. A nil config means plain HTTP.
func Serve(p *proc.Process, address string, config *tls.Config, handler http.Handler) (stop func(), err error) {
	listener, err := p.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0), BaseContext: func(net.Listener) context.Context { return p.Context() }}
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	go server.Serve(listener) //nolint:errcheck // it only ever reports that the listener closed
	return func() { listener.Close(); server.Close() }, nil
}

// Healthy answers a health check with "ok".
func Healthy() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "ok") })
	return mux
}
