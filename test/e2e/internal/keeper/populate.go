//go:build linux

package keeper

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/test/e2e/internal/kubeapi"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

// startLimit is far more than a start needs. It is there so that one that cannot finish says why.
const startLimit = 6 * time.Minute

// populate creates what the installer did through the API, and waits until all of it runs.
func (k *keeper) populate(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, startLimit, errors.New("the lab did not become ready"))
	defer cancel()
	admin, err := kubeapi.FromFile(k.State(HomeDir, ".kube/config"))
	if err != nil {
		return err
	}
	await := func(check func(context.Context, *kubeapi.Client, *blueprint.Cluster) error) error {
		return system.Retry(ctx, 500*time.Millisecond, func() error {
			err := check(ctx, admin, k.Cluster)
			system.Failed("waiting", err)
			return err
		})
	}
	origin := installerOrigin{kubeapi.Origin{Context: ctx, Client: admin}}
	replica, network, workloads := api.NewReplica(origin), k.SDN, k.Workloads
	if k.okd != "" {
		replica, workloads = api.NewReplica(projectOrigin{origin, k}), k.okdWorkloads
		// OKD's controllers make the network's objects themselves.
		network = func(*api.Store) error { return nil }
	}
	for _, step := range []func() error{
		func() error { return await(mastersReady) },
		func() error { return network(replica) },
		func() error { return await(nodesReady) },
		func() error { return admin.Load(ctx, replica, api.Nodes, api.Namespaces, api.SCCs) },
		func() error { return workloads(replica) },
		func() error { return await(Settled) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	log.Print("the lab is ready")
	return nil
}

// installerOrigin leaves the choice of a service's address to the real server.
type installerOrigin struct{ kubeapi.Origin }

func (o installerOrigin) Write(event api.Event) (api.Object, error) {
	if event.Resource == api.Services {
		event.Object.Remove("spec", "clusterIP")
	}
	return o.Origin.Write(event)
}

func mastersReady(ctx context.Context, admin *kubeapi.Client, cluster *blueprint.Cluster) error {
	for _, h := range cluster.Masters() {
		if err := admin.At(cluster.URL(h.NodeName)).Check(ctx, "/healthz"); err != nil {
			return err
		}
	}
	return admin.Check(ctx, "/healthz")
}

func nodesReady(ctx context.Context, admin *kubeapi.Client, cluster *blueprint.Cluster) error {
	for _, h := range cluster.Nodes() {
		if node, err := admin.Get(ctx, api.Nodes, "", h.NodeName); err != nil {
			return err
		} else if !node.Ready() {
			return fmt.Errorf("node %s is not Ready: %s", h.NodeName, node.Condition("Ready").Str("message"))
		}
	}
	return nil
}

// Settled returns nil if every master answers, every node is Ready, and every workload has all its pods.
func Settled(ctx context.Context, admin *kubeapi.Client, cluster *blueprint.Cluster) error {
	if err := errors.Join(mastersReady(ctx, admin, cluster), nodesReady(ctx, admin, cluster)); err != nil {
		return err
	}
	for _, kind := range []struct {
		resource *api.Resource
		settled  func(api.Object) bool
	}{
		{api.Deployments, available}, {api.DeploymentConfigs, available},
		{api.DaemonSets, func(o api.Object) bool {
			return observed(o) && o.Int("status", "numberReady") == o.Int("status", "desiredNumberScheduled")
		}},
		{api.DisruptionBudgets, func(o api.Object) bool {
			return observed(o) && o.Int("status", "currentHealthy") == o.Int("status", "expectedPods")
		}},
		{api.Pods, func(o api.Object) bool {
			return o.Ready() && !o.Terminating() || o.Str("status", "phase") == "Succeeded"
		}},
	} {
		objects, err := admin.List(ctx, kind.resource, "")
		if err != nil {
			return err
		}
		for _, object := range objects {
			if !kind.settled(object) {
				return fmt.Errorf("%s %s has not settled: %s", object.Kind(), object.Key(), object.Map("status").JSON())
			}
		}
	}
	return nil
}

func observed(o api.Object) bool {
	return o.Int("status", "observedGeneration") >= o.Int("metadata", "generation")
}

func available(o api.Object) bool {
	return observed(o) && o.Int("status", "availableReplicas") >= o.Int("spec", "replicas")
}
