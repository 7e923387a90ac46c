// Package kubeapi is the API client of the lab and its stand-ins. It shares nothing with okdup's own.
package kubeapi

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

const requestTimeout = 30 * time.Second

// Dialer opens connections.
type Dialer = func(ctx context.Context, network, address string) (net.Conn, error)

// Client talks to one server as one user.
type Client struct {
	HTTP   *http.Client
	Server string
	// CA and User are set by New. User is the name in a client certificate that is still valid.
	CA   []byte
	User string
}

// New returns a client for a flattened kubeconfig's current context.
func New(config *pki.Kubeconfig, dial Dialer) (*Client, error) {
	httpClient, server, err := config.Client(dial)
	if err != nil {
		return nil, err
	}
	cluster, user, _, _ := config.Current()
	c := &Client{HTTP: httpClient, Server: server, CA: cluster.CertificateAuthorityData}
	if certificate, err := pki.ParseCertificate(user.ClientCertificateData); err == nil && time.Now().Before(certificate.NotAfter) {
		c.User = certificate.Subject.CommonName
	}
	return c, nil
}

// FromFile returns a client for a kubeconfig.
func FromFile(file string) (*Client, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	config, err := pki.ParseKubeconfig(content)
	if err == nil {
		err = config.Flatten(filepath.Dir(file), os.ReadFile)
	}
	if err != nil {
		return nil, fmt.Errorf("invalid kubeconfig %s: %w", file, err)
	}
	// The keep-alive ends watches on a host that has lost its power.
	return New(config, (&net.Dialer{Timeout: 5 * time.Second, KeepAlive: 5 * time.Second}).DialContext)
}

// At returns the same user's client for another server.
func (c *Client) At(server string) *Client {
	other := *c
	other.Server = server
	return &other
}

func (c *Client) open(ctx context.Context, method, path, contentType string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.Server+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	response, err := c.HTTP.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body) // the code says enough
	status := &api.StatusError{}
	if json.Unmarshal(answer, status) != nil || status.Message == "" {
		status.Message = fmt.Sprintf("%s %s: %s: %s", method, path, response.Status, bytes.TrimSpace(answer))
	}
	status.Code = response.StatusCode
	return nil, status
}

// Raw returns the body of a successful answer. A refusal is an *apiserver.StatusError.
func (c *Client) Raw(ctx context.Context, method, path, contentType string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	answer, err := c.open(ctx, method, path, contentType, body)
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	return io.ReadAll(answer)
}

// Check succeeds if a GET of the path does.
func (c *Client) Check(ctx context.Context, path string) error {
	_, err := c.Raw(ctx, http.MethodGet, path, "application/json", nil)
	return err
}

// Do sends an object, or nothing, and returns the answer's. A PATCH is a merge patch.
func (c *Client) Do(ctx context.Context, method, path string, body api.Object) (api.Object, error) {
	var data []byte
	if body != nil {
		data = body.JSON()
	}
	contentType := "application/json"
	if method == http.MethodPatch {
		contentType = "application/merge-patch+json"
	}
	answer, err := c.Raw(ctx, method, path, contentType, data)
	if err != nil {
		return nil, err
	}
	return api.ParseJSON(answer)
}

// Path is where an object, or with no name a collection, is served in its stored version.
func Path(r *api.Resource, namespace, name string) string {
	return r.Path(r.Versions[0], namespace, url.PathEscape(name))
}

// Get reads one object.
func (c *Client) Get(ctx context.Context, r *api.Resource, namespace, name string) (api.Object, error) {
	return c.Do(ctx, http.MethodGet, Path(r, namespace, name), nil)
}

// Create stores a new object of a known kind.
func (c *Client) Create(ctx context.Context, object api.Object) (api.Object, error) {
	version := object.Str("apiVersion")
	r := api.ResourceOf(version, object.Kind())
	if r == nil {
		return nil, fmt.Errorf("the lab knows no %s in %s", object.Kind(), version)
	}
	return c.Do(ctx, http.MethodPost, r.Path(version, object.Namespace(), ""), object)
}

// List reads a namespace's objects, or with no namespace all of them.
func (c *Client) List(ctx context.Context, r *api.Resource, namespace string) ([]api.Object, error) {
	objects, _, err := c.ListAt(ctx, r, Path(r, namespace, ""))
	return objects, err
}

// ListAt reads the collection at a path, and the version from which it can be watched.
func (c *Client) ListAt(ctx context.Context, r *api.Resource, path string) (objects []api.Object, version string, err error) {
	list, err := c.Do(ctx, http.MethodGet, path, nil)
	objects = list.List("items")
	for _, item := range objects {
		item["apiVersion"], item["kind"] = r.Versions[0], r.Kind
	}
	return objects, list.Str("metadata", "resourceVersion"), err
}
