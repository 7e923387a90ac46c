package observe

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/target"
)

var (
	limitRanges = kube.ResourceOf("v1", "LimitRange", "limitranges")
	podPresets  = kube.ResourceOf("settings.k8s.io/v1alpha1", "PodPreset", "podpresets")
)

func readServed(ctx context.Context, api *kube.Client, addOns []facts.AddOn) ([]facts.Served, error) {
	var all []facts.Served
	for _, addOn := range addOns {
		for _, volume := range addOn.Spec.Template.Spec.Volumes {
			ref := kube.Secrets.Ref(addOn.Metadata.Namespace, volume.Secret.SecretName)
			if addOn.Kind == facts.Console || ref.Name == "" || slices.ContainsFunc(all, func(s facts.Served) bool { return s.Secret == ref }) {
				continue
			}
			secret, err := kube.Find[struct{ Data map[string][]byte }](ctx, api, ref.Path())
			if err != nil {
				return nil, err
			}
			if secret == nil {
				continue
			}
			if chain := facts.ParseCertificates(slices.Concat(secret.Data["registry.crt"], secret.Data["tls.crt"])); len(chain) > 0 {
				all = append(all, facts.Served{Certificate: chain[0], Kind: addOn.Kind, Secret: ref})
			}
		}
	}
	return all, nil
}

// Wanted is what a plan's changes call for.
type Wanted struct {
	// Masters and Nodes list the hosts on which each is started, and then waited for.
	Masters, Nodes []*facts.Host
	// Returning lists the masters that start on their kept files.
	Returning []*facts.Host
	// Wiped lists those whose CRI-O loses its images.
	Wiped []*facts.Host
	// Objects asks for the projects, workloads and certificate requests.
	Objects bool
	// Gluster is set if a storage node goes out of service.
	Gluster bool
	// Needs and Returns are keyed by host.
	Needs   map[string]facts.Needs
	Returns map[string]*facts.Return
}

// preflight gathers one from several goroutines.
type preflight struct {
	mu sync.Mutex
	facts.Preflight
}

func (p *preflight) fail(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Err = cmp.Or(p.Err, err)
}

// Preflight adds to an inspected cluster what only the checks need.
func (o *Observer) Preflight(ctx context.Context, v *target.View, wanted Wanted) *target.View {
	p := &preflight{Preflight: v.Preflight}
	p.Loopback, p.Unreached = map[string]error{}, map[string]map[string]error{}
	var reading sync.WaitGroup
	if v.API != nil && wanted.Objects {
		reading.Go(func() { p.fail(p.readObjects(ctx, o.API, v, wanted)) })
		for _, master := range v.Where(func(h *facts.Host) bool { return h.Master && !h.APIDown() && !v.PartWay(h) }) {
			reading.Go(func() {
				if slices.Contains(wanted.Masters, master) || slices.Contains(wanted.Returning, master) {
					p.tryLoopback(ctx, o, master)
				}
				p.tryKubelets(ctx, o, v, master, wanted.Nodes)
			})
		}
	}
	p.MissingFiles = byHost(o, wanted.Nodes, func(h *facts.Host) []string {
		missing, err := o.missingFiles(ctx, h, slices.Sorted(maps.Keys(v.FutureFiles(h))))
		p.fail(err)
		return missing
	})
	p.MissingOnReturn = byHost(o, wanted.Returning, func(h *facts.Host) []facts.Reference {
		missing, err := o.missingOnReturn(ctx, v, h)
		p.fail(err)
		return missing
	})
	if wanted.Gluster && v.API != nil {
		p.Gluster = o.poolHealth(ctx, v.Cluster)
	}
	p.Supplies, p.Returns = o.supplies(ctx, v, wanted.Needs), wanted.Returns
	o.tryReturns(ctx, v.Cluster, p.Returns)
	p.CRIOImages = o.crioImages(ctx, wanted.Wiped)
	reading.Wait()
	next := *v.Cluster
	next.Preflight = p.Preflight
	return v.On(&next)
}

// missingFiles asks only for those that the first look did not find. A link that leads nowhere counts as missing.
func (o *Observer) missingFiles(ctx context.Context, h *facts.Host, paths []string) ([]string, error) {
	paths = slices.DeleteFunc(paths, func(path string) bool { return h.Files[path].Resolved != "" })
	found, err := host.ReadFiles(ctx, o.Conns[h.Name], paths)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(paths, func(path string) bool { return found[path].Resolved != "" }), nil
}

// missingOnReturn reads the master's kept configuration, for the files that it names and that nothing puts back.
func (o *Observer) missingOnReturn(ctx context.Context, v *target.View, h *facts.Host) ([]facts.Reference, error) {
	touched, source := v.Inspections[h.Name].Touched, facts.MasterConfig
	if slices.Contains(touched, source) {
		source = host.NewWorkspace(nil, v.Journal.Operation()).Original(source)
	}
	files, err := host.ReadFiles(ctx, o.Conns[h.Name], []string{source})
	if err != nil {
		return nil, err
	}
	config, err := yamledit.Parse(files[source].Content)
	if err != nil {
		return nil, nil //nolint:nilerr // rollback-originals reports a kept file that is gone or has changed
	}
	kept := facts.ControlPlane{Config: config}
	needed := slices.DeleteFunc(kept.References(), func(r facts.Reference) bool { return !r.Needed || slices.Contains(touched, r.Path) })
	var paths []string
	for _, reference := range needed {
		paths = append(paths, reference.Path)
	}
	missing, err := o.missingFiles(ctx, h, paths)
	return slices.DeleteFunc(needed, func(r facts.Reference) bool { return !slices.Contains(missing, r.Path) }), err
}

func (p *preflight) readHost(ctx context.Context, conn *remote.Host, h *facts.Host) {
	var vitals host.Vitals
	var dropIns, nodeDropIns host.Files
	var drivers []string
	var group errgroup.Group
	group.Go(func() (err error) {
		vitals, err = host.ReadVitals(ctx, conn, h.APIName(), slices.Sorted(maps.Keys(h.Minimums.FreeSpace)))
		return err
	})
	group.Go(func() (err error) {
		if h.Node && h.ConfigMapName() == "" {
			nodeDropIns, err = host.ReadDropIns(ctx, conn, h.NodeUnit())
		}
		if err == nil && h.Master && !h.MasterConverted() {
			dropIns, err = host.ReadDropIns(ctx, conn, h.APIUnit(), h.ControllersUnit(), "etcd")
		}
		if err == nil && h.Node && h.Containerized() {
			drivers, err = host.DriversOnlyIn(ctx, conn, facts.ContainerPluginDir, facts.PluginDir)
		}
		return err
	})
	if err := group.Wait(); err != nil {
		p.fail(err)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Vitals[h.Name], p.Drivers[h.Name] = vitals, drivers
	p.DropIns[h.Name], p.NodeDropIns[h.Name] = dropIns, nodeDropIns
}

func (p *preflight) readObjects(ctx context.Context, api *kube.Client, v *target.View, wanted Wanted) error {
	var configs, deployments, daemonSets, statefulSets []kube.Workload
	reads := []apiRead{
		list(&p.Namespaces, kube.Namespaces.In(""), nil),
		list(&p.Requests, kube.SigningRequests.In(""), nil),
		list(&configs, kube.DeploymentConfigs.In(""), nil),
		list(&deployments, kube.Deployments.In(""), nil),
		list(&daemonSets, kube.DaemonSets.In(""), nil),
		list(&statefulSets, kube.ResourceOf("apps/v1", "StatefulSet", "statefulsets").In(""), nil),
	}
	if len(wanted.Masters) > 0 {
		reads = append(reads, list(&p.Admission.LimitRanges, limitRanges.In(""), nil), ifServed(list(&p.Admission.PodPresets, podPresets.In(""), nil)))
	}
	if len(v.Left()) > 0 {
		reads = append(reads, func(ctx context.Context, api *kube.Client) (err error) {
			p.Served, err = readServed(ctx, api, v.DeployedAddOns())
			return err
		})
	}
	err := readAll(ctx, api, reads...)
	p.Workloads = slices.Concat(configs, deployments, daemonSets, statefulSets)
	if err == nil && len(wanted.Masters) > 0 {
		p.Ahead, err = readAhead(ctx, api, v.API.Pods,
			kindOfWorkload{kube.DeploymentConfigs.Kind, configs}, kindOfWorkload{kube.Deployments.Kind, deployments},
			kindOfWorkload{kube.DaemonSets.Kind, daemonSets}, kindOfWorkload{"StatefulSet", statefulSets})
	}
	return err
}

// tryLoopback reads something that an anonymous user may not.
func (p *preflight) tryLoopback(ctx context.Context, o *Observer, master *facts.Host) {
	identity, err := kube.ParseKubeconfig(master.Files[master.ControlPlane.LoopbackKubeconfig()].Content)
	if err == nil {
		server := kube.NewServer(master.Name, master.ControlPlane.Address(), o.Conns[master.Name].Dial, identity)
		defer server.Close()
		_, err = kube.NewClient(o.Log, server).GetRaw(ctx, kube.Namespaces.Ref("", "kube-system").Path())
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Loopback[master.Name] = err
}

// A firewall that drops packets makes each try slow, so a master stops once its failures tell enough.
const (
	kubeletPatience = 15 * time.Second
	kubeletsAtOnce  = 8
	enoughFailures  = 40
)

// tryKubelets makes the request that ends each node's turn.
func (p *preflight) tryKubelets(ctx context.Context, o *Observer, v *target.View, master *facts.Host, nodes []*facts.Host) {
	api := kube.NewClient(o.Log, o.Server(master.Name))
	var failures atomic.Int32
	var group errgroup.Group
	group.SetLimit(kubeletsAtOnce)
	for _, h := range nodes {
		if node := v.NodeOf(h); failures.Load() >= enoughFailures || node == nil || !node.Ready() || v.PartWay(h) || h.Moving() {
			continue
		}
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, kubeletPatience)
			defer cancel()
			if err := api.ProbeKubelet(ctx, h.Kubelet.NodeName); err != nil {
				failures.Add(1)
				p.unreached(h.Kubelet.NodeName, master.Name, err)
			}
			return nil
		})
	}
	_ = group.Wait() // each failure is noted
}

func (p *preflight) unreached(node, master string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.Unreached[node] == nil {
		p.Unreached[node] = map[string]error{}
	}
	p.Unreached[node][master] = err
}
