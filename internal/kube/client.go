// Package kube is a small client for the 1.9 and 1.10 API, reached through SSH connections.
package kube

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	quickjson "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// serverName is in every master's own certificate, and never selects a named certificate.
	serverName     = "kubernetes.default.svc"
	requestTimeout = time.Minute
	pageSize       = "500"
)

// RequestsAtOnce is how many connections to a server are kept open, and so how many requests a task should have under way.
const RequestsAtOnce = 32

// ErrReadOnly refuses a write while planning. The server cannot: 1.9 ignores dryRun.
var ErrReadOnly = errors.New("okdup is only planning, and refused to write to the API")

// Dialer opens a connection from a master's point of view.
type Dialer func(ctx context.Context, network, address string) (net.Conn, error)

// Server is one master's API, at its own address.
type Server struct {
	name    string
	address string
	http    *http.Client
}

// NewServer reaches the API at address through dial.
func NewServer(name, address string, dial Dialer, identity *Identity) *Server {
	transport := &http.Transport{
		DialContext: dial,
		TLSClientConfig: &tls.Config{
			ServerName:   serverName,
			RootCAs:      identity.Roots,
			Certificates: []tls.Certificate{identity.Certificate},
			MinVersion:   tls.VersionTLS12,
			// Each watch needs a connection of its own.
			ClientSessionCache: tls.NewLRUClientSessionCache(1),
		},
		MaxIdleConnsPerHost: RequestsAtOnce,
		IdleConnTimeout:     30 * time.Second,
	}
	return &Server{name: name, address: address, http: &http.Client{
		Transport: transport,
		Timeout:   requestTimeout,
		// Following one would turn a write into a GET, and take its answer for success.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Address is where the master's own host reaches the API.
func (s *Server) Address() string { return s.address }

// At is the same master on another port.
func (s *Server) At(address string) *Server {
	return &Server{name: s.name, address: address, http: s.http}
}

// Close drops idle connections.
func (s *Server) Close() { s.http.CloseIdleConnections() }

// Client sends each request to the first of its servers that answers. It starts read-only.
type Client struct {
	servers   atomic.Pointer[[]*Server]
	guard     func(ctx context.Context, write func() error) error
	log       *log.Logger
	preferred atomic.Int32
	writable  atomic.Bool

	// watching is a lock for requests.
	watching chan struct{}
	requests *mirror[SigningRequest]
	// nodePods maps a node's name to its *nodePods.
	nodePods sync.Map
	// evicting has a place for each eviction that may be under way, however many nodes are being drained.
	evicting chan struct{}
}

// NewClient logs a line for each request, without bodies.
func NewClient(requests io.Writer, servers ...*Server) *Client {
	c := &Client{log: log.New(requests, "", 0), watching: make(chan struct{}, 1), evicting: make(chan struct{}, RequestsAtOnce)}
	c.SetServers(servers)
	return c
}

// SetServers may be called at any time.
func (c *Client) SetServers(servers []*Server) { c.servers.Store(&servers) }

// SetGuard puts a function around every write. It must be called before AllowWrites.
func (c *Client) SetGuard(guard func(ctx context.Context, write func() error) error) { c.guard = guard }

// AllowWrites ends planning.
func (c *Client) AllowWrites() { c.writable.Store(true) }

// answers spares each page of a long list the growing of its buffer.
var answers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// lenient has the quicker decoder, which 150,000 pods need, accept what encoding/json does.
var lenient = quickjson.JoinOptions(quickjson.MatchCaseInsensitiveNames(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func unmarshal(body []byte, into any) error {
	switch into.(type) {
	case *page[Pod], *page[Node], *page[Workload], *page[SigningRequest], *Node, *Workload:
		return quickjson.Unmarshal(body, into, lenient)
	}
	return json.Unmarshal(body, into)
}

// Get reads one object.
func (c *Client) Get(ctx context.Context, path string, into any) error {
	answer := answers.Get().(*bytes.Buffer)
	defer answers.Put(answer)
	if err := c.send(ctx, http.MethodGet, path, "", nil, answer); err != nil {
		return err
	}
	if err := unmarshal(answer.Bytes(), into); err != nil {
		return fmt.Errorf("GET %s: %w", path, err)
	}
	return nil
}

// GetRaw reads a path that need not be JSON.
func (c *Client) GetRaw(ctx context.Context, path string) ([]byte, error) {
	var answer bytes.Buffer
	if err := c.send(ctx, http.MethodGet, path, "", nil, &answer); err != nil {
		return nil, err
	}
	return answer.Bytes(), nil
}

// Create posts an object to a collection.
func (c *Client) Create(ctx context.Context, collection string, object any) error {
	return c.write(ctx, http.MethodPost, collection, "application/json", object)
}

// Replace puts an object, which must carry the resourceVersion that it was read with.
func (c *Client) Replace(ctx context.Context, path string, object any) error {
	return c.write(ctx, http.MethodPut, path, "application/json", object)
}

// Merge applies a JSON merge patch.
func (c *Client) Merge(ctx context.Context, path string, patch any) error {
	return c.write(ctx, http.MethodPatch, path, "application/merge-patch+json", patch)
}

// DeleteOptions say how an object goes. A nil GracePeriodSeconds is the object's own.
type DeleteOptions struct {
	GracePeriodSeconds *int          `json:"gracePeriodSeconds,omitempty"`
	PropagationPolicy  string        `json:"propagationPolicy,omitempty"`
	Only               Preconditions `json:"preconditions,omitzero"`
}

// Preconditions keep a request from a new object of the same name.
type Preconditions struct {
	UID string `json:"uid"`
}

// Delete removes an object, if it is there.
func (c *Client) Delete(ctx context.Context, path string, options DeleteOptions) error {
	err := c.write(ctx, http.MethodDelete, path, "application/json", struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		DeleteOptions
	}{"v1", "DeleteOptions", options})
	if HasStatus(err, http.StatusNotFound) {
		return nil
	}
	return err
}

// PatchOp is one operation of a JSON patch.
type PatchOp struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// Patch applies a JSON patch.
func (c *Client) Patch(ctx context.Context, path string, ops []PatchOp) error {
	return c.write(ctx, http.MethodPatch, path, "application/json-patch+json", ops)
}

// Getter is the reading part of a Client.
type Getter interface {
	Get(ctx context.Context, path string, into any) error
}

// List reads a collection in pages.
func List[T any](ctx context.Context, c Getter, collection string, filter url.Values) ([]T, error) {
	all, _, err := listAt[T](ctx, c, collection, filter)
	return all, err
}

type page[T any] struct {
	Metadata struct{ Continue, ResourceVersion string }
	Items    []T
}

// listAt also returns the version that the list stands at.
func listAt[T any](ctx context.Context, c Getter, collection string, filter url.Values) ([]T, string, error) {
	return gather(ctx, c, collection, filter, func(items []T) []T {
		if pods, are := any(items).([]Pod); are {
			shareStatuses(pods)
		}
		return items
	})
}

// Sift reads a collection in pages, and holds only what keep makes of each.
func Sift[T, K any](ctx context.Context, c Getter, collection string, filter url.Values, keep func([]T) []K) ([]K, error) {
	kept, _, err := gather(ctx, c, collection, filter, keep)
	return kept, err
}

func gather[T, K any](ctx context.Context, c Getter, collection string, filter url.Values, keep func([]T) []K) ([]K, string, error) {
	query := url.Values{"limit": {pageSize}}
	for key, values := range filter {
		query[key] = values
	}
	var pages [][]K
	restarted := false
	for {
		var page page[T]
		err := c.Get(ctx, collection+"?"+query.Encode(), &page)
		if HasStatus(err, http.StatusGone) && !restarted {
			// etcd has compacted away the revision of the first page.
			pages, restarted = nil, true
			query.Del("continue")
			continue
		}
		if err != nil {
			return nil, "", err
		}
		if pages = append(pages, keep(page.Items)); page.Metadata.Continue == "" {
			return slices.Concat(pages...), page.Metadata.ResourceVersion, nil
		}
		if page.Metadata.Continue == query.Get("continue") {
			return nil, "", fmt.Errorf("GET %s: the API sends the same page again", collection)
		}
		query.Set("continue", page.Metadata.Continue)
	}
}

// Find reads one object, or returns nil if there is none.
func Find[T any](ctx context.Context, c *Client, path string) (*T, error) {
	object := new(T)
	err := c.Get(ctx, path, object)
	if HasStatus(err, http.StatusNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return object, nil
}

func (c *Client) write(ctx context.Context, method, path, contentType string, object any) error {
	if !c.writable.Load() {
		return fmt.Errorf("%s %s: %w", method, path, ErrReadOnly)
	}
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	write := func() error { return c.send(ctx, method, path, contentType, body, new(bytes.Buffer)) }
	if c.guard == nil {
		return write()
	}
	return c.guard(ctx, write)
}

// send may repeat a write on another server, so every write must be safe to make twice.
func (c *Client) send(ctx context.Context, method, path, contentType string, body []byte, answer *bytes.Buffer) error {
	failure := errors.New("no master's API can be reached")
	first, servers := int(c.preferred.Load()), *c.servers.Load()
	for i := range servers {
		index := (first + i) % len(servers)
		server := servers[index]
		err := server.send(ctx, method, path, contentType, body, answer)
		outcome := "ok"
		if err != nil {
			outcome = err.Error()
		}
		c.log.Printf("%s %s api %s %s: %s", time.Now().UTC().Format(time.RFC3339), server.name, method, path, outcome)
		if !Unreachable(err) {
			if serverFault(err) {
				// A master that has lost etcd still answers. The caller's next try goes to another.
				index = (index + 1) % len(servers)
			}
			c.preferred.Store(int32(index))
			return err
		}
		if failure = err; ctx.Err() != nil {
			// A master that hangs would otherwise use up the next caller's time as well.
			c.preferred.Store(int32((index + 1) % len(servers)))
			break
		}
	}
	return failure
}

func (s *Server) open(ctx context.Context, method, path, contentType string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, "https://"+s.address+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json, */*")
	request.Header.Set("User-Agent", "okdup")
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := s.http.Do(request)
	if err != nil {
		return nil, &unreachableError{server: s, cause: errors.Unwrap(err)}
	}
	return response, nil
}

func (s *Server) send(ctx context.Context, method, path, contentType string, body []byte, answer *bytes.Buffer) error {
	response, err := s.open(ctx, method, path, contentType, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer.Reset()
	if _, err := answer.ReadFrom(response.Body); err != nil {
		return &unreachableError{server: s, cause: err}
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return newStatusError(method, response.Request.URL.Path, response.StatusCode, answer.Bytes())
	}
	return nil
}
