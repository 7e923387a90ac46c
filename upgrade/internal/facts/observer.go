package facts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Observer holds the connections to one cluster.
type Observer struct {
	Settings *settings.Settings
	// ReadSettings, unless it is nil, reads the same inventory for another release.
	ReadSettings func(release string) (*settings.Settings, error)
	Conns        map[string]*remote.Host
	Forks        int
	Log          io.Writer
	// Secrets learns each secret that is read from a host.
	Secrets *remote.Redactor

	// Lenient takes a missing or broken configuration for an empty one, for runs that do not build on it.
	Lenient bool

	// API reaches any master whose credentials have been read.
	API *kube.Client

	// named maps each host to the paths that its files named when it was last read.
	named sync.Map

	mu      sync.Mutex
	servers map[string]*kube.Server
}

// Observe reads every host, then the API. What cannot be read is recorded in the facts.
func (o *Observer) Observe(ctx context.Context) (*Cluster, error) {
	c := &Cluster{Settings: o.Settings, Hosts: make([]*Host, len(o.Settings.Hosts))}
	var group errgroup.Group
	group.SetLimit(o.Forks)
	for i, wanted := range o.Settings.Hosts {
		group.Go(func() error {
			c.Hosts[i] = o.Host(ctx, wanted)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if err := o.followRelease(c); err != nil {
		return nil, err
	}

	c.Journal, c.JournalErr = readJournal(c.Masters())
	if slices.ContainsFunc(c.Masters(), func(h *Host) bool { return !h.Readable() }) {
		c.APIErr = errors.New("not every master could be read")
		return c, nil
	}
	// Without etcd, an API server keeps each request waiting for a minute.
	if !slices.ContainsFunc(c.Masters(), func(h *Host) bool { return h.ControlPlane.APIErr == nil }) {
		c.APIErr = c.FirstMaster().ControlPlane.APIErr
		c.Groups, c.GroupFindings = o.Settings.Groups.Render(c.Live())
		c.Update = c.findUpdate()
		return c, ctx.Err()
	}
	if c = o.WithFreshAPI(ctx, c); c.API != nil {
		c.SCCs = o.compareSCCs(ctx, c)
	}
	c.Update = c.findUpdate()
	return c, ctx.Err()
}

func readJournal(masters []*Host) (*journal.Journal, error) {
	var copies []journal.Copy
	for _, master := range masters {
		file := master.Files[journal.Path]
		if file.Exists() && file.Kind != host.Regular {
			return nil, diag.Findings{{
				Check: "journal", Severity: diag.Error, Host: master.Name, File: journal.Path,
				Message: "the journal is too large, or is not a regular file", Fix: "copy the file from another master",
			}}
		}
		copies = append(copies, journal.Copy{Master: master.Name, Content: file.Content})
	}
	return journal.Parse(copies...)
}

// WithFreshAPI is the same cluster with the API's objects read again.
func (o *Observer) WithFreshAPI(ctx context.Context, c *Cluster) *Cluster {
	next := *c
	next.API, next.APIErr = observeAPI(ctx, o.API, o.Settings.AddOns.Routers)
	next.Groups, next.GroupFindings = o.Settings.Groups.Render(next.Live())
	return &next
}

// Host reads one host, and asks its own API and etcd member how they are.
func (o *Observer) Host(ctx context.Context, wanted *settings.Host) *Host {
	h, _ := o.readAfter(ctx, wanted, nil)
	return h
}

// HostAfter runs commands as RunAll does, and reads the host in the same round trip. The host is nil if
// that failed, which is no failure of the commands.
func (o *Observer) HostAfter(ctx context.Context, wanted *settings.Host, commands ...remote.Command) (*Host, []remote.Result, error) {
	h, results := o.readAfter(ctx, wanted, commands)
	switch {
	case len(results) < len(commands):
		return nil, results, h.Err
	case !h.Readable():
		return nil, results, nil
	}
	return h, results, nil
}

func (o *Observer) readAfter(ctx context.Context, wanted *settings.Host, first []remote.Command) (*Host, []remote.Result) {
	h := &Host{Host: wanted, prefix: o.Settings.Prefix, release: o.Settings.Release, lenient: o.Lenient}
	conn := o.Conns[h.Name]
	last, _ := o.named.Load(h.Name)
	foreseen, _ := last.([]string)
	var r reading
	if r, h.Err = h.newReading(o.Settings.Product, foreseen); h.Err != nil {
		return h, nil
	}
	var results []remote.Result
	if results, h.Err = conn.RunAll(ctx, slices.Concat(first, r.Commands())...); h.Err == nil {
		foreseen, h.Err = h.finish(ctx, conn, r, results[len(first):])
	}
	if h.Err == nil {
		o.named.Store(h.Name, foreseen)
		o.probe(ctx, h)
	}
	return h, results[:min(len(first), len(results))]
}

func (o *Observer) probe(ctx context.Context, h *Host) {
	o.Secrets.Add(h.secrets()...)
	if h.Etcd {
		h.Member.Status, h.Member.Err = etcd.Probe(ctx, o.EtcdAccess(h))
	}
	if h.Master && h.ControlPlane.ConfigErr == nil {
		if h.ControlPlane.APIErr = o.connect(h); h.ControlPlane.APIErr == nil {
			h.ControlPlane.Version, h.ControlPlane.APIErr = ProbeMaster(ctx, kube.NewClient(o.Log, o.Server(h.Name)))
		}
	}
}

// EtcdAccess reaches a member from its own host.
func (o *Observer) EtcdAccess(h *Host) etcd.Access {
	ca, certificate, key := h.Member.TLSFiles()
	return etcd.Access{
		URL: h.Member.URL(), Dial: o.Conns[h.Name].Dial,
		CA: h.Files[ca].Content, Certificate: h.Files[certificate].Content, Key: h.Files[key].Content,
	}
}

// Server is one master's own API, or nil if its credentials could not be read.
func (o *Observer) Server(master string) *kube.Server {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.servers[master]
}

func (o *Observer) connect(master *Host) error {
	if known := o.Server(master.Name); known != nil && known.Address() == master.ControlPlane.Address() {
		return nil
	}
	identity, err := kube.ParseKubeconfig(master.Files[AdminKubeconfig].Content)
	if err != nil {
		return fmt.Errorf("%s: %w", AdminKubeconfig, err)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.servers == nil {
		o.servers = map[string]*kube.Server{}
	}
	o.servers[master.Name] = kube.NewServer(master.Name, master.ControlPlane.Address(), o.Conns[master.Name].Dial, identity)
	var servers []*kube.Server
	for _, h := range o.Settings.Hosts {
		if server := o.servers[h.Name]; server != nil {
			servers = append(servers, server)
		}
	}
	o.API.SetServers(servers)
	return nil
}

// Close drops the API's connections.
func (o *Observer) Close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, server := range o.servers {
		server.Close()
	}
}

// ProbeMaster returns the version of a master that is ready.
func ProbeMaster(ctx context.Context, own *kube.Client) (string, error) {
	// Only /healthz looks at etcd.
	for _, check := range []string{"/healthz/ready", "/healthz"} {
		if _, err := own.GetRaw(ctx, check); err != nil {
			return "", err
		}
	}
	var version kube.Version
	err := own.Get(ctx, "/version/openshift", &version)
	return version.GitVersion, err
}

// OC is a command line of a master's own client, as the cluster's administrator. An older
// one in /usr/local/bin would come first on the path.
func OC(args ...string) []string {
	return slices.Concat([]string{packagedClient, "--config=" + AdminKubeconfig}, args)
}
