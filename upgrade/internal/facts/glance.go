package facts

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/lock"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// glanceTimeout keeps a host or an API that hangs from holding up the whole picture.
const glanceTimeout = time.Minute

// Glance is a light look at a cluster in any state. Of a worker it knows only what host.Glance reads, and
// its API holds only the Nodes, the node groups' ConfigMaps and the control plane's pods.
type Glance struct {
	// Cluster holds the hosts that could be read, and Unread the others.
	*Cluster
	Unread []*Host
	// Client reaches the masters whose API is ready.
	Client *kube.Client
	// Run is nil unless one holds the lock.
	Run      *lock.Holder
	Requests []kube.SigningRequest

	mu sync.Mutex
	// kubelets has each node's own certificates, by host.
	kubelets map[string][]Certificate
}

// Glance reads the workers first, so that the journal, the lock and the API are all of one moment.
func (o *Observer) Glance(ctx context.Context) (*Glance, error) {
	g := o.newGlance()
	o.glanceAt(ctx, g, plainWorker)
	o.glanceAtControlPlane(ctx, g)
	if err := o.followRelease(g.Cluster); err != nil {
		return nil, err
	}
	// A run may have finished with these since, and ended.
	o.glanceAt(ctx, g, func(h *Host) bool { return plainWorker(h) && h.Readable() && (h.Moving() || h.NodeHalfway()) })
	g.setUnreadAside()
	if g.API != nil && len(g.Unread) == 0 {
		g.Groups, g.GroupFindings = o.Settings.Groups.Render(g.Live())
	}
	return g, ctx.Err()
}

// GlanceAtRequests is Glance, but leaves the workers alone unless a certificate request is pending.
func (o *Observer) GlanceAtRequests(ctx context.Context) (*Glance, error) {
	g := o.newGlance()
	if o.glanceAtControlPlane(ctx, g); len(g.Pending()) > 0 {
		o.glanceAt(ctx, g, plainWorker)
	} else {
		g.Hosts = slices.DeleteFunc(g.Hosts, plainWorker)
	}
	g.setUnreadAside()
	return g, ctx.Err()
}

// GlanceAtControlPlane is Glance without the workers.
func (o *Observer) GlanceAtControlPlane(ctx context.Context) (*Glance, error) {
	g := o.newGlance()
	g.Hosts = slices.DeleteFunc(g.Hosts, plainWorker)
	o.glanceAtControlPlane(ctx, g)
	g.setUnreadAside()
	return g, ctx.Err()
}

func plainWorker(h *Host) bool { return !h.Master && !h.Etcd }

func (o *Observer) newGlance() *Glance {
	// A watch can outlast the masters' credentials.
	o.Close()
	o.servers = nil
	g := &Glance{Cluster: &Cluster{Settings: o.Settings}, kubelets: map[string][]Certificate{}}
	for _, wanted := range o.Settings.Hosts {
		g.Hosts = append(g.Hosts, &Host{Host: wanted})
	}
	return g
}

func (g *Glance) setUnreadAside() {
	g.Unread, g.Hosts = g.Where(func(h *Host) bool { return !h.Readable() }), g.Where((*Host).Readable)
}

func (o *Observer) glanceAt(ctx context.Context, g *Glance, chosen func(*Host) bool) {
	var group errgroup.Group
	group.SetLimit(o.Forks)
	for i, h := range g.Hosts {
		if chosen(h) {
			group.Go(func() error { g.Hosts[i] = o.glanceAtHost(ctx, g, h.Host); return nil })
		}
	}
	_ = group.Wait() // each host keeps its own failure
}

func (o *Observer) glanceAtHost(ctx context.Context, g *Glance, wanted *settings.Host) *Host {
	ctx, cancel := context.WithTimeout(ctx, glanceTimeout)
	defer cancel()
	h, conn := &Host{Host: wanted, prefix: o.Settings.Prefix, release: o.Settings.Release}, o.Conns[wanted.Name]
	var certificates map[string][]byte
	if h.Node {
		paths := []string{NodeConfig, BootstrapNodeConfig, VolumeConfig, PreviousConfig, Sysconfig(h.NodeUnit()), UnitFiles(h.NodeUnit())[0]}
		h.State, certificates, h.Err = host.Glance(ctx, conn, h.prefix, NodeDir, paths)
	}
	var run *lock.Holder
	if h.Master && h.Err == nil {
		run, h.Err = lock.Peek(ctx, conn)
	}
	switch {
	case h.Err != nil:
	case plainWorker(h):
		h.parse()
	default:
		h = o.Host(ctx, wanted)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if run != nil {
		g.Run = run
	}
	if h.Node && h.Readable() {
		g.kubelets[h.Name] = h.kubeletCertificates(certificates)
	}
	return h
}

// kubeletCertificates leaves out those of 3.9 once the node asks for its own.
func (h *Host) kubeletCertificates(files map[string][]byte) (certificates []Certificate) {
	if h.Follows() != "" {
		return rotatedCertificates(func(path string) []byte { return files[path] })
	}
	for _, file := range []string{OldServingCertificate, strings.TrimSuffix(h.OldKubeconfig(), ".kubeconfig") + ".crt"} {
		if end, found := endOf(files[file]); found {
			certificates = append(certificates, Certificate{Path: file, End: end})
		}
	}
	return certificates
}

// CertificatesOf lists all that the host uses.
func (g *Glance) CertificatesOf(h *Host) []Certificate {
	if plainWorker(h) {
		return g.kubelets[h.Name]
	}
	return slices.Concat(h.Certificates(), g.kubelets[h.Name])
}

func (o *Observer) glanceAtControlPlane(ctx context.Context, g *Glance) {
	o.glanceAt(ctx, g, func(h *Host) bool { return !plainWorker(h) })
	if g.Journal, g.JournalErr = readJournal(g.Masters()); g.JournalErr != nil {
		g.Journal, _ = readJournal(nil) // an empty one has no faults
	}
	var ready []*kube.Server
	g.APIErr = errors.New("no master could be read")
	for _, h := range g.Where(func(h *Host) bool { return h.Master && h.Readable() }) {
		if h.ControlPlane.APIErr == nil {
			ready = append(ready, o.Server(h.Name))
		} else {
			g.APIErr = errors.New("no master's API is ready")
		}
	}
	if g.Client = kube.NewClient(o.Log, ready...); len(ready) > 0 {
		g.APIErr = g.readAPI(ctx)
	}
}

func (g *Glance) readAPI(ctx context.Context) error {
	api := &API{ConfigMaps: map[string]kube.ConfigMap{}, nodeByName: map[string]*kube.Node{}}
	var configMaps []kube.ConfigMap
	var requests []kube.SigningRequest
	group, ctx := errgroup.WithContext(ctx)
	for _, read := range []func(context.Context, *kube.Client) error{
		list(&api.Nodes, kube.Nodes.In(""), nil),
		list(&api.Pods, kube.Pods.In("kube-system"), kube.Labelled("openshift.io/control-plane=true")),
		list(&configMaps, kube.ConfigMaps.In(NodeNamespace), nil),
		list(&requests, kube.SigningRequests.In(""), nil),
	} {
		group.Go(func() error { return read(ctx, g.Client) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	api.Placement = kube.NewPlacement(api.Nodes, api.Pods)
	for i := range api.Nodes {
		api.nodeByName[api.Nodes[i].Metadata.Name] = &api.Nodes[i]
	}
	for _, configMap := range configMaps {
		api.ConfigMaps[configMap.Metadata.Name] = configMap
	}
	g.API, g.Requests = api, requests
	return nil
}

// Pending lists the certificate requests that nobody has answered.
func (g *Glance) Pending() []kube.SigningRequest {
	return slices.DeleteFunc(slices.Clone(g.Requests), func(r kube.SigningRequest) bool { return !r.Pending() })
}
