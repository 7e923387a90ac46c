package change

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/poll"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// A move restarts the kubelet once, or twice with openshift-ansible's sync pod. More means that it dies.
const mostKubelets = 4

// How many heartbeats a proof has to see. The first may be the old kubelet's last, so two show a restart.
// A kubelet that is about to die still sends one, so it takes three to show that it stays up.
const (
	sinceRestart = 2
	staysUp      = 3
)

// proof is the wait for a node to work, whatever has been done to it.
type proof struct {
	env  *Env
	want facts.Working
	// heartbeats is how many have to be seen. With staysUp, one kubelet has to send them all while the node works throughout.
	heartbeats int
	// recovering is true when okdup has put the node's old file back. It then waits through an interrupt, and any number of kubelets.
	recovering bool
	// oldSync is the syncRun of a sync container that has yet to restart, or empty.
	oldSync string
	// cpu has a CPUPolicy if the host may hold the CPU manager's state file of another policy.
	cpu nodegroup.HostNeeds

	// kubelets has the process ids seen so far, and seen the times of the heartbeats.
	kubelets, seen []string
}

// onConfig returns the proof that one kubelet keeps the node working on a ConfigMap's configuration.
func (e *Env) onConfig(configMap string, data map[string]string) *proof {
	want := facts.Working{Release: e.Cluster.Release, Group: configMap, Config: data[nodegroup.NodeConfigKey]}
	return &proof{env: e, want: want, heartbeats: staysUp}
}

// await ends early if the run is stopping, since the next run takes the proof up again.
func (p *proof) await(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if !p.recovering {
		defer context.AfterFunc(wait.ContextForChannel(p.env.Stopping), cancel)()
	}
	return p.env.Await(ctx, p.check)
}

// check is one round of the wait.
func (p *proof) check(ctx context.Context) error {
	if err := p.works(ctx); err != nil {
		if p.heartbeats == staysUp {
			p.seen = nil
		}
		return err
	}
	switch {
	case len(p.seen) < min(p.heartbeats, sinceRestart):
		return errors.New("the kubelet has not reported to the API since its restart")
	case len(p.seen) < p.heartbeats:
		return errors.New("the kubelet has yet to show that it stays up")
	// A 3.9 kubelet does not request its serving certificate, so there is nothing to probe.
	case !p.want.Release.After(release.Oldest):
		return nil
	}
	if err := p.env.Observer.API.ProbeKubelet(ctx, p.env.nodeName()); err != nil {
		return fmt.Errorf("the API cannot reach the kubelet, which may lack its serving certificate: %w", err)
	}
	return nil
}

func (p *proof) works(ctx context.Context) error {
	if p.heartbeats == staysUp {
		if err := p.watchKubelet(ctx); err != nil {
			return err
		}
	}
	var node kube.Node
	if err := p.env.Observer.API.Get(ctx, kube.Nodes.Ref("", p.env.nodeName()).Path(), &node); err != nil {
		return err
	}
	if beat := node.Status.Conditions.Get("Ready").LastHeartbeatTime; beat != "" && !slices.Contains(p.seen, beat) {
		p.seen = append(p.seen, beat)
	}
	pods, err := p.env.nodePods(ctx)
	if err != nil {
		return err
	}
	if p.oldSync != "" && syncRun(pods) == p.oldSync {
		return errors.New("the sync pod has not started again on " + p.want.Group)
	}
	return p.env.Host.NodeWorks(&node, pods, p.want)
}

// watchKubelet returns nil while the kubelet runs. Each new process resets the count of heartbeats.
func (p *proof) watchKubelet(ctx context.Context) error {
	h := p.env.Host
	// Drop the state file in every round, since the old kubelet writes it again if it is restarted once more.
	if p.cpu.CPUPolicy != "" {
		if err := p.env.run(ctx, host.DropCPUState(p.cpu.CPUStateFile, p.cpu.CPUPolicy), 1); err != nil {
			return err
		}
	}
	kubelet, err := host.MainProcess(ctx, p.env.Observer.Conns[h.Name], h.NodeUnit())
	if err != nil {
		return err
	}
	if !slices.Contains(p.kubelets, kubelet.PID) {
		p.kubelets = append(p.kubelets, kubelet.PID)
		p.seen = nil
	}
	switch {
	case kubelet.Running:
		return nil
	case len(p.kubelets) > mostKubelets && !p.recovering:
		return poll.Permanent(errors.New("the kubelet dies each time that it starts"))
	}
	return errors.New("the kubelet is not running")
}

// noteOldSync notes the running sync container if it is openshift-ansible's. That one restarts when its node
// changes ConfigMap, and then restarts the kubelet, so the proof has to wait for it.
func (p *proof) noteOldSync(ctx context.Context) error {
	if !p.env.Cluster.API.SyncRestartsKubelet() || p.env.Host.ConfigMapName() == p.want.Group {
		return nil
	}
	return p.env.request(ctx, func(ctx context.Context, _ *kube.Client) error {
		pods, err := p.env.nodePods(ctx)
		p.oldSync = syncRun(pods)
		return err
	})
}

// syncRun identifies the present run of the sync container. It changes with each restart.
func syncRun(pods []*kube.Pod) string {
	for _, pod := range pods {
		if pod.BelongsTo(facts.NodeDaemonSets[0]) && len(pod.Status.ContainerStatuses) > 0 {
			return fmt.Sprint(pod.Metadata.UID, pod.Status.ContainerStatuses[0].RestartCount)
		}
	}
	return ""
}

// replaceNetworkPod has the network's pod read the node's configuration, which it does only when it starts.
func (p *proof) replaceNetworkPod(ctx context.Context) error {
	isNetwork := func(pod *kube.Pod) bool { return pod.BelongsTo(p.env.Host.NetworkSet()) }
	if err := p.env.deleteNodePods(ctx, isNetwork, nil); err != nil {
		return err
	}
	p.seen = nil
	return p.await(ctx)
}
