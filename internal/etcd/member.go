// Package etcd asks etcd members how they are, and reads their keys and snapshots.
package etcd

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

const probeTimeout = 15 * time.Second

// Access is how to reach one member from its own host.
type Access struct {
	URL                  string
	CA, Certificate, Key []byte
	Dial                 func(ctx context.Context, network, address string) (net.Conn, error)
}

// Status is what a healthy member says.
type Status struct {
	Version string
	Members int
}

// client speaks HTTP/2 only for gRPC, since some builds of etcd take all of HTTP/2 for that.
func (a Access) client(timeout time.Duration, grpc bool) (*http.Client, error) {
	pair, err := tls.X509KeyPair(a.Certificate, a.Key)
	if err != nil {
		return nil, fmt.Errorf("etcd's peer certificate: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(a.CA) {
		return nil, errors.New("etcd's CA file holds no certificate")
	}
	client := &http.Client{Timeout: timeout, Transport: &http.Transport{
		DialContext:       a.Dial,
		TLSClientConfig:   &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12},
		ForceAttemptHTTP2: grpc,
	}}
	// Another member's answer would say nothing of this one.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return client, nil
}

// Probe succeeds only if the member is part of a quorum.
func Probe(ctx context.Context, access Access) (Status, error) {
	client, err := access.client(probeTimeout, false)
	if err != nil {
		return Status{}, err
	}
	defer client.CloseIdleConnections()
	access.URL = strings.TrimSuffix(access.URL, "/")

	// 3.2 answers "true", and early 3.3 releases true.
	var health struct{ Health json.RawMessage }
	if err := get(ctx, client, access.URL+"/health", &health); err != nil {
		return Status{}, err
	}
	if answer := string(health.Health); answer != `"true"` && answer != "true" {
		return Status{}, fmt.Errorf("%s says that it is not healthy", access.URL)
	}
	var version struct{ Etcdserver string }
	if err := get(ctx, client, access.URL+"/version", &version); err != nil {
		return Status{}, err
	}
	members, err := listMembers(ctx, client, access.URL)
	if err != nil {
		return Status{}, err
	}
	if version.Etcdserver == "" || len(members) == 0 {
		return Status{}, fmt.Errorf("%s names no etcd version or no members", access.URL)
	}
	return Status{Version: version.Etcdserver, Members: len(members)}, nil
}

// Member is an entry in etcd's list. One that was added and has never run has no Name.
type Member struct {
	ID, Name string
	PeerURLs []string
}

// Members is the list as one member has it, with or without a quorum.
func Members(ctx context.Context, access Access) ([]Member, error) {
	client, err := access.client(probeTimeout, false)
	if err != nil {
		return nil, err
	}
	defer client.CloseIdleConnections()
	return listMembers(ctx, client, strings.TrimSuffix(access.URL, "/"))
}

func listMembers(ctx context.Context, client *http.Client, url string) ([]Member, error) {
	var list struct{ Members []Member }
	err := get(ctx, client, url+"/v2/members", &list)
	return list.Members, err
}

func get(ctx context.Context, client *http.Client, url string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", url, response.Status)
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(into); err != nil {
		return fmt.Errorf("%s does not answer as etcd does: %w", url, err)
	}
	return nil
}
