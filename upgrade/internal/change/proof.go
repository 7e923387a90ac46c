package change

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// A move restarts the kubelet once, or twice with openshift-ansible's sync pod. More means that it dies.
const mostKubelets = 4

// One heartbeat may be the last of the old kubelet, and a kubelet that is about to die sends a first.
const heartbeatsNeeded = 3

// proof waits until one kubelet, started on a ConfigMap's configuration, has kept the node working.
type proof struct {
	env             *Env
	follows, config string
	// recovering is true when okdup has put the file there itself, and so does not wait for the sync pod.
	recovering bool
	// oldSync is the start of a sync container that has yet to end, or empty.
	oldSync string
	// cpu has a policy if the disk may hold the state of another.
	cpu nodegroup.HostNeeds

	kubelets   []string
	heartbeats []string
}

func (e *Env) cordoned() bool { return e.Journal.Has(journal.Cordoned, "", e.nodeName()) }

func (e *Env) beginProof(ctx context.Context, follows, config string) (*proof, error) {
	p := &proof{env: e, follows: follows, config: config}
	if !e.Cluster.API.SyncRestartsKubelet() || e.Host.Follows() == follows {
		return p, nil
	}
	return p, e.request(ctx, func(ctx context.Context, _ *kube.Client) error {
		pods, err := p.pods(ctx)
		p.oldSync = syncRun(pods)
		return err
	})
}

// syncRun tells one run of the sync container from the next.
func syncRun(pods []*kube.Pod) string {
	for _, pod := range pods {
		if pod.BelongsTo(facts.NodeDaemonSets[0]) && len(pod.Status.ContainerStatuses) > 0 {
			return fmt.Sprint(pod.Metadata.UID, pod.Status.ContainerStatuses[0].RestartCount)
		}
	}
	return ""
}

func (p *proof) pods(ctx context.Context) ([]*kube.Pod, error) {
	pods, err := kube.List[kube.Pod](ctx, p.env.Observer.API, kube.Pods.In(""), kube.OnNode(p.env.nodeName()))
	return kube.NewPlacement(nil, pods).PodsOn(p.env.nodeName()), err
}

// await ends early if the run is stopping, since the next run takes the proof up again.
func (p *proof) await(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-p.env.Stopping:
			if !p.recovering {
				cancel()
			}
		case <-ctx.Done():
		}
	}()
	return p.env.Await(ctx, func(ctx context.Context) error {
		node, err := p.works(ctx)
		if err != nil {
			p.heartbeats = nil
			return err
		}
		if beat := node.Status.Conditions.Get("Ready").LastHeartbeatTime; !slices.Contains(p.heartbeats, beat) {
			p.heartbeats = append(p.heartbeats, beat)
		}
		if len(p.heartbeats) < heartbeatsNeeded {
			return errors.New("the kubelet has yet to show that it stays up")
		}
		return p.env.Observer.API.ProbeKubelet(ctx, p.env.nodeName())
	})
}

func (p *proof) works(ctx context.Context) (*kube.Node, error) {
	h := p.env.Host
	// Each time, since the old kubelet writes the file again if it is restarted once more.
	if p.cpu.CPUPolicy != "" {
		if err := p.env.run(ctx, host.DropCPUState(p.cpu.CPUStateFile, p.cpu.CPUPolicy), 1); err != nil {
			return nil, err
		}
	}
	kubelet, err := host.MainProcess(ctx, p.env.Observer.Conns[h.Name], h.NodeUnit())
	if err != nil {
		return nil, err
	}
	if !slices.Contains(p.kubelets, kubelet.PID) {
		p.kubelets, p.heartbeats = append(p.kubelets, kubelet.PID), nil
	}
	if len(p.kubelets) > mostKubelets && !kubelet.Running && !p.recovering {
		return nil, hopeless{errors.New("the kubelet dies each time that it starts")}
	} else if !kubelet.Running {
		return nil, errors.New("the kubelet is not running")
	}
	var node kube.Node
	if err := p.env.Observer.API.Get(ctx, kube.Nodes.Ref("", p.env.nodeName()).Path(), &node); err != nil {
		return nil, err
	}
	pods, err := p.pods(ctx)
	if err != nil {
		return nil, err
	}
	if p.oldSync != "" && syncRun(pods) == p.oldSync {
		return nil, errors.New("the sync pod has not started again on " + p.follows)
	}
	if p.recovering {
		return &node, h.NodeRuns(&node, pods)
	}
	return &node, h.NodeWorks(&node, pods, kube.ConfigMap{Metadata: kube.Meta{Name: p.follows}, Data: map[string]string{nodegroup.NodeConfigKey: p.config}})
}

// replaceNetworkPod has the network's pod read the node's configuration, which it does only when it starts.
func (p *proof) replaceNetworkPod(ctx context.Context) error {
	var old []string
	err := p.env.request(ctx, func(ctx context.Context, api *kube.Client) error {
		pods, err := p.pods(ctx)
		for _, pod := range pods {
			if err == nil && pod.BelongsTo(p.env.Host.NetworkSet()) {
				old = append(old, pod.Metadata.UID)
				err = api.Delete(ctx, kube.Pods.Ref(pod.Metadata.Namespace, pod.Metadata.Name).Path(), kube.DeleteOptions{})
			}
		}
		return err
	})
	if err != nil || len(old) == 0 {
		return err
	}
	p.heartbeats = nil
	return p.await(ctx)
}
