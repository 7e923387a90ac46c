package fault

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
)

// A deployer pod ends by itself. Its time is real, so that a person can plan while it runs.
const (
	deployerLifetime    = time.Minute
	deployerAfterCordon = 2 * time.Second
)

var (
	needsRouter   = requires("a router", func(c *blueprint.Cluster) bool { return c.Router })
	needsRegistry = requires("a registry", func(c *blueprint.Cluster) bool { return c.Registry })
)

var inObjects = []Fault{
	{Name: "emptydir-registry", On: Cluster, Effect: "The registry has one pod, and its images are in an emptyDir", needs: needsRegistry, inject: inTurn(emptyRegistry, pushImage)},
	{Name: "custom-image", On: Cluster, Effect: "The router runs an image of the site's own", needs: needsRouter,
		inject: router(func(config apiserver.Object) { setImage(config, "registry.example.com/site/router:v3.9") })},
	{Name: "outage", On: Cluster, Effect: "The router has one replica", needs: needsRouter,
		inject: router(func(config apiserver.Object) { config.Set(1, "spec", "replicas") })},
	{Name: "add-on-room", On: Cluster, Effect: "The router has more replicas than nodes to run on", needs: needsRouter,
		inject: router(func(config apiserver.Object) { config.Set(config.Int("spec", "replicas")+2, "spec", "replicas") })},
	{Name: "bare-pods", On: Worker, Effect: "A pod has no controller", inject: objects("bare-pod.yaml")},
	{Name: "deployer-pod", On: Worker, Effect: "A deployer pod runs, until 2 s after the node's cordon or for a minute", inject: inTurn(objects("rollout.yaml"), objects("deployer.yaml"), endDeployer)},
	{Name: "empty-dir", On: Worker, Effect: "A pod keeps data in an emptyDir", inject: inTurn(placeLedger, fillLedger)},
	{Name: "disruption-budget", On: Worker, Effect: "A budget needs its only pod", inject: inTurn(placeLedger, objects("budget.yaml"))},
	{Name: "no-room", On: Worker, Effect: "A pod can run on this node alone", inject: objects("pinned.yaml")},
	{Name: "not-done", On: Cluster, Effect: "Metrics are installed", inject: objects("metrics.yaml")},
	{Name: "cordoned", On: Node, Effect: "Somebody has cordoned the node", inject: func(s *scene) error { return s.cordon(true) }},
	{Name: "aggregated-api", On: Cluster, Effect: "An APIService has no endpoints", inject: inTurn(objects("apiservice.yaml"), failAPIService)},
	{Name: "scc-drift", On: Cluster, Effect: "The stock SCC restricted allows host ports", inject: func(s *scene) error {
		return s.update(apiserver.SCCs, "", "restricted", func(constraint apiserver.Object) { constraint.Set(true, "allowHostPorts") })
	}},
	{Name: "unlisted-nodes", On: Cluster, Effect: "The cluster has a Node that the inventory lacks", inject: addStrayNode},
}

func objects(file string) func(*scene) error {
	return inTurn(func(s *scene) error { return s.create(file) }, (*scene).settle)
}

func router(change func(apiserver.Object)) func(*scene) error {
	return func(s *scene) error { return s.update(apiserver.DeploymentConfigs, "default", "router", change) }
}

func setImage(workload apiserver.Object, image string) {
	workload.List("spec", "template", "spec", "containers")[0].Set(image, "image")
}

func emptyRegistry(s *scene) error {
	return s.update(apiserver.DeploymentConfigs, "default", "docker-registry", func(config apiserver.Object) {
		config.Set(1, "spec", "replicas")
		pod := config.Map("spec", "template", "spec")
		for _, volume := range pod.List("volumes") {
			if volume.Str("name") == "registry-storage" {
				volume.Remove("persistentVolumeClaim")
				volume.Set(apiserver.Object{}, "emptyDir")
			}
		}
		// Without this variable, a registry that had object storage uses its volume.
		container := pod.List("containers")[0]
		container.Set(slices.DeleteFunc(container.List("env"), func(v apiserver.Object) bool { return v.Str("name") == "REGISTRY_CONFIGURATION_PATH" }), "env")
	})
}

// placeLedger runs a pod on the host whose successor can run anywhere.
func placeLedger(s *scene) error {
	if err := objects("ledger.yaml")(s); err != nil {
		return err
	}
	return s.update(apiserver.ReplicationControllers, "accounts", fmt.Sprint("ledger", s.Number()), func(set apiserver.Object) {
		set.Remove("spec", "template", "spec", "nodeName")
	})
}

// Rollout is the ReplicationController that a deployer pod works for.
func (s *scene) Rollout() apiserver.Object {
	return s.Store.Get(apiserver.ReplicationControllers, "accounts", fmt.Sprintf("reports%d-1", s.Number()))
}

func endDeployer(s *scene) error {
	// OpenShift deletes a deployer that has succeeded.
	end := sync.OnceFunc(func() {
		name, controllers := s.Rollout().Name()+"-deploy", s.Store.As(apiserver.ServiceAccountUser("openshift-infra", "deployer-controller"))
		if _, err := controllers.UpdateStatus(apiserver.Pods, "accounts", name, func(pod apiserver.Object) { pod.Set("Succeeded", "status", "phase") }); err == nil {
			_ = controllers.Delete(apiserver.Pods, "accounts", name, apiserver.DeleteOptions{}) // a drain may have been first
		}
	})
	time.AfterFunc(deployerLifetime, end)
	s.whenCordoned(func() { time.AfterFunc(deployerAfterCordon, end) })
	return nil
}

func addStrayNode(s *scene) error {
	node := apiserver.Object{"apiVersion": "v1", "kind": "Node", "metadata": apiserver.Object{"name": "forgotten.example.com"}}
	node.SetCondition("Ready", "Unknown", "NodeStatusUnknown", "Kubelet stopped posting node status.")
	_, err := s.admin.Create(node)
	return err
}

func failAPIService(s *scene) error {
	_, err := s.admin.UpdateStatus(apiserver.APIServices, "", "v1beta1.servicecatalog.k8s.io", func(service apiserver.Object) {
		service.SetCondition("Available", "False", "MissingEndpoints", `endpoints for service/apiserver in "kube-service-catalog" have no addresses`)
	})
	return err
}
