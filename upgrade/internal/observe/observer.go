// Package observe reads the hosts and the API into facts. It changes nothing.
package observe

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
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Observer holds the connections to one cluster.
type Observer struct {
	Product release.Product
	// Prefix starts the name of each package and unit.
	Prefix string
	// Masters lists their names, in the order in which their APIs are tried.
	Masters []string
	Conns   map[string]*remote.Host
	Forks   int
	Log     io.Writer
	// Secrets learns each secret that is read from a host.
	Secrets *remote.Redactor
	// Lenient takes a missing or broken configuration for an empty one, for runs that do not build on it.
	Lenient bool
	// API reaches any master whose credentials have been read.
	API *kube.Client

	// readings maps each host to its last *reading.
	readings sync.Map
	// ways maps each master to the address and the kubeconfig that its server was made from.
	ways sync.Map

	mu      sync.Mutex
	servers map[string]*kube.Server
}

// Hosts reads every listed host, and the masters' journal. What cannot be read is recorded in the facts.
func (o *Observer) Hosts(ctx context.Context, s *settings.Settings) (*facts.Cluster, error) {
	c := &facts.Cluster{Settings: s, Hosts: make([]*facts.Host, len(s.Listed))}
	var group errgroup.Group
	group.SetLimit(o.Forks)
	for i, wanted := range s.Listed {
		group.Go(func() error {
			c.Hosts[i] = o.Host(ctx, wanted)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	c.Journal, c.JournalErr = readJournal(c.Masters())
	return c.SetAside(), nil
}

// Objects adds to the facts of the hosts what the API holds, if every master was read and one answers.
func (o *Observer) Objects(ctx context.Context, c *facts.Cluster) *facts.Cluster {
	if slices.ContainsFunc(c.Masters(), func(h *facts.Host) bool { return !h.Readable() }) {
		next := *c
		next.APIErr = errors.New("not every master could be read")
		return &next
	}
	// Without etcd, an API server keeps each request waiting for a minute.
	if c.Outage().NoAPI {
		return c.WithAPI(nil, c.FirstMaster().ControlPlane.APIErr)
	}
	next := o.WithFreshAPI(ctx, c)
	if next.API != nil {
		next.API.ImageIDs = o.imageIDs(ctx, next)
		next.SCCs = o.CompareSCCs(ctx, next)
	}
	return next
}

// LastLook is the cluster with some hosts read again. Of the API it has only the Nodes, if any master answers.
func (o *Observer) LastLook(ctx context.Context, c *facts.Cluster, again func(*facts.Host) bool) *facts.Cluster {
	last := *c
	for _, fresh := range byHost(o, c.Where(again), func(h *facts.Host) *facts.Host { return o.Host(ctx, h.Host) }) {
		last = *last.With(fresh)
	}
	last.API = nil
	if last.Outage().NoAPI {
		return &last
	}
	nodes, err := kube.List[kube.Node](ctx, o.API, kube.Nodes.In(""), nil)
	if err != nil {
		last.APIErr = err
		return &last
	}
	last.API = &facts.API{Nodes: nodes}
	last.API.Index(nil, nil)
	return &last
}

func readJournal(masters []*facts.Host) (journal.State, error) {
	var copies []journal.Copy
	for _, master := range masters {
		file := master.Files[journal.Path]
		if file.Exists() && file.Kind != host.Regular {
			return journal.State{}, diag.Findings{{
				Check: "journal", Severity: diag.Error, Host: master.Name, File: journal.Path,
				Message: "the journal is too large, or is not a regular file", Fix: "copy the file from another master",
			}}
		}
		copies = append(copies, journal.Copy{Master: master.Name, Content: file.Content})
	}
	return journal.Parse(copies...)
}

// WithFreshAPI is the same cluster with the API's objects read again.
func (o *Observer) WithFreshAPI(ctx context.Context, c *facts.Cluster) *facts.Cluster {
	return c.WithAPI(readAPI(ctx, o.API, c.Settings.AddOns.Routers))
}

// Host reads one host, and asks its own API and etcd member how they are.
func (o *Observer) Host(ctx context.Context, wanted *settings.Host) *facts.Host {
	h, _ := o.readAfter(ctx, wanted, nil)
	return h
}

// HostAfter runs commands as RunAll does, and reads the host in the same round trip. The host is nil if
// that failed, which is no failure of the commands.
func (o *Observer) HostAfter(ctx context.Context, wanted *settings.Host, commands ...remote.Command) (*facts.Host, []remote.Result, error) {
	h, results := o.readAfter(ctx, wanted, commands)
	switch {
	case len(results) < len(commands):
		return nil, results, h.Err
	case !h.Readable():
		return nil, results, nil
	}
	return h, results, nil
}

func (o *Observer) readAfter(ctx context.Context, wanted *settings.Host, first []remote.Command) (*facts.Host, []remote.Result) {
	h := facts.NewHost(wanted, o.Prefix, o.Lenient)
	conn := o.Conns[h.Name]
	stored, _ := o.readings.Load(h.Name)
	last, _ := stored.(*reading)
	var r *reading
	r, h.Err = newReading(h, o.Product, last)
	if h.Err != nil {
		return h, nil
	}
	var results []remote.Result
	look := r.look()
	results, h.Err = conn.RunAll(ctx, slices.Concat(first, look.Commands())...)
	if h.Err == nil {
		h.Err = r.finish(ctx, conn, h, look, results[len(first):])
	}
	if h.Err == nil {
		o.Secrets.Add(h.Secrets(look.Earlier)...)
		o.readings.Store(h.Name, r)
		o.probe(ctx, h)
	}
	return h, results[:min(len(first), len(results))]
}

func (o *Observer) probe(ctx context.Context, h *facts.Host) {
	if h.Etcd {
		h.Member.Status, h.Member.Err = etcd.Probe(ctx, o.EtcdAccess(h))
	}
	if h.Master && h.ControlPlane.ConfigErr == nil {
		h.ControlPlane.APIErr = o.connect(h)
		if h.ControlPlane.APIErr == nil {
			h.ControlPlane.Version, h.ControlPlane.APIErr = ProbeMaster(ctx, kube.NewClient(o.Log, o.Server(h.Name)))
		}
	}
}

// EtcdAccess reaches a member from its own host.
func (o *Observer) EtcdAccess(h *facts.Host) etcd.Access {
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

func (o *Observer) connect(master *facts.Host) error {
	// A renewal gives the kubeconfig new certificates.
	kubeconfig := master.Files[facts.AdminKubeconfig].Content
	way := master.ControlPlane.Address() + string(kubeconfig)
	if last, _ := o.ways.Load(master.Name); last == way {
		return nil
	}
	identity, err := kube.ParseKubeconfig(kubeconfig)
	if err != nil {
		return fmt.Errorf("%s: %w", facts.AdminKubeconfig, err)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.servers == nil {
		o.servers = map[string]*kube.Server{}
	}
	o.servers[master.Name] = kube.NewServer(master.Name, master.ControlPlane.Address(), o.Conns[master.Name].Dial, identity)
	var servers []*kube.Server
	for _, name := range o.Masters {
		if server := o.servers[name]; server != nil {
			servers = append(servers, server)
		}
	}
	o.API.SetServers(servers)
	o.ways.Store(master.Name, way)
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

// Command makes a command line fit for the host. One from OC gets the client that the host has, and the administrator's context.
func Command(h *facts.Host, args ...string) remote.Command {
	if len(args) == 0 || args[0] != facts.PackagedClient {
		return host.Command(args...)
	}
	client, args := facts.PackagedClient, args[1:]
	if !h.Package("-clients").Installed() && h.InDocker(h.APIUnit()) {
		client = facts.CopiedClient
	}
	if h.Master && h.ControlPlane.AdminContext != "" {
		args = slices.Concat([]string{"--context=" + h.ControlPlane.AdminContext}, args)
	}
	return host.Client(client, args...)
}

// each works on as many hosts at a time as the forks allow.
func (o *Observer) each(hosts []*facts.Host, work func(*facts.Host)) {
	var group errgroup.Group
	group.SetLimit(o.Forks)
	for _, h := range hosts {
		group.Go(func() error { work(h); return nil })
	}
	_ = group.Wait() // the work keeps its own failures
}

// byHost is each for work with a result.
func byHost[T any](o *Observer, hosts []*facts.Host, read func(*facts.Host) T) map[string]T {
	var mu sync.Mutex
	results := map[string]T{}
	o.each(hosts, func(h *facts.Host) {
		result := read(h)
		mu.Lock()
		defer mu.Unlock()
		results[h.Name] = result
	})
	return results
}
