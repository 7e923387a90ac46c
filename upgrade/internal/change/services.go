package change

import (
	"context"
	"errors"
	"fmt"

	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/observe"
)

// This file stops, starts and proves a host's services in whichever form it has them, and changes no software.

var serviceNames = map[facts.Service]string{
	facts.KubeletService: "the kubelet", facts.EtcdService: "etcd", facts.MasterService: "the API and the controllers", facts.NetworkService: "the containers of the SDN and the service proxy",
}

// unitsOf is empty if the host runs the service as containers of its kubelet.
func unitsOf(h *facts.Host, service facts.Service) []string {
	switch {
	case service == facts.KubeletService:
		return []string{h.NodeUnit()}
	case service == facts.EtcdService && !h.EtcdConverted():
		return []string{h.EtcdUnit()}
	case service == facts.MasterService && !h.MasterConverted():
		return []string{h.APIUnit(), h.ControllersUnit()}
	}
	return nil
}

var containersOf = map[facts.Service][]host.Container{
	facts.EtcdService:    {staticPod("etcd")},
	facts.MasterService:  {staticPod("controllers"), staticPod("api")},
	facts.NetworkService: {sdnPod, proxyPod},
}

// StopService returns once the service has ended. A kubelet that runs starts its containers again.
type StopService struct{ Service facts.Service }

func (c StopService) Describe() Description {
	return Description{Action: "stop", Target: serviceNames[c.Service]}
}

func (c StopService) Apply(ctx context.Context, env *Env) error {
	if units := unitsOf(env.Host, c.Service); units != nil {
		return Units{Verb: "stop", Names: units}.Apply(ctx, env)
	}
	for _, container := range containersOf[c.Service] {
		if err := env.run(ctx, env.Host.RunsOn().Runtime.End(container.Namespace, container.Name), 2); err != nil {
			return err
		}
	}
	return nil
}

// StartService does not wait, since a service may need a quorum or an approval to be ready. It leaves containers to their kubelet.
type StartService struct{ Service facts.Service }

func (c StartService) Describe() Description {
	return Description{Action: "start", Target: serviceNames[c.Service]}
}

func (c StartService) Apply(ctx context.Context, env *Env) error {
	for _, unit := range unitsOf(env.Host, c.Service) {
		if err := (Unit{Verb: "start", Name: unit, Background: true}).Apply(ctx, env); err != nil {
			return err
		}
	}
	return nil
}

// RestartWatchers ends the containers of the cluster's own that wait for a revision which etcd no longer has.
type RestartWatchers struct{}

func (RestartWatchers) Describe() Description {
	return Description{Action: "restart", Target: "the containers of the routers and of the service catalog"}
}

func (RestartWatchers) Apply(ctx context.Context, env *Env) error {
	namespaces := map[string]bool{"default": true}
	for _, addOn := range env.Cluster.DeployedAddOns() {
		if addOn.Kind == facts.Router {
			namespaces[addOn.Metadata.Namespace] = true
		}
	}
	for namespace := range namespaces {
		if err := env.run(ctx, env.Host.RunsOn().Runtime.End(namespace, "router"), 2); err != nil {
			return err
		}
	}
	if !env.Host.Master {
		return nil
	}
	return env.run(ctx, env.Host.RunsOn().Runtime.End(facts.CatalogAPI.Namespace, "apiserver", "controller-manager"), 2)
}

// RestartService is StopService and StartService, which no interrupt parts. It does not repeat a Revive.
type RestartService struct{ Service facts.Service }

func (c RestartService) Describe() Description {
	return Description{Action: "restart", Target: serviceNames[c.Service]}
}

func (c RestartService) Apply(ctx context.Context, env *Env) error {
	if env.wasRevived(c.Service) {
		return nil
	}
	return errors.Join(StopService(c).Apply(ctx, env), StartService(c).Apply(ctx, env))
}

// serves returns nil if the host's etcd member or API is healthy.
func (e *Env) serves(ctx context.Context, h *facts.Host, service facts.Service) error {
	switch {
	case service == facts.EtcdService && h.Etcd:
		if _, err := etcd.Probe(ctx, e.Observer.EtcdAccess(h)); err != nil {
			return fmt.Errorf("etcd on %s: %w", h.Name, err)
		}
	case service == facts.MasterService && h.Master:
		if _, err := observe.ProbeMaster(ctx, e.masterClient(h.Name)); err != nil {
			return fmt.Errorf("the API on %s: %w", h.Name, err)
		}
	}
	return nil
}

func (e *Env) allServe(ctx context.Context, hosts []*facts.Host, service facts.Service) error {
	for _, h := range hosts {
		if err := e.serves(ctx, h, service); err != nil {
			return err
		}
	}
	return nil
}

// Revive restarts a service that is down, and so need not wait for its turn. One that new files alone have brought back is left to that.
type Revive struct{ Service facts.Service }

func (c Revive) Describe() Description {
	return Description{Action: "restart", Target: serviceNames[c.Service] + ", if still down"}
}

func (c Revive) Apply(ctx context.Context, env *Env) error {
	if env.serves(ctx, env.Host, c.Service) == nil {
		return nil
	}
	err := RestartService(c).Apply(ctx, env)
	env.revived.Store(revival{env.Host.Name, c.Service}, true)
	return err
}

type revival struct {
	host    string
	service facts.Service
}

func (e *Env) wasRevived(service facts.Service) bool {
	_, was := e.revived.Load(revival{e.Host.Name, service})
	return was
}

// AwaitSpare waits until the other hosts can serve without this one.
type AwaitSpare struct{ Service facts.Service }

func (AwaitSpare) Describe() Description { return waitFor("until the other hosts serve") }

func (c AwaitSpare) Apply(ctx context.Context, env *Env) error {
	peers := env.Cluster.Where(func(h *facts.Host) bool { return h.Name != env.Host.Name })
	return env.Await(ctx, func(ctx context.Context) error { return env.allServe(ctx, peers, c.Service) })
}

// AwaitService waits until the host's etcd member, or its API and controllers, are healthy.
type AwaitService struct {
	Service facts.Service
	// APIOnly leaves out the controllers.
	APIOnly bool
}

func (c AwaitService) Describe() Description {
	if c.APIOnly {
		return waitFor("until the API can be seen to work")
	}
	return waitFor("until " + serviceNames[c.Service] + " can be seen to work")
}

func (c AwaitService) Apply(ctx context.Context, env *Env) error {
	h := env.Host
	switch {
	case c.Service == facts.MasterService && !h.MasterConverted():
		return AwaitMasterUnits{}.Apply(ctx, env)
	case c.Service == facts.MasterService && !c.APIOnly:
		return AwaitMasterPods{}.Apply(ctx, env)
	}
	err := env.Await(ctx, func(ctx context.Context) error { return env.serves(ctx, h, c.Service) })
	if c.APIOnly || h.EtcdConverted() {
		return env.withPodLogs(ctx, err, containersOf[c.Service]...)
	}
	return env.withLog(ctx, err, host.UnitLog(h.EtcdUnit()))
}

// AwaitKubelet waits until a kubelet that has just restarted has reported, and its node works. It approves the node's own requests.
type AwaitKubelet struct{}

func (AwaitKubelet) Describe() Description {
	return Description{Action: ActionApprove, Target: "the node's certificate requests, if it files any, until it is Ready"}
}

func (AwaitKubelet) Apply(ctx context.Context, env *Env) error {
	a := &admission{env: env, refused: map[string]bool{}, identity: env.Host.Identity()}
	p := &proof{env: env, want: facts.Working{Release: env.Host.Release()}, heartbeats: sinceRestart}
	err := env.Await(ctx, func(ctx context.Context) error {
		certificates := a.approve(ctx)
		if err := p.check(ctx); err != nil {
			return errors.Join(certificates, err)
		}
		return nil
	})
	return env.withNodeLogs(ctx, err)
}
