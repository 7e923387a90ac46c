package facts

import (
	"cmp"
	"context"
	"maps"
	"net"
	"net/url"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/remote"
)

// Readiness is what only the checks before an upgrade need, and so is read once for each plan.
type Readiness struct {
	// Vitals is keyed by host, and lacks those that did not answer.
	Vitals map[string]host.Vitals
	// DropIns maps each unconverted master to what was added to the units that become pods.
	DropIns map[string]host.Files
	// NodeDropIns is the same for each unconverted node's unit.
	NodeDropIns map[string]host.Files
	// Drivers maps each containerized node to the FlexVolume drivers that its packages would not find.
	Drivers map[string][]string
	// MissingFiles maps each node to those of its FutureFiles that it lacks.
	MissingFiles map[string][]string
	// Loopback maps masters to why their own kubeconfig does not work.
	Loopback map[string]error
	// Unreached maps node names to the masters that cannot reach their kubelet, and those to the reason.
	Unreached map[string]map[string]error

	Namespaces []kube.Object
	// Workloads holds all that have a pod template of their own.
	Workloads []kube.Workload
	Requests  []kube.SigningRequest
	Served    []Served
	Admission Admission
	// Err is why something could not be read.
	Err error

	mu sync.Mutex
}

// Examine is Inspect, and adds the Readiness in the same visit to each host.
func (o *Observer) Examine(ctx context.Context, c *Cluster, asksYum func(*Host) bool) {
	r := &Readiness{
		Vitals: map[string]host.Vitals{}, DropIns: map[string]host.Files{}, NodeDropIns: map[string]host.Files{}, Drivers: map[string][]string{},
		Loopback: map[string]error{}, Unreached: map[string]map[string]error{},
	}
	r.MissingFiles, r.Err = o.findMissingFiles(ctx, c)
	if c.Readiness = r; len(c.Left()) == 0 {
		o.Inspect(ctx, c, asksYum)
		if c.API != nil {
			r.Err = cmp.Or(r.readObjects(ctx, o.API), r.Err)
		}
		return
	}
	var group errgroup.Group
	if c.API != nil {
		group.Go(func() error { return r.readObjects(ctx, o.API) })
		group.Go(func() error { return r.Admission.read(ctx, o.API) })
		group.Go(func() (err error) {
			r.Served, err = readServed(ctx, o.API, c.AddOns())
			return err
		})
	}
	for _, master := range c.Where(func(h *Host) bool { return h.Master && h.ControlPlane.APIErr == nil && c.API != nil && !c.PartWay(h) }) {
		group.Go(func() error {
			r.tryLoopback(ctx, o, master)
			r.tryKubelets(ctx, o, c, master)
			return nil
		})
	}
	o.inspectBeside(ctx, c, asksYum, func(h *Host) { r.readHost(ctx, o.Conns[h.Name], h) })
	r.Err = cmp.Or(group.Wait(), r.Err)
}

func (r *Readiness) readHost(ctx context.Context, conn *remote.Host, h *Host) {
	var vitals host.Vitals
	var dropIns, nodeDropIns host.Files
	var drivers []string
	var group errgroup.Group
	group.Go(func() (err error) {
		vitals, err = host.ReadVitals(ctx, conn, h.APIName(), slices.Sorted(maps.Keys(h.Minimums.FreeSpace)))
		return err
	})
	group.Go(func() (err error) {
		if h.Node && h.Follows() == "" {
			nodeDropIns, err = host.ReadDropIns(ctx, conn, h.NodeUnit())
		}
		if err == nil && h.Master && !h.MasterConverted() {
			dropIns, err = host.ReadDropIns(ctx, conn, h.APIUnit(), h.ControllersUnit(), "etcd")
		}
		if err == nil && h.Node && h.Containerized() {
			drivers, err = host.DriversOnlyIn(ctx, conn, ContainerPluginDir, PluginDir)
		}
		return err
	})
	err := group.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Err = cmp.Or(r.Err, err); err == nil {
		r.Vitals[h.Name], r.DropIns[h.Name], r.NodeDropIns[h.Name], r.Drivers[h.Name] = vitals, dropIns, nodeDropIns, drivers
	}
}

// each works on as many hosts at a time as the forks allow.
func (o *Observer) each(hosts []*Host, work func(*Host)) {
	var group errgroup.Group
	group.SetLimit(o.Forks)
	for _, h := range hosts {
		group.Go(func() error { work(h); return nil })
	}
	_ = group.Wait() // the work keeps its own failures
}

// APIName is the name by which an unconverted node will look for the API, or empty if it uses an address.
func (h *Host) APIName() string {
	if !h.Node || h.NodeConverted() {
		return ""
	}
	identity, err := h.BootstrapIdentity()
	if err != nil {
		return ""
	}
	server, err := url.Parse(identity.Server)
	if err != nil || net.ParseIP(server.Hostname()) != nil {
		return ""
	}
	return server.Hostname()
}

func (r *Readiness) readObjects(ctx context.Context, api *kube.Client) (err error) {
	if r.Namespaces, err = kube.List[kube.Object](ctx, api, kube.Namespaces.In(""), nil); err != nil {
		return err
	}
	for _, resource := range []kube.Resource{kube.DeploymentConfigs, kube.Deployments, kube.DaemonSets, kube.ResourceOf("apps/v1", "StatefulSet", "statefulsets")} {
		workloads, err := kube.List[kube.Workload](ctx, api, resource.In(""), nil)
		if err != nil {
			return err
		}
		r.Workloads = append(r.Workloads, workloads...)
	}
	r.Requests, err = kube.List[kube.SigningRequest](ctx, api, kube.SigningRequests.In(""), nil)
	return err
}

// tryLoopback reads something that an anonymous user may not.
func (r *Readiness) tryLoopback(ctx context.Context, o *Observer, master *Host) {
	identity, err := kube.ParseKubeconfig(master.Files[master.ControlPlane.LoopbackKubeconfig()].Content)
	if err != nil {
		return
	}
	server := kube.NewServer(master.Name, master.ControlPlane.Address(), o.Conns[master.Name].Dial, identity)
	defer server.Close()
	_, err = kube.NewClient(o.Log, server).GetRaw(ctx, kube.Namespaces.Ref("", "kube-system").Path())
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Loopback[master.Name] = err
}

// A firewall that drops packets makes each try slow, so a master stops once its failures tell enough.
const (
	kubeletPatience = 15 * time.Second
	kubeletsAtOnce  = 8
	enoughFailures  = 40
)

// tryKubelets makes the request that ends each node's conversion.
func (r *Readiness) tryKubelets(ctx context.Context, o *Observer, c *Cluster, master *Host) {
	api, failures := kube.NewClient(o.Log, o.Server(master.Name)), 0
	var group errgroup.Group
	group.SetLimit(kubeletsAtOnce)
	for _, h := range c.Nodes() {
		r.mu.Lock()
		enough := failures >= enoughFailures
		r.mu.Unlock()
		if node := c.NodeOf(h); enough || node == nil || !node.Ready() || !h.Untouched() || c.PartWay(h) {
			continue
		}
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, kubeletPatience)
			defer cancel()
			if err := api.ProbeKubelet(ctx, h.Kubelet.NodeName); err != nil {
				r.mu.Lock()
				defer r.mu.Unlock()
				if failures++; r.Unreached[h.Kubelet.NodeName] == nil {
					r.Unreached[h.Kubelet.NodeName] = map[string]error{}
				}
				r.Unreached[h.Kubelet.NodeName][master.Name] = err
			}
			return nil
		})
	}
	_ = group.Wait() // each failure is noted
}
