package observe

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/lock"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// quickTimeout keeps a host or an API that hangs from holding up the whole picture.
const quickTimeout = time.Minute

// Depth is how many of the workers a quick look reads.
type Depth int

const (
	AllWorkers Depth = iota
	// IfRequests leaves the workers alone unless a certificate request is pending.
	IfRequests
	NoWorkers
)

// quickLook is a Quick that is being read.
type quickLook struct {
	mu sync.Mutex
	facts.Quick
}

// Quick takes a light look. It reads the workers first where it can, so that the journal, the lock and the API
// are all of one moment. Its Hosts still hold those that could not be read. The client reaches the masters whose API is ready.
func (o *Observer) Quick(ctx context.Context, s *settings.Settings, depth Depth) (*facts.Quick, *kube.Client) {
	look := &quickLook{Quick: facts.Quick{Cluster: &facts.Cluster{Settings: s}, Kubelets: map[string][]facts.Certificate{}}}
	for _, wanted := range s.Listed {
		look.Hosts = append(look.Hosts, facts.NewHost(wanted, o.Prefix, false))
	}
	if depth == AllWorkers {
		o.lookAt(ctx, look, (*facts.Host).PlainWorker)
	}
	client := o.lookAtControlPlane(ctx, look)
	switch {
	case depth == AllWorkers:
		// A run may have finished these hosts and ended since they were read.
		o.lookAt(ctx, look, func(h *facts.Host) bool { return h.PlainWorker() && h.Readable() && (h.Moving() || h.NodeHalfway()) })
	case depth == IfRequests && len(look.Pending()) > 0:
		o.lookAt(ctx, look, (*facts.Host).PlainWorker)
	default:
		look.Hosts = slices.DeleteFunc(look.Hosts, (*facts.Host).PlainWorker)
	}
	look.Cluster = look.SetAside()
	return &look.Quick, client
}

func (o *Observer) lookAt(ctx context.Context, look *quickLook, chosen func(*facts.Host) bool) {
	fresh := byHost(o, look.Where(chosen), func(h *facts.Host) *facts.Host { return o.lookAtHost(ctx, look, h.Host) })
	for i, h := range look.Hosts {
		look.Hosts[i] = cmp.Or(fresh[h.Name], h)
	}
}

func (o *Observer) lookAtHost(ctx context.Context, look *quickLook, wanted *settings.Host) *facts.Host {
	ctx, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	h, conn := facts.NewHost(wanted, o.Prefix, false), o.Conns[wanted.Name]
	var certificates map[string][]byte
	if h.Node {
		paths := []string{
			facts.NodeConfig, facts.BootstrapNodeConfig, facts.VolumeConfig, facts.PreviousConfig, facts.StandingFile, facts.NodeKubeconfig,
			facts.Sysconfig(h.NodeUnit()), facts.UnitFiles(h.NodeUnit())[0],
		}
		h.State, certificates, h.Err = host.Glance(ctx, conn, o.Prefix, facts.NodeDir, paths)
	}
	var run *lock.Holder
	if h.Master && h.Err == nil {
		run, h.Err = lock.Peek(ctx, conn)
	}
	switch {
	case h.Err != nil:
	case h.PlainWorker():
		h.Parse()
	default:
		h = o.Host(ctx, wanted)
	}
	look.mu.Lock()
	defer look.mu.Unlock()
	if run != nil {
		look.Run = run.String()
	}
	if h.Node && h.Readable() {
		look.Kubelets[h.Name] = h.KubeletCertificates(certificates)
	}
	return h
}

func (o *Observer) lookAtControlPlane(ctx context.Context, look *quickLook) *kube.Client {
	o.lookAt(ctx, look, func(h *facts.Host) bool { return !h.PlainWorker() })
	look.Journal, look.JournalErr = readJournal(look.Masters())
	var ready []*kube.Server
	look.APIErr = errors.New("no master could be read")
	for _, h := range look.Where(func(h *facts.Host) bool { return h.Master && h.Readable() }) {
		if h.ControlPlane.APIErr == nil {
			ready = append(ready, o.Server(h.Name))
		} else {
			look.APIErr = errors.New("no master's API is ready")
		}
	}
	client := kube.NewClient(o.Log, ready...)
	if len(ready) > 0 {
		look.APIErr = look.readAPI(ctx, client)
	}
	return client
}

func (look *quickLook) readAPI(ctx context.Context, client *kube.Client) error {
	api := &facts.API{}
	var configMaps []kube.ConfigMap
	var requests []kube.SigningRequest
	err := readAll(ctx, client,
		list(&api.Nodes, kube.Nodes.In(""), nil),
		list(&api.Pods, kube.Pods.In("kube-system"), kube.Labelled("openshift.io/control-plane=true")),
		list(&configMaps, kube.ConfigMaps.In(facts.NodeNamespace), nil),
		list(&requests, kube.SigningRequests.In(""), nil),
	)
	if err != nil {
		return err
	}
	api.Index(configMaps, nil)
	look.API, look.Requests = api, requests
	return nil
}

// Claimants maps the name of each node that has a pending request to the hosts that say they are that node, read in full.
func (o *Observer) Claimants(ctx context.Context, q *facts.Quick) map[string][]*facts.Host {
	claimants := map[string][]*facts.Host{}
	for _, request := range q.Pending() {
		claimants[request.NodeName()] = nil
	}
	named := slices.DeleteFunc(q.Nodes(), func(h *facts.Host) bool {
		_, asks := claimants[h.Kubelet.NodeName]
		return !asks
	})
	whole := byHost(o, named, func(h *facts.Host) *facts.Host {
		ctx, cancel := context.WithTimeout(ctx, quickTimeout)
		defer cancel()
		return o.Host(ctx, h.Host)
	})
	for _, h := range named {
		claimants[h.Kubelet.NodeName] = append(claimants[h.Kubelet.NodeName], whole[h.Name])
	}
	return claimants
}
