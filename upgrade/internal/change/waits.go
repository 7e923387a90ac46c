package change

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/poll"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/observe"
)

const controllersPort = 8444

func waitFor(what string) Description { return Description{Action: ActionWait, Target: what} }

// masterClient talks to one master's API directly. Through the load balancer, any other master could answer.
func (e *Env) masterClient(master string) *kube.Client {
	return kube.NewClient(e.Observer.Log, e.Observer.Server(master))
}

// AwaitPeers waits until the other masters and etcd members are healthy, so that this host's can stop.
type AwaitPeers struct{}

func (AwaitPeers) Describe() Description {
	return waitFor("until the other masters and etcd members are healthy")
}

func (AwaitPeers) Apply(ctx context.Context, env *Env) error {
	return env.Await(ctx, func(ctx context.Context) error {
		return env.healthy(ctx, env.Cluster.Where(func(h *facts.Host) bool { return h.Name != env.Host.Name }))
	})
}

// AwaitEtcdPod waits until the host's member runs as a pod, and all of etcd and the masters are healthy.
type AwaitEtcdPod struct{}

func (AwaitEtcdPod) Describe() Description {
	return waitFor("until the etcd pod is ready, and every member and master is healthy")
}

func (AwaitEtcdPod) Apply(ctx context.Context, env *Env) error {
	err := env.Await(ctx, func(ctx context.Context) error {
		if err := env.healthy(ctx, env.Cluster.Hosts); err != nil {
			return err
		}
		return env.staticPodsReady(ctx, "etcd")
	})
	return env.withPodLogs(ctx, err, staticPod("etcd"))
}

func (e *Env) healthy(ctx context.Context, hosts []*facts.Host) error {
	// Without etcd, an API keeps each request waiting.
	if err := e.allServe(ctx, hosts, facts.EtcdService); err != nil {
		return err
	}
	return e.allServe(ctx, hosts, facts.MasterService)
}

func (e *Env) staticPodsReady(ctx context.Context, components ...string) error {
	if e.mirrorPodsRefused(components) {
		return e.containersRun(ctx, components)
	}
	pods, err := kube.List[kube.Pod](ctx, e.Observer.API, kube.Pods.In("kube-system"), kube.OnNode(e.nodeName()))
	if err != nil {
		return err
	}
	for _, component := range components {
		if err := facts.StaticPodReady(kube.NewPlacement(nil, pods).PodsOn(e.nodeName()), component); err != nil {
			return err
		}
	}
	return nil
}

// mirrorPodsRefused reports whether the kubelet may be talking to a master that rejects the mirror pods of these components.
func (e *Env) mirrorPodsRefused(components []string) bool {
	return slices.ContainsFunc(e.Cluster.Hosts, func(h *facts.Host) bool {
		replaced := h.Name == e.Host.Name && slices.Contains(components, "api")
		return h.RefusesMirrorPods() && !replaced
	})
}

func (e *Env) containersRun(ctx context.Context, components []string) error {
	for _, component := range components {
		runs, err := e.Host.RunsOn().Runtime.Runs(ctx, e.Observer.Conns[e.Host.Name], staticPod(component))
		if err != nil {
			return err
		}
		if !runs {
			return fmt.Errorf("no container of the %s pod is running", component)
		}
	}
	return nil
}

// AwaitMasterUnits waits until the host's own API is ready after its 3.9 services restart.
type AwaitMasterUnits struct{}

func (AwaitMasterUnits) Describe() Description {
	return waitFor("until this master's own API is ready")
}

func (AwaitMasterUnits) Apply(ctx context.Context, env *Env) error {
	err := env.Await(ctx, func(ctx context.Context) error {
		_, err := observe.ProbeMaster(ctx, env.masterClient(env.Host.Name))
		return err
	})
	return env.withLog(ctx, err, host.UnitLog(env.Host.APIUnit()))
}

// AwaitMasterPods waits until the host's own API and controllers work as pods. Without a Release, any will do.
type AwaitMasterPods struct{ Release *release.Release }

func (c AwaitMasterPods) Describe() Description {
	return waitFor("until this master's own API answers as " + c.Release.Name + " and its controllers are healthy")
}

func (c AwaitMasterPods) Apply(ctx context.Context, env *Env) error {
	own := env.masterClient(env.Host.Name)
	controllers := kube.NewClient(env.Observer.Log, env.Observer.Server(env.Host.Name).At(env.Host.ControlPlane.AddressOn(controllersPort)))
	err := env.Await(ctx, func(ctx context.Context) error {
		version, err := observe.ProbeMaster(ctx, own)
		if err != nil {
			return err
		}
		if c.Release != nil && release.Of(version) != c.Release {
			return fmt.Errorf("the API answers as %s", version)
		}
		if _, err := controllers.GetRaw(ctx, "/healthz"); err != nil {
			return fmt.Errorf("the controllers: %w", err)
		}
		if err := discover(ctx, own); err != nil {
			return err
		}
		return env.staticPodsReady(ctx, "api", "controllers")
	})
	return env.withPodLogs(ctx, err, staticPod("api"), staticPod("controllers"))
}

// discover asks for the OpenShift groups that every cluster has. They answer later than /healthz/ready does.
func discover(ctx context.Context, api *kube.Client) error {
	for _, group := range []string{"apps", "authorization", "image", "network", "oauth", "project", "quota", "route", "security", "template", "user"} {
		if _, err := api.GetRaw(ctx, "/apis/"+group+".openshift.io/v1"); err != nil {
			return err
		}
	}
	return nil
}

// AwaitAPIs waits for the aggregated APIs too, since a storage migration lists every one.
type AwaitAPIs struct{}

func (AwaitAPIs) Describe() Description { return waitFor("until every API group answers") }

func (AwaitAPIs) Apply(ctx context.Context, env *Env) error {
	return env.Await(ctx, func(ctx context.Context) error {
		services, err := kube.List[kube.APIService](ctx, env.Observer.API, kube.APIServices.In(""), nil)
		if err != nil {
			return err
		}
		for _, service := range services {
			if service.Spec.Service != nil && !service.Status.Conditions.True("Available") {
				return fmt.Errorf("APIService %s is not available", service.Metadata.Name)
			}
		}
		return discover(ctx, env.Observer.API)
	})
}

// AwaitRollout waits until a Deployment or DeploymentConfig runs only pods of an image.
type AwaitRollout struct {
	Ref   kube.Ref
	Image string
}

func (c AwaitRollout) Describe() Description {
	return waitFor("until " + c.Ref.String() + " has rolled out")
}

func (c AwaitRollout) Apply(ctx context.Context, env *Env) error {
	return env.Await(ctx, func(ctx context.Context) error {
		var workload kube.Workload
		if err := env.Observer.API.Get(ctx, c.Ref.Path(), &workload); err != nil {
			return err
		}
		if c.Ref.Resource == kube.DeploymentConfigs {
			latest := kube.ReplicationControllers.Ref(c.Ref.Namespace, c.Ref.Name+"-"+strconv.Itoa(workload.Status.LatestVersion))
			return c.deployed(ctx, env.Observer.API, latest)
		}
		return workload.RolledOut()
	})
}

func (c AwaitRollout) deployed(ctx context.Context, api *kube.Client, latest kube.Ref) error {
	var deployment kube.Workload
	if err := api.Get(ctx, latest.Path(), &deployment); err != nil {
		return err
	}
	phase := deployment.Metadata.Annotations["openshift.io/deployment.phase"]
	switch {
	case deployment.Image() != c.Image:
		return fmt.Errorf("no deployment of %s has started", c.Image)
	case phase == "Failed":
		return poll.Permanent(fmt.Errorf("deployment %s failed; see why with: oc logs -n %s dc/%s, and try again with: oc rollout retry -n %[2]s dc/%[3]s",
			latest.Name, c.Ref.Namespace, c.Ref.Name))
	case phase != "Complete":
		return fmt.Errorf("deployment %s is %s", latest.Name, phase)
	}
	return nil
}
